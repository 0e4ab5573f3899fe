"""The clock of mouse tissues."""

from functools import cache

import msgspec
import numpy as np
import pandas as pd
from builds.shared import pooled, save, summary, tested
from builds.tissues import BRAIN, chosen, clock_genes, tissue_clock, with_other_names

from tissuetime.core.card import Card
from tissuetime.core.scale import Scale

DATA_SETS = (  # its name, study and scale; its tissue, where the sheet has none; the groups with an intact clock
    ("mouse_atlas_zhang2014", "Zhang", "linear"),
    ("mouse_scn_array", "Zhang", "linear"),
    ("mouse_atlas_wang2026_other8", "Wang", "linear"),
    ("rna_liver_aging_wang2026", "Wang", "linear", "liver"),
    ("rna_muscle_aging_wang2026", "Wang", "linear", "muscle"),
    ("mouse_multitissue_rnaseq_deota", "Deota", "log"),
    ("rna_liver_hughes2009", "Hughes 2009", "log", "liver"),
    ("mouse_liver_hughes2012", "Hughes 2012", "log"),
    ("rna_liver_hfd_quagliarini2019", "Quagliarini", "counts", "liver"),
    ("mouse_scn_pseudobulk_wen2020", "Wen", "counts"),
    ("mouse_liver_per_dko_aviram2021", "Aviram", "counts", None, ["WT"]),
    ("mouse_liver_reverb_dko_cho2012", "Cho", "log", None, ["WT"]),
    ("mouse_gut_ko_panel", "gut", "linear", "gut", ["hdac3_WT", "nfil3_WT", "nr1d1_WT"]),
    ("mouse_skin_gse38625", "skin", "linear"),
)
WAYS = {
    "as cohorts": {},
    "as cohorts, tissue named": {"tissue": "tissue"},
    "each sample alone": {"calibrate": "none"},
    "each sample alone, tissue named": {"calibrate": "none", "tissue": "tissue"},
}


@cache
def atlas():
    everything = pooled([clock_genes(*data_set) for data_set in DATA_SETS])
    return chosen(everything, everything[1]["site"] != "bat")  # Deota's labels for it look scrambled


def _left_out():
    """The figures for each tissue of each study, from a model of the other studies."""
    sheet, rows = atlas()[1], []
    for name in sheet["study"].unique():
        model = tissue_clock([chosen(atlas(), sheet["study"] != name)], "zeitgeber")
        for site in sheet["site"][sheet["study"] == name].unique():
            cohort = chosen(atlas(), (sheet["study"] == name) & (sheet["site"] == site))
            kind = "brain" if site in BRAIN else "peripheral"
            rows += [
                {"kind": kind, "way": way, "study": name, **summary(tested(model, *cohort, **options))}
                for way, options in WAYS.items()
            ]
    return pd.DataFrame(rows).groupby(["kind", "way", "study"]).mean()


def build():
    by_study = _left_out()
    means = by_study.groupby(["kind", "way"]).mean().round(2)
    errors = by_study.loc[("peripheral", "as cohorts"), "mean_error"]
    sheet = atlas()[1]
    card = Card(
        title="Zeitgeber time from the core clock genes of any mouse tissue, on arrays or RNA-seq.",
        time_zero="lights on (ZT0)",
        training_data=f"Trained on {len(sheet):,} samples of {sheet['tissue'].nunique()} tissues from "
        f"{sheet['study'].nunique()} studies.",
        credit="Data: Zhang et al. 2014 (GSE54650) and an SCN series, both as collected by Laloum and Robinson-Rechavi "
        "2020; Wang et al. 2026; Deota et al. 2023 (GSE190389); Hughes et al. 2009 (GSE11923) and 2012 (GSE30411); "
        "Quagliarini et al. 2019 (GSE108688); GSE132608; GSE171975; GSE34018; GSE38625; and the gut series in the "
        "GitHub repository tinaryu/TriCircadianDynamics.",
        held_out={
            f"study left out, {kind}, {way}": means.loc[kind, way].to_dict()
            for kind in ("peripheral", "brain")
            for way in WAYS
        },
        limits=[
            f"Each study counts once in these figures. As cohorts, their peripheral errors ran from {errors.min():.1f} "
            f"to {errors.max():.1f} h. The method's priors were chosen with these studies in view.",
            "Only two studies have brain, whose clock is weak. It is recognised by its marker genes, which the figures "
            "here do not use. In a panel without them, name the tissue.",
            "One sample of a knock-out or a tumour can pass for a running clock. A cohort of them is flagged.",
            "Circadian time in darkness was taken as zeitgeber time. Deota's brown fat is left out, as its labels look "
            "scrambled.",
            "It reads the tissue's clock. After shifted feeding, that is not the light cycle. Samples of other "
            "species than mouse and rat are flagged.",
        ],
    )
    clock = tissue_clock([atlas()], "zeitgeber").fitted
    tissues = with_other_names(clock.variation.tissues)
    tissues.append(_any_brain([tissue for tissue in tissues if tissue.names[0] in BRAIN]))
    save(
        "mouse",
        clock,
        card,
        scale=Scale("mixed"),
        species="mouse",
        variation=msgspec.structs.replace(clock.variation, tissues=tissues),
    )


def _any_brain(regions):
    """A region that was never seen is taken as their average. The SCN's lead is its own, so it gets no shift."""
    names = ("brain", "cortex", "cerebral cortex", "prefrontal cortex", "forebrain", "hippocampus", "striatum")
    offsets, amplitude = (
        np.mean([getattr(region, name) for region in regions], 0) for name in ("offsets", "amplitude")
    )
    return msgspec.structs.replace(regions[0], names=names, offsets=offsets, amplitude=float(amplitude), shift=0.0)
