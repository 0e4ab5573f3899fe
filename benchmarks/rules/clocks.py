"""The default clock on studies that it was not trained on: blood, and rodent tissues with each study left out."""

import numpy as np
import pandas as pd
from mouse_studies import BRAIN, atlas
from studies import study

import tissuetime as tt
from tissuetime.core import metrics

BLOOD_TRANSFERS = (  # trained on, tested on, and the column of true times
    ("blood41_moller", "blood41_archer", "dlmo_phase_h"),
    ("blood41_archer", "blood41_moller", "dlmo_phase_h"),
    ("blood23_moller", "blood23_braun", "dlmo_phase_h"),
    ("blood23_archer", "blood23_braun", "dlmo_phase_h"),
    ("blood23_braun", "blood23_moller", "dlmo_phase_h"),
    ("blood41_moller", "blood41_arnardottir", "time_h"),
    ("blood41_arnardottir", "blood41_archer", "time_h"),
)


def trained(values, sheet, **roles):
    columns = ["sample", "time", *roles]
    options = {"features": "all", "scale": "log", "time": "time"}
    return tt.train(values[sheet["sample"]], samples=sheet[columns], **options, **roles).model


def blood(name, column):
    values, sheet = study(name)
    return values, sheet.assign(time=sheet[column]).dropna(subset="time")


def transfers():
    """Each test's name, its model, its values, and a sheet for each cohort."""
    values, sheet = blood("blood41_moller", "dlmo_phase_h")
    first = sheet["subject"].isin(sorted(set(sheet["subject"]))[::2])
    for half in (first, ~first):
        yield "blood, same study", trained(values, sheet[half], subject="subject"), values, [sheet[~half]]
    for source, target, column in BLOOD_TRANSFERS:
        values, sheet = blood(target, column)
        yield f"{source} to {target}", trained(*blood(source, column), subject="subject"), values, [sheet]
    values, sheet = atlas()
    for name, own in sheet.groupby("study"):
        others = sheet[(sheet["study"] != name) & sheet["intact"]]
        model = trained(values, others, study="study", tissue="tissue")
        cohorts = [cohort for _, cohort in own.groupby(["tissue", "intact"])]
        if len(cohorts) > 1:  # all in one file, with nothing to tell them apart
            cohorts.append(own.assign(tissue="mixed"))
        yield name, model, values, cohorts


def designs(cohort):
    """The ways in which a lab may have sampled: their names, their samples, and the options of predict."""
    hours = cohort.get("time_h", cohort["time"])
    yield "cohort", cohort, {}
    if "mixed" in set(cohort.get("tissue", [])):
        return
    yield "two times", cohort[(hours - 2) % 12 < 2], {}
    yield "alone", cohort, {"calibrate": "none"}
    yield "six samples", cohort.sample(min(6, len(cohort)), random_state=0), {}
    for start in (0, 8, 16):
        yield "8 h", cohort[(hours - start) % 24 <= 8], {}
    for start in (2, 14):
        yield "one moment", cohort[(hours - start) % 24 < 2], {}
    if "series" in cohort:
        draws = cohort.groupby("series").sample(frac=1, random_state=0).groupby("series").head(2)
        yield (
            "two draws",
            draws,
            {"samples": draws[["sample", "series", "time"]], "subject": "series", "collected": "time"},
        )


def figures(estimates, truth):
    scored = metrics.score(estimates, truth, 24)
    is_plain = estimates["flags"].isin(["", "missing_features"])
    return {
        "error": scored["error"].mean(),
        "coverage": scored["covered"].mean(),
        "width": (estimates["upper"] - estimates["lower"]).mean(),
        "unflagged": is_plain.mean(),
        "misleading": (is_plain & (scored["covered"] == 0)).mean(),
    }


def measure(tests=None):
    rows = []
    for name, model, values, cohorts in tests or transfers():
        for cohort in cohorts:
            tissue = cohort["tissue"].iloc[0] if "tissue" in cohort else "blood"
            kind = tissue if tissue in ("blood", "mixed") else "brain" if tissue in BRAIN else "peripheral"
            kind = kind if np.any(cohort.get("intact", True)) else "knock-out"
            for design, sheet, options in designs(cohort):
                if len(sheet) >= 3:
                    estimates = tt.predict(
                        values[sheet["sample"]].dropna(how="all"), model, scale="log", **options
                    ).estimates
                    rows.append(
                        {"study": name, "kind": kind, "design": design, **figures(estimates, sheet["time"].to_numpy())}
                    )
    return pd.DataFrame(rows)
