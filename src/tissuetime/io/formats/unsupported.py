"""Formats that people bring and that hold no table of samples by features. Each is named, with what to give instead."""

from pathlib import Path

from tissuetime.core.errors import InputError
from tissuetime.io.tables.grid import Grid, first_cell

_BY_ENDING = {
    (".cel",): "a raw Affymetrix scan. Normalise the scans, as with RMA, and give that table",
    (".idat",): "a raw Illumina scan. Give the normalised table",
    (".raw", ".wiff", ".mzml", ".mzxml", ".mgf"): "raw mass spectra. Give the search program's table of proteins",
    (".fastq", ".fq", ".bam", ".sam", ".cram"): "sequencing reads. Count them, and give the counts",
    (".loom", ".h5seurat"): "a single-cell container. Save it as .h5ad",
    (".eds", ".pcrd", ".rdml"): "a qPCR run. Export its results as text or Excel",
    (".mztab",): "an mzTab file. Export a table of proteins by samples",
    (".pzfx", ".prism", ".numbers", ".sav", ".mat"): "another program's own file. Export the table as CSV",
}
_BY_FIRST_CELL = {
    ("^DATABASE", "^SERIES"): "a GEO SOFT file. Give the series matrix",
    ("MTD",): "an mzTab file. Export a table of proteins by samples",
}
_BY_COLUMNS = {
    ("Sequence", "Leading razor protein"): "a MaxQuant table of peptides. Give proteinGroups.txt",
    ("Peptide", "Peptide Length", "Protein ID"): "a FragPipe table of peptides. Give combined_protein.tsv",
    ("Peptide Sequence", "Protein ID", "Entry Name"): "a FragPipe table of peptides. Give combined_protein.tsv",
}


def refuse_by_name(path: Path) -> None:
    """Raise an InputError that says what to give instead, if the file's ending is that of an unsupported format."""
    name = path.name.lower().removesuffix(".gz")
    for endings, what in _BY_ENDING.items():
        if name.endswith(endings):
            raise InputError(f"{path}: this is {what}.")


def refuse_by_content(grid: Grid) -> None:
    """Raise an InputError that says what to give instead, if the first rows show an unsupported format."""
    found = [
        what
        for starts, what in _BY_FIRST_CELL.items()
        if first_cell(grid.head[0]).startswith(starts) and len(grid.head[0]) <= 3
    ]
    found += [what for columns, what in _BY_COLUMNS.items() if grid.row_with(*columns) is not None]
    if found:
        raise InputError(f"{grid.name}: this is {found[0]}.")
