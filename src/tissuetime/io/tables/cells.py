"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from tissuetime.core.errors import InputError, require
from tissuetime.core.spelling import spell

_MISSING = (
    "", "NA", "N/A", "#N/A", "N.A.", "<NA>", "NaN", "-NaN", "NaT", "NULL", "None", "nil", "missing", "ND", "N.D.",
    "Filtered", "Undetermined", "No Ct", "-", "--", ".", "?", "\N{EN DASH}", "\N{EM DASH}", "\\N", "#NUM!",
    "#DIV/0!", "#VALUE!",
)  # fmt: skip
MISSING = frozenset(spelling for text in _MISSING for spelling in (text, text.lower(), text.upper(), text.title()))
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, '\u2019\xa0\u202f]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '\u2019\xa0\u202f]\d{3})+(,\d*)?"),
}
_WITH_COMMA = re.compile(r"[+\-\u2212]?[\d. \xa0\u202f]*\d,[\d,.]+([eE][+-]?\d+)?")
FORMULA = re.compile(r"^'*[=+\-@\t\r]")


def to_number(text: str, decimal: str = ".") -> float | None:
    """The number in a cell: NaN for a missing value, None for anything else."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if text in MISSING:
        return float("nan")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d+\-{decimal}]", "", text)
    try:
        return None if "_" in text else float(text.replace(",", ".") if decimal == "," else text)
    except ValueError:
        return None


def is_number(text: str, decimal: str = ".") -> bool:
    """Whether a cell holds a number, as opposed to other text or a missing value."""
    number = to_number(text, decimal)
    return number is not None and number == number


def decimal_mark(cells: Iterable[str], delimiter: str, name: str) -> str:
    """The decimal mark that these cells use. `1,234` alone is settled only by a semicolon between cells."""
    texts = [cell.strip() for cell in cells]
    commas = [text for text in texts if "," in text and _WITH_COMMA.fullmatch(text)]
    if not commas:
        dotted = [text for text in texts if "." in text and is_number(text)]
        hundreds = sum(len(text) == 3 and text.isdigit() for text in texts)
        if delimiter == ";" and dotted and 10 * hundreds > len(texts) and all(map(_GROUPED[","].fullmatch, dotted)):
            raise InputError(
                f"{name}: in '{dotted[0]}' the point could mark decimals or thousands. Set {spell('decimal')}.",
                option="decimal",
            )
        return "."
    points = sum("." in text and is_number(text) for text in texts)
    if any(not _GROUPED["."].fullmatch(text) for text in commas):
        return "," if len(commas) >= points else "."
    if points or any(text.count(",") > 1 for text in commas):
        return "."
    require(
        delimiter == ";",
        f"{name}: in '{commas[0]}' the comma could mark decimals or thousands. Set {spell('decimal')}.",
        option="decimal",
    )
    return ","


def to_text(value: Any) -> str:
    """A typed cell as the text that a user sees: 7.0 is 7, and a missing value is empty."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return "" if value != value else f"{value:.15g}"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = str(value)
    return "" if text in ("None", "<NA>", "NaT", "nan") else text


def simplified(name: str) -> str:
    """A column name without its case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def as_well(name: str) -> str:
    """A1 for the well A01. Any other name stays as it is."""
    return re.sub(r"^([A-Za-z])0(?=\d$)", r"\1", str(name))


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return "'" + text if FORMULA.match(text) and not is_number(text) else text


def unguard_formula(text: str) -> str:
    """Remove the apostrophe that `guard_formula` puts before text that looks like a formula."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def label_key(label: str) -> str:
    """What two spellings of one label share, whatever their case and however their accents are encoded."""
    return unicodedata.normalize("NFKC", label).casefold()


def label_value(label: str) -> object:
    """What a label is matched by, where a user names it: case does not count, and 4 is 4.0."""
    return to_number(label) if is_number(label) else label_key(label.strip())


def commonest_spellings(labels: Iterable[str], counts: Iterable[int]) -> list[str]:
    """For each of some distinct labels, the commonest of those that share its key. The earlier one wins a tie."""
    counted = dict(zip(labels, counts, strict=True))
    spellings: dict[str, str] = {}
    for label in sorted(counted, key=lambda label: -counted[label]):
        spellings.setdefault(label_key(label), label)
    return [spellings[label_key(label)] for label in counted]
