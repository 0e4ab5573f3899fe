"""When each sample was drawn: the gaps between one person's draws, their visits, and their clock times."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.io.times import parse_time
from tissuetime.study.sheet import Sheet
from tissuetime.study.study import Study

_LATEST_CLOCK_HOUR = 96  # a protocol may count on from its first midnight, but not for weeks
# In cycles. Draws on two days running are one visit, and a longer wait may have moved the phase.
_LONGEST_GAP_IN_VISIT = 1.5


@dataclass(frozen=True)
class Visits:
    """Each subject's draws, split into visits."""

    codes: Array  # for each sample
    table: pd.DataFrame  # `subject` and `visit`, for each code


def collection_times(run: Run, study: Study, column: str | None) -> Array | None:
    """Hours from any origin, with NaN for unknown."""
    if column is None:
        return None
    times = study.sheet.times(column, study.period, gaps=True)
    by_subject = pd.Series(times.elapsed).groupby(study.subjects)
    longest = (by_subject.max() - by_subject.min()).max()
    could_be_days = (
        times.kind == "number" and not times.unit and 0 < longest < study.period / 16 and longest % 0.25 != 0
    )
    require(
        not could_be_days,
        f"In '{column}', no subject's draws span more than {longest:.2g}. If these are days, give hours; if they "
        "are hours, write them with the unit h.",
    )
    if (unknown := np.isnan(times.elapsed)).any():
        run.decide(f"Timed alone, for having no collection time: {listing(study.samples[unknown])}.")
    run.decide("A subject's draws are timed together. Only the gaps between them count, never their clock times.")
    return times.elapsed


def clock_times(run: Run, sheet: Sheet, clock_time: str | None, collected: str | None) -> Array | None:
    """Hours since midnight, from the column of clock times, or else from collection times that are dates."""
    if not (column := clock_time or collected):
        return None
    times = sheet.times(column, 24)
    if not clock_time and times.kind != "date":  # bare hours may count from any origin
        return None
    require(
        times.kind != "number" or np.nanmax(np.abs(times.values)) <= _LATEST_CLOCK_HOUR,
        f"'{column}' reaches {np.nanmax(times.values):g}, so it is not a clock time in hours. Write times like 18:15.",
    )
    run.decide(f"Melatonin onset is the clock time in '{column}' less the estimated phase.")
    return circle.wrap(times.values, 24)


def sampling_times(study: Study, clock_time: str | None) -> Array:
    """When the samples were taken, from any column that holds times, whether or not it is used. NaN for unknown."""
    proposed = (each.column for each in study.description.open_columns if each.role == "time")
    if not study.has("time") and (column := clock_time or next(proposed, None)):
        with suppress(InputError):  # nobody asked for this column, so it must not stop the run
            return study.sheet.times(column, study.period).values
    return study.times


def elapsed_hours(sheet: Sheet, collected: str | None, clock_time: str | None) -> Array | None:
    """From the collection times, or else from clock times that carry their dates."""
    column = collected or clock_time
    if column is None or not (collected or sheet.times(column, 24).kind == "date"):
        return None
    return sheet.times(column, 24, gaps=True).elapsed


def visits(study: Study, visit: str | None, elapsed: Array | None) -> Visits:
    """A new visit starts wherever the column says so, or after a long wait. Undated draws make one more."""
    count, subjects = len(study), study.subjects
    labels = study.sheet.labels(visit) if visit else np.full(count, "")
    named = subjects * count + codes(labels)
    elapsed = np.zeros(count) if elapsed is None else np.nan_to_num(elapsed, nan=1e15)
    order = np.lexsort([elapsed, named])
    starts = np.r_[
        True, (np.diff(named[order]) != 0) | (np.diff(elapsed[order]) > _LONGEST_GAP_IN_VISIT * study.period)
    ]
    visit_codes = np.empty(count, int)
    visit_codes[order] = np.cumsum(starts) - 1

    first = order[starts]
    names = study.labels("subject")[first]
    table = pd.DataFrame({"subject": np.where(names == "", study.samples[first], names)})
    table["visit"] = labels[first] if visit else table.groupby(subjects[first]).cumcount() + 1
    return Visits(visit_codes, table)


def onset_hours(sheet: Sheet, column: str, option: str) -> Array:
    """Hours since midnight for each sample, from a column of onsets."""
    times = sheet.times(column, 24)
    require(
        np.nanmax(times.values) >= 13
        or np.nanmedian(times.values) < 6
        or "am" in "".join(sheet.text(column)).lower().replace(".", ""),
        f"Most onsets in '{column}' are in the morning. If they are of the evening, write them like 21:30 or 9:30 PM; "
        "if not, add AM.",
        option=option,
    )
    return _as_clock_times(times.values, option) if times.kind != "date" else circle.wrap(times.values, 24)


def expected_onsets(sheet: Sheet, expected: str | None) -> Array | None:
    """The same, from a column or from one time for all."""
    if expected is None:
        return None
    if sheet.has(expected):
        return onset_hours(sheet, expected, "expected_onset")
    parsed = parse_time(expected)
    require(
        parsed and parsed[1] in ("", "h", "clock"),
        f"{spell('expected_onset')} '{expected}' is neither a sheet's column nor a time such as 22:00.",
        option="expected_onset",
    )
    return _as_clock_times(np.full(len(sheet.samples), parsed[0] if parsed else np.nan), "expected_onset")


def _as_clock_times(hours: Array, option: str) -> Array:
    require(
        np.nanmax(np.abs(hours)) <= 48,
        f"{spell(option)} reaches {np.nanmax(hours):g}, so it is not a clock time in hours. Write times like 22:00.",
        option=option,
    )
    return circle.wrap(hours, 24)
