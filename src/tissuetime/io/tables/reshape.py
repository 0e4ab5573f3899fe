"""A table as a matrix, once it is known which columns hold the ids and the values."""

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.record import Notice
from tissuetime.core.scale import ScaleName
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.cells import commonest_spellings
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
    sheet, notes = pd.DataFrame(), []
    if len(others.columns):
        for name, cells in others.items():
            labels, conflicting = _by_sample(cells, row)
            if conflicting.mean() <= 1 / 4:  # or else the column describes the values
                sheet[name] = labels
                note = f"'{name}' differs between the rows of {listing(samples[conflicting])}. The commonest is used."
                notes += [Notice(note)] * bool(conflicting.any())
    return Dataset(values, samples, features, format, table.name, layout="long", sheet=sheet).noting(*notes)


def _by_sample(cells: pd.Series, row: Array) -> tuple[pd.Series, Array]:
    """Each sample's commonest label, whatever its case and any empty cells; and a mask of those that have several."""
    code, distinct = pd.factorize(one_spelling(pd.Index(cells)))
    filled, count = np.asarray(distinct != "")[code], row.max() + 1
    pairs = pd.DataFrame({"row": row[filled], "code": code[filled]}).value_counts().reset_index()
    commonest = pairs.drop_duplicates("row")
    labels = pd.Series(distinct[commonest["code"]], commonest["row"], dtype=object).reindex(range(count), fill_value="")
    return labels.reset_index(drop=True), np.bincount(pairs["row"], minlength=count) > 1


def one_spelling(cells: pd.Index) -> pd.Series:
    """Labels that differ only in case, all spelt the commonest way."""
    code, distinct = cells.factorize()
    return pd.Series(np.array(commonest_spellings(distinct, np.bincount(code)), object)[code], dtype=object)


def symbols_in_long(table: Table, feature: int, column: str) -> pd.Index:
    """The symbol beside each feature's first row, in the order in which `from_long` lists features."""
    return table.text_of(column)[~table.text(feature).duplicated()]
