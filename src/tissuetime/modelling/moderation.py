"""Sharing variance between features by empirical Bayes, as limma does with a trend (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array

SMALLEST_VARIANCE = 1e-18
_FEWEST_FEATURES, _FEWEST_FOR_TREND = 10, 200
_FEATURES_PER_PRIOR_DOF = 4  # a few features may have alike variances by chance


@dataclass(frozen=True)
class VariancePrior:
    """The scaled inverse chi-square distribution of the features' true variances."""

    variance: Array  # (features,): the trend at each one's level
    dof: float  # zero where there are too few features to learn from

    @classmethod
    def none(cls, features: int) -> "VariancePrior":
        """The prior under which each feature keeps its own variance."""
        return cls(np.ones(features), 0.0)


def variance_prior(variance: Array, dof: Array, level: Array | None = None) -> VariancePrior:
    """Fit the prior by matching the moments of the log variances, about a smooth trend on `level` if that is given."""
    usable = (dof >= 1) & (variance > SMALLEST_VARIANCE)
    count = int(usable.sum())
    if count < _FEWEST_FEATURES:
        return VariancePrior.none(len(variance))

    # The special functions are costly, and there are few distinct degrees of freedom.
    halves, where = np.unique(dof[usable] / 2, return_inverse=True)
    floored = np.maximum(variance[usable], 1e-5 * np.median(variance[usable]))
    unbiased_logs = np.log(floored) + (np.log(halves) - special.digamma(halves))[where]

    basis = np.ones((len(variance), 1))
    if level is not None and count >= _FEWEST_FOR_TREND and np.ptp(level[usable]) > 1e-6:
        basis = _natural_spline(np.nan_to_num(level), np.quantile(level[usable], [0, 1 / 3, 2 / 3, 1]))
    trend = basis @ np.linalg.lstsq(basis[usable], unbiased_logs)[0]

    scatter = np.sum((unbiased_logs - trend[usable]) ** 2) / (count - basis.shape[1])
    excess = scatter - special.polygamma(1, halves)[where].mean()
    half = min(_inverse_trigamma(excess), count / _FEATURES_PER_PRIOR_DOF / 2)
    return VariancePrior(np.exp(trend + special.digamma(half) - np.log(half)), 2 * half)


def shrunk_variance(variance: Array, dof: Array, prior: VariancePrior) -> Array:
    """Each feature's variance, pulled towards the trend. Shapes: (features,) in and out."""
    dof = np.maximum(dof, 0)
    shrunk = (prior.dof * prior.variance + dof * np.nan_to_num(variance)) / np.maximum(prior.dof + dof, 1e-9)
    return np.asarray(np.maximum(shrunk, SMALLEST_VARIANCE))


def _natural_spline(places: Array, knots: Array) -> Array:
    """A basis of the natural cubic splines on these knots, in truncated powers. Tied knots count once."""
    knots = np.unique(knots)
    places, knots = (places - knots[0]) / np.ptp(knots), (knots - knots[0]) / np.ptp(knots)
    beyond = np.maximum(places - knots[:, None], 0)
    cubes = beyond * beyond * beyond  # several times faster than a power
    divided = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(places)), places, divided[:-1] - divided[-1]]).T


def _inverse_trigamma(value: float) -> float:
    """By Newton's method on the reciprocal of the trigamma function, which is nearly a straight line."""
    if value <= 1e-6:
        return np.inf
    root = 0.5 + 1 / value
    for _ in range(10):
        trigamma = special.polygamma(1, root)
        root += trigamma * (1 - trigamma / value) / special.polygamma(2, root)
    return float(root)
