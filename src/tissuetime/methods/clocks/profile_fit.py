"""Fitting a clock's curves and noise to samples of known time."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_sums, observed_mean
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.clocks.training import filled_values
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares
from tissuetime.modelling.phase.curves import HARMONICS
from tissuetime.modelling.phase.priors import STOPPED_SHARE
from tissuetime.modelling.phase.profile import Profile, Scenarios
from tissuetime.study.study import Study

_SMALLEST_VARIANCE = 1e-6


def fit_profile(training: Study, importance: Array | None = None) -> Profile:
    """Reweighted least squares with a random effect per subject. Gaps are filled from the fit as it goes.

    `importance` weighs the samples, so that a large study does not outvote the others.
    """
    present, values = ~np.isnan(training.values), filled_values(training)
    samples, genes = values.shape
    design = harmonic_design(training.times, training.period, HARMONICS)
    importance = weights = np.ones(samples) if importance is None else importance / importance.mean()
    ridge = _ridge(training, values)
    for _ in range(SETTINGS.rounds):
        centred = values - values.mean(axis=1, keepdims=True)
        coefficients, effects, subject_dof = _mixed_model(design, centred, training.subjects, weights, ridge)
        fitted = design @ coefficients + effects[training.subjects]
        level = np.nan_to_num(observed_mean(training.values - fitted, 1, keepdims=True))
        values = np.where(present, values, fitted + level)

        # Filled gaps have no residual, so those of the values present are scaled up to stand for them.
        residuals = (values - level - fitted) / np.sqrt(np.maximum(present.mean(axis=0), 0.05))
        spare_share = max(1 - (subject_dof + 2) / samples, 0.1)
        within = _shrunk((residuals * weights[:, None]).T @ residuals / weights.sum() / spare_share, samples)

        squared_distances = np.einsum("ij,ji->i", residuals, np.linalg.solve(within, residuals.T))
        relative = squared_distances / max(squared_distances.mean(), 1e-300)
        weights = importance * (SETTINGS.tail_dof + genes) / (SETTINGS.tail_dof + genes * relative)
    between = _shrunk(effects.T @ effects / len(effects), samples)
    scenarios = Scenarios.of_amplitudes((1, 0), (1 - STOPPED_SHARE, STOPPED_SHARE), genes)
    return Profile(coefficients, within, between, scenarios)


def _ridge(training: Study, values: Array) -> Array:
    """The penalty on each term. Where much of the cycle is unsampled, the curves there must not be drawn by noise.

    It is then the ratio of the noise to the rhythms' variance, which the one well-sampled direction shows.
    """
    first = 1e-3
    if circle.largest_gap(training.times, training.period) > training.period * SETTINGS.largest_gap:
        points = circle.to_point(training.times, training.period)
        points -= points.mean(axis=0)
        along = points @ np.linalg.eigh(points.T @ points)[1][:, -1]
        centred = values - values.mean(axis=1, keepdims=True)
        centred -= centred.mean(axis=0)
        slopes = along @ centred / (along @ along)
        first = np.mean((centred - np.outer(along, slopes)) ** 2) / max(np.mean(slopes**2), 1e-12)
    second = max(SETTINGS.harmonic_ridge, first / SETTINGS.second_harmonic_variance)
    return np.array([0, first, first, second, second])


def _mixed_model(
    design: Array, values: Array, subjects: Array, weights: Array, ridge: Array
) -> tuple[Array, Array, float]:
    """Coefficients (terms, genes), each subject's effect (subjects, genes), and the degrees of freedom in those."""
    totals = group_sums(weights, subjects) + SETTINGS.subject_prior
    shrinkage = SETTINGS.subject_prior / totals
    penalties = ridge * np.sqrt(shrinkage.mean())
    coefficients = least_squares(
        design, values, subjects, weights[:, None], SETTINGS.subject_prior, penalties
    ).coefficients
    effects = group_sums((values - design @ coefficients) * weights[:, None], subjects) / totals[:, None]
    return coefficients, effects, float(np.sum(1 - shrinkage))


def _shrunk(covariance: Array, samples: int) -> Array:
    """Halfway between a few shared factors and the covariance shrunk to its diagonal. Shape: (genes, genes)."""
    variances = np.diag(covariance)
    genes = len(variances)
    sd = np.sqrt(variances) + 1e-12
    eigenvalues, eigenvectors = np.linalg.eigh(covariance / np.outer(sd, sd))
    rest = genes - min(SETTINGS.most_factors, genes // 4, samples // 10)
    excess = np.maximum(eigenvalues[rest:] - eigenvalues[:rest].mean(), 0)
    loadings = eigenvectors[:, rest:] * np.sqrt(excess) * sd[:, None]
    sample_weight = min(SETTINGS.most_sample_covariance, samples / (samples + genes))
    blend = (sample_weight * covariance + loadings @ loadings.T) / 2
    prior = SETTINGS.variance_prior
    np.fill_diagonal(
        blend, (samples * variances + prior * np.median(variances)) / (samples + prior) + _SMALLEST_VARIANCE
    )
    return np.asarray(blend)
