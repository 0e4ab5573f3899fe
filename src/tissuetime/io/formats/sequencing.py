"""featureCounts, HTSeq, STAR, Salmon, kallisto, RSEM and TAC-seq."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tissuetime.core.dataset import Dataset
from tissuetime.io.grid import Grid, first_cell, reach
from tissuetime.io.layout import from_columns, from_long

_QUANTIFIERS = {
    "Salmon": ("Name", "EffectiveLength", "NumReads"),
    "kallisto": ("target_id", "eff_length", "est_counts"),
    "RSEM": ("gene_id", "effective_length", "expected_count"),
}


def read_featurecounts(grid: Grid) -> Dataset | None:
    if (start := grid.row_with("Geneid", "Chr", "Strand", "Length")) is None:
        return None
    table = grid.table(start)
    length = table.need("Length")
    samples = {place: name for place, name in enumerate(table.header) if place > length and table.holds_numbers(place)}
    return replace(from_columns(table, 0, samples, "featureCounts", "counts"), lengths=table.numbers([length])[0])


def read_htseq(grid: Grid) -> Dataset | None:
    """One sample's counts, named after the file. Joined tables of several samples are plain tables."""
    first, *rest = [row for row in grid.head[:200] if reach(row)]
    counts = rest and all(reach(row) == 2 and row[1].strip().isdigit() for row in [*rest, first][:-1])
    headless = reach(first) == 2 and first[1].strip().isdigit() and grid.delimiter == "\t"
    if not counts or not (headless or first[-1].strip().lower() in ("count", "counts")):
        return None
    name = re.sub(r"(\.(txt|tsv|csv|counts?|htseq|gz))+$", "", Path(grid.name).name)
    return from_columns(grid.table(header=["gene", name] if headless else None), 0, {1: name}, "HTSeq", "counts")


def read_transcripts(grid: Grid) -> Dataset | None:
    """One sample's TPM. It is named after its folder where the program gives every file the same name."""
    for format, names in _QUANTIFIERS.items():
        if (start := grid.row_with("TPM", *names)) is not None:
            table, path = grid.table(start), Path(grid.name).resolve()
            name = path.parent.name if path.name.startswith(("quant.", "abundance.")) else path.name.split(".")[0]
            return from_columns(table, 0, {table.need("TPM"): name}, format, "linear").noting("The TPM column is used.")
    return None


def read_star(grid: Grid) -> Dataset | None:
    if first_cell(grid.head[0]) != "N_unmapped" or reach(grid.head[0]) != 4:
        return None
    table = grid.table(header=["gene", "unstranded", "forward", "reverse"])
    table = table.keep(~np.asarray(table.text(0).str.startswith("N_")))
    name = re.sub(r"[._]?ReadsPerGene.*", "", Path(grid.name).name) or Path(grid.name).resolve().parent.name
    return from_columns(table, 0, {1: name}, "STAR", "counts").noting("STAR's unstranded counts are used.")


def read_tacseq(grid: Grid) -> Dataset | None:
    if (start := grid.row_with("sample", "locus", "molecule_count")) is None:
        return None
    table = grid.table(start)
    table = table.keep(np.asarray(table.text_of("locus") != "unmatched"))
    data = from_long(table, table.need("sample"), table.need("locus"), table.need("molecule_count"), "TAC-seq")
    return replace(data, declared_scale="counts").noting("Molecule counts are used, without the 'unmatched' rows.")
