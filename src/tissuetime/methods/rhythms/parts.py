"""Parts of a study that were each analysed alone, such as tissues: which rhythms they share, and how peaks differ."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, observed_mean, ratio
from tissuetime.core.statistics import false_discovery_rate

FEWEST_SHARED = 10  # features, for a typical difference in peak


class Peaks:
    """Several tables of rhythms with the same rows. Arrays are (tables, features), with NaN where none was called."""

    def __init__(self, tables: dict[str, pd.DataFrame], period: float, level: float) -> None:
        def stacked(name: str) -> Array:
            return np.array([table[name].to_numpy(float) for table in tables.values()])

        self.names, self.period, self.level = list(tables), period, level
        self.p, self.is_rhythmic = stacked("p"), stacked("rhythmic") == 1
        self.is_tested = ~np.isnan(self.p)
        self.times = np.where(self.is_rhythmic, stacked("peak_time"), np.nan)
        self.periods = np.full(self.p.shape[1], float(period))  # each feature's, where it was searched for
        if all("period_lower" in table for table in tables.values()):
            self.periods = np.nan_to_num(
                observed_mean(np.where(self.is_rhythmic, stacked("period"), np.nan)), nan=period
            )
        # The intervals used t quantiles, so these errors are a little too large, which is safe.
        half_widths = (stacked("peak_upper") - stacked("peak_lower")) / 2
        self.variances = np.where(self.is_rhythmic, (half_widths / special.ndtri((1 + level) / 2)) ** 2 + 1e-12, np.nan)

    def _lags(self, times: Array, others: Array) -> Array:
        return np.asarray(circle.difference(times / self.periods, others / self.periods, 1) * self.periods)

    def by_feature(self) -> pd.DataFrame:
        """Where each feature is rhythmic, its mean peak there, and Cochran's test of whether those peaks differ."""
        count, points = self.is_rhythmic.sum(axis=0), circle.to_point(self.times / self.periods, 1)
        mean = circle.to_time(observed_mean(points), 1) * self.periods
        weighted_mean = circle.to_time(observed_mean(points / self.variances[..., None]), 1) * self.periods
        squares = self._lags(self.times, weighted_mean) ** 2 / self.variances
        is_testable = (count > 1) & ~np.isnan(weighted_mean)
        p = np.where(is_testable, special.chdtrc(np.maximum(count - 1, 1), np.nansum(squares, axis=0)), np.nan)
        # Two false calls among many parts have random peaks, so it must also be shown that two parts have a rhythm.
        p = np.maximum(p, np.minimum(np.sort(self.p, axis=0)[1] * (self.is_tested.sum(axis=0) - 1), 1))
        offsets = self._lags(self.times, mean)
        table = {
            "tested_in": self.is_tested.sum(axis=0),
            "rhythmic_in": count,
            "mean_peak": mean,
            "peak_range": np.where(count > 1, np.fmax.reduce(offsets) - np.fmin.reduce(offsets), np.nan),
            "peaks_differ_p": p,
            "peaks_differ_q": false_discovery_rate(p),
        }
        return pd.DataFrame(table | {f"peak_in_{name}": own for name, own in zip(self.names, self.times, strict=True)})

    def by_pair(self) -> pd.DataFrame:
        """For each pair, among the features that both tested: the rhythms that they share, and the second's lag."""
        rows = []
        for first, second in combinations(range(len(self.names)), 2):
            tested = self.is_tested[first] & self.is_tested[second]
            in_first, in_second = (self.is_rhythmic[place] & tested for place in (first, second))
            lags = self._lags(self.times[second], self.times[first])[in_first & in_second]
            variances = (self.variances[first] + self.variances[second])[in_first & in_second]
            rows.append(
                {
                    "first": self.names[first],
                    "second": self.names[second],
                    "in_first": in_first.sum(),
                    "in_second": in_second.sum(),
                    "in_both": len(lags),
                    "expected_in_both": float(ratio(in_first.sum() * in_second.sum(), tested.sum())),
                    "median_lag": median_lag(lags, self.period),
                    "peak_agreement": circle.concentration(lags, self.period) if len(lags) >= FEWEST_SHARED else np.nan,
                    "peaks_differ": (false_discovery_rate(special.chdtrc(1, lags**2 / variances)) < 0.05).sum(),
                }
            )
        return pd.DataFrame(rows)


def median_lag(lags: Array, period: float) -> float:
    """The circular median of differences in peak, the short way round. NaN if they are too few to be typical."""
    lags = lags[~np.isnan(lags)]
    return float(circle.difference(circle.median(lags, period), 0, period)) if len(lags) >= FEWEST_SHARED else np.nan
