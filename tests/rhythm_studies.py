"""Simulated time courses for the tests of designs."""

from itertools import product

import numpy as np
import pandas as pd

import tissuetime as tt


def wave(hours, peak, period=24):
    return np.cos((np.asarray(hours) - peak) * 2 * np.pi / period)


def crossed(replicates=2, **factors):
    """A sheet with every combination of the factors at six times."""
    rows = product(*factors.values(), range(0, 24, 4), range(replicates))
    return pd.DataFrame(rows, columns=[*factors, "time", "copy"]).drop(columns="copy")


def noise(sheet, features=300, sd=0.25, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(9, 1, (features, 1)) + rng.normal(0, sd, (features, len(sheet)))


def named(values, sheet):
    table = pd.DataFrame(values).add_prefix("s").add_prefix("f", axis=0)
    return table, sheet.assign(sample=table.columns)


def run(values, sheet, **options):
    table, sheet = named(values, sheet)
    return tt.rhythms(table, samples=sheet, **{"scale": "log", "normalise": "none"} | options)


def inside(table, name, truth):
    return ((table[f"{name}_lower"] <= truth) & (truth <= table[f"{name}_upper"])).mean()
