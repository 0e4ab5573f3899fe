"""The other ids of the bundled models' genes."""

import pandas as pd
from builds.shared import SHARED, study
from builds.tissues import CLOCK_GENES

from tissuetime.io.reference import identifiers
from tissuetime.io.reference.gene_tables import read_gene_table
from tissuetime.io.reference.identifiers import BUNDLED_TABLE
from tissuetime.methods.clocks.timemachine import PANEL
from tissuetime.study import brain
from tissuetime.study.genes import bundled_names

OTHER_GENES = ("RPL19", "CXCL14", "DPP4", "GPX3", "IGFBP1", "IL2RB", "SLC15A2")


def build():
    blood = [*study("blood23_moller")[0].index, *study("blood41_moller")[0].index]
    human, mouse = (
        read_gene_table(SHARED / "annotation" / name).human_symbols() for name in ("hgnc.tsv.gz", "mouse_genes.tsv.gz")
    )
    hgnc = pd.read_csv(SHARED / "annotation/hgnc.tsv.gz", sep="\t", dtype=str)
    mgi = pd.read_csv(SHARED / "annotation/mouse_genes.tsv.gz", sep="\t", dtype=str)
    in_mice = {gene.upper() for gene in (*CLOCK_GENES, *brain.MARKERS)}
    rows = []
    for symbol in sorted(
        {human.get(gene.upper(), gene.upper()) for gene in (*blood, *PANEL, *CLOCK_GENES, *OTHER_GENES, *brain.MARKERS)}
    ):
        # Aliases are left out: many are also other genes' names.
        cells = hgnc.loc[hgnc.symbol == symbol, ["prev_symbols", "ensembl_gene_id", "entrez_id", "uniprot_ids"]]
        ids = [name for cell in cells.stack().dropna() for name in cell.upper().split("|") if human.get(name) == symbol]
        mouse_ids = []
        if symbol in in_mice:
            cells = mgi.loc[mgi.symbol.str.upper() == symbol, ["ensembl_gene_id", "entrez_id"]]
            mouse_ids = [name for name in cells.stack().dropna() if mouse.get(name) == symbol]
        ids += {"CIART": ["GM129"], "RPL19": ["L19"]}.get(symbol, [])
        if ids:
            rows.append((symbol, "|".join(ids), "|".join(mouse_ids)))
    pd.DataFrame(rows, columns=["symbol", "human_ids", "mouse_ids"]).to_csv(BUNDLED_TABLE, sep="\t", index=False)
    for cached in (identifiers._bundled_ids, identifiers.bundled_symbols, identifiers.bundled_species, bundled_names):
        cached.cache_clear()
