"""Columns for a model matrix: harmonics, splines and indicators."""

import numpy as np
from numpy.typing import ArrayLike

from tissuetime.core import circle
from tissuetime.core.arrays import Array


def harmonic_design(time: ArrayLike, period: float, harmonics: int = 1) -> Array:
    """Columns 1, cos, sin, then the cosine and sine of each higher harmonic."""
    waves = [circle.to_point(time, period / k) for k in range(1, harmonics + 1)]
    return np.concatenate([np.ones_like(waves[0][..., :1]), *waves], axis=-1)


def _cubic_basis(places: Array, pieces: int) -> Array:
    """The pieces + 3 cubic B-splines on knots at the whole numbers, at places from 0 to `pieces`."""
    from scipy.interpolate import BSpline

    knots = np.arange(-3.0, pieces + 4)
    return np.asarray(BSpline(knots, np.eye(pieces + 3), 3)(places))


def periodic_spline_design(time: Array, period: float, knots: int) -> Array:
    """Cubic B-splines that peak at evenly spaced knots round the cycle, the first at zero. Each row sums to 1."""
    basis = _cubic_basis(circle.wrap(time, period) * knots / period, knots)
    peak_knot = np.arange(-1, knots + 2) % knots  # splines that peak one cycle apart are the same spline
    return np.asarray(basis @ np.eye(knots)[peak_knot])


def spline_design(time: Array, start: float, end: float, pieces: int) -> Array:
    """Cubic B-splines on `pieces` equal steps from `start` to `end`. Each row sums to 1."""
    return _cubic_basis((np.clip(time, start, end) - start) / (end - start) * pieces, pieces)


def smooth_design(time: Array, ends: Array) -> Array:
    """A smooth basis over the range of `ends`: a cubic for a small cohort, a spline for a larger."""
    return spline_design(time, ends.min(), ends.max(), int(np.clip(len(ends) // 40, 1, 4)))


def indicators(group: Array) -> Array:
    """One 0/1 column for each code but the first."""
    return np.asarray((group[:, None] == np.arange(1, group.max() + 1)).astype(float))
