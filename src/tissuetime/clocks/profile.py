"""Each gene's curve over the cycle, and how samples scatter round the curves.

    x = level + mesor + curve(t) + subject + noise,    subject ~ N(0, between),    noise ~ Student-t(0, within)

The level is free in every sample, so only differences between genes count.
"""

import msgspec
import numpy as np

from tissuetime.clocks.settings import SETTINGS
from tissuetime.core.arrays import Array, group_sums, observed_mean
from tissuetime.core.curves import harmonic_design
from tissuetime.core.training import Training

MOST_FEATURES = 1000
HARMONICS = 2
_TERMS = 1 + 2 * HARMONICS
_SMALLEST_VARIANCE = 1e-6


class Ladder(msgspec.Struct, frozen=True):
    """How far a new sample may depart from the training data. `likelihood` averages over every pair of rungs."""

    noises: tuple[float, ...] = (0.8, 1.6, 4.0)  # times the training noise: as clean, somewhat worse, and poor
    further_noises: tuple[float, ...] = (10.0, 100.0)  # which several draws can show, since they share their offsets
    # Times the typical gene's variance: from the same assay to one with nothing in common.
    platforms: tuple[float, ...] = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 256, 2000)
    # Differences between training subjects include their batches, which a new study does not share.
    subject_share: float = 0.55
    stretch: float = 0.05  # platforms also differ in their range: arrays compress what sequencing spreads out
    usual_platform: float = 0.25  # the rung that is assumed where only one is used, as in filling gaps

    def __post_init__(self) -> None:
        sizes = (*self.platforms, self.subject_share, self.stretch, self.usual_platform)
        noises = (*self.noises, *self.further_noises)
        in_range = all(0 <= size < 1e9 for size in sizes) and all(1e-6 < noise < 1e9 for noise in noises)
        if not (in_range and 0 < len(self.noises) <= 100 and 0 < len(self.platforms) <= 100):
            raise ValueError("the ladder's rungs are out of range")


class Profile(msgspec.Struct, frozen=True):
    coefficients: Array  # (terms, genes): the mesor, then the cosine and sine of each harmonic
    within: Array  # (genes, genes)
    between: Array  # (genes, genes)
    ladder: Ladder = Ladder()

    def __post_init__(self) -> None:
        genes = self.coefficients.shape[-1]
        square = (genes, genes)
        if self.coefficients.shape != (_TERMS, genes) or not self.within.shape == self.between.shape == square:
            raise ValueError("the profile's arrays do not agree in shape")
        np.linalg.cholesky(self.within)
        np.linalg.cholesky(self.within + self.between)

    @property
    def mesor(self) -> Array:
        return np.asarray(self.coefficients[0])

    @property
    def waves(self) -> Array:
        return self.coefficients[1:]

    @property
    def covariance(self) -> Array:
        return np.asarray(self.within + self.between)

    @property
    def platform_covariance(self) -> Array:
        """The shape of another platform's offsets: one for each gene, and a stretch of the whole range of levels."""
        levels = self.mesor - self.mesor.mean()
        stretch = self.ladder.stretch * np.outer(levels, levels) / (levels.var() + 1)
        return np.asarray(np.median(np.diag(self.covariance)) * (np.eye(len(levels)) + stretch))

    def curves(self, time: Array, period: float) -> Array:
        return np.asarray(harmonic_design(time, period, HARMONICS) @ self.coefficients)


def fit_profile(training: Training) -> Profile:
    """Reweighted least squares with a random effect per subject. Gaps are filled from the fit as it goes."""
    present, values = ~np.isnan(training.values), training.filled()
    samples, genes = values.shape
    design = harmonic_design(training.times, training.period, HARMONICS)
    weights = np.ones(samples)
    for _ in range(SETTINGS.rounds):
        centred = values - values.mean(axis=1, keepdims=True)
        coefficients, effects, subject_dof = _mixed_model(design, centred, training.subjects, weights)
        fitted = design @ coefficients + effects[training.subjects]
        level = np.nan_to_num(observed_mean(training.values - fitted, 1, keepdims=True))
        values = np.where(present, values, fitted + level)

        # Filled gaps have no residual, so those of the values present are scaled up to stand for them.
        residuals = (values - level - fitted) / np.sqrt(np.maximum(present.mean(axis=0), 0.05))
        spare_share = max(1 - (subject_dof + 2) / samples, 0.1)
        within = _shrunk((residuals * weights[:, None]).T @ residuals / weights.sum() / spare_share, samples)

        squared_distances = np.einsum("ij,ji->i", residuals, np.linalg.solve(within, residuals.T))
        relative = squared_distances / max(squared_distances.mean(), 1e-300)
        weights = (SETTINGS.tail_dof + genes) / (SETTINGS.tail_dof + genes * relative)
    between = _shrunk(effects.T @ effects / len(effects), samples)
    return Profile(coefficients, within, between)


def _mixed_model(design: Array, values: Array, subjects: Array, weights: Array) -> tuple[Array, Array, float]:
    """Coefficients (terms, genes), each subject's effect (subjects, genes), and the degrees of freedom in those."""
    totals = group_sums(weights, subjects) + SETTINGS.subject_prior
    design_means = group_sums(design * weights[:, None], subjects) / totals[:, None]
    value_means = group_sums(values * weights[:, None], subjects) / totals[:, None]
    weighted = (design * weights[:, None]).T
    shrinkage = SETTINGS.subject_prior / totals
    ridge = np.diag([0, 1e-3, 1e-3, SETTINGS.harmonic_ridge, SETTINGS.harmonic_ridge]) * np.sqrt(shrinkage.mean())
    gram = weighted @ (design - design_means[subjects]) + ridge
    coefficients = np.linalg.solve(gram, weighted @ (values - value_means[subjects]))
    return coefficients, value_means - design_means @ coefficients, float(np.sum(1 - shrinkage))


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
