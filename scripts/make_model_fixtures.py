"""Write models in the current format, and the times that they give, as fixtures. All samples are simulated.

    python scripts/make_model_fixtures.py

It refuses to write over the fixtures of a released format.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import tissuetime as tt
from tissuetime import simulate
from tissuetime.io.saving.model_file import FORMAT_VERSION
from tissuetime.methods.clocks.methods import METHODS

LAST_RELEASED_FORMAT = 2
FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / f"format{FORMAT_VERSION}"


def models():
    """Each with the name of the samples that it is to time."""
    study = simulate.time_course(72, 12, rhythmic=1, draws=4, batch_effect=0.5)
    sheet = study.sheet.assign(
        study=study.sheet.index // 24, tissue=np.where(study.sheet["batch"] == 1, "liver", "lung")
    )
    lab = study.values.iloc[:, :16].add(np.random.default_rng(0).normal(0, 0.5, 12), axis=0).round(3)
    lab.T.assign(subject=sheet["subject"][:16].to_numpy()).rename_axis("sample").to_csv(FOLDER / "circle.csv")
    options = {"samples": sheet, "time": "time", "subject": "subject", "features": "all", "scale": "log"}
    for method in METHODS:
        yield method, tt.train(study.values, method=method, **options).model, "circle"
    several = tt.train(study.values, study="study", tissue="tissue", **options).model
    yield "studies", several, "circle"
    yield "calibrated", tt.predict(lab, several, scale="log").model, "circle"

    biopsies = simulate.biopsies(60)
    biopsies.values.iloc[:, :8].round(3).T.rename_axis("sample").to_csv(FOLDER / "line.csv")
    options = {"samples": biopsies.sheet, "scale": "log"}
    for name, own in (("default", {}), ("endotime", {"method": "endotime"}), ("estimated", {"reported": "estimated"})):
        refined = tt.refine(biopsies.values, time="reported_day", **options, **own)
        yield f"refine-{name}", refined.model, "line"
    other_lab = biopsies.values.add([1, -1, 0, 2, 0, 1], axis=0)
    yield "refine-calibrated", tt.predict(other_lab, refined, reported_time="reported_day", **options).model, "line"


if __name__ == "__main__":
    if FORMAT_VERSION <= LAST_RELEASED_FORMAT:
        raise SystemExit(f"Format {FORMAT_VERSION} is released, so its fixtures must stay as they are.")
    FOLDER.mkdir(exist_ok=True)
    recorded = []
    for name, model, data in models():
        path = model.save(FOLDER / f"{name}.json", overwrite=True)
        subject = {"subject": "subject"} if data == "circle" else {}
        found = tt.predict(FOLDER / f"{data}.csv", path, scale="log", **subject).estimates
        recorded.append(found[["time", "lower", "upper"]].round(4).assign(model=name, data=data))
    pd.concat(recorded).to_csv(FOLDER / "times.csv", index=False)
