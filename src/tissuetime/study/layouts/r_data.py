"""R's .rds and .RData files: a matrix, and a sample table if one stands beside it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.io import sheets
from tissuetime.io.dataset import Dataset
from tissuetime.io.r_objects import RObjects
from tissuetime.io.request import Request
from tissuetime.io.tables.cells import to_text
from tissuetime.io.tables.table import Table
from tissuetime.study.layouts.layout import from_table


def from_objects(objects: RObjects, path: Path, request: Request) -> Dataset:
    """The largest numeric table is the matrix, unless one is named. Others with a row for each sample are the sheet."""
    return _with_vectors(_from_frames(path, dict(objects.frames), request), objects.vectors)


def _from_frames(path: Path, frames: dict[str, pd.DataFrame], request: Request) -> Dataset:
    require(
        frames,
        f"{path}: it holds no data frame, nor a matrix with row and column names. Save one, such as exprs(x) or "
        "assay(x), with saveRDS.",
    )
    sizes = {name: frame.select_dtypes("number").size for name, frame in frames.items()}
    chosen = request.reading.table or max(sizes, key=lambda name: sizes[name])
    require(chosen in frames, f"{path}: no object '{chosen}'. It holds {listing(frames)}.")
    matrix = frames.pop(chosen)
    rivals = [name for name in frames if not request.reading.table and sizes[name] == sizes[chosen]]
    require(
        not rivals,
        f"{path}: the values could be {listing([chosen, *rivals])}. Choose one with {spell('table')}.",
        option="table",
    )
    beside = {
        name: frame for name, frame in frames.items() if len(frame) in matrix.shape and frame.shape != matrix.shape
    }
    tables = {name: sheets.read_sheet(frame, request.reading) for name, frame in beside.items()}
    data = from_table(Table.from_frame(matrix, str(path)), request, "R data")
    data.values[np.isnan(data.values)] = np.nan  # R's NA is a signalling NaN, on which NumPy warns
    data = data.noting(f"The values are the R object '{chosen}'.")
    fitting = {name: sheet for name, sheet in tables.items() if len(sheet) == len(data.samples)}
    for name, sheet in fitting.items():
        sheet.attrs["name"] = f"{path} ({name})"
        unique = sheet.loc[:, sheet.nunique() == len(sheet)]
        if unique.isin(set(data.samples)).any(axis=None):
            return sheets.attach(data, sheet).noting(f"The sample sheet is the R object '{name}'.")
    if len(fitting) == 1:
        ((name, sheet),) = fitting.items()
        return replace(data, sheet=sheet).noting(f"The sample sheet is '{name}', taken in order: it has no sample ids.")
    return data


def _with_vectors(data: Dataset, vectors: dict[str, pd.Series]) -> Dataset:
    """A vector with an item for each sample is a sheet column, matched by its names or else taken in order."""
    columns = {}
    for name, vector in vectors.items():
        if len(vector) != len(data.samples) or name in data.sheet:
            continue
        if set(vector.index) == set(data.samples):
            vector = vector.reindex(data.samples)
        columns[name] = [to_text(item) for item in vector.tolist()]
    if not columns:
        return data
    note = f"Vectors taken as the sample sheet: {listing(columns)}."
    return replace(data, sheet=data.sheet.assign(**columns)).noting(note)
