"""The answers for clinics, on real studies with a known truth put in. Each check prints its figures."""

import sys

import numpy as np
import pandas as pd
from studies import markdown, study

import tissuetime as tt
from tissuetime.core import circle

rng = np.random.default_rng(0)
TIMED = {  # for each study: its model, and the column of true times
    "blood41_moller": ("blood", "dlmo_phase_h"),
    "blood41_archer": ("blood", "dlmo_phase_h"),
    "blood23_braun": ("blood", "dlmo_phase_h"),
    "human_epidermis_wu2018": ("human", "time_h"),
    "rna_human_muscle_lundell2020": ("human", "time_h"),
    "rna_human_ba11_chen2016": ("human", "time_h"),
    "rna_liver_hughes2009": ("mouse", "time_h"),
    "rna_muscle_aging_wang2026": ("mouse", "time_h"),
    "rat_lung_array": ("mouse", "time_h"),
}


def timed(name):
    """As logs, under names that hold no times."""
    values, sheet = study(name)
    sheet = sheet.dropna(subset=TIMED[name][1]).reset_index(drop=True)
    values = values[sheet["sample"]].dropna(thresh=len(sheet) * (0.5 if TIMED[name][0] == "blood" else 1))
    if values.max(axis=None) > 100:
        values = np.log2(values / values.sum() * values.sum().mean() + 1)[values.median(axis=1) > 5]
    return values.set_axis([f"x{row}x" for row in sheet.index], axis=1), sheet, sheet[TIMED[name][1]].to_numpy()


def _one_draw(name, values, sheet, times, ahead, level_sd):
    model, phase = TIMED[name][0], rng.uniform(0, 24)
    people = sheet["subject"].to_numpy() if "subject" in sheet and model != "mouse" else np.arange(len(sheet))
    free, rows = np.ones(len(sheet), bool), []
    for place in range(min(20, len(set(people)) // (4 if model == "mouse" else 1))):
        rows.append(np.argmin(circle.distance(times, phase + ahead * (place % 2), 24) + 99 * ~free))
        free &= people != people[rows[-1]]
    patient = np.arange(len(rows)) % 2
    off = circle.difference(times[rows], phase, 24)
    truth = off[patient == 0].mean() - off[patient == 1].mean()
    drawn = values.iloc[:, rows] + patient * rng.normal(0, level_sd, (len(values), 1))
    label = (phase - 2 * (model == "blood")) % 24
    labels = pd.DataFrame({"sample": drawn.columns, "time": label, "group": np.where(patient, "patient", "control")})
    found = tt.assess(drawn, samples=labels, model=model, time="time", group="group", scale="log").groups.iloc[1]
    return circle.distance(found["shift"], truth, 24) <= found["shift_upper"] - found["shift"], found["p_shift"] < 0.05


def one_draw():
    """Up to ten against ten at one hour: the share inside the 90% interval, and the share with p < 0.05."""
    for name in TIMED:
        data, row = timed(name), {"study": name}
        for case, ahead, level_sd in (("5 h ahead", 5, 0), ("alike", 0, 0), ("levels differ", 0, 0.5)):
            inside, called = np.mean([_one_draw(name, *data, ahead, level_sd) for _ in range(20)], axis=0)
            row |= {f"{case}: inside": inside, f"{case}: p": called}
        yield row


def delayed_biopsies():
    """A fifth are cases. Their booked days are raised, or each of their genes is moved by 0.4 of its SD."""
    for name, scale in (("endotime_set1", "delta-ct"), ("endotime_set3", "log")):
        values, sheet = study(name)
        for size, delay, level_sd in ((150, 2, 0), (150, 0, 0), (150, 0, 0.4), (40, 2, 0), (40, 0, 0)):
            case, found = np.arange(size) < size / 5, []
            for _ in range(40):
                some = sheet.sample(size, random_state=rng)
                offsets = rng.normal(0, level_sd * values.std(axis=1))[:, None] * case
                labels = some[["sample"]].assign(
                    day=some["lh_day"] + delay * case, group=np.where(case, "case", "control")
                )
                own = values[some["sample"]] + offsets
                row = tt.refine(own, samples=labels, time="day", group="group", scale=scale).groups.iloc[1]
                found.append((row["shift"], row["shift_lower"] <= -delay <= row["shift_upper"], row["p_shift"] < 0.05))
            figures = dict(zip(("shift", "inside", "p < 0.05"), np.nanmean(found, axis=0), strict=True))
            yield {"study": name, "biopsies": size, "delay": delay, "levels": level_sd, **figures}


def predicted_times():
    """Rhythms called on true and on predicted times; and where only the model's genes were left a rhythm."""
    for name in (name for name, (model, _) in TIMED.items() if model != "blood"):
        values, _, times = timed(name)

        def called(own, model=TIMED[name][0]):
            found = tt.rhythms(own, estimates=tt.predict(own, model, scale="log"), scale="log").rhythms
            return int(found["rhythmic"].sum()), (found["reason"] == "it sets the times").to_numpy()

        count, sets_times = called(values)
        waves = np.c_[circle.to_point(times, 24), circle.to_point(times, 12)]
        waves -= waves.mean(axis=0)
        curves = (waves @ np.linalg.lstsq(waves, values.T, rcond=None)[0]).T
        nulls = [called(values - curves + sets_times[:, None] * rng.permutation(curves, axis=1))[0] for _ in range(10)]
        known = tt.rhythms(values, samples=pd.DataFrame({"sample": values.columns, "time": times}), scale="log")
        yield {"study": name, "true times": known.summary["rhythmic"], "predicted": count, "no rhythms": nulls}


def _panel_error(model, values, times, size):
    """On an assay whose every gene has an unknown offset, as a cohort."""
    aliases = values.rename(str.upper).rename({"ARNTL": "BMAL1"})
    absent = [
        gene for gene in tt.load_model(model).features if gene.upper().replace("ARNTL", "BMAL1") not in aliases.index
    ]
    cut = tt.panel(model, size=size, drop=absent)
    found = tt.predict(values + rng.normal(0, 2, (len(values), 1)), cut, scale="log", calibrate="auto").estimates
    return f"{cut.summary['expected_error']:.1f} / {np.nanmean(circle.distance(found['time'], times, 24)):.1f}"


def panels():
    """The expected and the real mean error. The bundled models have seen some of these studies; `moller` has not."""
    values, sheet, _ = timed("blood41_moller")
    sheet = sheet[["subject", "dlmo_phase_h"]].assign(sample=values.columns)
    moller = tt.train(values, samples=sheet, time="dlmo_phase_h", subject="subject", target="melatonin")
    cases = [(name, model, model) for name, (model, _) in TIMED.items() if name != "rna_human_ba11_chen2016"]
    for name, model, title in (*cases, ("blood41_archer", moller, "moller")):
        values, _, times = timed(name)
        yield {"study": name, "model": title, **{size: _panel_error(model, values, times, size) for size in (6, 8, 12)}}


if __name__ == "__main__":
    for check in (one_draw, delayed_biopsies, predicted_times, panels):
        if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table = pd.DataFrame(check()).round(2).rename(columns=str)
            print(f"\n{check.__name__}: {check.__doc__}\n{markdown(table)}", flush=True)
