"""The cases on which the ordering's rules are judged: studies with known times, and data with no cycle to find."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd
from studies import study

WHOLE = """
    prot_liver_nuclear_wang2017 prot_liver_mauvoisin2014 prot_cartilage_dudek2021 prot_otauri_noordally_means
    prot_otauri_noordally prot_synechococcus_guerreiro2014 metab_otauri_carotenoids_ld rna_liver_hughes2009
    rna_liver_hfd_quagliarini2019 rna_liver_aging_wang2026 rna_muscle_aging_wang2026 rna_baboon_omental_fat_mure2018
    rna_human_ba11_chen2016 mouse_scn_array mouse_liver_jouffe2013 mouse_liver_hughes2012 rat_lung_array zebrafish_liver
    mosquito_aedes_head arabidopsis_blasing2005 arabidopsis_ageing mouse_scn_pseudobulk_wen2020 mouse_skin_gse38625
    malaria_3d7_cycle yeast_cell_cycle
"""
PEOPLE = "rna_human_muscle_lundell2020 rna_human_ba11_235_chen2016 rna_human_ba47_235_chen2016 human_epidermis_wu2018"
ATLASES = {"mouse_atlas_zhang2014": 1, "mouse_atlas_wang2026_other8": 2}  # every so many tissues are taken
ATLASES |= {"baboon_atlas_mure2018": 3, "mouse_multitissue_rnaseq_deota": 3}
WILD_TYPES = ("mouse_liver_per_dko_aviram2021", "mouse_liver_reverb_dko_cho2012")
OTHER_PERIODS = {"malaria_3d7_cycle": 39, "yeast_cell_cycle": 1.25}
SMALL_LINEAR = ("prot_synechococcus_guerreiro2014", "metab_otauri_carotenoids_ld")  # values alone could be logs
UNNAMED = ("prot_", "metab_", "mosquito", "malaria", "yeast")  # no clock genes are known in them
SOURCES = ("wang2026", "mure2018", "chen2016", "noordally")  # each gave several of the files
PEAKS = {"BMAL1": 0, "NPAS2": 1, "NR1D1": 8, "DBP": 11, "NR1D2": 11, "CIART": 11.5, "PER3": 12, "PER1": 12.5, "TEF": 13}
PEAKS |= {"HLF": 14, "PER2": 15.5, "CRY1": 20, "RORC": 20, "NFIL3": 23}  # hours after BMAL1's


@dataclass(frozen=True)
class Case:
    """One run of `order`. `hours` are the true times on a 24 h cycle, or None where there is no cycle."""

    study: str
    name: str
    kind: str
    values: pd.DataFrame
    hours: np.ndarray | None = None
    sheet: pd.DataFrame | None = None
    options: dict = field(default_factory=dict)
    rhythmic: np.ndarray | None = None  # which features are, where that is known

    def samples(self, keep, kind):
        """The same case with fewer samples."""
        hours = None if self.hours is None else self.hours[keep]
        sheet = None if self.sheet is None else self.sheet.iloc[keep]
        return replace(self, kind=kind, values=self.values.iloc[:, keep], hours=hours, sheet=sheet)

    def some_samples(self, count, seed, kind):
        """The same case with a random part of its samples."""
        return self.samples(np.random.default_rng(seed).permutation(self.values.shape[1])[:count], kind)


@cache
def loaded(name):
    values, sheet = study(name)
    return values, sheet.set_index("sample").loc[values.columns].rename_axis("sample").reset_index()


def real(name, kind, **wanted):
    values, sheet = loaded(name)
    for column, value in wanted.items():
        sheet = sheet[sheet[column] == value]
    scale = "linear" if name in SMALL_LINEAR else "log" if len(values) < 300 else None
    hours = sheet["time_h"].to_numpy() * 24 / OTHER_PERIODS.get(name, 24) if kind == "whole" else None
    source = next((source for source in SOURCES if source in name), name)
    label = " ".join([name, *wanted.values()])
    return Case(source, label, kind, values[sheet["sample"]], hours, sheet, {"scale": scale} if scale else {})


def whole_sets():
    cases = [real(name, "whole") for name in WHOLE.split()] + [real(name, "whole", group="WT") for name in WILD_TYPES]
    for name, step in ATLASES.items():
        cases += [real(name, "whole", tissue=tissue) for tissue in sorted(set(loaded(name)[1]["tissue"]))[::step]]
    for case in cases:
        if "group" in case.sheet and case.sheet["group"].nunique() > 1:
            yield replace(case, sheet=case.sheet[["sample", "group"]], options=case.options | {"adjust": "group"})
        else:
            yield replace(case, sheet=None)
    for name in PEOPLE.split():
        yield replace(real(name, "whole"), sheet=None)


def timed():
    """Each set whole, as 12 samples, as those less 5% of the features, as 14 h of the day, and unevenly sampled."""
    for number, whole in enumerate(whole_sets()):
        count, since = whole.values.shape[1], (whole.hours - 4 * number) % 24
        twelve = whole.some_samples(12, number, "12 samples")
        dropped = replace(twelve, kind="5% dropped", values=twelve.values.sample(frac=0.95, random_state=number))
        by_day = whole.samples(np.flatnonzero(since <= 14), "14 h")
        parts = [whole, *[twelve] * (12 < count < 70), *[dropped] * (12 <= count < 70), *[by_day] * (count >= 24)]
        has_clock_genes = whole.name == "prot_liver_nuclear_wang2017" or not whole.name.startswith(UNNAMED)
        for case in parts:
            yield replace(case, options=case.options | {"clock_genes": False})
            if has_clock_genes and case.kind != "5% dropped":
                yield replace(case, kind=f"{case.kind}, named")
        if 30 <= count < 70:
            uneven = whole.samples(np.flatnonzero((since < 12) | (np.arange(count) % 3 == 0)), "uneven")
            yield replace(uneven, options=whole.options | {"clock_genes": False})


def designs():
    """Several tissues with one from 14 h of the day, subjects with levels of their own, and the genes' peaks alone."""
    for name in ATLASES:
        atlas = real(name, "whole")
        tissues = sorted(set(atlas.sheet["tissue"]))
        for first in (0, 4):
            place = atlas.sheet["tissue"].map(tissues.index).to_numpy() - first
            part = atlas.samples(
                np.flatnonzero(np.isin(place, [0, 1]) | (place == 2) & (atlas.hours % 24 <= 14)), "tissues"
            )
            yield replace(part, sheet=part.sheet[["sample", "tissue"]], options={"tissue": "tissue"})
    for name in ("rna_human_muscle_lundell2020", "human_epidermis_wu2018"):
        case = real(name, "whole")
        yield replace(case, kind="subjects", sheet=case.sheet[["sample", "subject"]], options={"subject": "subject"})
    for case in whole_sets():
        if case.name.startswith(("mouse_", "rat_")) and "atlas" not in case.name and case.values.min().min() < 50:
            logs = case.values if case.values.max().max() < 30 else np.log2(case.values + 1)
            yield replace(case, kind="centred", values=logs.sub(logs.mean(axis=1), axis=0), options={"scale": "log"})


