"""Each feature's difference in level between groups, with time taken out.

The plain difference between two groups is the true one plus the feature's wave times the gap between the groups' times:

    plain = difference + gap . wave + noise

The wave is seen within the groups, independently of that noise, and is shrunk by empirical Bayes. So a feature with no
rhythm loses almost no power. Estimated times blur the gap, and a disease may move the genes that they come from. So
with those, the gap is estimated again, from how all the features' plain differences follow their waves.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tissuetime.core.arrays import Array, ratio, small_inverses
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.modelling.linear import LinearFit, LinearModel
from tissuetime.modelling.shrunk_waves import ShrunkWaves

_HARMONIC_SIZES = np.array([1, 1, 0.35, 0.35])  # the second is usually far smaller than the first
_GAP_SD = 0.3  # of the error in a gap between estimated times, on the unit circle
_ROUNDS, _TAIL_DOF = 6, 4


@dataclass(frozen=True)
class TimeTerms:
    """The combinations of the waves' columns that vary within the groups, and so can be fitted."""

    axes: Array  # (terms, waves): orthonormal, once each wave has its usual size
    sizes: Array  # (waves,)

    @classmethod
    def of(cls, model: LinearModel) -> Self:
        """They are uncorrelated beside the rest of the design."""
        level, waves = np.split(model.design.matrix(model.usual_cycles), [len(model.design.level.names)], axis=1)
        sizes = _HARMONIC_SIZES[: waves.shape[1]]
        _, spreads, axes = np.linalg.svd(residuals_of(level, waves * sizes), full_matrices=False)
        return cls(axes[spreads > 1e-3], sizes)

    def contrast(self, design: Design) -> Array:
        """For their coefficients."""
        return np.asarray(self.axes / self.sizes @ design.wave())

    def limited(self, error: Array, gap: Array) -> Array:
        """An error no larger than its gap, in each harmonic.

        Real differences follow the features' waves a little too. Where the times show no gap, that is not time.
        """
        own, usual = ((vector @ self.axes).reshape(-1, 2) for vector in (error, gap))
        shares = np.minimum(ratio(np.linalg.norm(usual, axis=1), np.linalg.norm(own, axis=1), 1.0), 1)
        return np.asarray(self.axes @ (own * shares[:, None]).ravel())

    def columns(self, design: Design, cycles: Array) -> Array:
        """Their values at these times. Shape: (samples, terms)."""
        return np.asarray(design.matrix(cycles)[:, len(design.level.names) :] * self.sizes @ self.axes.T)


@dataclass(frozen=True)
class Corrected:
    """For every feature. Lists have an entry for each comparison."""

    differences: list[ContrastEstimate]
    terms: TimeTerms
    waves: Array  # (terms, features): the shrunk coefficients
    gaps: list[Array]  # (terms,): as the times give it
    gap_errors: list[Array]  # what the features add to that; zero for known times
    rhythm_p: Array  # of each feature's wave within the groups
    time_share: float  # of the features' variance within the groups


