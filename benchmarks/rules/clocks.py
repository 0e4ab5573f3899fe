"""The default clock on studies that it was not trained on: blood, and rodent tissues with each study left out."""

from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from mouse_studies import BRAIN, atlas
from msgspec.structs import replace
from studies import study
from switches import replaced, setting

import tissuetime as tt
from tissuetime.api.models import Model
from tissuetime.core import metrics
from tissuetime.methods.clocks import calibration, reader
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.ordering import known_peaks
from tissuetime.modelling.phase import group, profile
from tissuetime.modelling.phase.settings import SETTINGS as COHORTS

BLOOD_TRANSFERS = (  # trained on, tested on, and the column of true times
    ("blood41_moller", "blood41_archer", "dlmo_phase_h"),
    ("blood41_archer", "blood41_moller", "dlmo_phase_h"),
    ("blood23_moller", "blood23_braun", "dlmo_phase_h"),
    ("blood23_archer", "blood23_braun", "dlmo_phase_h"),
    ("blood23_braun", "blood23_moller", "dlmo_phase_h"),
    ("blood41_moller", "blood41_arnardottir", "time_h"),
    ("blood41_arnardottir", "blood41_archer", "time_h"),
)
KINDS = ["kind", "design"]
OWN_CLOCK_SOURCES = ("mouse_liver_array_zhang", "rna_liver_hughes2009")
OWN_CLOCK_TESTS = {
    "Wang": "rna_muscle_aging_wang2026",
    "Hughes 2012": "mouse_liver_hughes2012",
    "rat": "rat_lung_array",
}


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
        if len(cohorts) > 1:  # a third of an atlas's tissues, and everything in one file with nothing to tell it apart
            cohorts = [*cohorts[:: 3 if len(cohorts) > 3 else 1], own.assign(tissue="mixed")]
        yield name, model, values, cohorts
        if name in OWN_CLOCK_TESTS:
            yield from own_clocks(name, model)


def own_clocks(name, lender):
    """Clocks from one liver study. The model that they borrow has not seen the study that they are tested on."""
    target, sheet = study(OWN_CLOCK_TESTS[name])
    for source in OWN_CLOCK_SOURCES:
        values, times = study(source)
        with patch.object(known_peaks, "read_model", lambda *_: lender.fitted):
            model = tt.train(values, samples=times[["sample", "time_h"]], time="time_h").model
        yield name, model, target, [sheet.assign(time=sheet["time_h"] % 24, tissue="own clock")]


@cache
def with_all_rules():
    return list(transfers())


def designs(cohort):
    """The ways in which a lab may have sampled: their names, their samples, and the options of predict."""
    hours = cohort.get("time_h", cohort["time"])
    yield "cohort", cohort, {}
    if "own clock" in set(cohort.get("tissue", [])):
        yield "alone", cohort, {"calibrate": "none"}
    if {"mixed", "own clock"} & set(cohort.get("tissue", [])):
        return
    yield "two batches", cohort, {}
    yield "a stranger", cohort, {}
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


def with_simulated_batch(values, design):
    """Where the design asks, with offsets in a third of the samples or in one. Also the samples that are judged."""
    place, rng = np.arange(values.shape[1]), np.random.default_rng(values.shape)
    in_batch = {"two batches": place % 3 == 0, "a stranger": place == 0}.get(design, place < 0)
    judged = in_batch if design == "a stranger" else place >= 0
    return values + np.outer(rng.normal(0, 1, len(values)), in_batch), judged


def timed(values, model, **options):
    """A refusal counts as a flagged guess."""
    try:
        return tt.predict(values, model, **options).estimates
    except tt.InputError:
        return pd.DataFrame({"time": 0.0, "lower": -10.8, "upper": 10.8, "flags": "refused"}, range(values.shape[1]))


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
    for name, model, values, cohorts in tests or with_all_rules():
        for cohort in cohorts:
            tissue = cohort["tissue"].iloc[0] if "tissue" in cohort else "blood"
            kind = tissue if tissue in ("blood", "mixed", "own clock") else "brain" if tissue in BRAIN else "peripheral"
            kind = kind if np.any(cohort.get("intact", True)) else "knock-out"
            for design, sheet, options in designs(cohort):
                if len(sheet) >= 3:
                    some, scale = values[sheet["sample"]].dropna(how="all"), "auto" if kind == "own clock" else "log"
                    some, judged = with_simulated_batch(some, design)
                    estimates = timed(some, model, scale=scale, **options)
                    found = figures(estimates[judged], sheet["time"].to_numpy()[judged])
                    rows.append({"study": name, "kind": kind, "design": design, **found})
    return pd.DataFrame(rows)


def in_training(switch):
    """A rule of training needs every model to be trained again."""

    @contextmanager
    def trained_again():
        with switch(), patch(f"{__name__}.with_all_rules", transfers):
            yield

    return trained_again


def in_models(change):
    """A rule that only adds a part to a model can be taken out of those that are already trained."""

    def changed():
        tests = [(name, Model(change(model.fitted)), *cases) for name, model, *cases in with_all_rules()]
        return patch(f"{__name__}.with_all_rules", lambda: tests)

    return changed


RULES = {
    "The sampling design is a prior on each time": replaced(
        profile.Scenarios, "log_time_priors", lambda self: np.zeros((len(self.weights), 120))
    ),
    "More noise along the curves in another lab": setting(COHORTS, "noise_along_curves", 1.0),
    "A cohort counts as at most 100 samples": setting(COHORTS, "most_effective", 1e9),
    "Strays outside a design": setting(COHORTS, "stray_share", 0.01),
    "Unlike offsets within a cohort": replaced(group, "_HETEROGENEITIES", np.zeros(1)),
    "Unnamed groups are split": setting(SETTINGS, "split_over_noise", 1e9),
    "A split must be large beside labs' offsets": setting(SETTINGS, "split_over_offsets", 1e-9),
    "A heap at one time is split off": replaced(
        calibration, "heaped", lambda posterior: np.zeros(len(posterior), bool)
    ),
    "A cohort in one state is flagged": setting(COHORTS, "narrow_half_width", -1),
    "A stranger to its cohort is timed alone": setting(SETTINGS, "misfit_in_cohort", 1e9),
    "A weak clock varies more in phase": replaced(reader, "phase_sd_factor", lambda amplitude: 1.0),
    "A misfit is flagged only if the time is unclear": setting(SETTINGS, "clear_certainty", 1.0),
    "A lab's clock borrows a bundled one": in_models(lambda clock: replace(clock, borrowed=None)),
    "Held-out samples set a phase SD": in_models(
        lambda clock: replace(clock, trust=replace(clock.trust, alone=0.0, in_cohort=0.0, with_draws=0.0))
    ),
    "Wild training samples are weighted down": in_training(setting(SETTINGS, "tail_dof", 1e9)),
    "Genes' noise has shared factors": in_training(setting(SETTINGS, "most_factors", 0)),
    "Weak clocks have offsets of their own": in_training(setting(SETTINGS, "amplitude_link_prior", 1e9)),
    "Labs stretch the range of levels": in_training(setting(SETTINGS, "stretch", 0.0)),
}
