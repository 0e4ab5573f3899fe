"""The likelihood of several draws of one subject, at known gaps.

The draws share one unknown offset: the subject's, and the platform's. It is integrated out by the Woodbury identity.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of, missing_patterns
from tissuetime.core.posterior import circle_grid, mean_point, normalise
from tissuetime.modelling.phase.curves import waves_at
from tissuetime.modelling.phase.likelihood import level_free_precision
from tissuetime.modelling.phase.profile import Profile

_MOST_KEPT = 32
_APART = 1 / 6  # of the cycle: a draw this far from its subject's others prompts a check of the gaps
_EVIDENCE_IN_ALL, _EVIDENCE_FOR_EACH = 8, 2  # the log likelihood that rejects the gaps


@dataclass(frozen=True)
class Draws:
    """Which samples are one subject's, and when each was collected (hours from any origin; NaN if unknown)."""

    subjects: Array
    collected: Array | None = None

    def rows(self, keep: Array) -> "Draws":
        """The draws of the chosen samples, with their subjects numbered afresh."""
        return Draws(codes(self.subjects[keep]), None if self.collected is None else self.collected[keep])


@dataclass(frozen=True)
class _SharedOffset:
    """For each size of platform offset: axes along which the offset's prior and its information are both diagonal."""

    axes: Array  # (platforms, genes, axes), scaled by the prior's SD
    information: Array  # (platforms, axes)


class DrawsLikelihood:
    """The joint likelihood of one subject's draws.

    It caches its factorisations, since most subjects have the same number of draws and the same genes.
    """

    def __init__(self, profile: Profile, period: float) -> None:
        self.profile, self.period = profile, period
        self._precisions: dict[bytes, Array] = {}
        self._shared: dict[bytes, _SharedOffset] = {}

    def of_first_time(self, values: Array, gaps: Array) -> Array:
        """The log likelihood of the first draw's time. Shapes: (draws, genes) and (draws,) in, (grid,) out."""
        profile, mixture, scenarios = self.profile, self.profile.mixture, self.profile.scenarios
        grid, genes = circle_grid(self.period), values.shape[1]
        # A residual is x - offset - amplitude * curve. These sums over the draws give its squares for any scenario.
        information = np.zeros((genes, genes))
        weighted_x, x_x = np.zeros(genes), 0.0
        weighted_curve, x_curve, curve_curve = np.zeros((len(grid), genes)), np.zeros(len(grid)), np.zeros(len(grid))
        for rows, present in missing_patterns(values):
            precision = self._precision(present)
            x = np.nan_to_num(values[rows] - profile.mesor)
            harmonics = waves_at((grid + gaps[rows, None]) / self.period)  # (draws, grid, waves)
            weighted_waves = profile.waves @ precision
            information += len(rows) * precision
            weighted_x += x.sum(axis=0) @ precision
            x_x += np.sum((x @ precision) * x)
            weighted_curve += harmonics.sum(axis=0) @ weighted_waves
            x_curve += np.einsum("dtw,dw->t", harmonics, x @ weighted_waves.T)
            curve_curve += np.einsum("dtw,dtw->t", harmonics @ (weighted_waves @ profile.waves.T), harmonics)

        amplitude, offsets = scenarios.amplitudes[:, None], scenarios.offsets
        score_of_x = (
            weighted_x - offsets @ information
        )  # (scenarios, genes); the score is this less amplitude * curve's
        squares = x_x - (offsets * (weighted_x + score_of_x)).sum(axis=1, keepdims=True)
        squares = squares - 2 * amplitude * (x_curve - offsets @ weighted_curve.T) + amplitude**2 * curve_curve

        shared = self._shared_offset(information)
        noises = np.array([*mixture.noises, *mixture.further_noises])[:, None, None]
        dof = np.count_nonzero(~np.isnan(values)) - len(values)
        components = []
        for axes, strengths, weight in zip(shared.axes, shared.information, mixture.platform_weights, strict=True):
            of_x, of_curve = score_of_x @ axes, weighted_curve @ axes
            shrinkage = 1 / (noises + strengths)  # (noises, 1, axes)
            explained = (of_x**2 * shrinkage).sum(axis=2, keepdims=True)
            explained = explained - 2 * amplitude * ((of_x * shrinkage) @ of_curve.T)
            explained += amplitude**2 * (shrinkage @ (of_curve**2).T)
            log_determinant = np.log1p(strengths / noises).sum(axis=2, keepdims=True) + dof * np.log(noises)
            log_likelihood = -0.5 * ((squares - explained) / noises + log_determinant)  # (noises, scenarios, grid)
            components.append((log_likelihood + np.log(weight * scenarios.weights)[:, None]).reshape(-1, len(grid)))
        return normalise(np.concatenate(components).T)[1]

    def _precision(self, present: Array) -> Array:
        if (precision := self._precisions.get(present.tobytes())) is None:
            precision = level_free_precision(self.profile.within, present)
            if len(self._precisions) < _MOST_KEPT:
                self._precisions[present.tobytes()] = precision
        return precision

    def _shared_offset(self, information: Array) -> _SharedOffset:
        key = np.diag(information).tobytes()
        if (shared := self._shared.get(key)) is not None:
            return shared
        profile = self.profile
        priors = profile.between + np.array(profile.mixture.platforms)[:, None, None] * profile.platform_covariance
        variances, directions = np.linalg.eigh(priors)
        roots = directions * np.sqrt(np.maximum(variances, 0))[:, None, :]
        strengths, rotations = np.linalg.eigh(roots.mT @ information @ roots)
        shared = _SharedOffset(roots @ rotations, np.maximum(strengths, 0))
        if len(self._shared) < _MOST_KEPT:
            self._shared[key] = shared
        return shared


def joined(likelihood: DrawsLikelihood, panel: Array, draws: Draws, posterior: Array) -> tuple[Array, dict[str, Array]]:
    """Replace, in place, the posterior of each draw that has company by the subject's, shifted by its gap.

    Returns the number of draws that each was timed from, and flags.
    The gaps are checked where a draw alone lies far from the others. They are rejected if those that the draws
    themselves suggest fit much better.
    """
    assert draws.collected is not None
    period, grid = likelihood.period, circle_grid(likelihood.period)
    together = np.ones(len(panel), int)
    disagree, far_apart = np.zeros((2, len(panel)), bool)
    known = np.flatnonzero(~np.isnan(draws.collected))
    for rows in (known[members] for members in groups_of(draws.subjects[known]) if len(members) > 1):
        gaps = draws.collected[rows] - draws.collected[rows].min()
        far_apart[rows] = gaps.max() > 3 * period
        first, evidence = normalise(likelihood.of_first_time(panel[rows], gaps))
        alone = circle.to_time(mean_point(posterior[rows]), period)
        if circle.distance(alone - gaps, circle.to_time(mean_point(first), period), period).max() >= _APART * period:
            free = normalise(likelihood.of_first_time(panel[rows], alone - alone[0]))[1]
            disagree[rows] = free - evidence > _EVIDENCE_IN_ALL + _EVIDENCE_FOR_EACH * len(rows)
        if not disagree[rows[0]]:
            together[rows] = len(rows)
            posterior[rows] = [np.interp(grid - gap, grid, first, period=period) for gap in gaps]
    return together, {"draws_disagree": disagree, "draws_far_apart": far_apart}
