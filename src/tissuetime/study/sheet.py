"""A sample sheet, and its columns as labels, numbers and times."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.cells import MISSING, commonest_spellings, simplified, to_number
from tissuetime.io.times import Times, parse_time, parse_times
from tissuetime.study import vocabulary
from tissuetime.study.time_units import HOURS_IN, in_hours

_MOST_NUMBERED_LABELS = 8
_NO_LABEL = MISSING - {"None", "none", "NONE", "ND", "nd", "-"}  # those may name a treatment or a diet


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every cell as text, with a row for each sample. Columns are found whatever their case and punctuation."""

    samples: pd.Index
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    name: str = "the data"
    categorical: frozenset[str] = frozenset()  # columns whose type says that they hold labels
    inferred: tuple[str, ...] = ()  # columns that came from the names of samples or files
    is_given: bool = False  # the user gave a sheet beside the data

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """The sheet that a matrix was read with."""
        name = data.sheet.attrs.get("name", data.source)
        return cls(data.samples, data.sheet, name, data.categorical, data.inferred_columns, data.has_sheet)

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return [str(name) for name in self.cells]

    def take(self, rows: Array) -> Self:
        """The rows of some samples."""
        cells = self.cells.iloc[rows].reset_index(drop=True) if self.columns else self.cells
        return replace(self, samples=self.samples[rows], cells=cells)

    def has(self, name: str) -> bool:
        """Whether there is such a column."""
        return simplified(name) in map(simplified, self.columns)

    def find(self, name: str) -> str:
        """A column's name as the sheet spells it."""
        if name in self.columns:
            return name
        alike = [other for other in self.columns if simplified(other) == simplified(name)]
        if len(alike) == 1:
            return alike[0]
        fix = (
            f"Its columns are {listing(self.columns, 15)}."
            if self.columns
            else f"Give a sheet with {spell('samples')}."
        )
        raise InputError(f"{self.name}: no column '{name}'. {fix}")

    def place(self, name: str) -> str:
        """A column, for the start of a message."""
        return f"{self.name}: column '{name}'"

    def text(self, name: str) -> Array:
        """A column as it was typed."""
        return np.asarray(self.cells[self.find(name)].to_numpy(str))

    def labels(self, name: str) -> Array:
        """Labels, with "" for none.

        Spellings that differ only in case or encoding are one label, spelt the commonest way.
        """
        distinct, where, counts = np.unique(self.text(name), return_inverse=True, return_counts=True)
        labels = np.array(["" if label in _NO_LABEL else label for label in commonest_spellings(distinct, counts)])[
            where
        ]
        require((labels != "").any(), f"{self.place(name)} is empty.")
        require(
            not _looks_merged(labels),
            f"{self.place(name)} has each label once, over empty cells, as merged cells are saved. Fill in every row.",
        )
        return labels

    def quantity(self, name: str) -> Array | None:
        """A column's numbers, or None if it holds labels. Batches 1, 2, 3 are labels; ages and intervals are not."""
        if self.find(name) in self.categorical or vocabulary.names_labels(name):
            return None
        if (numbers := self.numbers(name)) is None:
            return None
        distinct = np.unique(numbers[~np.isnan(numbers)])
        return None if len(distinct) <= min(_MOST_NUMBERED_LABELS, len(numbers) / 3) else numbers

    def numbers(self, name: str) -> Array | None:
        """None if the column holds words. A stray word among numbers is a fault."""
        text = self.text(name)
        parsed = [_with_any_unit(cell) for cell in text]
        words = [row for row, number in enumerate(parsed) if number is None or np.isinf(number)]
        if not words:
            return _without_missing_codes(np.array(parsed, float))
        if len(set(text[words])) * 5 < len(set(text)):
            cell = f"sample '{self.samples[words[0]]}': '{text[words[0]]}'"
            raise InputError(f"{self.place(name)}, {cell} is not a number, though the others are. Correct it.")
        return None

    def times(self, name: str, period: float | None, gaps: bool = False) -> Times:
        """On a cycle, in hours; on a line (no period), in their own unit.

        With `gaps`, whole days between them count.
        """
        dates_matter = gaps or period is None or 24 % period != 0
        times = parse_times(self.text(name).tolist(), self.samples, self.place(name), dates_matter)
        require(not np.isnan(times.values).all(), f"{self.place(name)} holds no times.")
        if times.kind == "number" and not times.unit:
            times = replace(times, unit=vocabulary.unit_on_a_cycle(name) if period else vocabulary.unit_on_a_line(name))
        return times if period is None else in_hours(times, self.place(name), period)


def _with_any_unit(cell: str) -> float | None:
    """A number, or a length of time such as `10.2 h` or `10:12` in hours. None for a word."""
    if (number := to_number(cell)) is not None or not cell[:1].isdigit() or (time := parse_time(cell)) is None:
        return number
    return time[0] * HOURS_IN.get(time[1], 1)


def _without_missing_codes(numbers: Array) -> Array:
    """Codes such as -999 stand for a gap, where they lie far outside the other values."""
    is_code = np.isin(np.abs(numbers), (99, 999, 9999))
    others = np.abs(numbers[~is_code & ~np.isnan(numbers)])
    return np.where(is_code & (np.abs(numbers) > 3 * others.max()), np.nan, numbers) if len(others) else numbers


def _looks_merged(labels: Array) -> bool:
    filled = np.flatnonzero(labels != "")
    spans = np.diff(filled, append=len(labels))
    return filled[0] == 0 and spans.min() > 1 and len(set(labels[filled])) == len(filled) > 1
