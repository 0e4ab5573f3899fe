"""`assess` on every real time course: with labels swapped, shuffled or shifted, and with no times."""

from functools import cache

import numpy as np
import pandas as pd
from studies import study
from switches import replaced

import tissuetime as tt
from tissuetime.core import circle, metrics
from tissuetime.methods.assessment import labels, strata, template, timed

COURSES = (  # a data set, and the column whose parts are taken one at a time
    ("mouse_atlas_zhang2014", "tissue"), ("mouse_atlas_wang2026_other8", "tissue"), ("baboon_atlas_mure2018", "tissue"),
    ("mouse_liver_reverb_dko_cho2012", "group"), ("mouse_liver_per_dko_aviram2021", "group"),
    *((name, None) for name in (
        "arabidopsis_ageing", "arabidopsis_blasing2005", "blood41_arnardottir", "blood23_braun",
        "human_epidermis_wu2018", "mosquito_aedes_head", "mouse_liver_hughes2012", "mouse_liver_jouffe2013",
        "mouse_scn_array", "mouse_scn_pseudobulk_wen2020", "mouse_skin_gse38625", "prot_cartilage_dudek2021",
        "prot_liver_mauvoisin2014", "prot_liver_nuclear_wang2017", "rat_lung_array", "rna_human_ba11_235_chen2016",
        "rna_human_muscle_lundell2020", "rna_liver_aging_wang2026", "rna_liver_hfd_quagliarini2019",
        "rna_liver_hughes2009", "rna_muscle_aging_wang2026", "zebrafish_liver",
    )),
)  # fmt: skip
STOPPED = ("PerDKO", "Reverb_dKO", "tumor")
MOST_PARTS, MOST_FEATURES, DRAWS = 4, 3000, 3


@cache
def courses():
    """Each study's name, a part's values on its most variable features and its clock genes, and its times."""
    found = []
    for name, column in COURSES:
        values, sheet = study(name)
        values = values[values.index.notna()]
        if values.max().max() > 50:
            values = np.log2(values.clip(lower=0) + 0.5)
        is_clock_gene = values.index.astype(str).str.match(
            "(?i)per|cry|nr1d|arntl|bmal|dbp|tef|hlf|npas|clock|nfil|ror|ciart"
        )
        values = values[is_clock_gene | (values.std(axis=1).rank(ascending=False) <= MOST_FEATURES)]
        parts = [part for label, part in sheet.groupby(column) if label not in STOPPED] if column else [sheet]
        found += [(name, values[part["sample"]], part["time_h"].to_numpy()) for part in parts[:MOST_PARTS]]
    return found


def assessed(values, **columns):
    sheet = pd.DataFrame({"sample": values.columns, **columns})
    return tt.assess(values, samples=sheet, scale="log", jobs=1, **{name: name for name in columns})


def accused(result):
    return result.estimates["flags"].str.contains("time_disagrees").to_numpy()


def as_labelled(values, hours):
    result = assessed(values, time=hours)
    scored = metrics.score(result.estimates, hours, 24)
    return {"error": scored["error"].mean(), "coverage": scored["covered"].mean(), "accused": accused(result).mean()}


def swapped(values, hours, rng):
    """Two samples at least 8 h apart trade labels."""
    first = rng.integers(len(hours))
    pair, given = [first, rng.choice(np.flatnonzero(circle.distance(hours, hours[first], 24) >= 8))], hours.copy()
    given[pair] = given[pair[::-1]]
    flags = accused(assessed(values, time=given))
    return {"swaps caught": flags[pair].mean(), "accused": np.delete(flags, pair).mean()}


def dealt(hours, rng):
    """Two groups with nearly the same times."""
    return np.where(np.argsort(np.lexsort([rng.random(len(hours)), hours % 24])) % 2, "a", "b")


def shifted(values, hours, rng):
    """One group's labels are 2 h late, so its clock seems 2 h later, at the same strength."""
    group = dealt(hours, rng)
    found = assessed(values, time=hours + 2 * (group == "b"), group=group).groups.iloc[1]
    if np.isnan(found["p_shift"]):
        return {}
    covered = [
        found["shift_lower"] <= 2 <= found["shift_upper"],
        found["strength_lower"] <= 1 <= found["strength_upper"],
    ]
    return {"shift error": circle.distance(found["shift"], 2, 24).item(), "group coverage": np.mean(covered)}


def shuffled(values, hours, rng):
    return {"false running": float(assessed(values, time=rng.permutation(hours)).groups["clock"][0] == "running")}


def untimed(values, hours, rng):
    """With no times, one group has twice the variance, or its rhythm is halved."""
    group = dealt(hours, rng)
    in_b, points = group == "b", np.c_[circle.to_point(hours, 24), np.ones(len(hours))]
    noise = rng.normal(size=values.shape) * values.std(axis=1).to_numpy()[:, None]
    rhythm = (np.linalg.pinv(points) @ values.fillna(values.mean().mean()).to_numpy().T)[:2].T @ points[:, :2].T
    try:
        noisier, weaker = (assessed(values + in_b * change, group=group).groups for change in (noise, -rhythm / 2))
    except tt.InputError:  # too few clock genes
        return {}
    return {
        "untimed: running": float(weaker["clock"][0] == "running"),
        "noise called weak": float(noisier["p_strength"][1] < 0.05),
        "halved called weak": float(weaker["p_strength"][1] < 0.05),
    }


def measure(trials=(swapped, shifted, shuffled, untimed)):
    rows = []
    for number, (name, values, hours) in enumerate(courses()):
        rows.append({"study": name, **as_labelled(values, hours)})
        for trial in trials:
            draws = DRAWS if trial is swapped else 1
            rows += [
                {"study": name, **trial(values, hours, np.random.default_rng([number, draw]))} for draw in range(draws)
            ]
    return pd.DataFrame(rows)


RULES = {
    "Chosen features are shrunk by chance": replaced(template, "_LEAST_WEIGHT", 1.0),
    "Amplitudes are shrunk by chance": replaced(strata, "_BY_CHANCE", 0.0),
    "Suspects are set aside": replaced(labels, "_ROUNDS", 1),
    "A small study is read again without its worst two": replaced(labels, "_FEW_SAMPLES", 0),
    "Swaps are judged as pairs": replaced(labels, "_SWAP_CHANCE", 0.0),
    "Individuals differ in phase": replaced(labels, "_OWN_PHASE_SD", 0.0),
    "Known peaks stand in for a faint template": replaced(labels, "read_by_peaks", lambda *_: None),
    "Other groups' template tests a rhythm too": replaced(timed, "simes", lambda p: p[0]),
}
