"""Several files as one data set."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.errors import require
from tissuetime.io.dataset import Dataset


def combine(parts: list[Dataset]) -> Dataset:
    """The samples of several files, over all their features."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if all(part.features.equals(first.features) for part in parts):
        data = replace(first, values=np.vstack([part.values for part in parts]))
    else:
        for part in parts:
            require(
                part.features.is_unique, f"{part.source}: its features repeat, so they cannot be matched across files."
            )
        joined = pd.concat([pd.DataFrame(part.values, columns=part.features) for part in parts])
        data = replace(
            first, values=joined.to_numpy(), features=joined.columns, symbols=None, lengths=None, features_in_file=None
        )
    sheets = [part.sheet.reindex(range(len(part.samples))) for part in parts]
    return replace(
        data,
        samples=first.samples.append([part.samples for part in parts[1:]]),
        sheet=pd.concat(sheets, ignore_index=True).fillna(""),
        source=f"{first.source} and {len(parts) - 1} more",
        categorical=frozenset().union(*(part.categorical for part in parts)),
        inferred_columns=tuple(dict.fromkeys(name for part in parts for name in part.inferred_columns)),
        checksums=tuple(checksum for part in parts for checksum in part.checksums),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