def real_nulls():
    """Cohorts whose rings follow their batches, clockless animals, tumours and developing embryos."""
    brain, fluid = (real(f"prot_ad_{name}", "real null") for name in ("brain_smtg_merrihew2023", "csf_bader2020"))
    knock_outs = real(WILD_TYPES[0], "real null", group="PerDKO")
    for seed in range(10):
        for case, count in ((brain, 24), (brain, 36), (fluid, 36)):
            part = case.some_samples(count, seed, case.kind)
            yield replace(part, sheet=None)
            if case is brain:
                yield replace(part, name=f"{case.name} with its sheet")
        yield replace(knock_outs.some_samples(24, seed, knock_outs.kind), sheet=None)
    others = [real(name, "real null", group="tumor") for name in ("human_tumour_gse19188", "human_tumour_gse10072")]
    others += [real(name, "real null") for name in ("prot_drosophila_wang2020_per0", "prot_fibroblast_wong2022_wt")]
    others += [real("lin_mouse_embryo", "real null"), real(WILD_TYPES[1], "real null", group="Reverb_dKO")]
    others += [real("lin_worm_embryo", "real null").some_samples(30, seed, "real null") for seed in range(3)]
    others += [brain, fluid, *(fluid.some_samples(120, seed, "real null") for seed in range(3))]
    yield from (replace(case, sheet=None) for case in others)


