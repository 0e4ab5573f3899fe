"""Times as people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError
from tissuetime.io.tables.cells import MISSING

_NUMBER = r"([+-]?\s*(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?)"
_LABELLED = re.compile(
    rf"(?:(?:zt|ct|lh|dlmo|hcg|p|t|e|d|day|hour|h)[ _]*)?{_NUMBER}\s*(h|hrs?|hours?|d|days?|dpi|hpi|hpf|min|minutes?)?"
)
_CLOCK = re.compile(r"(-?)(\d{1,3})(?:[:h](\d\d)(?::(\d\d(?:\.\d+)?))?)?\s*(?:([ap])\.?m\.?|h|hrs?)?")
_NUMERIC_DATE = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-]\d{2,4}")
_UNITS = {"m", "h", "d"}


@dataclass(frozen=True)
class Times:
    """A parsed column of times. `values` are local clock times; `elapsed` is adjusted for changes of time zone."""

    values: Array
    elapsed: Array
    kind: Literal["number", "clock", "date"]
    unit: str = ""  # s, m, h, d or w, if the cells or their heading name one


def parse_time(text: str) -> tuple[float, str] | None:
    """The number in 14.5, 14:30, 2:30 PM, ZT14 or LH+7, with its unit: m, h, d, `clock`, or none."""
    text = text.strip().lower().replace("\N{MINUS SIGN}", "-").replace("\u202f", " ").replace("\xa0", " ")
    text = {"noon": "12:00", "midnight": "0:00"}.get(text, text)
    if match := _LABELLED.fullmatch(text):
        number = float(match[1].replace(",", ".").replace(" ", ""))
        return (
            (number, (match[2] or "d" * text.startswith(("d", "lh")) * ("dlmo" not in text))[:1])
            if np.isfinite(number)
            else None
        )
    if not (match := _CLOCK.fullmatch(re.sub(r"^(zt|ct)\s*", "", re.sub(r"^(\d\d?)\.(\d\d\s*[ap])", r"\1:\2", text)))):
        return None
    sign, hours, minutes, seconds, half = match[1], int(match[2]), int(match[3] or 0), float(match[4] or 0), match[5]
    if minutes >= 60 or seconds >= 60 or (half and not 1 <= hours <= 12):
        return None
    if half:
        hours = hours % 12 + 12 * (half == "p")
    return (-1 if sign else 1) * (hours + minutes / 60 + seconds / 3600), "clock"


def parse_times(texts: Sequence[str], samples: Sequence[str], place: str, dates_matter: bool = True) -> Times:
    """A column of times. Dates become hours since the first day's midnight."""
    distinct, where = np.unique(np.asarray(texts, str), return_inverse=True)
    given = [str(text) for text in distinct if text not in MISSING]

    def fault(text: str, problem: str) -> InputError:
        return InputError(f"{place}, sample '{samples[list(texts).index(text)]}': '{text[:40]}' {problem}")

    parsed = {text: parse_time(text) for text in given}
    if None not in parsed.values():
        numbers = {text: found for text, found in parsed.items() if found}
        units = {unit for _, unit in numbers.values()}
        if len(units & _UNITS) > 1:
            raise InputError(f"{place}: the times are in more than one unit. Write them all in one.")
        _refuse_military([text for text in given if re.fullmatch(r"0\d{3}", text)], place)
        values = np.array([numbers[text][0] if text in numbers else np.nan for text in distinct])[where]
        if units == {""} and 30_000 < np.nanmin(values) < np.nanmax(values) < 60_000 and (values % 1 > 0).any():
            fix = "Format the column as dates and times, or give hours from a nearer origin."
            raise InputError(f"{place}: '{given[0]}' looks like a spreadsheet's count of days, not hours. {fix}")
        return Times(values, values, "clock" if "clock" in units else "number", "".join(units & _UNITS))

    dated = [text for text in given if parsed[text] is None]
    day_first = _day_first(dated, place, dates_matter)
    moments = {text: _moment(text, day_first) for text in dated}
    for text, moment in moments.items():
        if moment is None:
            raise fault(text, "is not a time. Write it like 14.5, 14:30, 2:30 PM, ZT14, LH+7 or 2024-03-01 14:30.")
    if len(dated) < len(given):
        raise fault(next(text for text in given if parsed[text]), "has no date, but other rows do. Give all or none.")
    if not any(re.search(r":\d\d|\d\s*[ap]\.?m", text, re.I) for text in dated):
        raise fault(dated[0], "is a date with no time of day. Add the time, or give a number of days.")
    known = {text: moment for text, moment in moments.items() if moment}
    origin = min(moment.replace(tzinfo=None, hour=0, minute=0, second=0, microsecond=0) for moment in known.values())
    wall = {text: (moment.replace(tzinfo=None) - origin).total_seconds() / 3600 for text, moment in known.items()}
    zone = {text: offset.total_seconds() / 3600 for text, moment in known.items() if (offset := moment.utcoffset())}
    values = np.array([wall.get(text, np.nan) for text in distinct])[where]
    return Times(values, values - np.array([zone.get(text, 0) for text in distinct])[where], "date")


def _refuse_military(texts: list[str], place: str) -> None:
    if texts:
        raise InputError(
            f"{place}: '{texts[0]}' could be a number or a clock time. Write it as {texts[0][:2]}:{texts[0][2:]}."
        )


def _day_first(texts: list[str], place: str, dates_matter: bool) -> bool:
    pairs = [(int(match[1]), int(match[2]), match[0]) for text in texts if (match := _NUMERIC_DATE.match(text))]
    day_first, month_first = any(a > 12 or "." in date for a, _, date in pairs), any(b > 12 for _, b, _ in pairs)
    if dates_matter and day_first == month_first and len({date for _, _, date in pairs}) > 1:
        raise InputError(
            f"{place}: in '{pairs[0][2]}' the day or the month could come first. Write dates as YYYY-MM-DD."
        )
    return day_first


def _moment(text: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    if not re.search(r"\d{4}|\d[/.-]\d+[/.-]\d|\d[ -][a-z]{3}[ -]\d", text, re.I):
        return None
    try:
        moment: datetime = parser.parse(text, dayfirst=day_first and not re.match(r"\d{4}", text))
    except (ValueError, OverflowError):
        return None
    return moment
