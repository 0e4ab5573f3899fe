"""Models that a release wrote must go on giving the times that it gave.

`fixtures/format1` holds models written by release 0.1.0, its three bundled ones among them. `fixtures/format1_times`
holds simulated samples (plain, with a gap, and shifted) and what that release said of them. Never write either again.
`fixtures/format2` is written by `scripts/make_model_fixtures.py`, until that format is released.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import apart

import tissuetime as tt

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = pd.read_csv(FIXTURES / "format1_times" / "times.csv").groupby(["model", "data", "scale", "way"])


@pytest.mark.parametrize(("model", "data", "scale", "way"), list(RECORDED.groups))
def test_format_1_gives_the_recorded_times(model, data, scale, way):
    recorded = RECORDED.get_group((model, data, scale, way))
    samples = FIXTURES / "format1_times" / f"{data}.csv"
    options = {"subject": "subject"} if "subject" in pd.read_csv(samples) else {}
    if way == "draws":
        options["collected"] = "time"
    found = tt.predict(
        samples, FIXTURES / "format1" / f"{model}.json", scale=scale, calibrate="none", **options
    ).estimates
    assert found["time"].isna().tolist() == recorded["time"].isna().tolist()
    assert np.nanmax(apart(found["time"], recorded["time"])) < 0.01
    np.testing.assert_allclose(found["upper"] - found["lower"], recorded["upper"] - recorded["lower"], rtol=0.03)


@pytest.mark.parametrize("model", sorted(path.stem for path in (FIXTURES / "format2").glob("*.json")))
def test_format_2_gives_the_recorded_times(model):
    folder = FIXTURES / "format2"
    recorded = pd.read_csv(folder / "times.csv").query("model == @model")
    data = recorded["data"].iloc[0]
    options = {"subject": "subject"} if data == "circle" else {}
    found = tt.predict(folder / f"{data}.csv", folder / f"{model}.json", scale="log", **options).estimates
    np.testing.assert_allclose(found[["time", "lower", "upper"]], recorded[["time", "lower", "upper"]], atol=0.01)
