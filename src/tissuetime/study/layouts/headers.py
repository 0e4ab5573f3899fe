"""Headers as spreadsheets have them: on two rows, with merged cells, or over a row of units."""

import numpy as np
import pandas as pd

from tissuetime.core.errors import require
from tissuetime.io.request import Request
from tissuetime.io.tables.cells import MISSING, is_number, simplified
from tissuetime.io.tables.grid import Grid, Row, reach
from tissuetime.io.tables.headings import FEATURE_NAMES
from tissuetime.io.tables.table import Table
from tissuetime.study import vocabulary
from tissuetime.study.layouts.sample_names import hold_times


def plain_table(grid: Grid, request: Request) -> tuple[Table, list[str]]:
    """The table with one name for each column, and notes on how it got them."""
    start = grid.header_row()
    width = max(map(reach, grid.head[start : start + 3]))
    above, header, below = (_cells(grid, number, width) for number in (start - 1, start, start + 1))
    for row, labels in ((start, header), (start - 1, above)):
        if _has_replicates_side_by_side(labels, _cells(grid, row + 1, width)):
            note = "Each heading is taken as a feature, and the columns under it as its replicates."
            return _with_replicates_in_rows(grid.table(row, header=list(map(str, range(width)))), labels), [note]

    joined = ["The header's two rows are joined into the samples' names."]
    listed = request.sheet_cells.isin(header[1:]).any()
    if _spans_columns(above, any_corner=not header[0]) and not listed and (_repeats(header) or _holds_times(header)):
        return grid.table(start, header=_joined(above, header)), joined
    if _spans_columns(header, any_corner=True) and _names_samples(header, below):
        describes = vocabulary.names_times(below[0])  # it stays, as a row of the sheet
        return grid.table(start + (not describes), header=_joined(header, below, header[0])), joined
    require(
        not _holds_units(below, _cells(grid, start + 2, width)),
        f"{grid.name}: row {start + 2} holds units, not values. Delete it. Times that are not in hours then need their "
        "unit in the column's name, as in 'Time (min)'.",
    )
    return grid.table(start), []


def _cells(grid: Grid, number: int, width: int) -> Row:
    row = grid.head[number] if 0 <= number < len(grid.head) else []
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


def _repeats(row: Row) -> bool:
    return len(set(row[1:])) < len(row[1:])


def _holds_times(row: Row) -> bool:
    names = [name for name in row[1:] if name]
    return bool(names) and hold_times(names, bare=True)


def _are_numbers(cells: Row) -> bool:
    filled = [cell for cell in cells if cell not in MISSING]
    return bool(filled) and all(is_number(cell) or is_number(cell, ",") for cell in filled)


def _are_words(cells: Row) -> bool:
    filled = [cell for cell in cells if cell not in MISSING]
    return bool(filled) and not any(_are_numbers([cell]) for cell in filled)


def _filled_across(row: Row) -> Row:
    """A merged cell is saved once, and its other columns empty."""
    filled = row[:1]
    for place, cell in enumerate(row[1:]):
        filled.append(cell or (filled[-1] if place else ""))
    return filled


def _spans_columns(row: Row, any_corner: bool = False) -> bool:
    """Whether the row has several labels that each stand over more than one column, as no title has."""
    counts = pd.Series([label for label in _filled_across(row)[1:] if label], dtype=object).value_counts()
    return len(counts) > 1 and counts.min() > 1 and (any_corner or not row[0] or vocabulary.mentions_samples(row[0]))


def _names_samples(header: Row, below: Row) -> bool:
    """Whether the row under the header is more of it, and not the first feature."""
    corner = simplified(below[0])
    is_heading = corner in ("", "id", *map(simplified, FEATURE_NAMES)) or vocabulary.names_times(below[0])
    if _holds_times(header):
        return is_heading and _are_words(below[1:]) and len(set(below[1:])) > 1
    return is_heading and (_holds_times(below) or _are_words(below[1:]))


def _joined(upper: Row, lower: Row, corner: str = "") -> Row:
    """Bare times get their unit, so that they can still be told from replicates' numbers."""
    upper = _filled_across(upper)
    times = None if _holds_times_in_words(upper) or _holds_times_in_words(lower) else _bare_times(lower, upper)
    names = [corner or lower[0]]
    for top, bottom in zip(upper[1:], lower[1:], strict=True):
        top += "h" * (times is upper and bool(top))
        bottom += "h" * (times is lower and bool(bottom))
        names.append("_".join(filter(None, (top, bottom))) if bottom else "")
    return names


def _bare_times(*rows: Row) -> Row | None:
    """The first row of numbers that does not just count replicates or animals from 1."""
    for row in rows:
        distinct = set(filter(None, row[1:]))
        if _are_numbers(row[1:]) and distinct != {str(number + 1) for number in range(len(distinct))}:
            return row
    return None


def _holds_times_in_words(row: Row) -> bool:
    return _holds_times(row) and not _are_numbers(row[1:])


def _holds_units(row: Row, next_row: Row) -> bool:
    corner = row[0].casefold()
    unnamed = corner in ("", "unit", "units", "h", "hours", "min") or corner.startswith(("(", "["))
    over_numbers = [cell for cell, value in zip(row[1:], next_row[1:], strict=True) if _are_numbers([value])]
    return unnamed and _are_words(over_numbers)


def _has_replicates_side_by_side(labels: Row, first: Row) -> bool:
    """Prism's layout: times down the first column, and one heading over each set of replicates."""
    has_gaps = len(labels) > 2 and bool(labels[1]) and "" in labels[2 : reach(first)]
    return has_gaps and vocabulary.names_times(labels[0]) and _are_numbers(first[:1])


def _with_replicates_in_rows(table: Table, labels: Row) -> Table:
    filled = pd.Series(_filled_across(labels))[1:]
    places = {str(label): part.index.tolist() for label, part in filled.groupby(filled, sort=False)}
    most = max(map(len, places.values()))
    values = np.full((len(places), most, len(table)), np.nan)
    for block, own in zip(values, places.values(), strict=True):
        block[: len(own)] = table.numbers(own)
    by_feature = values.reshape(len(places), -1)
    measured = ~np.isnan(by_feature).all(axis=0)
    times = np.tile(table.sheet([0]).to_numpy(object)[:, 0], most)[measured]
    ids = np.array(
        [f"{time}_rep{row // len(table) + 1}" for time, row in zip(times, np.flatnonzero(measured), strict=True)]
    )
    return Table(table.name, ["sample", labels[0], *places], [ids, times, *by_feature[:, measured]], len(times))
