"""Empirical Bayes for the features' waves. Most features have little rhythm, so most fitted waves are mostly noise.

A wave's coefficients are normal, with a variance that is one of a few multiples of the feature's noise. The shares of
those multiples are learnt from all features by EM, as in adaptive shrinkage (Stephens 2017).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.posterior import normalise

_PRIOR_VARIANCES = np.array([0, 0.03, 0.1, 0.3, 1, 3, 10, 100])
_ROUNDS, _LEARNT_FROM = 50, 3000


@dataclass(frozen=True)
class ShrunkWaves:
    """The posterior of each feature's coefficients. Features are on the last axis."""

    weights: Array  # (prior variances, features)
    means: Array  # (prior variances, coefficients, features)
    variances: Array  # the same shape

    @classmethod
    def of(cls, fitted: Array, unscaled: Array, noise: Array, dof: Array) -> "ShrunkWaves":
        """`fitted` is (coefficients, features), with independent errors of variance `unscaled` times `noise`."""
        totals = _PRIOR_VARIANCES[:, None, None] + unscaled
        chi_square = (fitted**2 / noise / totals).sum(axis=1)
        # The noise's variance is an estimate, which gives a t distribution's tails.
        logs = -np.log(totals.prod(axis=1)) / 2 - (dof + len(fitted)) / 2 * np.log1p(chi_square / dof)
        likelihoods = normalise(logs.T)[0].T
        by_size = np.argsort(chi_square[0])
        weights = _shares(likelihoods[:, by_size[:: -(-len(by_size) // _LEARNT_FROM)]])[:, None] * likelihoods
        kept = _PRIOR_VARIANCES[:, None, None] / totals
        widened = noise * (dof + chi_square) / (dof + len(fitted))
        return cls(weights / weights.sum(axis=0), kept * fitted, kept * unscaled * widened[:, None])

    @property
    def mean(self) -> Array:
        """Shape: (coefficients, features)."""
        return np.asarray(np.einsum("pf,pcf->cf", self.weights, self.means))

    def of_sum(self, factors: Array) -> tuple[Array, Array]:
        """The mean and variance of each feature's coefficients times these factors, (coefficients, features)."""
        means = np.einsum("pcf,cf->pf", self.means, factors)
        mean = np.einsum("pf,pf->f", self.weights, means)
        variances = np.einsum("pcf,cf->pf", self.variances, factors**2) + (means - mean) ** 2
        return mean, np.einsum("pf,pf->f", self.weights, variances)


def _shares(likelihoods: Array) -> Array:
    """Each prior variance counts as one more feature, so that a small panel rules none out."""
    shares = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(_ROUNDS):
        shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) + 1
        shares /= shares.sum()
    return shares
