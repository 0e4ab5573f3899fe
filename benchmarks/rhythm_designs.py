"""Patterns, plans and sets that peak together, on the real time courses. Each check prints its figures."""

import numpy as np
import pandas as pd
from studies import paths, study

import tissuetime as tt

COURSES = (
    "mouse_atlas_zhang2014", "mouse_multitissue_rnaseq_deota", "mouse_liver_array_zhang", "mouse_liver_hughes2012",
    "mouse_liver_jouffe2013", "mouse_scn_array", "prot_otauri_noordally", "rat_lung_array", "rna_liver_hughes2009",
)  # fmt: skip
WITH_SYMBOLS = (
    "mouse_liver_per_dko_aviram2021",
    "rna_liver_hfd_quagliarini2019",
    "rna_liver_aging_wang2026",
    "rna_liver_hughes2009",
)
ANNOTATION = paths(COURSES[0])[0].parents[2] / "annotation"
rng = np.random.default_rng(0)


def run(values, times, **columns):
    sheet = pd.DataFrame({"sample": values.columns, "time": np.asarray(times), **columns})
    return tt.rhythms(values, samples=sheet, group="group" if columns else None)


def courses():
    """Twenty-four samples from round the day in each tissue, in the order of their times of day."""
    for name in COURSES:
        values, sheet = study(name)
        for _, own in sheet.groupby(sheet.get("tissue", np.zeros(len(sheet)))):
            if len(own) >= 24:
                own = own.iloc[np.lexsort([rng.random(len(own)), own["time_h"] % 24])]
                own = own.iloc[np.linspace(0, len(own), 24, endpoint=False).astype(int)]
                yield values[own["sample"]].set_axis([f"s{n}x" for n in range(24)], axis=1), own["time_h"].to_numpy()


def plans():
    """Each half of the 24 is a pilot for them all, and is repeated by the other half."""
    rows = []
    for values, times in courses():
        whole, halves = run(values, times), [run(values.iloc[:, start::2], times[start::2]) for start in (0, 1)]
        for pilot, other in (halves, halves[::-1]):
            if (called := pilot.rhythms["rhythmic"]).sum() >= 10:
                power = tt.plan(pilot).power.set_index(["times", "replicates"])
                predicted = power.loc[(12, 2), "expected_rhythmic"] / whole.facts["rhythmic"]
                rows.append((predicted, power.loc[(12, 1), "power"], other.rhythms["rhythmic"][called].mean()))
    table = pd.DataFrame(rows, columns=["calls predicted over found", "power predicted", "share found again"])
    print(table.describe(percentiles=[0.1, 0.5, 0.9]).round(2))


def patterns():
    """One group is dealt into two, so no rhythm differs. With shuffled times there is none at all."""
    rows = []
    for values, times in courses():
        group = np.array([rng.permutation(["control", "case"]) for _ in range(12)]).ravel()
        dealt, shuffled = (run(values, own, group=group).patterns for own in (times, rng.permutation(times)))
        rows.append(((dealt["control"] != dealt["case"]).mean(), (shuffled["control"] + shuffled["case"] > 0).mean()))
    print(
        pd.DataFrame(rows, columns=["share that differ", "share with a rhythm"])
        .astype(float)
        .agg(["count", "mean", "max"])
    )


def peak_sets():
    """Gene Ontology, with true times, with the peaks dealt at random among the genes, and with shuffled times."""
    options = {"sets": ANNOTATION / "go_bp_human.gmt.gz", "id_map": ANNOTATION / "mouse_genes.tsv.gz"}

    def calls(results):
        table = tt.annotate(results, **options).peak_sets
        return 0 if table is None else int((table["q"] < 0.05).sum())

    for name in WITH_SYMBOLS:
        values, sheet = study(name)
        sheet = sheet[sheet["group"] == sheet["group"][0]] if "group" in sheet else sheet
        values = values[sheet["sample"]].set_axis([f"s{n}x" for n in range(len(sheet))], axis=1)
        found = run(values, sheet["time_h"]).rhythms
        dealt = [calls(found.assign(peak_time=_dealt(found))) for _ in range(5)]
        shuffled = [calls(run(values, rng.permutation(sheet["time_h"]))) for _ in range(20)]
        print(name, "true times:", calls(found), "peaks dealt:", dealt, "times shuffled:", shuffled)


def _dealt(found):
    peaks = found["peak_time"].to_numpy().copy()
    peaks[found["rhythmic"]] = rng.permutation(peaks[found["rhythmic"]])
    return peaks


if __name__ == "__main__":
    for check in (plans, patterns, peak_sets):
        print(f"\n{check.__name__}: {check.__doc__}")
        check()
