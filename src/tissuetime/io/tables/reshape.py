"""A table as a matrix, once it is known which columns hold the ids and the values."""

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, require
from tissuetime.core.scale import ScaleName
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.table import Table


def from_columns(
    table: Table, ids: int, samples: dict[int, str], format: str, scale: ScaleName | None = None
) -> Dataset:
    """Features in rows; `samples` names the columns that hold values."""
    require(samples, f"{table.name}: no column of values was found. Check the header row and the separator.")
    values = table.numbers(list(samples))
    return Dataset(values, pd.Index(list(samples.values())), table.text(ids), format, table.name, scale)


def from_long(table: Table, sample: int, feature: int, value: int, format: str, average: bool = False) -> Dataset:
    """One row for each value. Other columns that are constant within a sample become the sheet."""
    (row, samples), (column, features) = table.text(sample).factorize(), table.text(feature).factorize()
    found = pd.Series(table.numbers([value])[0]).groupby(cell := row * len(features) + column).mean()
    if len(found) < len(table) and not average:
        place = table.cell(int(pd.Index(cell).duplicated().argmax()), feature)
        raise InputError(f"{place} repeats a sample and feature. Give each sample its own id, or average replicates.")
    values = np.full((len(samples), len(features)), np.nan)
    values.flat[found.index.to_numpy()] = found.to_numpy()
    others = table.sheet([place for place in range(len(table.header)) if place not in (sample, feature, value)])
    sheet = pd.DataFrame()
    if len(others.columns):
        columns = {name: _by_sample(cells, row) for name, cells in others.items()}
        sheet = pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
    return Dataset(values, samples, features, format, table.name, layout="long", sheet=sheet)


def _by_sample(cells: pd.Series, row: Array) -> pd.Series | None:
    """Each sample's one label, whatever its case and any empty cells. None for a column that describes the values."""
    code, distinct = pd.factorize(one_spelling(pd.Index(cells)))
    pairs = pd.DataFrame({"row": row, "code": code}).drop_duplicates()
    pairs = pairs[distinct[pairs["code"]] != ""]
    conflicting = pairs["row"][pairs["row"].duplicated()].nunique()
    if conflicting > (row.max() + 1) / 4:
        return None
    labels = pd.Series(distinct[pairs["code"]], pairs["row"], dtype=object)
    # A sample with two labels keeps both, as "WT / KO", so that the slip shows wherever the column is used.
    labels = labels.groupby(level=0).agg(" / ".join) if conflicting else labels
    return labels.reindex(range(row.max() + 1), fill_value="").reset_index(drop=True)


def one_spelling(cells: pd.Index) -> pd.Series:
    """Labels that differ only in case, all spelt the commonest way."""
    code, distinct = cells.factorize()
    spellings: dict[str, str] = {}
    for label in distinct[np.argsort(-np.bincount(code), kind="stable")]:
        spellings.setdefault(label.casefold(), label)
    return pd.Series(np.array([spellings[label.casefold()] for label in distinct], object)[code], dtype=object)


def symbols_in_long(table: Table, feature: int, column: str) -> pd.Index:
    """The symbol beside each feature's first row, in the order in which `from_long` lists features."""
    return table.text_of(column)[~table.text(feature).duplicated()]
