"""Samples that come from one subject.

Each subject has a level of its own, which is a random effect. A subject may have a rhythm of its own too. That is not
fitted: it shows in how the subjects' parts in an estimate scatter, which is the cluster-robust (sandwich) covariance.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, group_sums, ratio
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.least_squares import least_squares
from tissuetime.modelling.moderation import variance_prior

NO_LEVELS = 1e6  # a penalty so large that the subjects' levels are all but zero
_LEAST_PRIOR_DOF = 2.0


def subject_penalty(matrix: Array, values: Array, subjects: Array) -> float:
    """The variance of the noise over that of the subjects' levels, in the median feature (Henderson's method III)."""
    plain, within = least_squares(matrix, values), least_squares(matrix, values, subjects)
    sums = group_sums(matrix, subjects)
    between_weight = len(matrix) - np.sum((sums @ np.linalg.pinv(matrix.T @ matrix, 1e-10)) * sums)
    noise = ratio(within.residual_squares, within.residual_dof)
    usable = noise > 0
    if between_weight < 1e-6 * len(matrix) or not usable.any():
        return NO_LEVELS
    between_squares = plain.residual_squares - within.residual_squares
    by_chance = plain.residual_dof - within.residual_dof
    relative_variance = np.median((between_squares[usable] / noise[usable] - by_chance[usable]) / between_weight)
    return float(1 / np.clip(relative_variance, 1 / NO_LEVELS, 1e4))


@dataclass(frozen=True)
class SubjectLeverage:
    """How far each subject pulls a contrast's estimate towards itself, and so hides its own scatter."""

    visible: Array  # (subjects,): the share of a subject's scatter that stays in its residuals
    dof: float  # of the cluster-robust covariance, by Satterthwaite's approximation

    @classmethod
    def of(cls, matrix: Array, contrast: Array, subjects: Array, penalty: float) -> "SubjectLeverage":
        """For a feature with no gaps and equal weights (after Bell and McCaffrey 2002)."""
        means = group_sums(matrix, subjects) / (np.bincount(subjects) + penalty)[:, None]
        swept = matrix - means[subjects]
        inverse = np.linalg.pinv(swept.T @ matrix, 1e-10)
        variances, axes = np.linalg.eigh(contrast @ inverse @ contrast.T)
        kept = variances > 1e-10 * max(variances[-1], 1e-200)  # a contrast's rows may repeat each other
        whitened = (axes[:, kept] / np.sqrt(variances[kept])).T @ contrast @ inverse

        influence = swept @ whitened.T  # (samples, rows of the contrast)
        pulls = group_sums(influence[:, :, None] * matrix[:, None, :], subjects)  # (subjects, rows, columns)
        shares = np.einsum("src,rc->s", pulls, whitened)
        hidden = np.einsum("src,src->s", pulls @ inverse, pulls)
        visible = np.clip(1 - ratio(hidden, shares, 0.0), 1e-6, 1)
        return cls(visible, float(ratio(shares.sum() ** 2, np.sum(shares**2 / visible), 0.0)))

    @property
    def shows_scatter(self) -> bool:
        """False where a group has one subject, whose scatter cannot be seen at all."""
        return self.dof > 0.5


def cluster_robust(estimate: ContrastEstimate, sandwich: Array, dof: float, moderate: bool) -> ContrastEstimate:
    """The sandwich covariance, pulled towards the model's own times the inflation that is usual among the features.

    Subjects that differ in peak alone scatter along one direction of a wave's plane, which other features cannot lend.
    So the subjects' share of the prior counts as one degree of freedom (Satterthwaite).
    """
    inflations = ratio(np.einsum("fii->fi", sandwich), np.einsum("fii->fi", estimate.covariance))
    inflations = inflations[~np.isnan(estimate.value)]
    usual, prior_dof = 1.0, _LEAST_PRIOR_DOF
    if moderate and (prior := variance_prior(inflations, np.full(len(inflations), max(dof, 1)))).dof:
        usual, prior_dof = float(prior.variance[0]), max(prior.dof, _LEAST_PRIOR_DOF)
    if estimate.value.shape[1] > 1 and usual > 1:
        prior_dof = min(prior_dof, 1 / (1 - 1 / usual) ** 2)
    covariance = (dof * sandwich + prior_dof * usual * estimate.covariance) / (dof + prior_dof)
    return ContrastEstimate(estimate.value, covariance, np.minimum(dof + prior_dof, estimate.dof), True)
