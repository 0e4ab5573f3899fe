"""Every clock method on new subjects of one blood study, over repeated random splits: mean error in hours.

python benchmarks/blood_splits.py
"""

import numpy as np
import pandas as pd
from studies import markdown, study

import tissuetime as tt
from tissuetime.core import circle
from tissuetime.methods.clocks.methods import METHODS

SPLITS = 10
TIME = "dlmo_phase_h"


def pairs(sheet):
    """Each draw, with the one of its series that is nearest to 12 h away, as a subject of their own."""
    found = []
    for _, series in sheet.groupby("series"):
        from_opposite = circle.distance(series[TIME].to_numpy()[:, None] + 12, series[TIME].to_numpy(), 24)
        for first, distances in enumerate(from_opposite):
            if distances.min() <= 2.1:
                found.append(series.iloc[[first, distances.argmin()]].assign(subject=len(found)))
    draws = pd.concat(found, ignore_index=True)
    return draws.assign(source=draws["sample"], sample=draws.index.map("draw {}".format), elapsed=draws["time_h"] % 24)


def errors(values, training, test):
    def error(model, values, sheet, **options):
        times = tt.predict(values, model, samples=sheet, scale="log", **options).estimates["time"]
        return np.nan_to_num(circle.distance(times, sheet[TIME].to_numpy(), 24), nan=6).mean()

    draws = pairs(test)
    of_draws = values[draws["source"]].set_axis(draws["sample"], axis=1)
    for name, method in METHODS.items():
        options = {"time": TIME, "subject": "subject", "features": "all", "scale": "log"}
        model = tt.train(values[training["sample"]], samples=training, method=name, **options).model
        if not method.needs_draws:
            yield "One draw, alone", name, error(model, values[test["sample"]], test, calibrate="none")
            yield "One draw, in a cohort", name, error(model, values[test["sample"]], test, calibrate="cohort")
        if method.needs_draws or name == "default":
            sheet = draws[["sample", "subject", "elapsed", TIME]]
            yield "Two draws", name, error(model, of_draws, sheet, subject="subject", collected="elapsed")


if __name__ == "__main__":
    values, sheet = study("blood41_moller")
    sheet, rows = sheet.dropna(subset=TIME), []
    for split in range(SPLITS):
        subjects = np.random.default_rng(split).permutation(np.unique(sheet["subject"]))
        in_training = sheet["subject"].isin(subjects[::2])
        rows += errors(values, sheet[in_training], sheet[~in_training])
    by_split = pd.DataFrame(rows, columns=["Samples", "method", "error"]).groupby(["Samples", "method"])["error"]
    table = by_split.agg(lambda errors: f"{errors.mean():.2f} ({errors.std():.2f})").unstack()[list(METHODS)]
    print(markdown(table.fillna("-").reset_index()))
