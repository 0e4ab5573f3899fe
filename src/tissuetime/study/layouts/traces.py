"""Recordings of several dishes or animals, each in a column or a file of its own, as one study of them all."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import DISH, Dataset
from tissuetime.io.times import parse_times
from tissuetime.study import vocabulary

FEWEST_POINTS = 60  # in a dense recording
SIGNAL = "signal"
_WELL = re.compile(r"[A-Za-z]\d{1,2}")


def are_dishes(parts: list[Dataset]) -> bool:
    """Whether each table has many rows that are told apart only by their times, and the tables run side by side."""
    columns = [_time_column(part) for part in parts]
    if len(parts) < 2 or None in columns:
        return False
    if not parts[0].samples.append([part.samples for part in parts[1:]]).is_unique:
        return True
    cells = [part.sheet[column].tolist() for part, column in zip(parts, columns, strict=True)]
    if any(own != part.samples.tolist() for own, part in zip(cells, parts, strict=True)):
        return False  # the samples have names of their own
    every = [cell for own in cells for cell in own]
    times = np.split(parse_times(every, every, parts[0].source).values, np.cumsum([len(own) for own in cells])[:-1])
    starts, ends = (np.sort([end(own) for own in times]) for end in (np.nanmin, np.nanmax))
    return bool((starts[1:] < ends[:-1]).any())  # or else one recording was saved in pieces


def _time_column(data: Dataset) -> str | None:
    if data.layout != "samples in rows" or len(data.samples) < FEWEST_POINTS:
        return None
    times = (str(name) for name, cells in data.sheet.items() if vocabulary.kind_of(name) == "time" and cells.is_unique)
    return next(times, None)


def from_files(parts: list[Dataset], names: list[str]) -> list[Dataset]:
    """Each file is one dish, with these names. Their columns are what was measured in it."""
    groups = _groups_in(names)
    note = f"Each file is taken as one dish: {listing(names)}."
    return [
        replace(
            part,
            samples=f"{name}_" + part.samples,
            sheet=part.sheet.assign(**{DISH: name}, **({"group": groups[name]} if groups else {})),
            inferred_columns=(*part.inferred_columns, DISH, *["group"] * bool(groups)),
        ).noting(note)
        for part, name in zip(parts, names, strict=True)
    ]


def from_columns(data: Dataset) -> Dataset:
    """Each feature of a table with times down its rows is one dish. Each cell becomes a sample of one feature."""
    if (logged := np.array([vocabulary.is_instruments_log(name) for name in data.features])).any():
        data = data.take_features(~logged).noting(f"Columns that are no dishes: {listing(data.features[logged])}.")
    names, points = data.features.tolist(), len(data.samples)
    require(
        names and data.features.is_unique and data.sheet.shape[1],
        f"{data.source}: {spell('dishes', True)} needs a column of times, and another name for each other column.",
        option="dishes",
    )
    own = {DISH: names} | ({"group": list(groups.values())} if (groups := _groups_in(names)) else {})
    sheet = data.sheet.iloc[np.tile(np.arange(points), len(names))].reset_index(drop=True)
    sheet = sheet.assign(**{column: np.repeat(np.array(cells, object), points) for column, cells in own.items()})
    samples = pd.Index(sheet[DISH] + "_" + np.tile(data.samples.to_numpy(object), len(names)))
    stacked = replace(data, samples=samples.rename(None), sheet=sheet, inferred_columns=tuple(own))
    stacked = stacked.with_features(data.values.T.reshape(-1, 1), [SIGNAL])
    return replace(stacked, features_in_file=None).noting(f"Each column is taken as one dish: {listing(names)}.")


def _groups_in(names: list[str]) -> dict[str, str]:
    """Each name up to its last number, as WT from WT_1_Raw. Empty where that gives no groups, as with wells."""
    parts = [re.fullmatch(r"(.*?)[\W_]*\d+(\D*)", name) for name in names]
    has_one_ending = len({found[2] if found else "" for found in parts}) == 1
    stems = {
        name: found[1] if found and found[1] and (has_one_ending or not found[2]) else name
        for name, found in zip(names, parts, strict=True)
    }
    count = len(set(stems.values()))
    return {} if count == 1 or all(map(_WELL.fullmatch, names)) or count == len(names) > 2 else stems
