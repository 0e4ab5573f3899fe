"""Rebuild the bundled models, their table of gene ids and docs/models.md from the shared data.

    python scripts/build_models.py [SHARED]

Every figure on a card is measured here, on data that the model being tested did not see.
"""

import sys
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

import tissuetime as tt
from tissuetime.api.models import BUNDLED
from tissuetime.clocks.timemachine import PANEL
from tissuetime.core.card import Card
from tissuetime.core.record import Run
from tissuetime.core.scale import Scale
from tissuetime.core.statistics import rank_correlation
from tissuetime.io.identifiers import BUNDLED_TABLE, bundled_symbols, read_gene_table
from tissuetime.io.model_file import write_model
from tissuetime.io.options import Reading
from tissuetime.preparation.genes import bundled_names
from tissuetime.preparation.pipeline import Preparation

SHARED = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "shared"
CLOCK_GENES = (
    "Bmal1", "Bhlhe40", "Bhlhe41", "Clock", "Cry1", "Cry2", "Dbp", "Nfil3", "Npas2", "Nr1d1", "Nr1d2", "Per1", "Per2",
    "Per3", "Rora", "Rorc", "Tef",
)  # fmt: skip
OTHER_GENES = ("CIART", "HLF", "RPL19", "CXCL14", "DPP4", "GPX3", "IGFBP1", "IL2RB", "SLC15A2")
BLOOD_STUDIES = {"moller": "Möller-Levet (array)", "archer": "Archer (array)", "braun": "Braun (RNA-seq)"}
MOUSE_STUDIES = {
    "mouse_multitissue_rnaseq_deota": ("Deota (16 tissues, RNA-seq)", "CPM"),
    "rna_liver_hfd_quagliarini2019": ("Quagliarini (liver, RNA-seq)", "CPM"),
    "rna_liver_aging_wang2026": ("Wang (liver and muscle, RNA-seq)", "FPKM"),
    "rna_muscle_aging_wang2026": ("Wang (liver and muscle, RNA-seq)", "FPKM"),
    "rna_liver_hughes2009": ("Hughes (liver, array)", "array"),
    "mouse_liver_array_zhang": ("Zhang (liver, array)", "array"),
}


def study(name):
    values = pd.read_csv(SHARED / "data" / name / "expression.csv.gz", index_col=0)
    return values, pd.read_csv(SHARED / "data" / name / "samples.csv", dtype={"sample": str})


def pooled(parts):
    return pd.concat([values for values, _ in parts], axis=1), pd.concat([sheet for _, sheet in parts])


def figures(accuracy):
    wanted = accuracy.set_index("metric")["value"][["mean_error", "median_error", "coverage", "mean_width"]]
    return {name: round(value, 2) for name, value in wanted.items()}


def tested(model, values, sheet, time):
    try:
        return figures(tt.predict(values, model, samples=sheet, time=time, scale="log").tables["accuracy"])
    except tt.InputError:  # too few of its genes: as good as a guess
        return {"mean_error": 6.0}


def save(name, model, card, **changes):
    write_model(msgspec.structs.replace(model.fitted, card=card, **changes), BUNDLED / f"{name}.json")
    print(f"{name}:\n{pd.DataFrame(card.held_out).T.to_string()}\n")


def build_gene_table():
    blood = [*study("blood23_moller")[0].index, *study("blood41_moller")[0].index]
    human, mouse = (read_gene_table(SHARED / "annotation" / name) for name in ("hgnc.tsv.gz", "mouse_genes.tsv.gz"))
    hgnc = pd.read_csv(SHARED / "annotation/hgnc.tsv.gz", sep="\t", dtype=str)
    mgi = pd.read_csv(SHARED / "annotation/mouse_genes.tsv.gz", sep="\t", dtype=str)
    clock = {gene.upper() for gene in CLOCK_GENES} | {"CIART", "HLF"}
    rows = []
    for symbol in sorted(
        {human.get(gene.upper(), gene.upper()) for gene in (*blood, *PANEL, *CLOCK_GENES, *OTHER_GENES)}
    ):
        # Aliases are left out: many are also other genes' names.
        cells = hgnc.loc[hgnc.symbol == symbol, ["prev_symbols", "ensembl_gene_id", "entrez_id", "uniprot_ids"]]
        ids = [name for cell in cells.stack().dropna() for name in cell.upper().split("|") if human.get(name) == symbol]
        if symbol in clock:
            cells = mgi.loc[mgi.symbol.str.upper() == symbol, ["ensembl_gene_id", "entrez_id"]]
            ids += [name for name in cells.stack().dropna() if mouse.get(name) == symbol]
        ids += {"CIART": ["GM129"], "RPL19": ["L19"]}.get(symbol, [])
        if ids:
            rows.append((symbol, "|".join(ids)))
    pd.DataFrame(rows, columns=["symbol", "other_ids"]).to_csv(BUNDLED_TABLE, sep="\t", index=False)
    bundled_symbols.cache_clear()
    bundled_names.cache_clear()


