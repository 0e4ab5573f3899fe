"""The tests of rhythm, by name."""

from collections.abc import Callable
from dataclasses import dataclass

from tissuetime.core import citations
from tissuetime.core.arrays import Array
from tissuetime.core.errors import require
from tissuetime.core.method import Method
from tissuetime.core.series import Series
from tissuetime.rhythmicity import jtk
from tissuetime.rhythmicity.design import distinct_phases
from tissuetime.rhythmicity.rhythms import Criteria, Table, cosinor_table, default_table, jtk_table


def _no_notes(series: Series, criteria: Criteria) -> list[str]:
    return []


@dataclass(frozen=True, kw_only=True)
class RhythmMethod(Method):
    fit: Callable[[Series, Array, Criteria], Table]  # the array holds each sample's group
    shares: bool = False  # it learns from all features together, and mends what the checks of design find
    check: Callable[[Series, Criteria], list[str]] = _no_notes  # refuses what it cannot take; says what it changes


def _check_jtk(series: Series, criteria: Criteria) -> list[str]:
    require(len(series.values) <= jtk.MOST_SAMPLES, f"JTK takes at most {jtk.MOST_SAMPLES:,} samples. Use cosinor.")
    shortest = criteria.periods[0] if criteria.periods else series.period
    interval, rounded = jtk.sampling_interval(series.times[:, 0], shortest)
    return [f"JTK needs times on a grid, so they were rounded to steps of {interval:g} h."] if rounded else []


def _check_default(series: Series, criteria: Criteria) -> list[str]:
    require(
        not (criteria.period_range and series.inferred),
        "--period-range needs known times: an ordering has no length of its own.",
    )
    phases = distinct_phases(series.times[:, 0], series.period)
    require(
        criteria.harmonics == 1 or criteria.period_range or phases > 2 * criteria.harmonics,
        f"--harmonics {criteria.harmonics} needs samples at {2 * criteria.harmonics + 1} points of the cycle, and "
        f"these are at {phases}.",
    )
    return []


DEFAULT = RhythmMethod(
    name="default",
    description="Harmonic curves were fitted to each feature's log2 values by weighted least squares, and tested by a "
    "Wald test whose variances were moderated over the features by empirical Bayes, about a trend on their level.",
    citations=(citations.MODERATION,),
    options=("adjust", "subject", "period_range", "harmonics"),
    fit=default_table,
    shares=True,
    check=_check_default,
)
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
METHODS = {method.name: method for method in (DEFAULT, COSINOR, JTK)}
