"""The core clock genes of the rodent studies, with intact clocks and with stopped ones."""

from functools import cache

import numpy as np
import pandas as pd
from studies import study

GENES = [
    "Bmal1", "Bhlhe40", "Bhlhe41", "Ciart", "Clock", "Cry1", "Cry2", "Dbp", "Hlf", "Nfil3", "Npas2", "Nr1d1", "Nr1d2",
    "Per1", "Per2", "Per3", "Rora", "Rorc", "Tef",
]  # fmt: skip
BRAIN = ("brain_stem", "cerebellum", "hypothalamus", "scn")
DATA_SETS = (  # its name, study and scale, and its tissue where the sheet has none
    ("mouse_atlas_zhang2014", "Zhang", "linear", None),
    ("mouse_scn_array", "Zhang", "linear", None),
    ("mouse_atlas_wang2026_other8", "Wang", "linear", None),
    ("rna_liver_aging_wang2026", "Wang", "linear", "liver"),
    ("rna_muscle_aging_wang2026", "Wang", "linear", "muscle"),
    ("mouse_multitissue_rnaseq_deota", "Deota", "log", None),
    ("rna_liver_hughes2009", "Hughes 2009", "log", "liver"),
    ("mouse_liver_hughes2012", "Hughes 2012", "log", None),
    ("mouse_scn_pseudobulk_wen2020", "Wen", "counts", None),
    ("mouse_liver_per_dko_aviram2021", "Aviram", "counts", None),
    ("mouse_liver_reverb_dko_cho2012", "Cho", "log", None),
    ("mouse_gut_ko_panel", "gut", "linear", "gut"),
    ("mouse_skin_gse38625", "skin", "linear", None),
    ("rat_lung_array", "rat", "log", None),
)
NOT_INTACT = ("PerDKO", "Reverb_dKO", "GF", "hdac3_KO", "nr1d1_KO", "nfil3_KO")


def clock_genes(values, scale):
    """Their log2 values."""
    genes = values.rename(lambda name: str(name).capitalize()).rename({"Arntl": "Bmal1", "Gm129": "Ciart"})
    genes = genes[genes.index.isin(GENES)].groupby(level=0).mean().reindex(GENES)
    if scale == "counts":
        return np.log2((genes + 0.5) / values.sum() * 1e6)
    return genes if scale == "log" else np.log2(genes.clip(lower=0) + 0.05)


@cache
def atlas():
    """The values, and a sheet with each sample's time, study, tissue and group, and whether its clock is intact."""
    parts = []
    for name, label, scale, tissue in DATA_SETS:
        values, sheet = study(name)
        sheet = pd.DataFrame(
            {
                "sample": name + sheet["sample"],
                "time": sheet["time_h"] % 24,
                "study": label,
                "tissue": tissue or sheet["tissue"].str.lower(),
                "group": sheet.get("group", ""),
            }
        )
        parts.append((clock_genes(values, scale).set_axis(sheet["sample"], axis=1), sheet))
    values = pd.concat([values for values, _ in parts], axis=1)
    sheet = pd.concat([sheet for _, sheet in parts], ignore_index=True)
    sheet = sheet[sheet["tissue"] != "bat"]  # Deota's labels for it look scrambled
    return values, sheet.assign(intact=~sheet["group"].isin(NOT_INTACT))
