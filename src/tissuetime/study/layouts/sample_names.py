"""The design that sample names hold: a time, and perhaps a group and a replicate. All names are judged together."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

import numpy as np
import pandas as pd

from tissuetime.core.errors import InputError, require
from tissuetime.core.spelling import spell
from tissuetime.io.tables.cells import to_text

TIME, GROUP, REPLICATE = "time", "group", "replicate"
NO_PATTERN = "none"
Part = list[str]  # what each name has in one place, such as its group

_NUMBER = r"(?P<whole>\d+)(?:\.(?P<fraction>\d+)|:(?P<minutes>[0-5]\d))?"
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
# These say that their number is a time.
_CERTAIN = (
    re.compile(rf"{_WORD_START}(?P<zero>zt|ct)(?:(?P<sign>-)|[ _.])?{_NUMBER}(?:h(?![a-z]))?", re.I),
    re.compile(rf"(?<![a-z\d]){_NUMBER} ?(?P<half>[ap])m(?![a-z])", re.I),
    re.compile(rf"(?<![a-z\d])(?P<sign>-)?{_NUMBER}[ _]?(?P<unit>h|hrs?|hours?|mins?|minutes?)(?![a-z])", re.I),
    re.compile(r"(?<=[ _])(?P<whole>\d\d?)(?P<fraction>):(?P<minutes>[0-5]\d)(?![\d:])"),
)
# Where a name cannot hold a point: ZT4p5 and ZT4,5, and 4h30. Each is a pattern, what it may end in, and its meaning.
_RESPELLINGS = (
    (re.compile(r"(?<=\d)[p,](\d+)"), {"0", "5", "25", "75"}, r".\1"),
    (re.compile(r"(?<=\d)h(\d\d+)"), {"00", "15", "20", "30", "40", "45"}, r":\1h"),
)
# These could as well count tumours, visits or columns.
_POSSIBLE = re.compile(rf"(?<![a-z])(?:t|tp|time)[ _]?{_NUMBER}", re.I)
_POSSIBLE_BARE = re.compile(rf"^x?{_NUMBER}(?=$|[ _.-](?:(?:rep|r)?[ _]?\d+|[a-z])$)", re.I)
_BARE = re.compile(
    r"^(?!0\d\d)(?P<whole>-?\d{1,3})(?:[.,](?P<fraction>\d{1,2})|:(?P<minutes>[0-5]\d)(?::00)?)?$",
)
_PARTS_OF_AN_HOUR = {"5", "25", "75"}
_NUMBERING = re.compile(
    r"(?i)(?:rep|replicate|r|br|mouse|rat|m|animal|subject|subj|donor|patient|sample|lane|l0|p|s|n)?\d+"
)
_ROMAN = {"I", "II", "III", "IV", "V", "VI"}
_OWN_COLUMNS = {"day": re.compile(r"(?i)(?:day|d)\d+"), "batch": re.compile(r"(?i)(?:batch|plate|run|exp)\d+")}
_LEAST_TIMED = 0.75  # of the names
_MOST_SEARCHED = 5000  # names; longer lists are of genes or of an archive's samples
_MOST_GROUPS = 8  # more labels than this are people or animals


def design_in_names(names: Sequence[str], bare: bool, pattern: str | None = None) -> pd.DataFrame | None:
    """Sheet columns as text, or None unless most names have a time. With `bare`, a number alone may be one."""
    if pattern is not None:
        return None if pattern.lower() == NO_PATTERN else _by_pattern(names, pattern)
    if (design := _design_in_all(names, bare)) is not None:
        return design
    # A pool, a blank or a standard has no time. Its cells are left empty.
    for marker in (*_CERTAIN, _POSSIBLE) if len(names) <= _MOST_SEARCHED else ():
        timed = [place for place, name in enumerate(names) if marker.search(name)]
        if len(timed) >= max(_LEAST_TIMED * len(names), 4):
            design = _design_in_all([names[place] for place in timed], bare=False)
            return None if design is None else design.set_axis(timed).reindex(range(len(names)), fill_value="")
    return None


def _design_in_all(names: Sequence[str], bare: bool) -> pd.DataFrame | None:
    for spelling, endings, meaning in _RESPELLINGS:
        if (found := set(spelling.findall(" ".join(names)))) and found <= endings:
            names = [spelling.sub(meaning, name) for name in names]
    markers = [(marker, True) for marker in _CERTAIN] + [(_POSSIBLE, False)]
    if bare:
        markers += [(_BARE, True), (_POSSIBLE_BARE, False)]
    for marker, certain in markers:
        if not (matches := _in_every_name(marker, names)):
            continue
        hours, repeats = _hours_and_repeats(matches)
        if marker is _BARE and _number_the_samples(hours):
            return None
        if certain or _spaced_like_times(hours):
            others = _other_columns(matches, repeats, hours)
            hours = hours + _hours_of_days(others.get("day", []), hours)
            return pd.DataFrame({TIME: [to_text(hour) for hour in hours.tolist()], **others})
    return None


def hold_times(names: Iterable[str], bare: bool) -> bool:
    """Whether these names hold times. With `bare`, a number alone may be one."""
    return design_in_names(list(names), bare) is not None


def _in_every_name(marker: re.Pattern[str], names: Sequence[str]) -> list[re.Match[str]]:
    matches = []
    for name in names:
        if (match := marker.search(name)) is None:
            return []
        matches.append(match)
    return matches


def _hours_and_repeats(matches: list[re.Match[str]]) -> tuple[np.ndarray, list[str]]:
    """Each name's hours, and the replicate's number where one follows the time's dot."""
    counting = _fractions_that_count(matches)
    hours, repeats = [], []
    for match, sign in zip(matches, _signs(matches), strict=True):
        fraction = match["fraction"] or "0"
        repeats.append(fraction if fraction in counting else "0")
        number = float(f"{match['whole']}.{0 if fraction in counting else fraction}")
        number += int(match["minutes"] or 0) / 60
        if half := match.groupdict().get("half"):
            number = number % 12 + 12 * (half.lower() == "p")
        in_minutes = match.groupdict().get("unit", "").lower().startswith("m")
        hours.append(sign * (number / 60 if in_minutes else number))
    return np.array(hours), repeats


