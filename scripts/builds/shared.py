"""What the builds of all bundled models use."""

import sys
from pathlib import Path

import msgspec
import pandas as pd

import tissuetime as tt
from tissuetime.core import metrics
from tissuetime.io.saving.model_file import BUNDLED, write_model

SHARED = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[3] / "shared"


def study(name):
    values = pd.read_csv(SHARED / "data" / name / "expression.csv.gz", index_col=0)
    return values, pd.read_csv(SHARED / "data" / name / "samples.csv", dtype={"sample": str})


def pooled(parts):
    return pd.concat([values for values, _ in parts], axis=1), pd.concat([sheet for _, sheet in parts])


def figures(accuracy):
    wanted = accuracy.set_index("metric")["value"][["mean_error", "median_error", "coverage", "mean_width"]]
    return {name: round(value, 2) for name, value in wanted.items()}


def tested(model, values, sheet, **options):
    """Each sample's estimate and error. The sheet's `time` is the truth."""
    found = tt.predict(values, model, samples=sheet, scale="log", **options).estimates
    return metrics.score(found, sheet["time"].to_numpy(), 24).assign(width=found["upper"] - found["lower"])


def summary(scored):
    error = scored["error"]
    found = {"mean_error": error.mean(), "median_error": error.median()}
    found |= {"coverage": scored["covered"].mean(), "mean_width": scored["width"].mean()}
    return {name: round(float(value), 2) for name, value in found.items()}


def save(name, fitted, card, **changes):
    write_model(msgspec.structs.replace(fitted, card=card, **changes), BUNDLED / f"{name}.json")
    print(f"{name}:\n{pd.DataFrame(card.held_out).T.to_string()}\n")
