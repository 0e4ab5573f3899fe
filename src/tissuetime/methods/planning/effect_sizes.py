"""How large the features' true effects are, judged from a pilot's p-values.

The features that a pilot calls look stronger than they are: that is the winner's curse. So the distribution of all
true effects is estimated, as a mixture of noncentral F distributions, and each feature is judged by its posterior.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tissuetime.core.arrays import Array

_NONCENTRALITIES = np.r_[0, np.geomspace(1, 1000, 28)]
_P_EDGES = np.r_[np.linspace(1, 0.1, 10), np.geomspace(0.07, 1e-12, 40), 0]
_ROUNDS = 500


def power(noncentrality: ArrayLike, dof: ArrayLike, alpha: ArrayLike) -> Array:
    """Of the F test of a cosine and a sine."""
    dof = np.asarray(dof, float)
    critical = dof / 2 * (np.maximum(alpha, 1e-30) ** (-2 / dof) - 1)
    # The function fails far in its tail, where the power is 1 in any case.
    return np.asarray(np.nan_to_num(1 - special.ncfdtr(2, dof, np.minimum(noncentrality, 1e5), critical), nan=1.0))


@dataclass(frozen=True)
class EffectSizes:
    """A distribution over noncentralities, for each unit of information. An evenly timed sample gives one unit."""

    sizes: Array
    of_all: Array  # each size's share of all the features
    of_called: Array  # and of those that the plan is for
    features: int

    @classmethod
    def known(cls, amplitude: float, noise: float) -> Self:
        """Of one feature."""
        return cls(np.array([(amplitude / noise) ** 2 / 2]), np.ones(1), np.ones(1), 1)

    @classmethod
    def from_pilot(cls, p: Array, is_called: Array, dof: float, information: float) -> Self:
        """By EM on a histogram of the p-values. One more feature of no effect, and one of any, steady a small panel."""
        below = power(_NONCENTRALITIES[:, None], dof, _P_EDGES)
        below[:, -1] = 0
        in_bin = np.maximum(-np.diff(below), 1e-300)  # (sizes, bins)
        bins = np.clip(np.searchsorted(-_P_EDGES, -p) - 1, 0, in_bin.shape[1] - 1)
        counts, called = (np.bincount(own, minlength=in_bin.shape[1]) for own in (bins, bins[is_called]))

        prior = 1 / len(_NONCENTRALITIES) + (_NONCENTRALITIES == 0)
        shares = prior / prior.sum()
        for _ in range(_ROUNDS):
            shares = shares * (in_bin @ (counts / (shares @ in_bin))) + prior
            shares /= shares.sum()
        of_called = shares * (in_bin @ (called / (shares @ in_bin)))
        return cls(_NONCENTRALITIES / information, shares, of_called / max(of_called.sum(), 1e-300), len(p))