def blood_clock(parts):
    values, sheet = pooled(parts)
    return tt.train(
        values, samples=sheet, time="dlmo_phase_h", subject="subject", study="study", features="all", scale="log"
    )


def build_blood():
    """Each panel is trained without one study and tested on it; the lower mean error over the three decides."""
    panels = {
        23: {name: study(f"blood23_{name}") for name in BLOOD_STUDIES},
        41: {name: study(f"blood41_{name}") for name in ("moller", "archer")},
    }
    held_out = {}
    for size, studies in panels.items():
        held_out[size] = {}
        for name, label in BLOOD_STUDIES.items():
            model = blood_clock([part for other, part in studies.items() if other != name]).model
            held_out[size][f"study left out: {label}"] = tested(
                model, *studies.get(name, panels[23][name]), "dlmo_phase_h"
            )
        print(f"{size}-gene panel:", {name: found["mean_error"] for name, found in held_out[size].items()})
    size = min(panels, key=lambda size: np.mean([found["mean_error"] for found in held_out[size].values()]))
    trained = blood_clock(panels[size].values())
    rival = min(set(panels) - {size})
    theirs = ", ".join(f"{found['mean_error']:.2f}" for found in held_out[rival].values())
    card = Card(
        title="Melatonin phase from human whole blood, on arrays or RNA-seq (TPM).",
        time_zero="dim-light melatonin onset",
        training_data=f"Trained on {len(trained.estimates)} samples from GSE39445, GSE48113 and GSE113883.",
        credit="Data: Möller-Levet et al. 2013, Archer et al. 2014 and Braun et al. 2018, as processed in the GitHub "
        "repository shijusisobhan/Allada_Lab_University_of_Michigan (no licence stated).",
        held_out={"new subjects, known platform": figures(trained.accuracy), **held_out[size]},
        limits=[
            "The genes were filtered for rhythm on all three studies, so even the held-out figures are optimistic.",
            f"A {rival}-gene panel had mean errors of {theirs} h on the same studies left out, where 6 means that too "
            "few of its genes were measured. This one was chosen for its lower mean.",
            "The training values were recovered from published log ratios, and some subject ids are inferred.",
            "The subjects were healthy adults in laboratory protocols. Patients, shift workers and children are "
            "untested.",
            "Errors are larger when sleep is out of phase with melatonin.",
            "On a platform that it has not seen, one sample says little: calibrate first, or use two draws.",
        ],
    )
    save("blood", trained.model, card)


def mouse_part(name):
    values, sheet = study(name)
    run = Run("build")
    data = Preparation.of(run, Reading()).study(run, values, use="alone", needs_sign=True)
    logs = pd.DataFrame(data.values.T, values.index, values.columns)
    logs = logs.groupby([bundled_names().genes(gene)[0] for gene in logs.index]).mean()
    logs = logs.reindex([gene.upper() for gene in CLOCK_GENES]).set_axis(CLOCK_GENES)
    label, platform = MOUSE_STUDIES[name]
    # A tissue plays the part of a subject: its offsets are what a new sample brings, and it is held out whole.
    tissue = name + sheet.get("tissue", "")
    sheet = sheet.assign(sample=name + sheet["sample"], tissue=tissue, platform=platform, label=label)
    return logs.add_prefix(name), sheet[["sample", "time_h", "tissue", "platform", "label"]]


def mouse_clock(parts):
    values, sheet = pooled(parts)
    return tt.train(
        values, samples=sheet, time="time_h", subject="tissue", features="all", target="zeitgeber", scale="log"
    )


