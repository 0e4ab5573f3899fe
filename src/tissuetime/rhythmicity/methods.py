"""The tests of rhythm, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tissuetime.core import citations
from tissuetime.core.errors import require
from tissuetime.core.method import Method
from tissuetime.rhythmicity import jtk
from tissuetime.rhythmicity.rhythms import Criteria, Series, cosinor_table, jtk_table


def _no_notes(series: Series, criteria: Criteria) -> list[str]:
    return []


@dataclass(frozen=True, kw_only=True)
class RhythmMethod(Method):
    fit: Callable[[Series, Criteria], pd.DataFrame]  # one row for each feature
    check: Callable[[Series, Criteria], list[str]] = _no_notes  # refuses what it cannot take; says what it changes


def _check_jtk(series: Series, criteria: Criteria) -> list[str]:
    require(len(series.values) <= jtk.MOST_SAMPLES, f"JTK takes at most {jtk.MOST_SAMPLES:,} samples. Use cosinor.")
    shortest = criteria.periods[0] if criteria.periods else series.period
    interval, rounded = jtk.sampling_interval(series.times[:, 0], shortest)
    return [f"JTK needs times on a grid, so they were rounded to steps of {interval:g} h."] if rounded else []


COSINOR = RhythmMethod(
    name="cosinor",
    description="A cosine was fitted to each feature's log2 values by least squares, and tested by an F test.",
    options=("adjust", "subject"),
    fit=cosinor_table,
)
JTK = RhythmMethod(
    name="jtk",
    description="Each feature was tested with JTK_CYCLE (Hughes et al. 2010); amplitudes and peak times are those of "
    "a fitted cosine.",
    citations=(citations.JTK,),
    options=("period_range",),
    fit=jtk_table,
    check=_check_jtk,
)
METHODS = {method.name: method for method in (COSINOR, JTK)}