def _signs(matches: list[re.Match[str]]) -> list[int]:
    """A dash is a minus in Dex_-3h, and in ZT-4 beside ZT0. In ZT-0 it only separates."""
    dashed = [bool(match.groupdict().get("sign")) for match in matches]
    if "zero" in matches[0].groupdict():
        zero_is_plain = any(int(match["whole"]) == 0 and not dash for match, dash in zip(matches, dashed, strict=True))
        dashed = [dash and zero_is_plain for dash in dashed]
    return [-1 if dash and not all(dashed) else 1 for dash in dashed]


def _hours_of_days(days: list[str], hours: np.ndarray) -> np.ndarray | int:
    """Day2_ZT4 is 24 h after Day1_ZT4. D2 may be a donor, and days far apart are stages, not one course."""
    if not days or not all(day.lower().startswith("day") for day in days) or np.ptp(hours) > 24:
        return 0
    numbers = np.array([int(day[3:]) for day in days])
    return 24 * (numbers - numbers.min()) if (np.diff(np.unique(numbers)) == 1).all() else 0


def _fractions_that_count(matches: list[re.Match[str]]) -> set[str]:
    """In CT4.1 to CT4.6, and in R's X0, X0.1, X0.2, the digits after the dot count replicates from 1."""
    endings: dict[int, set[str]] = {}
    for match in matches:
        endings.setdefault(int(match["whole"]), set()).add(match["fraction"] or "")
    seen = set().union(*endings.values()) - {""}
    counting: set[str] = set()
    while str(len(counting) + 1) in seen:
        counting.add(str(len(counting) + 1))
    repeated = [len(found & (counting | {""})) > 1 for found in endings.values()]
    tenths = len(counting) == 9 and 1 in np.diff(sorted(endings))
    return (
        counting
        if 2 * sum(repeated) >= len(repeated) and seen - counting <= _PARTS_OF_AN_HOUR and not tenths
        else set()
    )


def _number_the_samples(numbers: np.ndarray) -> bool:
    """Ids count up from 1, or from 101 and the like. An hourly series starts elsewhere."""
    steps = np.diff(np.sort(numbers))
    counts_up = (numbers % 1 == 0).all() and (not len(steps) or (steps.min() > 0 and np.median(steps) == 1))
    return bool(counts_up and (numbers.min() == 1 or numbers.min() >= 100))


def _spaced_like_times(hours: np.ndarray) -> bool:
    """T0, T4, T8 are times. T1, T2, T3 only count, and T3, T17, T22 are ids."""
    distinct, counts = np.unique(hours, return_counts=True)
    gaps = np.diff(distinct)
    if len(gaps) == 0 or gaps.mean() < 1.5 or distinct[0] > 100:
        return False
    even = len(gaps) > 2 and np.mean(gaps == np.median(gaps)) > 0.7
    return bool(
        even
        or (np.median(counts) > 1 and np.gcd.reduce(gaps.astype(int)) > 1)
        or (distinct[0] == 0 and counts.min() > 1)
    )


