"""How well estimated melatonin onsets agree with measured ones, by the figures of a method comparison."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core import circle, metrics
from tissuetime.core.arrays import Array, observed_mean, ratio
from tissuetime.methods.clocks.melatonin import DAY

_LIMIT_SDS = 1.96


@dataclass(frozen=True)
class OnsetFacts:
    """As summary.json holds them, beside each figure of the accuracy table."""

    period: float
    guess: str  # the onset that needs no blood, in words
    guess_error: float
    gain_over_guess: tuple[float, float, float]  # in mean error, with its 95% interval
    visits: int
    subjects: int
    draws: int


def agreement(estimated: Array, measured: Array, subjects: Array, seed: int) -> pd.DataFrame:
    """`metric, value, lower, upper`, with one pair of clock times for each visit. People are resampled whole."""
    differences = circle.difference(estimated, measured, DAY)
    # Onsets either side of midnight must be neighbours.
    on_a_line = circle.difference(measured, circle.median(measured, DAY), DAY)

    def concordance(rows: Array) -> Array:
        """Lin's coefficient, of the visits in these places. NaN stands for no visit."""
        truth, gaps = (own[np.nan_to_num(rows).astype(int)] + 0 * rows for own in (on_a_line, differences))
        truth = truth - observed_mean(truth, -1)[..., None]
        twice_covariance = 2 * observed_mean(truth * (truth + gaps), -1)
        return ratio(twice_covariance, twice_covariance + observed_mean(gaps**2, -1)).round(12) + 0.0

    signed = {"bias": _limit(0), "lower_limit": _limit(-_LIMIT_SDS), "upper_limit": _limit(_LIMIT_SDS)}
    sizes = {name: metric for name, metric in metrics.error_metrics(DAY).items() if name != "auc"}
    tables = [
        metrics.bootstrap(np.abs(differences), sizes, subjects, seed),
        metrics.bootstrap(differences, signed, subjects, seed),
        metrics.bootstrap(np.arange(len(measured), dtype=float), {"concordance": concordance}, subjects, seed),
    ]
    return pd.concat(tables, ignore_index=True)


def _limit(sds: float) -> Callable[[Array], Array]:
    """The mean difference plus so many SDs (Bland and Altman 1986)."""

    def limit(differences: Array) -> Array:
        mean, count = observed_mean(differences, -1), (~np.isnan(differences)).sum(axis=-1)
        variance = ratio(np.nansum((differences - mean[..., None]) ** 2, axis=-1), count - 1)
        return np.asarray(mean + sds * np.sqrt(variance) if sds else mean)

    return limit
