"""GCT 1.2 and 1.3."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.errors import require
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.grid import Grid, first_cell, reach
from tissuetime.io.tables.reshape import from_columns


def read(grid: Grid) -> Dataset | None:
    """Read a GCT matrix, with its column metadata as the sample sheet; None for another format."""
    if first_cell(grid.head[0]) not in ("#1.2", "#1.3"):
        return None
    sizes = grid.head[1][: reach(grid.head[1])] if len(grid.head) > 2 else []
    well_formed = len(sizes) in (2, 4) and all(size.strip().isdigit() for size in sizes)
    require(well_formed, f"{grid.name}: row 2 of a GCT file must give the numbers of rows and columns.")
    rows, columns, row_fields, column_fields = (*map(int, sizes), 1, 0)[:4]
    whole = grid.table(2)
    table = whole.keep(np.arange(len(whole)) >= column_fields)
    places = range(1 + row_fields, len(table.header))
    require(
        (len(table), len(places)) == (rows, columns),
        f"{grid.name}: row 2 promises {rows} x {columns} values, but there are {len(table)} x {len(places)}. "
        "The file may be truncated.",
    )
    data = from_columns(table, 0, {place: table.header[place] for place in places}, "GCT")
    sheet = pd.DataFrame({row[0]: row[places.start : places.stop] for row in grid.head[3 : 3 + column_fields]})
    symbol = table.find("pr_gene_symbol", "gene symbol", "symbol")
    if symbol is None and data.features.str.startswith("ENS").all():
        symbol = table.find("description")
    return replace(data, sheet=sheet, symbols=None if symbol is None else table.text(symbol))
