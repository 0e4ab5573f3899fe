"""A matrix as it was read, with everything that the file said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.scale import Scale, ScaleName

DISH = "dish"  # the column that names each trace, where a recording has one in each column or file


@dataclass(frozen=True)
class Dataset:
    """A matrix of shape (samples, features), with its ids, its sample sheet and notes on how it was read."""

    values: Array  # samples x features
    samples: pd.Index
    features: pd.Index
    format: str = "table"
    source: str = "the data"
    declared_scale: ScaleName | None = None  # where the format or the user settles it
    intensities: bool = False  # from an instrument that gives neither counts nor Ct values
    log_base: ScaleName | None = None  # what the file says that its values are, if they are logs at all
    scale: Scale | None = None  # set by preparation, after which `values` are log2
    layout: str = "features in rows"
    symbols: pd.Index | None = None  # gene symbols that the file gives beside its own ids
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)  # by position; no columns if there is none
    lengths: Array | None = None  # of genes, in bases
    depths: Array | None = None  # of samples whose counts were normalised together, relative to the usual depth
    opaque_ids: bool = False  # ids that must not be taken for Entrez ids
    features_in_file: int | None = None  # before any merging or filtering
    glimpse: Array | None = None  # where a reader skipped features: some samples' values across the whole table
    all_ids: pd.Index | None = None  # and the ids, or symbols, of the whole table
    typed: bool = False  # from a DataFrame or AnnData, whose names and types are meant as they stand
    categorical: frozenset[str] = frozenset()  # sheet columns whose type says that they hold labels
    inferred_columns: tuple[str, ...] = ()  # sheet columns that came from the names of samples or files
    has_sheet: bool = False  # the user gave a sheet, and it is already in `sheet`
    checksums: tuple[dict[str, str], ...] = ()
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Dataset":
        """A copy with these notes for the user appended."""
        return replace(self, notes=(*self.notes, *notes))

    def take_samples(self, keep: Array) -> "Dataset":
        """A copy with only the samples that a mask or indices select, and their rows of the sheet."""
        sheet = self.sheet.iloc[keep].reset_index(drop=True) if len(self.sheet.columns) else self.sheet
        depths = None if self.depths is None else self.depths[keep]
        return replace(self, values=self.values[keep], samples=self.samples[keep], sheet=sheet, depths=depths)

    def take_features(self, keep: Array) -> "Dataset":
        """A copy with only the features that a mask or indices select. `feature_count` stays the same."""
        return replace(
            self,
            values=self.values[:, keep],
            features=self.features[keep],
            symbols=None if self.symbols is None else self.symbols[keep],
            lengths=None if self.lengths is None else self.lengths[keep],
            features_in_file=self.feature_count,
        )

    def with_features(self, values: Array, features: Sequence[str]) -> "Dataset":
        """The same samples with other features, such as genes in place of probes."""
        return replace(
            self,
            values=values,
            features=pd.Index(features),
            symbols=None,
            lengths=None,
            features_in_file=self.feature_count,
        )

    @property
    def feature_count(self) -> int:
        """The number of features in the file, before any were merged or filtered out."""
        return len(self.features) if self.features_in_file is None else self.features_in_file

    @property
    def missing_share(self) -> float:
        """The fraction of the matrix's values that are NaN."""
        return float(np.isnan(self.values).mean())
