"""A damped wave on a drifting baseline, as in a recording of luminescence:

    value(t) = baseline(t) + exp(-damping * t) * wave(frequency * t) + noise(t)

The baseline is a cubic spline and a transient at the start, such as a change of medium leaves. It is projected out. The
noise is white noise plus a slow part, which is rough (autoregressive) or smooth (Matern 5/2). Each trace weighs
a grid of such noises by its restricted likelihood, and is fitted by generalised least squares.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, ratio
from tissuetime.modelling.bases import harmonic_design, spline_design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.least_squares import VALUES_AT_ONCE, residuals_of

_CYCLES_FOR_EACH_PIECE = 2.5  # of the baseline; shorter pieces could follow the wave
_TRANSIENT_TIMES = np.array([1 / 16, 1 / 7, 1 / 3])  # in cycles, as are the next
_ROUGH_TIMES, _SMOOTH_TIMES = (1 / 12, 1 / 3, 2), (1 / 24, 1 / 12, 1 / 6, 1 / 2)
_WHITE_SHARES = np.array([1e-5, 1e-4, 0.001, 0.01, 0.04, 0.15, 0.4, 0.7, 0.9, 1])
_FASTEST_DAMPING = 2 * np.log(2)  # for each cycle; what fades faster is no rhythm
_PLAIN_STEPS, _WEIGHTED_STEPS = 4, 3
_DOF_FOR_EACH_CYCLE = 4  # only the noise near the wave's own frequency shows how uncertain the wave is


@dataclass(frozen=True)
class DampedFit:
    """One row for each trace. Times are in nominal cycles."""

    estimate: ContrastEstimate  # the cosine and sine of each harmonic, then the frequency and the damping
    likelihood_ratio: Array  # twice the log of that over the baseline alone
    r2: Array  # of what the baseline leaves


@dataclass(frozen=True)
class _Noise:
    """Directions that are free of the baseline and in which the noise is independent, with its variances there."""

    axes: Array  # (times, directions)
    variances: Array  # (white shares, directions)

    @classmethod
    def of(cls, slow: Array, free: Array) -> Self:
        variances, axes = np.linalg.eigh(free.T @ slow @ free)
        return cls(free @ axes, (1 - _WHITE_SHARES[:, None]) * variances + _WHITE_SHARES[:, None])

    def grams(self, columns: Array) -> Array:
        """Shapes: (traces, columns, times) in, (white shares, traces, columns, columns) out."""
        turned = (columns.reshape(-1, len(self.axes)) @ self.axes).reshape(*columns.shape[:2], -1)
        products = turned[:, :, None] * turned[:, None]
        return np.asarray(np.moveaxis(products @ (1 / self.variances.T), -1, 0))


def fit_damped(cycles: Array, values: Array, frequencies: Array, harmonics: int) -> DampedFit:
    """`cycles` are the times, in order. `values` is (times, traces), with no gaps. `frequencies` is an even grid.

    The amplitude is that at time zero.
    """
    free = linalg.null_space(_baseline(cycles).T)
    white = [_Noise(free, np.ones((1, free.shape[1])))]
    noises = [_Noise.of(slow, free) for slow in _slow_correlations(cycles)]
    bounds = np.array([[frequencies[0], -1 / cycles[-1]], [frequencies[-1], _FASTEST_DAMPING]])
    starts = _best_on_a_grid(cycles, values, free, frequencies, harmonics)

    fits = []
    for some in chunks(values.shape[1], VALUES_AT_ONCE // (len(cycles) * (harmonics + 2) ** 2)):
        traces, parameters = values[:, some].T - values[:, some].mean(axis=0)[:, None], starts[some]
        for candidates in [white] * _PLAIN_STEPS + [noises] * _WEIGHTED_STEPS:
            step = _GaussNewton.at(parameters, cycles, traces, candidates)
            parameters = step.next_parameters(bounds, frequencies[1] - frequencies[0], cycles[-1])
        r2 = _GaussNewton.at(parameters, cycles, traces, white).explained()
        fits.append((parameters, step.covariance(), step.likelihood_ratio(), r2))
    parameters, covariance, likelihood_ratio, r2 = map(np.concatenate, zip(*fits, strict=True))
    dof = np.full(len(parameters), min(_DOF_FOR_EACH_CYCLE * np.ptp(cycles), free.shape[1] - parameters.shape[1]))
    return DampedFit(ContrastEstimate(parameters, covariance, dof), likelihood_ratio, r2)


def fitted_trace(cycles: Array, values: Array, frequency: float, damping: float, harmonics: int) -> Array:
    """The baseline and wave that fit one trace best at this frequency and damping, for a plot."""
    waves = _damped_waves(cycles, np.array([frequency]), np.array([damping]), harmonics)[0]
    return np.asarray(values - residuals_of(np.c_[_baseline(cycles), waves.T], values[:, None])[:, 0])


def _baseline(cycles: Array) -> Array:
    since = cycles - cycles[0]
    pieces = max(round(since[-1] / _CYCLES_FOR_EACH_PIECE), 1)
    return np.asarray(np.c_[spline_design(since, 0, since[-1], pieces), np.exp(-since[:, None] / _TRANSIENT_TIMES)])


def _slow_correlations(cycles: Array) -> Iterator[Array]:
    gaps = np.abs(cycles[:, None] - cycles)
    yield from (np.exp(-gaps / time) for time in _ROUGH_TIMES)
    for scaled in (gaps / time for time in _SMOOTH_TIMES):
        yield (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


def _damped_waves(cycles: Array, frequency: Array, damping: Array, harmonics: int) -> Array:
    """The cosine and sine of each harmonic, damped. Shapes: (times,), (count,), (count,) in; (count, waves, times)."""
    waves = harmonic_design(frequency[:, None] * cycles, 1, harmonics)[..., 1:]
    return np.asarray(waves.mT * np.exp(-damping[:, None, None] * cycles))


def _best_on_a_grid(cycles: Array, values: Array, free: Array, frequencies: Array, harmonics: int) -> Array:
    """Where to start from, by ordinary least squares. Shape: (traces, parameters)."""
    projected, traces = free.T @ values, np.arange(values.shape[1])
    best, most = np.zeros((len(traces), 2 * harmonics + 2)), np.full(len(traces), -1.0)
    for damping in (0, 1.5 / cycles[-1], min(4 / cycles[-1], 1), _FASTEST_DAMPING / 2):
        columns = _damped_waves(cycles, frequencies, np.full(len(frequencies), damping), harmonics) @ free
        moments = columns @ projected
        coefficients = np.linalg.solve(columns @ columns.mT, moments)
        explained = (coefficients * moments).sum(axis=1)
        place = explained.argmax(axis=0)
        found = np.c_[coefficients[place, :, traces], frequencies[place], np.full(len(traces), damping)]
        is_better = explained[place, traces] > most
        best[is_better], most[is_better] = found[is_better], explained[place, traces][is_better]
    return best


@dataclass(frozen=True)
class _GaussNewton:
    """The model made linear about some parameters, under each candidate noise."""

    parameters: Array  # (traces, parameters)
    grams: Array  # (noises, traces, parameters + 1, parameters + 1): of the Jacobian's columns, then the trace
    log_determinants: Array  # (noises, 1): of the noises' covariances
    directions: int

    @classmethod
    def at(cls, parameters: Array, cycles: Array, traces: Array, noises: list[_Noise]) -> Self:
        coefficients, harmonics = parameters[:, :-2], parameters.shape[1] // 2 - 1
        waves = _damped_waves(cycles, parameters[:, -2], parameters[:, -1], harmonics)
        speeds = circle.TURN * np.arange(1, harmonics + 1)[:, None]
        turned = coefficients.reshape(len(traces), -1, 2)[..., ::-1] * [1, -1] * speeds
        by_frequency = cycles * (turned.reshape(len(traces), 1, -1) @ waves)
        by_damping = -cycles * (coefficients[:, None] @ waves)
        columns = np.concatenate([waves, by_frequency, by_damping, traces[:, None]], axis=1)
        grams = np.concatenate([noise.grams(columns) for noise in noises])
        log_determinants = np.concatenate([np.log(noise.variances).sum(axis=1) for noise in noises])
        return cls(parameters, grams, log_determinants[:, None], noises[0].axes.shape[1])

    def _regression(self, count: int) -> tuple[Array, Array, Array]:
        """On the first columns: the information, the coefficients and the residual sum of squares."""
        information, moments = self.grams[..., :count, :count], self.grams[..., :count, -1]
        information = information * (1 + 1e-10 * np.eye(count)) + 1e-100 * np.eye(count)
        coefficients = np.linalg.solve(information, moments[..., None])[..., 0]
        total = self.grams[..., -1, -1] + 1e-100
        return information, coefficients, np.maximum(total - (coefficients * moments).sum(axis=-1), 1e-12 * total)

    def _weighed(self) -> tuple[Array, Array, Array]:
        """Each noise's posterior weight, with its solution and that solution's covariance."""
        count = self.parameters.shape[1]
        information, solution, squares = self._regression(count)
        dof = self.directions - count
        restricted = -(dof * np.log(squares) + self.log_determinants + np.linalg.slogdet(information)[1]) / 2
        return (
            special.softmax(restricted, axis=0),
            solution,
            np.linalg.inv(information) * (squares / dof)[..., None, None],
        )

    def next_parameters(self, bounds: Array, frequency_step: float, span: float) -> Array:
        """The frequency and damping move by a limited step, within their bounds."""
        weights, solutions, _ = self._weighed()
        solution = np.einsum("nt,ntp->tp", weights, solutions)
        longest = np.array([2 * frequency_step, max(1 / span, 0.3)])
        moved = np.clip(self.parameters[:, -2:] + np.clip(solution[:, -2:], -longest, longest), *bounds)
        # The waves' coefficients are those that fit best after the step that was really taken.
        gram, waves = np.einsum("nt,ntij->tij", weights, self.grams), self.parameters.shape[1] - 2
        moments = gram[:, :waves, -1:] - gram[:, :waves, waves:-1] @ (moved - self.parameters[:, -2:])[..., None]
        return np.asarray(np.c_[np.linalg.solve(gram[:, :waves, :waves], moments)[..., 0], moved])

    def covariance(self) -> Array:
        """Of the parameters, averaged over the noises."""
        weights, _, covariances = self._weighed()
        return np.asarray(np.einsum("nt,ntij->tij", weights, covariances))

    def likelihood_ratio(self) -> Array:
        """With and without the wave, each summed over the noises. So slow noise has to be a worse explanation."""
        with_wave, without = self._regression(self.parameters.shape[1] - 2)[2], self.grams[..., -1, -1] + 1e-100
        logs = [-(self.directions * np.log(squares) + self.log_determinants) / 2 for squares in (with_wave, without)]
        return np.asarray(np.maximum(2 * (special.logsumexp(logs[0], axis=0) - special.logsumexp(logs[1], axis=0)), 0))

    def explained(self) -> Array:
        """The share of the variance that the wave explains, under the first noise."""
        return 1 - ratio(self._regression(self.parameters.shape[1] - 2)[2][0], self.grams[0, :, -1, -1], 1.0)
