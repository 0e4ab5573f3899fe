"""Which container a path is: text, a workbook or Parquet."""

import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pandas as pd

from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.spelling import spell
from tissuetime.io import limits
from tissuetime.io.options import Reading, TableSource
from tissuetime.io.tables.cells import to_text
from tissuetime.io.tables.grid import Grid
from tissuetime.io.tables.table import ArrowColumns, Table
from tissuetime.io.tables.text import TextGrid

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_EXCEL_DAY_ZERO = datetime(1899, 12, 31)


def magic_of(path: Path) -> bytes:
    """A file's first eight bytes, which identify its format. A missing or empty file is an InputError."""
    require(path.is_file(), f"{path}: no such file.")
    with path.open("rb") as stream:
        magic = stream.read(8)
    require(magic, f"{path}: the file is empty.")
    return magic


def is_parquet(path: Path) -> bool:
    """Whether a file starts with Parquet's magic bytes and is not named as a text table."""
    return magic_of(path).startswith(b"PAR1") and path.suffix.lower() not in (".csv", ".tsv", ".txt")


def open_grid(path: Path, reading: Reading) -> Grid:
    """Open a workbook or a delimited text file as rows of text cells."""
    packed = magic_of(path).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    return _worksheet(path, reading) if packed and path.suffix.lower() in _WORKBOOKS else TextGrid(path, reading)


def open_table(source: TableSource, reading: Reading, text: bool = False) -> Table:
    """Open a DataFrame, Parquet file, workbook or text file as a table. `text` is as in `Grid.table`."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, "the DataFrame")
    require(isinstance(source, str | Path), f"A table must be a path or a DataFrame, not a {type(source).__name__}.")
    path = Path(source)
    return parquet_table(path) if is_parquet(path) else open_grid(path, reading).table(text=text)


def _worksheet(path: Path, reading: Reading) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            limits.check_bytes(str(path), size, limits.MOST_PACKED_BYTES)
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            chosen = [name for name in names if name.casefold() == (reading.table or "results").casefold()]
            require(chosen or not reading.table, f"{path}: no worksheet '{reading.table}'. It has {listing(names)}.")
            sheets = [
                sheet for sheet in map(book.get_sheet_by_name, chosen or names) if sheet.height > 1 and sheet.width > 1
            ]
            require(sheets, f"{path}: no worksheet holds a table.")
            several = listing(sheet.name for sheet in sheets)
            require(
                len(sheets) == 1,
                f"{path}: several worksheets hold tables ({several}). Choose one with {spell('table')}.",
                option="table",
            )
            rows = [[_cell_text(cell) for cell in row] for row in sheets[0].to_python()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the workbook is truncated, damaged or locked ({error}). Save it again.") from error
    return Grid(str(path), rows, reading, "Excel")


def _cell_text(cell: object) -> str:
    """A true number gets a fourth decimal where three would let it pass for 1.234 with a thousands point."""
    if isinstance(cell, date) and (cell.year, cell.month) == (1900, 1):
        # A clock time that runs past midnight is stored as a moment in Excel's first days.
        cell = (cell if isinstance(cell, datetime) else datetime.combine(cell, time())) - _EXCEL_DAY_ZERO
    text = to_text(cell)
    return text + "0" if isinstance(cell, float) and text[-4:-3] == "." else text


def parquet_table(path: Path) -> Table:
    """Open a Parquet file as a table whose columns are read on demand. A saved pandas index comes first."""
    import pyarrow as pa
    from pyarrow import parquet

    def damaged(error: Exception) -> InputError:
        return InputError(f"{path}: the Parquet file is truncated or damaged ({error}). Copy it again.")

    try:
        file = parquet.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from error
    schema = file.schema_arrow
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    names = [*index, *(name for name in schema.names if name not in index)]
    limits.check_shape(str(path), file.metadata.num_rows, 1)

    def fetch(place: int) -> pa.ChunkedArray:
        if place < numbered:
            return pa.chunked_array([pa.arange(0, file.metadata.num_rows)])
        try:
            return file.read([names[place - numbered]]).column(0)
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from error

    fields = [schema.field(name) for name in names]
    numbered = int(bool(fields) and pa.types.is_floating(fields[0].type))  # no ids: rows are numbered
    header = [""] * numbered + ["" if name.startswith("__index_level") else name for name in names]
    columns = ArrowColumns(pa.schema([("row", pa.int64())] * numbered + fields), fetch)
    return Table(str(path), header, columns, file.metadata.num_rows)
