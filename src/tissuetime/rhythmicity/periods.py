"""Each feature's own period within a range, and what the search for it costs."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import Array, ratio
from tissuetime.core.errors import require
from tissuetime.core.series import Series
from tissuetime.rhythmicity.linear import Model

EDGE = "the period is at the edge of the range"
_STEPS_PER_CYCLE_OF_SLIP, _FEWEST_STEPS, _MOST_STEPS = 20, 9, 1000


@dataclass(frozen=True)
class Search:
    frequencies: Array  # an even grid
    squares: Array  # (frequencies, features): of the residuals

    @property
    def best(self) -> Array:
        return np.asarray(self.squares.argmin(axis=0))

    def series(self, series: Series) -> Series:
        """With each feature's times stretched so that its best period on the grid becomes the series' own."""
        times = np.c_[series.times[:, 0], series.times[:, :1] * self.frequencies * series.period]
        return replace(series, times=times, version=self.best + 1)

    def periods(self, allowance: Array) -> tuple[Array, Array, Array, Array]:
        """The period, its bounds, and whether it is at an edge. Within bounds, squares rise under `allowance`."""
        grid, features = self.frequencies, np.arange(self.squares.shape[1])
        step, middle = grid[1] - grid[0], np.clip(self.best, 1, len(grid) - 2)
        before, at, after = (self.squares[middle + shift, features] for shift in (-1, 0, 1))
        curvature = np.maximum(before - 2 * at + after, 0)
        vertex = grid[middle] + step * ratio(before - after, 2 * curvature)
        best = np.clip(np.where(np.isnan(vertex), grid[self.best], vertex), grid[0], grid[-1])
        reach = np.minimum(step * np.sqrt(ratio(2 * allowance, curvature, np.inf)), 2 * step)
        # A parabola serves near the best period; further off, the grid shows what else fits.
        inside = self.squares <= self.squares.min(axis=0) + allowance
        lowest = np.minimum(
            best - reach, np.where(inside, grid[:, None] - step / 2, np.inf).min(axis=0) + step * (reach < step)
        )
        highest = np.maximum(
            best + reach, np.where(inside, grid[:, None] + step / 2, -np.inf).max(axis=0) - step * (reach < step)
        )
        edge = (best <= grid[0]) | (best >= grid[-1])
        return 1 / best, 1 / np.minimum(highest, grid[-1]), 1 / np.maximum(lowest, grid[0]), edge

    def p(self, p: Array, half_chi_square: Array, times: Array, harmonics: int) -> Array:
        """For the best of the range, from Davies' bound on the number of peaks that chance would raise so high."""
        bandwidth = np.ptp(self.frequencies) * np.sqrt(4 * np.pi * times.var()) * harmonics
        return np.asarray(
            -np.expm1(np.log1p(-np.minimum(p, 1 - 1e-16)) - p * bandwidth * np.sqrt(np.maximum(half_chi_square, 0)))
        )


def search(model: Model, shortest: float, longest: float) -> Search:
    series = model.series
    times = series.times[:, :1]
    steps = int(np.ptp(times) * (1 / shortest - 1 / longest) * _STEPS_PER_CYCLE_OF_SLIP * model.harmonics) + 1
    require(
        steps <= _MOST_STEPS,
        "These times span too many cycles for so wide a --period-range. Narrow it, or give --period.",
    )
    frequencies = np.linspace(1 / longest, 1 / shortest, max(steps, _FEWEST_STEPS))
    squares = np.empty((len(frequencies), len(series.version)))
    trials = [
        replace(model, series=replace(series, times=times * frequency * series.period)) for frequency in frequencies
    ]
    for piece in model.pieces():
        for row, trial in zip(squares, trials, strict=True):
            row[piece.places] = piece.fitted(np.column_stack(trial.design(trial.series.times[:, 0]))).residual_squares
    return Search(frequencies, squares)
