"""How much a feature can seem rhythmic only because it varies with the features that set the phases.

A part of every inferred phase is those features' noise. In people much of that is shared, through cell mix, age or the
sample's quality, and whatever shares it follows the phases too. Leaving the feature out of the ordering is no help.
"""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components, ratio, unit_length
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering import uncertainty
from tissuetime.methods.ordering.case import Case
from tissuetime.methods.ordering.cycle import Cycle, nuisance_count, plane_of
from tissuetime.methods.ordering.placement import fit_curves, shrunk_covariance
from tissuetime.methods.ordering.prepare import Adjusted, feature_chunks
from tissuetime.methods.ordering.selection import select_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares, residuals_of


@dataclass(frozen=True)
class Leaders:
    """The features that set the phases."""

    angles: Array  # the phases
    values: Array  # (samples, features)
    noise_share: float  # of the phases' variance


def inflation(case: Case, cycle: Cycle, least_noise: float) -> Array:
    """For each feature of an ordering."""
    if not cycle.from_markers:  # a factor that was set aside may have leaked all the same
        curves = fit_curves(case.data.scores, case.data.covariates, cycle.angles[None])
        cycle = replace(cycle, scores=case.data.scores, plane=plane_of(curves))
    leading = cycle.scores[:, select_features(cycle.scores, cycle.angles[None]).of(0)]
    leaders = Leaders(cycle.angles, leading, uncertainty.noise_share(cycle.plane, least_noise))
    return inflation_beside(leaders, cycle.scores, case.adjusted, case.data.design)


def inflation_beside(leaders: Leaders, scores: Array, adjusted: Adjusted, covariates: Array) -> Array:
    """For each feature, the variance of its fitted waves where it has no rhythm, over the usual one.

    The larger of two figures is taken: what its correlations with the leading features promise, and what the factors
    that it follows are seen to have leaked. Those factors are found in `scores`, the most variable features.
    """
    design = np.c_[covariates, harmonic_design(leaders.angles, TURN, 2)[:, 1:]]
    dof = len(design) - np.linalg.matrix_rank(design)
    noise = unit_length(residuals_of(design, leaders.values))
    decoys = _decoys(noise)
    factors, leaks = _leaking_factors(leaders, noise, scores, residuals_of(design, scores), covariates)

    excess = []
    for part in feature_chunks(adjusted.values):
        own = unit_length(residuals_of(design, np.nan_to_num(adjusted.of(part))))
        squared = (decoys.T @ own) ** 2
        with_others = (squared.sum(axis=0) - squared.max(axis=0)) / max(len(squared) - 1, 1)  # one may be itself
        expected = leaders.noise_share * np.maximum(dof * with_others - 1, 0)
        loadings = own.T @ factors
        by_chance = (loadings**2).sum(axis=1)  # which the usual variance already holds
        measured = dof * ((loadings @ leaks) ** 2).mean(axis=1) - by_chance
        excess.append(np.maximum(expected, measured))
    return np.asarray(1 + np.concatenate(excess))


def _decoys(leaders: Array) -> Array:
    """Stand-ins for the phases' noise, which lies in the cycle's plane and cannot be seen: the noise outside it.

    Samples are placed by generalised least squares, so a factor that many leaders share counts about once.
    """
    variances, directions = np.linalg.eigh(shrunk_covariance(leaders, SETTINGS.shared_noise))
    return unit_length(leaders @ (directions / np.sqrt(variances)) @ directions.T)


def _leaking_factors(
    leaders: Leaders, noise: Array, scores: Array, residuals: Array, covariates: Array
) -> tuple[Array, Array]:
    """The largest other factors (samples, factors), and how far each has got into the cosine and sine (factors, 2).

    That shows in features' waves following their loadings. The phases' own error would show so too, and real rhythms
    with it, so no leak is taken to be larger than the factor's part in the leaders' noise allows, unless the leaks
    account for nearly all of a typical feature's wave.
    """
    scaled = unit_length(residuals)
    factors = principal_components(scaled, nuisance_count(len(scaled)))[0]
    waves = np.linalg.qr(residuals_of(covariates, circle.to_point(leaders.angles, TURN)))[0]
    sizes = ratio(scores.T @ waves, np.linalg.norm(residuals, axis=0)[:, None], 0.0)
    loadings = scaled.T @ factors
    leaks = _robust_slopes(loadings, sizes)
    whole, left = (np.median((part**2).sum(axis=1)) for part in (sizes, sizes - loadings @ leaks))
    if left < SETTINGS.plain_leak * whole:
        return factors, leaks
    usual = np.sqrt(2 * leaders.noise_share * ((factors.T @ noise) ** 2).mean(axis=1))
    return factors, _at_most(leaks, usual)


def _at_most(vectors: Array, lengths: Array) -> Array:
    return np.asarray(vectors * np.minimum(ratio(lengths, np.linalg.norm(vectors, axis=1), 0.0), 1)[:, None])


def _robust_slopes(loadings: Array, waves: Array) -> Array:
    """Of the waves on the loadings, with least weight on features that have a rhythm of their own."""
    slopes = np.zeros((loadings.shape[1], waves.shape[1]))
    for _ in range(12):
        squares = ((waves - loadings @ slopes) ** 2).sum(axis=1)
        weights = 1 / (1 + squares / (2 * np.median(squares) + 1e-300)) ** 2
        slopes = least_squares(loadings, waves, weights=weights[:, None]).coefficients
    return slopes
