"""One measure, with a column for each subject and a row for each time."""

from pathlib import Path

import numpy as np
import pandas as pd

from tissuetime.io.dataset import Dataset

BY_SUBJECT = "subjects in columns"


def by_subject(table: Dataset) -> Dataset:
    """A sample for each cell, of one feature that is named after the file.

    `table` was read as if the subjects were samples and the times were features.
    """
    times, feature = table.features.to_numpy(object), Path(table.source).stem
    columns = table.sheet.reindex(range(len(table.samples))).assign(subject=table.samples.to_numpy(object))
    sheet = columns.loc[columns.index.repeat(len(times))].reset_index(drop=True)
    sheet["time"] = np.tile(times, len(columns))

    ids = sheet["subject"] + "_" + sheet["time"]
    if not ids.is_unique:
        ids += "_rep" + (ids.groupby(ids).cumcount() + 1).astype(str)
    data = Dataset(
        table.values.reshape(-1, 1),
        pd.Index(ids),
        pd.Index([feature]),
        table.format,
        table.source,
        layout=BY_SUBJECT,
        sheet=sheet,
        inferred_columns=tuple(table.sheet.columns),  # the header's groups are compared unasked, as those in names are
    )
    return data.noting(f"Each column is taken as one subject, and each row as a time, of the one feature '{feature}'.")
