"""Times on a cycle, in hours. A unit in the cells or the heading holds; bare numbers must look like hours."""

from dataclasses import replace

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError
from tissuetime.core.spelling import spell
from tissuetime.io.times import Times

UNIT_NAMES = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
HOURS_IN = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "d": 24, "w": 168}


def in_hours(times: Times, place: str, period: float) -> Times:
    """`unit` stays that in which the times were given."""
    given = np.unique(times.values[~np.isnan(times.values)])
    hours = HOURS_IN[times.unit or "h"]
    if times.kind == "number" and not times.unit:
        _refuse_other_readings(given, place, period)
    elif hours != 1 and _can_show(given, period) and not _can_show(given * hours, period):
        unit = UNIT_NAMES[times.unit]
        raise InputError(
            f"{place} is in {unit}, but the period is always in hours, and {period:g} h does not suit these times. "
            f"For {period:g} {unit}, set {spell('period')} to {period * hours:g}.",
            option="period",
        )
    return replace(times, values=times.values * hours, elapsed=times.elapsed * hours)


def _can_show(distinct: Array, period: float) -> bool:
    """Whether these times span half of a cycle, in steps of under half of one."""
    return len(distinct) > 2 and bool(np.diff(distinct).min() < period / 2 <= np.ptp(distinct))


def _refuse_other_readings(distinct: Array, place: str, period: float) -> None:
    lowest, highest, steps = distinct[0], distinct[-1], np.diff(distinct)
    if lowest >= 0 and 1000 <= highest < 2400 and np.isin(distinct % 100, np.arange(60)).all():
        hours, minutes = divmod(int(highest), 100)
        raise InputError(
            f"{place}: {highest:g} could be hours or a clock time. Write it as {highest:g} h or as "
            f"{hours}:{minutes:02}."
        )
    if period >= 12 and 0 <= lowest < highest < 1:
        raise InputError(
            f"{place}: all times are below 1, like a spreadsheet's fractions of a day. Write them as clock times, or "
            f"with a unit, as in {highest:.2g} d."
        )
    if len(steps) > 5 and steps.sum() > 10 * period and steps.min() > period / 3 and not (steps % 5).any():
        raise InputError(
            f"{place}: times in steps of {steps.min():g} up to {highest:g} look like minutes. Write their unit, as in "
            f"{highest:g} min (for sample names, {spell('name_pattern', '{minutes}')}), or give {spell('period')} in "
            "the same unit."
        )