def build_mouse():
    parts = [mouse_part(name) for name in MOUSE_STUDIES]
    trained = mouse_clock(parts)
    held_out = {"tissue left out": figures(trained.accuracy)}
    by_tissue = trained.estimates["error"].groupby(pooled(parts)[1]["tissue"].to_numpy()).mean()
    worst = by_tissue.idxmax().removeprefix(next(iter(MOUSE_STUDIES)))
    for label in dict.fromkeys(label for label, _ in MOUSE_STUDIES.values()):
        model = mouse_clock([part for part in parts if part[1].label[0] != label]).model
        held_out[f"study left out: {label}"] = tested(
            model, *pooled([part for part in parts if part[1].label[0] == label]), "time_h"
        )
    card = Card(
        title="Zeitgeber time from the core clock genes of any peripheral mouse tissue, on arrays or RNA-seq.",
        time_zero="lights on (ZT0)",
        training_data=f"Trained on {len(trained.estimates)} samples of 16 tissues from five studies.",
        credit="Data: Deota et al. 2023 (GSE190389), Quagliarini et al. 2019 (GSE108688), Wang et al. 2026, "
        "Hughes et al. 2009 (GSE11923) and Zhang et al. 2014 (GSE54650).",
        held_out=held_out,
        limits=[
            f"The worst tissue left out was {worst.lower()}, with a mean error of {by_tissue.max():.1f} h; the median "
            f"tissue had {by_tissue.median():.1f} h.",
            "All array data are from liver, and no brain tissue was seen.",
            "Most training mice were on time-restricted feeding, and Deota's tissues come from the same animals, so "
            "the figure for a tissue left out is optimistic. Circadian time in darkness was taken as zeitgeber time.",
            "It reads the tissue's clock. In a day-active species, or after shifted feeding, that is not the light "
            "cycle.",
        ],
    )
    save("mouse", trained.model, card, scale=Scale("mixed"))


def build_endometrium():
    inverted, its_sheet = study("endotime_set3")
    values, sheet = pooled([study("endotime_set1"), (-inverted, its_sheet)])
    others, their_sheet = study("endotime_set2")
    model = tt.refine(values, samples=sheet, time="lh_day", batch="batch", scale="delta-ct").model
    found = tt.predict(others, model, samples=their_sheet, time="lh_day", scale="delta-ct")
    check = figures(found.tables["accuracy"])
    check["rank_correlation"] = round(rank_correlation(*found.estimates[["time", "true_time"]].to_numpy().T), 2)
    check["flagged_unlike"] = round(float(found.estimates["flags"].str.contains("unlike").mean()), 2)
    card = Card(
        title="Days after the LH surge from six genes in luteal endometrium, as delta-Ct against L19.",
        time_zero="the day of the positive urinary LH test",
        training_data=(
            f"Trained on the {len(sheet)} biopsies of the EndoTime paper's Data Sets I and III, reported as LH+5 to "
            "LH+12."
        ),
        credit="Data: Lipecki et al. 2022, from the GitHub repository AE-Mitchell/EndoTime (GPL-3).",
        held_out={f"Data Set II ({len(their_sheet)} biopsies), against reported days": check},
        limits=[
            "No true times exist for these biopsies. The held-out error includes the reported days' own error, and the "
            "interval is for the true day, so its coverage of reported days is expected to be lower.",
            "The biopsies come from one clinic, mostly from women with recurrent pregnancy loss or implantation "
            "failure.",
            "Sets I and III differ by up to 3 cycles in some genes, and the model knows both. Another lab's offsets "
            "will "
            "differ again, and can shift times by 2 days unnoticed: refine your own cohort if you can.",
            "It cannot place a sample outside the mid-luteal phase, and it does not diagnose receptivity.",
        ],
    )
    save("endometrium", model, card, reference_gene="L19")


def write_cards():
    lines = [
        "# Bundled models",
        "",
        "`tissuetime models` prints these cards. `python scripts/build_models.py` rebuilds the models and this page.",
        "Errors are in hours, or for the endometrium in days. Coverage and width are those of the 90% interval.",
        "Each model holds only fitted parameters. Citations and accessions are as the data's sources gave them.",
        "Gene ids come from HGNC and MGI.",
    ]
    for name, card in tt.models().items():
        table = pd.DataFrame(card["held_out"]).T
        lines += ["", f"## {name}", "", f"{card['title']} Time zero is {card['time_zero']}. It needs {card['needs']}."]
        lines += ["", f"{card['training_data']} {card['credit']}", "", f"Genes: {', '.join(card['genes'])}.", ""]
        rows = [["Tested on", *table.columns.str.replace("_", " ")], ["---"] * (table.shape[1] + 1)]
        rows += [[label, *(f"{value:.2f}" for value in row)] for label, row in table.iterrows()]
        lines += [*(f"| {' | '.join(row)} |" for row in rows), "", *(f"- {limit}" for limit in card["limits"])]
    (Path(__file__).parents[1] / "docs" / "models.md").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    build_gene_table()
    build_blood()
    build_mouse()
    build_endometrium()
    write_cards()
