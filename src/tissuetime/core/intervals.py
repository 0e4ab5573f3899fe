"""Intervals for samples' times: from a standard error, or from a posterior on the circle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.flags import join_flags
from tissuetime.core.posterior import circle_grid, wrapped_normal

_BISECTIONS = 8


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval and p-value. Whatever could not be estimated is NaN."""

    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan

    def named(self, name: str) -> dict[str, float]:
        """The four numbers as table columns: `name`, `name_lower`, `name_upper` and `p_name`."""
        return {name: self.value, f"{name}_lower": self.lower, f"{name}_upper": self.upper, f"p_{name}": self.p}


def estimate_table(
    time: Array, lower: Array, upper: Array, raised: Mapping[str, Array | bool], **columns: object
) -> pd.DataFrame:
    """The columns with which every table of estimates starts, then the method's own. Bounds are never wrapped."""
    flags = join_flags(len(time), raised)
    return pd.DataFrame({"time": time, "lower": lower, "upper": upper, "flags": flags, **columns})


def normal_half_width(sd: ArrayLike, level: float) -> Array:
    """Half the width of the central interval that holds `level` of a normal distribution with this SD."""
    return np.asarray(special.ndtri((1 + level) / 2) * np.asarray(sd))


def guess_half_width(period: float, level: float) -> float:
    """The half-width of the interval for a time drawn at random. No interval needs to be wider."""
    return level * period / 2


def is_wide(half_width: Array, period: float) -> Array:
    """Whether an interval spans more than half of the cycle."""
    return np.asarray(half_width > period / 4)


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
        """The posterior probability within `half_width` of each sample's estimate. Shapes: (samples,) in and out."""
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


def posterior_of_interval(centre: Array, half_width: Array, period: float, level: float) -> Array:
    """The wrapped normal that has each of these intervals."""
    sds = np.geomspace(1 / 200, 1 / 2, 60) * period
    half_widths = Arcs(wrapped_normal(0 * sds, sds, period), 0 * sds, period).half_width(level)
    return wrapped_normal(centre, np.interp(half_width, half_widths, sds), period)


def median_and_bounds(posterior: Array, period: float, level: float) -> tuple[Array, Array, Array]:
    """The time with the least expected error, and bounds with equal tails between it and the far side of the cycle."""
    points = posterior.shape[1]
    grid = circle_grid(period, points)
    nearest = (posterior @ circle.distance(grid[:, None], grid, period)).argmin(axis=1)
    cells = np.take_along_axis(posterior, (nearest[:, None] + np.arange(points) - points // 2) % points, 1)
    cumulative = cells.cumsum(axis=1)

    def quantile(share: float) -> Array:
        place = np.clip(ratio(share - (cumulative - cells), cells, 0.0), 0, 1).sum(axis=1)
        return np.asarray(grid[nearest] + (place - points // 2 - 0.5) * period / points)

    median = quantile(0.5)
    turns = circle.wrap(median, period) - median
    return median + turns, quantile((1 - level) / 2) + turns, quantile((1 + level) / 2) + turns
