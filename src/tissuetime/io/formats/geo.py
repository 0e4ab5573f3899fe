"""GEO series matrices, with their sample characteristics."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tissuetime.core.errors import InputError, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.grid import Grid, Row, first_cell, reach
from tissuetime.io.tables.reshape import from_columns


def read(grid: Grid) -> Dataset | None:
    """Read a GEO series matrix, with its sample characteristics as the sheet; None for another format."""
    if (begin := _table_begin(grid)) is None:
        return None
    table = grid.table(begin + 1, last_line="!series_matrix_table_end")
    require(
        len(table) > 0,
        f"{grid.name}: this series matrix describes samples but holds no values, as is usual for RNA-seq. Use the "
        f"counts among the series' supplementary files on GEO, with this file as {spell('samples')}.",
        option="samples",
    )
    data = from_columns(table, 0, dict(enumerate(table.header[1:], 1)), "GEO series matrix")
    return replace(data, sheet=_characteristics(grid.head[:begin], len(data.samples)), opaque_ids=True)


def read_sheet(grid: Grid) -> pd.DataFrame | None:
    """The samples' descriptions alone, as for counts that come in another file."""
    if (begin := _table_begin(grid)) is None:
        return None
    header = grid.head[begin + 1]
    samples = header[1 : reach(header)]
    return pd.concat(
        [pd.DataFrame({"geo_accession": samples}), _characteristics(grid.head[:begin], len(samples))], axis=1
    )


def _table_begin(grid: Grid) -> int | None:
    if not first_cell(grid.head[0]).startswith(("!Series_", "!series_matrix", "!Sample_")):
        return None
    grid = grid.through(lambda row: first_cell(row) == "!series_matrix_table_begin")
    begin = grid.find_row(lambda row: first_cell(row) == "!series_matrix_table_begin")
    if begin is None or begin + 1 >= len(grid.head):
        raise InputError(f"{grid.name}: the series matrix ends before its table. Download it again.")
    return begin


def _characteristics(rows: list[Row], count: int) -> pd.DataFrame:
    """The second channel's columns end in _ch2, and a name that a sample repeats is numbered."""
    samples: list[dict[str, str]] = [{} for _ in range(count)]
    for key, *cells in filter(None, rows):
        field = re.fullmatch(
            r"!Sample_(title|description|source_name|platform_id|characteristics)(?:_ch1|(_ch\d))?", key
        )
        if field is None:
            continue
        for sample, cell in zip(samples, cells, strict=False):
            # Samples need not list their characteristics in one order, so each cell names its own column.
            name, colon, value = cell.partition(":")
            if not (colon and field[1] == "characteristics"):
                name, value = field[1], cell
            name = name.strip() + (field[2] or "")
            free = next(column for column in _numbered(name) if column not in sample)
            if cell:
                sample[free] = value.strip()
    return pd.DataFrame(samples).fillna("")


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in itertools.count(2))
