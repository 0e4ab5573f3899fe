"""The usual headings of columns of ids."""

SAMPLE_NAMES = ("sample", "sample id", "sample name", "samples", "specimen", "biopsy", "run", "geo accession")
SYMBOL_NAMES = ("symbol", "gene symbol", "gene name", "gene names", "genes", "hgnc symbol", "mgi symbol", "gene")
FEATURE_NAMES = (
    "feature", "features", "feature id", "gene id", "ensembl gene id", *SYMBOL_NAMES, "protein", "protein id",
    "protein ids", "protein group", "probe", "probe id", "probeset", "id ref", "target", "target name", "assay",
    "metabolite", "analyte", "transcript", "transcript id", "locus", "variable",
)  # fmt: skip
