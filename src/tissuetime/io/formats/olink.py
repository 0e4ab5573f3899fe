"""Olink's long NPX table, as text or Parquet."""

from dataclasses import replace

import numpy as np

from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing
from tissuetime.io.grid import Grid
from tissuetime.io.layout import from_long, symbols_in_long
from tissuetime.io.table import Table

COLUMNS = ("SampleID", "OlinkID", "NPX")


def read(grid: Grid) -> Dataset | None:
    start = grid.row_with(*COLUMNS)
    return None if start is None else from_npx(grid.table(start))


def from_npx(table: Table) -> Dataset:
    sample, assay, value = map(table.need, COLUMNS)
    control_sample = table.text(sample).str.contains(r"(?i)^(?:CONTROL_SAMPLE|NEG_CTRL|PLATE_CTRL)")
    control_sample |= ~table.text_of("SampleType").str.upper().isin(["", "SAMPLE"])
    control_assay = table.text_of("Assay").str.contains(r"(?i)(?:incubation|amplification|extension) c(?:on)?tro?l")
    control_assay |= ~table.text_of("AssayType").str.lower().isin(["", "assay"])
    controls = table.text(sample)[control_sample].unique()
    table = table.keep(~np.asarray(control_sample | control_assay))
    data = from_long(table, sample, assay, value, "Olink")
    data = replace(data, declared_scale="log", symbols=symbols_in_long(table, assay, "Assay"))
    warned = table.text(sample)[table.text_of("QC_Warning", "SampleQC").str.upper().str.startswith(("WARN", "FAIL"))]
    if len(warned):
        data = data.noting(f"Olink's quality control warns of {listing(warned.unique())}; their values are kept.")
    return data.noting(f"Control samples left out: {listing(controls)}.") if len(controls) else data
