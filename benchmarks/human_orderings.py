"""`order` on each human study, started from a `human` model that was trained without that tissue.

python benchmarks/human_orderings.py
"""

import sys
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from studies import SHARED, markdown, study

import tissuetime as tt
from tissuetime.core import circle
from tissuetime.methods.ordering import known_peaks

STUDIES = {
    "rna_human_muscle_lundell2020": "muscle",
    "rna_human_ba11_235_chen2016": "cortex",
    "rna_human_ba47_235_chen2016": "cortex",
    "human_epidermis_wu2018": "skin",
}


def models_without_each_tissue():
    sys.path.append(str(Path(__file__).parents[1] / "scripts"))
    with patch.object(sys, "argv", [sys.argv[0], str(SHARED)]):  # the builds read the data's folder from there
        from builds import human
    people, mouse = human.people_by_tissue(), tt.load_model("mouse")
    return {tissue: {"mouse": mouse, "human": human.clock_without(tissue, people, mouse)} for tissue in people}


def ordered(name, models):
    values, sheet = study(name)
    with patch.object(known_peaks, "read_model", lambda path, _: models[path.stem].fitted):
        result = tt.order(values, scale="linear" if values.max().max() > 50 else "log")
    found, truth = result.estimates, sheet["time_h"].to_numpy()
    errors = circle.distance(circle.align(found["time"].to_numpy(), truth, 24)(found["time"]), truth, 24)
    inside = errors <= (found["upper"] - found["lower"]) / 2
    return name, f"{errors.mean():.2f}", f"{inside.mean():.0%}", result.summary["verdict"]


if __name__ == "__main__":
    models = models_without_each_tissue()
    rows = [ordered(name, models[tissue]) for name, tissue in STUDIES.items()]
    print(markdown(pd.DataFrame(rows, columns=["Study", "Error (h)", "Inside the 90% interval", "Verdict"])))