def corrected(model: LinearModel, of_levels: Array, are_estimated: bool, teach: Array) -> Corrected:
    """`model` has one rhythm for all groups. Each row of `of_levels` is a comparison, on the first of its columns.

    Only the features in the mask `teach` show how wrong a gap is.
    """
    terms, design = TimeTerms.of(model), model.design
    contrasts = np.pad(of_levels, ((0, 0), (0, design.size - of_levels.shape[1])))
    features, count = model.values.shape[1], len(terms.axes)
    if not count:  # all samples are from one time
        nothing = [np.zeros(0)] * len(contrasts)
        estimates = _cautious_fit(model, *contrasts[:, None]).estimates
        return Corrected(estimates, terms, np.zeros((0, features)), nothing, nothing, np.full(features, np.nan), 0.0)

    of_time = terms.contrast(design)
    fit = _cautious_fit(model, of_time, np.vstack([of_time, contrasts]), *contrasts[:, None])
    wave, unscaled = fit.estimates[0], fit.unscaled_covariances[1]
    noise = wave.covariance[:, 0, 0] / np.maximum(unscaled[:, 0, 0], 1e-300)
    usable = np.flatnonzero(~np.isnan(wave.value[:, 0]) & (noise > 0) & (wave.dof > 0))
    differences, gaps, gap_errors, waves = [], [], [], np.zeros((count, features))
    if not len(usable):
        return Corrected(
            fit.estimates[2:],
            terms,
            waves,
            [np.zeros(count)] * len(contrasts),
            [np.zeros(count)] * len(contrasts),
            wave.p_value(),
            0.0,
        )

    fitted, unscaled = wave.value[usable].T, unscaled[usable]
    shrunk = ShrunkWaves.of(fitted, np.einsum("fii->if", unscaled)[:count], noise[usable], wave.dof[usable])
    waves[:, usable], precision = shrunk.mean, small_inverses(unscaled[:, :count, :count])
    for place, adjusted in enumerate(fit.estimates[2:], count):
        # Least squares took gap . fitted off the plain difference, which its covariances let us put back.
        gap = -np.einsum("fij,fj->if", precision, unscaled[:, :count, place])
        plain = adjusted.value[usable, 0] + (gap * fitted).sum(axis=0)
        share_left = 1 + np.einsum("if,fi->f", gap, unscaled[:, :count, place]) / unscaled[:, place, place]
        plain_variance = adjusted.covariance[usable, 0, 0] * share_left

        error, error_variance = np.zeros(count), np.zeros(len(usable))
        if are_estimated:
            error, error_variance = _gap_error(plain, plain_variance, gap, shrunk, teach[usable])
            error = terms.limited(error, np.median(gap, axis=1))
        by_time, time_variance = shrunk.of_sum(gap + error[:, None])
        value, variance = np.full((2, features), np.nan)
        value[usable], variance[usable] = plain - by_time, plain_variance + time_variance + error_variance
        differences.append(ContrastEstimate(value[:, None], variance[:, None, None], adjusted.dof))
        gaps.append(np.median(gap, axis=1))
        gap_errors.append(error)

    explained, left, dof = (
        part[usable][teach[usable]] for part in (fit.explained_squares, fit.residual_squares, fit.residual_dof)
    )
    # Each feature counts alike, and what the terms explain by chance is taken off.
    shares = (explained - count * left / np.maximum(dof, 1)) / np.maximum(explained + left, 1e-300)
    time_share = float(max(shares.mean(), 0)) if len(shares) else 0.0
    return Corrected(differences, terms, waves, gaps, gap_errors, wave.p_value(), time_share)


def _cautious_fit(model: LinearModel, *contrasts: Array) -> LinearFit:
    """A small group's own variance is often too small by chance, so no difference gets less than the pooled one."""
    pooled, *own = model.fit_each_way(*contrasts)
    if not own:
        return pooled
    estimates = [
        replace(first, covariance=np.maximum(first.covariance, second.covariance)) if len(contrast) == 1 else first
        for contrast, first, second in zip(contrasts, own[0].estimates, pooled.estimates, strict=True)
    ]
    return replace(own[0], estimates=estimates)


def _gap_error(plain: Array, variance: Array, gap: Array, shrunk: ShrunkWaves, teach: Array) -> tuple[Array, Array]:
    """What to add to the gap, and the variance that this leaves in each feature.

    It is a regression over the features with a t distribution's tails, so those that really differ count for little.
    """
    teach, waves = teach & ~np.isnan(plain), shrunk.mean
    left = np.nan_to_num(plain - (gap * waves).sum(axis=0))
    error, covariance = np.zeros(len(waves)), np.eye(len(waves)) * _GAP_SD**2
    for step in range(_ROUNDS):
        if step in (0, _ROUNDS // 2):  # this changes slowly, and is the costly part
            total = variance + shrunk.of_sum(gap + error[:, None])[1]
        weights = teach / (total + (left - error @ waves) ** 2 / _TAIL_DOF)
        covariance = np.linalg.inv((waves * weights) @ waves.T + np.eye(len(waves)) / _GAP_SD**2)
        error = covariance @ (waves @ (weights * left))
    return error, np.einsum("if,ij,jf->f", waves, covariance, waves)
