"""The bivariate group elastic net of TimeMachine and TimeSignature, on features standardised as glmnet does.

    minimise  |Y - b0 - Z b|^2 / 2n  +  penalty * ((1 - l1_ratio) |b|^2 / 2  +  l1_ratio * sum_j |b_j|)

Douglas-Rachford splitting solves all mixing values at once, in the basis of Z's singular vectors. All ratios of p
genes span only p - 1 of those, which is what makes the ratio model cheap.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, principal_components, ratio
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.clocks.method import FitOptions
from tissuetime.methods.clocks.training import folds

L1_RATIOS = (0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0)
_WORKING_SET = 1500  # with more features than this, only those that can be non-zero are solved for
_PENALTIES = 100
_MOST_STEPS, _OVER_RELAXATION = 20_000, 1.8


@dataclass(frozen=True)
class Effort:
    """How thoroughly the elastic net is tuned: its grid, its number of folds and its convergence tolerances."""

    l1_ratios: tuple[float, ...]
    folds: int
    solved: int  # how many of the penalties are fitted
    tuning_tolerance: float
    final_tolerance: float


FULL = Effort(L1_RATIOS, 10, 12, 2e-3, 1e-7)
_OF_MANY_FEATURES = Effort(L1_RATIOS[::3], 5, 8, 2e-3, 1e-7)
_INSIDE_VALIDATION = Effort(L1_RATIOS[::3], 4, 8, 8e-3, 2e-4)


@dataclass(frozen=True)
class ElasticNetFit:
    """The fitted weights that map features to (cosine, sine), and the penalties that they were fitted with."""

    weights: Array  # features x 2, on the features' own scale
    intercept: Array
    l1_ratio: float
    penalty: float

    @property
    def tuning(self) -> dict[str, float]:
        """The mixing value, the penalty and the number of features with a non-zero weight, for the model file."""
        return {
            "l1_ratio": self.l1_ratio,
            "penalty": self.penalty,
            "nonzero_terms": int(self.weights.any(axis=1).sum()),
        }


class Problem:
    """One elastic net regression, held as standardised features and centred targets."""

    def __init__(self, features: Array, targets: Array, precision: type = np.float32, rank: int = 0) -> None:
        self.rank = rank  # at most, where that is known
        self.means, self.target_means = features.mean(axis=0), targets.mean(axis=0)
        self.design: Array = (features - self.means).astype(precision, copy=False)
        sd = np.sqrt(np.einsum("ij,ij->j", self.design, self.design) / len(features))
        self.scales = ratio(1, np.where(sd > 1e-6 * np.abs(self.means), sd, 0), 0.0)
        self.design *= (self.scales / np.sqrt(len(features))).astype(precision)
        self.targets: Array = ((targets - self.target_means) / np.sqrt(len(features))).astype(precision)
        self.gradient_sizes = np.linalg.norm(self.design.T @ self.targets, axis=1)

    def penalties(self, l1_ratios: Array, count: int) -> Array:
        """For each mixing value, a falling series from the penalty that leaves no feature, as in glmnet."""
        depth = 0.05 if self.design.shape[1] > 5000 else 0.01 if len(self.design) < self.design.shape[1] else 1e-3
        top = max(float(self.gradient_sizes.max()), 1e-6)
        return np.geomspace(top / np.maximum(l1_ratios, 1e-3), top * depth / np.maximum(l1_ratios, 0.03), count)

    def path(self, l1_ratios: Array, penalties: Array, tolerance: float) -> tuple[Array, Array]:
        """The features in play, and their weights as penalties x 2 x mixing values x features."""
        if self.design.shape[1] <= _WORKING_SET:
            return np.arange(self.design.shape[1]), _solve(
                self.design, self.targets, self.rank, l1_ratios, penalties, tolerance
            )[0]
        working = np.argsort(-self.gradient_sizes)[:300]
        while True:
            weights, dense = _solve(self.design[:, working], self.targets, self.rank, l1_ratios, penalties, tolerance)
            # The sparse weights err along the strongest factors, which would make every feature seem needed.
            residuals = self.targets.T[:, None] - dense @ self.design[:, working].T
            gradients = (residuals.reshape(-1, len(self.design)) @ self.design).reshape(*residuals.shape[:3], -1)
            excess = (np.linalg.norm(gradients, axis=1) / np.maximum(penalties * l1_ratios, 1e-12)[..., None]).max(
                axis=(0, 1)
            )
            excess[working] = 0
            if excess.max() <= 1 + 20 * tolerance:
                return working, weights
            near = np.flatnonzero(excess > 0.85)
            working = np.r_[working, near[np.argsort(-excess[near])[: max(600, len(working) // 2)]]]

    def predict(self, features: Array, working: Array, weights: Array) -> Array:
        """Predicted targets for new samples from the result of `path`, as penalties x 2 x mixing values x samples."""
        standard = ((features[:, working] - self.means[working]) * self.scales[working]).astype(weights.dtype)
        flat = weights.reshape(-1, len(working)) @ standard.T
        return np.asarray(flat.reshape(*weights.shape[:3], -1) + self.target_means[:, None, None])


def _row_space(design: Array, rank: int) -> tuple[Array, Array]:
    """Right singular vectors and singular values. At a low rank, a few random mixtures of rows span them."""
    if not 0 < 2 * rank < min(design.shape):
        return principal_components(design.T)
    mixtures = np.random.default_rng(0).standard_normal((len(design), rank + 8)).astype(design.dtype)
    span = np.linalg.qr(design.T @ mixtures)[0]
    vectors, singular = principal_components((design @ span).T)
    return span @ vectors, singular


class _Splitting:
    """Douglas-Rachford steps for one design. States and weights are 2 x mixing values x features."""

    def __init__(self, design: Array, targets: Array, rank: int) -> None:
        basis, singular = _row_space(design, rank)
        kept = singular > 1e-5 * singular.max(initial=0)
        self.basis = np.ascontiguousarray(basis[:, kept], design.dtype)
        self.back = np.ascontiguousarray(self.basis.T)
        self.curvature = (singular[kept] ** 2).astype(design.dtype)
        self.correlations = targets.T @ design
        self.correlations_in_basis = (self.correlations @ self.basis)[:, None]

    def step_sizes(self, lasso: Array, ridge: Array) -> Array:
        typical = self.curvature.mean() if len(self.curvature) else 1.0
        return np.asarray(np.sqrt((2 * ridge + lasso) * typical))

    def settled(self, state: Array, lasso: Array, ridge: Array, rho: Array, limit: Array) -> Array:
        """The state, the weights and the last step, once that is small enough. Each mixing value stops alone."""
        threshold, damping, gain = lasso / rho, 1 / (1 + ridge / rho), 1 / (self.curvature + rho)
        ends, live = np.empty((3, *state.shape), state.dtype), np.arange(len(rho))
        for steps_left in range(_MOST_STEPS, -1, -1):
            size = np.sqrt(state[0] * state[0] + state[1] * state[1] + 1e-30)
            weights = state * (np.maximum(1 - threshold / size, 0) * damping)
            step = weights - state
            reflected = ((weights + step).reshape(2 * len(live), -1) @ self.basis).reshape(2, len(live), -1)
            pull = (self.correlations_in_basis - self.curvature * reflected) * gain
            step += (pull.reshape(2 * len(live), -1) @ self.back).reshape(state.shape)
            done = (np.einsum("kap,kap->a", step, step) <= limit) | (steps_left == 0)
            if done.any():
                ends[:, :, live[done]] = state[:, done], weights[:, done], step[:, done]
                if done.all():
                    break
                state, step = np.compress(~done, state, axis=1), np.compress(~done, step, axis=1)
                live, threshold, damping, gain, limit = (
                    each[~done] for each in (live, threshold, damping, gain, limit)
                )
            step *= _OVER_RELAXATION
            state += step
        return ends


def _solve(design: Array, targets: Array, rank: int, l1_ratios: Array, penalties: Array, tolerance: float) -> Array:
    """The sparse weights, and the dense ones of the least-squares half of the splitting. At the solution they meet."""
    splitting, kind = _Splitting(design, targets, rank), design.dtype
    path = np.zeros((2, len(penalties), 2, len(l1_ratios), design.shape[1]), kind)
    weights, dual = path[0, 0], np.repeat(splitting.correlations[:, None], len(l1_ratios), axis=1)
    last_weights = weights
    for place, penalty in enumerate(penalties):
        lasso, ridge = ((penalty * share)[:, None].astype(kind) for share in (l1_ratios, 1 - l1_ratios))
        rho = splitting.step_sizes(lasso, ridge)
        # The last two solutions point to the next, and the dual shrinks with the penalty.
        shrinkage = (penalty / penalties[max(place - 1, 0)])[:, None].astype(kind)
        guess = 1.5 * weights - 0.5 * last_weights + dual * shrinkage / rho
        last_weights = weights
        limit = (5 * tolerance * (penalty + 0.02) / rho[:, 0]) ** 2
        state, weights, step = splitting.settled(guess, lasso, ridge, rho, limit)
        path[:, place] = weights, weights + step
        dual = rho * (state - weights)
    return path


def tuning_errors(
    features: Array,
    targets: Array,
    held_out: list[Array],
    l1_ratios: Array,
    penalties: Array,
    effort: Effort = FULL,
    jobs: int | None = 1,
    rank: int = 0,
) -> Array:
    """Cross-validated mean squared error, as penalties x mixing values.

    It is smooth in the log of the penalty, so only some of the penalties are fitted, and a spline joins them.
    """
    from scipy.interpolate import CubicSpline

    places = np.arange(len(penalties))
    knots = np.unique(np.linspace(0, places[-1], effort.solved).round().astype(int))

    def squared_error(test: Array) -> Array:
        problem = Problem(features[~test], targets[~test], rank=rank)
        predicted = problem.predict(features[test], *problem.path(l1_ratios, penalties[knots], effort.tuning_tolerance))
        return np.asarray(((predicted - targets[test].T[:, None]) ** 2).sum(axis=(1, 3)))

    errors = np.asarray(sum(parallel_map(squared_error, held_out, jobs, "Tuning penalties")) / len(targets))
    if len(knots) == len(places):
        return errors
    return np.asarray(np.exp(CubicSpline(knots, np.log(errors + 1e-30))(places)))


def fit_elastic_net(
    features: Array, targets: Array, subjects: Array, options: FitOptions, rank: int = 0
) -> ElasticNetFit:
    """Fit the elastic net. Penalties left open are tuned by cross-validation, with a subject's samples in one fold."""
    effort = _INSIDE_VALIDATION if options.quick else _OF_MANY_FEATURES if features.shape[1] > _WORKING_SET else FULL
    problem = Problem(features, targets, np.float64, rank)
    l1_ratios = np.array([options.l1_ratio] if options.l1_ratio is not None else effort.l1_ratios)
    penalties = problem.penalties(l1_ratios, _PENALTIES)
    if options.penalty is not None:
        penalties = np.full((1, len(l1_ratios)), options.penalty)
    row = column = 0
    if penalties.size > 1:
        held_out = folds(subjects, effort.folds, options.seed)
        errors = tuning_errors(features, targets, held_out, l1_ratios, penalties, effort, options.jobs, rank)
        row, column = (int(place) for place in np.unravel_index(errors.argmin(), errors.shape))
    l1_ratio, penalty = l1_ratios[column : column + 1], penalties[row : row + 1, column : column + 1]
    working, path = problem.path(l1_ratio, penalty, effort.final_tolerance)
    weights = np.zeros((features.shape[1], 2))
    weights[working] = path[0, :, 0].T * problem.scales[working, None]
    return ElasticNetFit(
        weights, problem.target_means - problem.means @ weights, float(l1_ratio[0]), float(penalty[0, 0])
    )
