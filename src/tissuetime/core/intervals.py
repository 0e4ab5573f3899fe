"""Every interval is made here: from a standard error, from a posterior on the circle, or for the peak of a cosine."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.flags import join_flags
from tissuetime.core.posterior import blur

_BISECTIONS = 8


def estimate_table(
    time: Array, lower: Array, upper: Array, raised: Mapping[str, Array | bool], **columns: object
) -> pd.DataFrame:
    """The columns with which every table of estimates starts, then the method's own. Bounds are never wrapped."""
    flags = join_flags(len(time), raised)
    return pd.DataFrame({"time": time, "lower": lower, "upper": upper, "flags": flags, **columns})


def normal_half_width(sd: ArrayLike, level: float) -> Array:
    return np.asarray(special.ndtri((1 + level) / 2) * np.asarray(sd))


def guess_half_width(period: float, level: float) -> float:
    """The interval of a time drawn at random, than which none need be wider."""
    return level * period / 2


def is_wide(half_width: Array, period: float) -> Array:
    """Whether an interval spans more than half of the cycle."""
    return np.asarray(half_width > period / 4)


def peak_half_width(standard_error: Array, dof: Array, period: float, level: float) -> Array:
    """Fieller's interval for the peak of a fitted cosine; the whole cycle where the rhythm may be absent."""
    distinct_dof, where = np.unique(np.maximum(dof, 1), return_inverse=True)
    quantile = special.stdtrit(distinct_dof, (1 + level) / 2)[where]
    sine = quantile * circle.to_angle(standard_error, period)
    angle = np.where(sine >= 1, np.pi, np.arcsin(np.minimum(sine, 1)))
    return np.asarray(angle * period / (2 * np.pi))


class Arcs:
    """The posterior mass of arcs centred on each sample's estimate. Shapes: (samples, grid) and (samples,)."""

    def __init__(self, posterior: Array, centre: Array, period: float) -> None:
        self.period = period
        self.points = posterior.shape[1]
        self.centre = centre / period * self.points + 0.5  # in grid cells, each centred on its point
        self.posterior = posterior.ravel()
        # On many short rows, a product with a triangle of ones is several times faster than cumsum.
        self.cumulative = (posterior @ np.tri(self.points, dtype=posterior.dtype).T).ravel()
        self.row_starts = np.arange(len(posterior)) * self.points

    def _mass_below(self, place: Array) -> Array:
        cell = np.floor(place)
        turns, index = np.divmod(cell.astype(np.intp), self.points)
        index += self.row_starts
        return np.asarray(turns + self.cumulative[index] - (cell + 1 - place) * self.posterior[index])

    def mass(self, half_width: Array) -> Array:
        cells = half_width / self.period * self.points
        return np.asarray(self._mass_below(self.centre + cells) - self._mass_below(self.centre - cells))

    def half_width(self, level: float) -> Array:
        """Half the width of the arc that holds `level` of the mass: bisection, then a straight line."""
        low = np.zeros(len(self.centre))
        step = self.period / 2
        for _ in range(_BISECTIONS):
            step /= 2
            low += step * (self.mass(low + step) < level)
        below = self.mass(low)
        share_of_step = ratio(level - below, self.mass(low + step) - below, 1.0)
        return np.asarray(low + step * np.clip(share_of_step, 0, 1))


def spread_for_coverage(
    posterior: Array, centre: Array, truth: Array, period: float, level: float, units: int
) -> float:
    """The least blur at which intervals on held-out samples cover the truth as often as they claim.

    As in conformal prediction, few samples must be covered a little more often. Only many samples, from many
    independent `units`, can justify sharpening.
    """
    wanted = min(level * (1 + 1 / len(truth)), 1.0)
    error = circle.distance(centre, truth, period)

    def covers(spread: float) -> bool:
        return bool(np.mean(Arcs(blur(posterior, spread, period), centre, period).mass(error) <= level) >= wanted)

    low, high = (-1.0 if units >= 8 and len(truth) >= 100 else 0.0, 0.0) if covers(0) else (0.0, period / 2)
    for _ in range(9):
        middle = (low + high) / 2
        low, high = (low, middle) if covers(middle) else (middle, high)
    return high
