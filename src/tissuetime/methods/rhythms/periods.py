"""Each feature's own period within a range, and what the search for it costs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, ratio
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.modelling.linear import LinearFit, LinearModel

EDGE = "the period is at the edge of the range"
_STEPS_PER_CYCLE_OF_SLIP, _FEWEST_STEPS, _MOST_STEPS = 20, 9, 1000


@dataclass(frozen=True)
class PeriodSearch:
    """How well each feature fits at each frequency."""

    times: Array  # in hours
    frequencies: Array  # an even grid
    squares: Array  # (frequencies, features): of the residuals

    @property
    def best(self) -> Array:
        """Each feature's best place on the grid."""
        return np.asarray(self.squares.argmin(axis=0))

    def at_best_periods(self, model: LinearModel) -> LinearModel:
        """The model with each feature's times in cycles of its own best period."""
        cycles = np.c_[model.usual_cycles, self.times[:, None] * self.frequencies]
        return replace(model, cycles=cycles, version=self.best + 1, spent_dof=1)

    def with_periods(self, table: pd.DataFrame, model: LinearModel, fit: LinearFit, criteria: Criteria) -> pd.DataFrame:
        """The table of a fit at the best periods, with those periods, and peaks and p-values that count them in."""
        (wave,), tested = fit.estimates, table["p"].notna().to_numpy()
        noise = ratio(fit.explained_squares, wave.chi_square())
        period, lower, upper, at_edge = self._periods(noise * wave.t_quantile(criteria.level) ** 2)
        period, lower, upper = np.where(tested, [period, lower, upper], np.nan)

        # The peak is known best in the middle of the series. Counting back from there adds the period's error.
        on_grid, middle = 1 / self.frequencies[self.best], self.times.mean()
        cycles = table["peak_time"].to_numpy() / criteria.period
        peak = np.mod(on_grid * (cycles + np.round(middle / on_grid - cycles)), period)
        of_fit = (table["peak_upper"] - table["peak_time"]).to_numpy() / criteria.period * period
        of_period = (middle - peak) / period * np.maximum(upper - period, period - lower)
        half_width = np.minimum(np.hypot(of_fit, of_period), period / 2)
        trials = bandwidth(self.times, self.frequencies, model.design.harmonics)
        return table.assign(
            peak_time=peak,
            peak_lower=peak - half_width,
            peak_upper=peak + half_width,
            p=p_of_best(table["p"].to_numpy(), wave.chi_square(), trials),
            reason=np.where(tested & at_edge, EDGE, table["reason"]),
            period=period,
            period_lower=lower,
            period_upper=upper,
        )

    def _periods(self, allowance: Array) -> tuple[Array, Array, Array, Array]:
        """The period, its bounds, and whether it is at an edge. Within bounds, squares rise under `allowance`."""
        grid, features = self.frequencies, np.arange(self.squares.shape[1])
        step, middle = grid[1] - grid[0], np.clip(self.best, 1, len(grid) - 2)
        before, at, after = (self.squares[middle + shift, features] for shift in (-1, 0, 1))
        curvature = np.maximum(before - 2 * at + after, 0)
        vertex = grid[middle] + step * ratio(before - after, 2 * curvature)
        best = np.clip(np.where(np.isnan(vertex), grid[self.best], vertex), grid[0], grid[-1])
        half_width = np.minimum(step * np.sqrt(ratio(2 * allowance, curvature, np.inf)), 2 * step)

        # A parabola serves near the best period; further off, the grid shows what else fits.
        inside = self.squares <= self.squares.min(axis=0) + allowance
        margin = step / 2 - step * (half_width < step)
        lowest = np.minimum(best - half_width, np.where(inside, grid[:, None], np.inf).min(axis=0) - margin)
        highest = np.maximum(best + half_width, np.where(inside, grid[:, None], -np.inf).max(axis=0) + margin)
        at_edge = (best <= grid[0]) | (best >= grid[-1])
        return 1 / best, 1 / np.minimum(highest, grid[-1]), 1 / np.maximum(lowest, grid[0]), at_edge


def bandwidth(times: Array, frequencies: Array, harmonics: int) -> float:
    """About how many independent trials a search over these frequencies amounts to."""
    return float(np.ptp(frequencies) * np.sqrt(4 * np.pi * times.var()) * harmonics)


def p_of_best(p: Array, chi_square: Array, trials: float) -> Array:
    """From Davies' bound on the number of peaks that chance would raise so high."""
    return np.asarray(-np.expm1(np.log1p(-np.minimum(p, 1 - 1e-16)) - p * trials * np.sqrt(chi_square / 2)))


def frequency_grid(times: Array, criteria: Criteria) -> Array:
    """Even steps through the range of periods, which are fine for the length of the series."""
    assert criteria.period_range is not None
    shortest, longest = criteria.period_range
    steps = int(np.ptp(times) * (1 / shortest - 1 / longest) * _STEPS_PER_CYCLE_OF_SLIP * criteria.harmonics) + 1
    require(
        steps <= _MOST_STEPS,
        f"These times span too many cycles for so wide a {spell('period_range')}. Narrow it, or give "
        f"{spell('period')}.",
        option="period_range",
    )
    return np.linspace(1 / longest, 1 / shortest, max(steps, _FEWEST_STEPS))


def search(model: LinearModel, criteria: Criteria) -> PeriodSearch:
    """Fit the model at each frequency of the grid."""
    times = model.usual_cycles * criteria.period
    frequencies = frequency_grid(times, criteria)
    return PeriodSearch(times, frequencies, model.residual_squares_at(times[:, None] * frequencies))