def few_hours():
    """Samples from 4 h of the day do not go round a cycle, though their clock genes still vary together."""
    for case in whole_sets():
        if case.values.shape[1] >= 48 and case.name.startswith(("rna_", "mouse_", "human_")):
            for start in (0, 12):
                rows = np.flatnonzero((case.hours - case.hours[0] - start) % 24 <= 4)
                yield from [replace(case.samples(rows, "4 h"), hours=None)] * (len(rows) >= 8)


def no_cycle(kind, rng, samples, features=1000):
    """Designs that can bend into something like a ring. Shape: (samples, features)."""
    place = rng.random((samples, 1))
    if kind == "waves along a line":
        width = rng.uniform(0.1, 0.2)
        return rng.normal(0, 1.5, features) * np.exp(-((place - rng.random(features)) ** 2) / 2 / width**2)
    factors = {
        "correlated noise": rng.normal(size=(samples, 4)) * [0.8, 0.6, 0.4, 0.2],
        "flat factors": rng.uniform(-1.7, 1.7, (samples, 3)),
        "sex by age": np.c_[rng.choice([-1, 1], samples), 3.4 * place],
        "batches": 2 * np.eye(count := rng.integers(3, 9))[np.arange(samples) % count],
        "technical replicates": np.repeat(rng.normal(size=(samples // 3, 2)), 3, axis=0),
    }[kind]
    values = factors @ rng.normal(0, 0.6, (factors.shape[1], features)) * (rng.random(features) < 0.4)
    if kind == "technical replicates":
        return 4 * (values + np.repeat(rng.normal(0, 0.3, (samples // 3, features)), 3, axis=0))
    return values


def simulated(study, kind, signal, rng, names=(), **truth):
    """A case from a signal (samples, features), with each feature's level and noise added."""
    values = rng.normal(8, 1.5, signal.shape[1]) + signal + rng.normal(0, 0.3, signal.shape)
    features = [*names, *(f"f{place}" for place in range(len(names), signal.shape[1]))]
    return Case(study, study, kind, pd.DataFrame(values.T, features).add_prefix("s"), options={"scale": "log"}, **truth)


def simulated_nulls():
    kinds = ("correlated noise", "flat factors", "sex by age", "batches", "waves along a line", "technical replicates")
    for kind in kinds:
        for seed in range(12):
            rng = np.random.default_rng(seed)
            yield simulated(kind, "simulated null", no_cycle(kind, rng, (18, 30, 60, 18, 30, 150)[seed % 6]), rng)


def simulated_cycle(kind, rng):
    samples = 150 if kind == "people" else 48
    hours = rng.uniform(0, 24, samples)
    peaks = np.r_[list(PEAKS.values()), rng.uniform(0, 24, 400 - len(PEAKS))]
    rhythmic = np.arange(400) < (36 if kind == "people" else 80)
    signal = 0.5 * rhythmic * np.cos((hours[:, None] - peaks) * np.pi / 12)
    if kind == "people":  # the rhythmic genes share a factor with a hundred that have no rhythm
        module = np.r_[rng.normal(0, 0.2, 36), rng.normal(0, 0.6, 100), np.zeros(264)]
        signal += np.outer(rng.normal(size=samples), module) + rng.normal(0, 0.3, signal.shape)
    elif kind == "some without a rhythm":
        signal[:3] = 0
    else:
        signal += np.outer(np.arange(samples) % 2, rng.normal(0, 2, 400))
        signal[rng.random(signal.shape) < 0.2 * kind.endswith("gaps")] = np.nan
    names = PEAKS if kind == "people" else ()
    return simulated(kind, "simulated cycle", signal, rng, names, hours=hours, rhythmic=rhythmic)


def simulated_cycles():
    """What the real studies lack: a strong batch, many gaps, and features that are known to have no rhythm."""
    for kind in ("behind a batch", "behind a batch, with gaps", "people", "some without a rhythm"):
        yield from (simulated_cycle(kind, np.random.default_rng(seed)) for seed in range(6))


def all_cases():
    return [*timed(), *designs(), *simulated_cycles(), *real_nulls(), *few_hours(), *simulated_nulls()]
