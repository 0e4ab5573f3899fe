"""Recordings of several dishes or animals, each in a column or a file of its own, as one study of them all."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import DISH, Dataset
from tissuetime.study import vocabulary

FEWEST_POINTS = 60  # in a dense recording
SIGNAL = "signal"
_WELL = re.compile(r"[A-Za-z]{1,2}\d{1,2}")


def is_trace(data: Dataset) -> bool:
    """Whether a table has many rows, each at another time."""
    if data.layout != "samples in rows" or len(data.samples) < FEWEST_POINTS:
        return False
    return any(vocabulary.kind_of(name) == "time" and cells.is_unique for name, cells in data.sheet.items())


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
    names, points = data.features.tolist(), len(data.samples)
    require(
        data.features.is_unique and data.sheet.shape[1],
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
    """Each name less its last number, as WT from WT_1. Empty where that gives no groups, as with a plate's wells."""
    stems = {name: re.sub(r"[\W_]*\d+$", "", name) or name for name in names}
    count = len(set(stems.values()))
    are_numbered_alike = count == 1 or (all(map(_WELL.fullmatch, names)) and max(map(len, stems.values())) == 1)
    return {} if are_numbered_alike or count == len(names) > 2 else stems
