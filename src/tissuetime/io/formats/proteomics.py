"""Protein tables from MaxQuant, FragPipe, DIA-NN and Spectronaut."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import InputError
from tissuetime.io.grid import Grid
from tissuetime.io.layout import from_columns, from_long, symbols_in_long
from tissuetime.io.table import Table

_NOT_REAL = r"(?i)^(?:CON__|REV__|rev_|contam_|Cont_|cRAP-|decoy_)"
_DIANN_ANNOTATION = ("Protein.", "Genes", "First.Protein", "N.Sequences", "N.Proteotypic", "N.All")


def read_maxquant(grid: Grid) -> Dataset | None:
    if (start := grid.row_with("Protein IDs", "Majority protein IDs")) is None:
        return None
    table = grid.table(start, text=True)  # MaxQuant leaves out a row's last cells when they are empty
    if table.find("id") is not None and not all(table.text_of("id")):
        raise InputError(f"{grid.name}: a row ends before its 'id' column. The file may be truncated.")
    marks = (("Reverse", "Decoy"), ("Potential contaminant", "Contaminant"), ("Only identified by site",))
    marked = np.any([table.text_of(*names) == "+" for names in marks], axis=0)
    symbols = table.text_of("Gene names")
    if not any(symbols):
        symbols = table.text_of("Fasta headers").map(lambda text: ";".join(re.findall(r"GN=([^\s;]+)", text)))
    patterns = (r"LFQ intensity (.+)", r"Reporter intensity corrected (\d+ .+)", r"Intensity (.+)")
    return _proteins(table, "MaxQuant", table.need("Protein IDs"), patterns, symbols, marked)


def read_fragpipe(grid: Grid) -> Dataset | None:
    if (start := grid.row_with("Protein", "Protein ID", "Entry Name")) is None:
        return None
    table = grid.table(start)
    patterns = (r"(.+?)(?<! Unique)(?<! Total) MaxLFQ Intensity", r"(.+?)(?<! Unique)(?<! Total) Intensity")
    marked = np.asarray(table.text_of("Protein").str.contains(_NOT_REAL))
    return _proteins(table, "FragPipe", table.need("Protein ID"), patterns, table.text_of("Gene"), marked)


def read_diann(grid: Grid) -> Dataset | None:
    if (start := grid.row_with("Protein.Group", "Protein.Names", "Genes")) is None:
        return None
    table = grid.table(start)
    if table.find("Precursor.Id") is not None:
        raise InputError(f"{grid.name}: this DIA-NN report lists precursors. Give its pg_matrix.tsv file instead.")
    runs = f"(?!{'|'.join(map(re.escape, _DIANN_ANNOTATION))})(.+)"
    return _proteins(table, "DIA-NN", table.need("Protein.Group"), (runs,), table.text_of("Genes"))


def read_spectronaut(grid: Grid) -> Dataset | None:
    if (start := grid.row_with(("PG.ProteinGroups", "PG.ProteinAccessions"))) is None:
        return None
    table = grid.table(start)
    ids = table.need("PG.ProteinGroups", "PG.ProteinAccessions")
    if (run := table.find("R.FileName")) is not None:  # the long report repeats a protein's quantity for each peptide
        data = from_long(table, run, ids, table.need("PG.Quantity"), "Spectronaut", average=True)
        return replace(data, declared_scale="linear", symbols=symbols_in_long(table, ids, "PG.Genes"))
    return _proteins(table, "Spectronaut", ids, (r"(?:\[\d+\] )?(.+)\.PG\.Quantity",), table.text_of("PG.Genes"))


def _proteins(
    table: Table, format: str, ids: int, patterns: tuple[str, ...], symbols: pd.Index, marked: Array | bool = False
) -> Dataset:
    """Takes the columns of the first pattern that any match, less decoys and contaminants. Zero is not measured."""
    for pattern in patterns:
        samples = {place: match[1] for place, name in enumerate(table.header) if (match := re.fullmatch(pattern, name))}
        if samples:
            break
    else:
        raise InputError(
            f"{table.name}: this {format} table has no column of quantities for each sample. Export those."
        )
    # A table's own marks stand. Without any, the ids' prefixes tell.
    dropped = np.asarray(marked) if np.any(marked) else np.asarray(table.text(ids).str.contains(_NOT_REAL))
    data = from_columns(table.keep(~dropped), ids, samples, format)
    data.values[data.values == 0] = np.nan
    # The scale is left to the values to show, since these tables are sometimes saved again after logging.
    data = replace(data, symbols=symbols[~dropped] if any(symbols) else None, intensities=True)
    return data.noting(
        f"Quantities come from columns like '{table.header[next(iter(samples))]}'; zero is taken as not measured; "
        f"{dropped.sum()} decoy, contaminant or site-only rows are left out."
    )
