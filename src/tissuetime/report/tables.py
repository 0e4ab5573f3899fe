"""A table as a report shows it: the answer first, under headings in words, and packed for the browser."""

import base64
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.report.headings import heading
from tissuetime.report.page import shown

_MOST_ROWS, _MOST_CELLS = 65_000, 1_200_000  # a row's rank fits two bytes
_LONGEST_CELL = 2000
_KEY_COLUMNS = (
    "sample", "subject", "set", "symbol", "feature", "gene", "visit", "onset_clock", "sample_melatonin_from",
    "sample_melatonin_until", "change", "rhythmic", "call",
)  # fmt: skip
# These come next in a table of features or of gene sets.
_ANSWERS = ("tissue", "group", "q", "found", "genes", "period", "peak_time", "amplitude")
_BOUNDS_OF = {"peak_time": "peak", "onset_h": "onset", "blood_onset_h": "blood_onset"}


def packed(array: Array, kind: str) -> str:
    """An array's bytes in the NumPy dtype `kind`, as base64 text for the report's script."""
    return base64.b64encode(np.ascontiguousarray(array, kind).tobytes()).decode()


@dataclass(frozen=True)
class Column:
    """A displayed column, held as its distinct cells in rising order and each row's rank among them.

    The browser then need not format or compare values.
    """

    name: str
    heading: str
    cells: list[str]
    ranks: Array
    numeric: bool


@dataclass(frozen=True)
class ShownTable:
    """A table formatted for a report. `total` counts its rows before any were cut to limit the file's size."""

    columns: list[Column]
    places: Array  # each row's index in the whole table
    total: int

    @classmethod
    def of(cls, table: pd.DataFrame) -> "ShownTable":
        """Format a DataFrame: put the key columns first, drop empty columns, and cut rows past the size limit."""
        names = [name for name in _in_reading_order(table) if not _is_empty(table[name])]
        first = table.head(min(_MOST_ROWS, _MOST_CELLS // max(len(names), 1)))
        return cls([_column(str(name), first[name]) for name in names], first.index.to_numpy(), len(table))

    def first_rows(self, count: int) -> list[list[str]]:
        """The cells of the first `count` rows as text, for the table's static HTML."""
        return [
            [column.cells[column.ranks[row]] for column in self.columns] for row in range(min(count, len(self.places)))
        ]

    def content(self, with_places: bool) -> dict[str, Any]:
        """The table as JSON content for the report's script, with each row's index if `with_places` is set."""
        columns = [
            {
                "name": column.name,
                "cells": column.cells,
                "ranks": packed(column.ranks, "<u2"),
                "numeric": column.numeric,
            }
            for column in self.columns
        ]
        return {"columns": columns, "total": self.total, "places": packed(self.places, "<u4") if with_places else ""}


def _in_reading_order(table: pd.DataFrame) -> list[Any]:
    """What names a row, then its answer, then the rest; each with its bounds beside it."""
    is_of_features = "feature" in table or "set" in table
    interval = ("time", "lower", "upper") if "time" in table else ()
    leading = [*_KEY_COLUMNS, *interval, "flags", *(_ANSWERS if is_of_features else ())]
    order = []
    for name in [*leading, *table.columns]:
        stem = _BOUNDS_OF.get(name, name)
        order += [name, f"{stem}_lower", f"{stem}_upper"]
    return [name for name in dict.fromkeys(order) if name in table]


def _is_empty(column: pd.Series) -> bool:
    return bool((column.isna() | (column == "")).all() if column.dtype.kind == "O" else column.isna().all())


def _column(name: str, column: pd.Series) -> Column:
    numeric = column.dtype.kind in "fiu"
    is_test = bool(re.fullmatch(r"[pq](_.+)?|.+_[pq](_.+)?", name))
    if column.dtype.kind == "f":
        column = _rounded(column.to_numpy(float), is_test)
    elif column.dtype.kind == "b":
        column = column.map({True: "yes", False: "no"})
    elif not numeric:
        column = column.astype(object).fillna("").astype(str)
    ranks, distinct = pd.factorize(column, sort=True)
    cells = [shown(cell, _LONGEST_CELL) for cell in distinct.tolist()]
    if is_test and numeric:  # 0.049 and 0.051 are called differently
        cells = [f"{value:.4f}" if 0.01 <= value < 0.1 else cell for value, cell in zip(distinct, cells, strict=True)]
    elif name == "metric":
        cells = list(map(heading, cells))
    elif name in ("flag", "flags", "call"):
        cells = [cell.replace("_", " ").replace(";", "; ") for cell in cells]
    return Column(name, heading(name), [*cells, ""], np.where(ranks < 0, len(cells), ranks), numeric)


def _rounded(numbers: Array, is_test: bool) -> Array:
    """To the digits that are shown, which leaves few distinct numbers to format."""
    sizes = np.abs(numbers)
    small = (sizes < 0.01) & (sizes > 1e-300)
    units = 10.0 ** (np.floor(np.log10(np.where(small, sizes, 0.1))) - 1)
    units[is_test & (sizes >= 0.01) & (sizes < 0.1)] = 1e-4
    return np.asarray(np.rint(numbers / units) * units + 0.0)  # adding zero drops the sign of -0