def _other_columns(matches: list[re.Match[str]], repeats: list[str], hours: np.ndarray) -> dict[str, list[str]]:
    """What stands round the time. A part that does not recur at several times is an id, and says nothing."""
    before = _parts([match.string[: match.start()] for match in matches])
    after = _parts([match.string[match.end() :] for match in matches])
    zeros = [match.groupdict().get("zero", "").upper() for match in matches]  # ZT under light, CT in the dark
    parts = [part for part in (*before, zeros, repeats, *after) if len(set(part)) > 1]
    own = {name: part for name, form in _OWN_COLUMNS.items() for part in parts if all(map(form.fullmatch, part))}
    labels, numberings = _labels_and_numberings([part for part in parts if part not in own.values()], hours)
    columns = {name: part for name, part in own.items() if _recurs(part, hours)}
    if labels:
        groups = ["_".join(filter(None, words)) or "(none)" for words in zip(*labels, strict=True)]
        columns[GROUP if len(set(groups)) <= _MOST_GROUPS else "series"] = groups
    if numberings:
        columns[REPLICATE] = ["_".join(words) for words in zip(*numberings, strict=True)]
    return columns


def _labels_and_numberings(parts: list[Part], hours: np.ndarray) -> tuple[list[Part], list[Part]]:
    """The parts that name a sample's group, and those that number its replicate."""
    words = [part for part in parts if not _is_numbering(part)]
    numbers = [part for part in parts if _is_numbering(part) and _recurs(part, hours)]
    quantities = [part for part in numbers[:-1] if _is_quantity(part)]  # before a replicate: a dose, say
    labels, numberings = words + quantities, [part for part in numbers if part not in quantities]
    if labels and not numberings:
        labels, numberings = _with_last_as_replicate(labels)
    return (
        [part for part in labels if _recurs(part, hours) and _overlap(part, hours)],
        [part for part in numberings if _recurs(part, hours)],
    )


def _parts(texts: list[str]) -> list[Part]:
    """For each place between separators, every name's text. Where the counts differ, all but an ending is one part."""
    words = [re.findall(r"[^\s_./\\]+", re.sub(r"(?i)(?<=rep)[ _.-](?=\d)", "", text).strip("-")) for text in texts]
    if len({len(own) for own in words}) == 1:
        return [list(part) for part in zip(*words, strict=True)]
    if all(own and _NUMBERING.fullmatch(own[-1]) for own in words):
        return [["_".join(own[:-1]) for own in words], [own[-1] for own in words]]
    return [["_".join(own) for own in words]]


def _is_numbering(part: Part) -> bool:
    prefixes = {text.lower().rstrip("0123456789") for text in part if text}
    return set(part) <= _ROMAN or (len(prefixes) == 1 and all(_NUMBERING.fullmatch(text) for text in part if text))


def _is_quantity(part: Part) -> bool:
    if not all(text.isdecimal() for text in part):
        return False
    numbers = sorted({int(text) for text in part})
    return numbers[0] == 0 or numbers[-1] - numbers[0] >= len(numbers)


def _with_last_as_replicate(labels: list[Part]) -> tuple[list[Part], list[Part]]:
    """Where no part is a plain number, replicates may be A, B, C, or be joined to the group, as in WT1 and KO-2."""
    *rest, last = labels
    letters = sorted({text.lower() for text in last})
    if letters in (list(ascii_lowercase[first : first + len(letters)]) for first in (0, 1)):
        return rest, [last]
    split = pd.Series(last).str.extract(r"^(.*?)-?(\d+)$")
    if split.isna().any(axis=None) or split.groupby(0)[1].nunique().min() < 2:
        return labels, []
    return [*rest, split[0].tolist()] if split[0].nunique() > 1 else rest, [split[1].tolist()]


def _recurs(part: Part, hours: np.ndarray) -> bool:
    return bool(pd.Series(hours).groupby(part).nunique().median() >= 2)


def _overlap(part: Part, hours: np.ndarray) -> bool:
    """Labels such as light and dark only divide the times."""
    spans = pd.Series(hours).groupby(part).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((spans[1:, 0] < spans[:-1, 1]).any())


def _by_pattern(names: Sequence[str], pattern: str) -> pd.DataFrame:
    """`{column}` takes text into that column, `{minutes}` and `{hours}` a time in that unit, and `*` skips text."""
    pieces = re.split(r"(\{[A-Za-z]\w*\}|\*)", pattern)
    columns = [piece[1:-1] for piece in pieces[1::2] if piece != "*"]
    require(
        columns and len(set(columns)) == len(columns) and len(pieces) < 18,
        f"{spell('name_pattern')} needs one to eight different fields, as in {{group}}_ZT{{time}}_{{replicate}}; or "
        "the word none.",
        option="name_pattern",
    )
    expression = "".join(
        re.escape(piece) if place % 2 == 0 else ".*?" if piece == "*" else "(.+?)" for place, piece in enumerate(pieces)
    )
    rows = []
    for name in names:
        if (match := re.fullmatch(expression, name, re.I)) is None:
            raise InputError(
                f"The sample '{name}' does not fit {spell('name_pattern')} {pattern}. Use * for text to skip.",
                option="name_pattern",
            )
        rows.append(match.groups())
    sheet = pd.DataFrame(rows, columns=columns)
    for field, unit in (("minutes", " min"), ("hours", " h")):
        if field in sheet:
            sheet[TIME] = sheet.pop(field) + unit
    return sheet
