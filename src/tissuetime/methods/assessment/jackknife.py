"""Intervals and tests from estimates that each leave one animal or person out."""

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, codes_by_appearance
from tissuetime.core.intervals import Estimate

FEWEST_UNITS = 3
_MOST_BLOCKS = 200


def blocks(subjects: Array, order: Array) -> Array:
    """Each sample's block: its subject, or in a large study several subjects dealt round in this order of samples."""
    return np.asarray(codes_by_appearance(subjects, order) % _MOST_BLOCKS)


def covariance(deleted: Array) -> Array:
    """The jackknife covariance. Shapes: (blocks, estimates) in, each without one block; (estimates, estimates) out."""
    centred = deleted - deleted.mean(axis=0)
    return np.asarray(centred.T @ centred * (len(deleted) - 1) / len(deleted))


def _two_sided(difference: float, variance: float, dof: float) -> float:
    return float(2 * special.stdtr(dof, -abs(difference) / np.sqrt(variance + 1e-30)))


def difference(value: float, deleted: Array, dof: float, level: float) -> Estimate:
    """The jackknife t interval of a difference, and the test that it is zero. `deleted` has one for each block."""
    variance = float(covariance(deleted[:, None])[0, 0])
    half_width = float(special.stdtrit(dof, (1 + level) / 2) * np.sqrt(variance))
    return Estimate(value, value - half_width, value + half_width, _two_sided(value, variance, dof))


def quotient(top: float, bottom: float, deleted: Array, dof: float, level: float) -> Estimate:
    """Fieller's interval, and the test that the two are equal. `deleted` has a column for each."""
    (top_variance, shared), (_, bottom_variance) = covariance(deleted)
    p = _two_sided(top - bottom, top_variance + bottom_variance - 2 * shared, dof)
    squared_t = special.stdtrit(dof, (1 + level) / 2) ** 2
    a, b, c = (
        bottom**2 - squared_t * bottom_variance,
        top * bottom - squared_t * shared,
        top**2 - squared_t * top_variance,
    )
    if a <= 0 or bottom <= 0:  # the reference may have no clock at all
        return Estimate(p=p)
    root = np.sqrt(max(b**2 - a * c, 0))
    return Estimate(max(top / bottom, 0), max((b - root) / a, 0), max((b + root) / a, 0), p)
