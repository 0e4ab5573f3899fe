"""A header and its columns, from any source, before anything is known about what they mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing
from tissuetime.io import limits
from tissuetime.io.tables.cells import MISSING, simplified, to_number, to_text


class ArrowColumns:
    """Columns that are fetched from Arrow one at a time, so that no second copy of the table is ever whole."""

    def __init__(self, schema: Any, fetch: Callable[[int], Any]) -> None:
        from pyarrow import types

        self.fetch = fetch
        self.numeric = [types.is_floating(kind) or types.is_integer(kind) for kind in schema.types]

    def __getitem__(self, place: int) -> Array | pd.Series:
        column = self.fetch(place)
        if self.numeric[place]:
            return column.to_numpy()
        return pd.Series(pd.arrays.ArrowStringArray(column.cast("large_string")))


def categorical_columns(frame: pd.DataFrame) -> frozenset[str]:
    """The columns that hold labels by their type, even if those are numbers."""
    return frozenset(to_text(name) for name, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype))


@dataclass(frozen=True)
class Table:
    """A header and its columns, which can be found by name and read as text or as numbers."""

    name: str
    header: list[str]
    columns: list[Array | pd.Series] | ArrowColumns
    length: int
    decimal: str = "."
    lines: Array | None = None  # each row's line in the file, where known
    kept: Array | None = None  # the rows in use; all if None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str) -> "Table":
        """Wrap a DataFrame as a table.

        The index becomes the first column, unless it only counts rows and the frame has ids of its own.
        """
        header = [to_text(label) for label in frame.columns]
        columns = list(frame.to_numpy().T) if frame.dtypes.nunique() == 1 else [column for _, column in frame.items()]
        if not (isinstance(frame.index, pd.RangeIndex) and columns and columns[0].dtype.kind != "f"):
            header, columns = [to_text(frame.index.name), *header], [frame.index.to_flat_index().to_series(), *columns]
        return cls(name, header, columns, len(frame))

    def __len__(self) -> int:
        return self.length if self.kept is None else len(self.kept)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {simplified(name): place for place, name in reversed(list(enumerate(self.header)))}

    def find(self, *names: str) -> int | None:
        """The first of these columns that exists, whatever its case and punctuation."""
        return next((self._places[key] for key in map(simplified, names) if key in self._places), None)

    def need(self, *names: str) -> int:
        """The index of the first of these columns that exists. It is an InputError if none does."""
        if (place := self.find(*names)) is None:
            raise InputError(f"{self.name}: no column '{names[0]}'. Its columns are {listing(self.header, 12)}.")
        return place

    def keep(self, mask: Array) -> "Table":
        """A view of the table with only the rows where the mask is true."""
        return replace(self, kept=np.flatnonzero(mask) if self.kept is None else self.kept[np.asarray(mask)])

    def _column(self, place: int) -> Array | pd.Series:
        column = self.columns[place]
        return column if self.kept is None else column.take(self.kept)

    def text(self, place: int) -> pd.Index:
        """The cells of the column at this index as stripped text, with empty text for nulls."""
        column = self._column(place)
        if isinstance(column.dtype, pd.StringDtype):
            return pd.Index(pd.Series(column).fillna("").str.strip().array)
        return pd.Index([to_text(cell) for cell in column.tolist()], dtype=object)

    def text_of(self, *names: str) -> pd.Index:
        """The named column, or empty text where the table lacks it."""
        place = self.find(*names)
        return pd.Index([""] * len(self), dtype=object) if place is None else self.text(place)

    def holds_numbers(self, place: int) -> bool:
        """Whether most of a column's filled cells are numbers. A few that are not are then faults to report."""
        if isinstance(self.columns, ArrowColumns) and self.columns.numeric[place]:
            return True
        column = self.columns[place]
        if column.dtype.kind in "fiu":
            return True
        column = self._column(place)
        cells = [text for cell in column[:: max(1, len(column) // 200)] if (text := to_text(cell)) not in MISSING]
        return 2 * sum(to_number(text, self.decimal) is not None for text in cells) >= len(cells)

    def numbers(self, places: Sequence[int], dtype: type = float) -> Array:
        """One row of values for each of these columns."""
        limits.check_shape(self.name, len(self), len(places))
        values: Array = np.empty((len(places), len(self)), dtype)
        for row, place in zip(values, places, strict=True):
            column = self._column(place)
            if column.dtype.kind in "fiu":
                row[:] = column if isinstance(column, np.ndarray) else column.to_numpy(float, na_value=np.nan)
            else:
                row[:] = self._parsed(place)
            if (infinite := np.isinf(row)).any():
                fix = "It may be the log of zero: leave the cell empty, or give the values before logging."
                raise InputError(f"{self.cell(int(infinite.argmax()), place)} is infinite. {fix}")
        return values

    def _parsed(self, place: int) -> list[float | None]:
        texts = self.text(place)
        parsed = [to_number(text, self.decimal) for text in texts]
        if None in parsed:
            row = parsed.index(None)
            fix = "Correct it, or leave it empty if it was not measured."
            raise InputError(f"{self.cell(row, place)} holds '{texts[row][:40]}', which is not a number. {fix}")
        return parsed

    def cell(self, row: int, place: int) -> str:
        """A cell's location for an error message: the file, the row with its id, and the column."""
        whole = row if self.kept is None else int(self.kept[row])
        line = f"data row {whole + 1}" if self.lines is None else f"row {self.lines[whole]}"
        return f"{self.name}: {line} ('{self.text(0)[row][:40]}'), column '{self.header[place][:40]}'"

    def sheet(self, places: Sequence[int]) -> pd.DataFrame:
        """These columns as text, with decimal commas made points."""
        frame = pd.DataFrame({self.header[place]: self.text(place).array for place in places})
        if self.decimal == "," and len(frame.columns):
            frame = frame.apply(lambda column: column.str.replace(r"^([+-]?\d+),(\d+)$", r"\1.\2", regex=True))
        return frame
