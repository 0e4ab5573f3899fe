"""What a verb already knows when it asks for a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.io.options import Reading
from tissuetime.io.tables.cells import simplified

GLIMPSED_SAMPLES = 100  # a reader that skips features keeps this many whole samples, from which to judge the scale

_ARCHIVE = 200_000  # samples


@dataclass(frozen=True)
class Request:
    """What a reader is given besides the file: the reading options, the sample sheet and the features needed."""

    reading: Reading = field(default_factory=Reading)
    sheet: pd.DataFrame | None = None  # its ids show which way the matrix lies
    named_columns: tuple[str, ...] = ()  # given in options, and so not features
    wanted: Callable[[pd.Index], Array] | None = None  # which features are needed; readers may skip the rest

    @cached_property
    def sheet_columns(self) -> set[str]:
        """The simplified names of columns that are known to describe samples."""
        return {simplified(name) for name in (*self.named_columns, *self.reading.sheet_columns)}

    @cached_property
    def feature_columns(self) -> set[str]:
        """The simplified names of columns that are known to be features."""
        return set(map(simplified, self.reading.feature_columns))

    @cached_property
    def sheet_cells(self) -> pd.Index:
        """Everything that the sheet holds, among which are its sample ids."""
        return pd.Index([] if self.sheet is None else pd.unique(self.sheet.to_numpy().ravel()), dtype=object)

    def number_type(self, samples: int) -> type:
        """The dtype for the matrix: float32 for a very large one that is only to be timed, to halve its memory."""
        return np.float32 if self.wanted is not None and samples > _ARCHIVE else float
