"""Models that a release wrote must go on giving the times that it gave.

`fixtures/format1` holds models written by release 0.1.0 and `fixtures/format2` those of 0.2.0, their bundled ones among
them. `fixtures/formatN_times` holds simulated samples (plain, with a gap, and shifted) and what that release said of
them. Never write any of these again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import apart, width

import tissuetime as tt

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = pd.concat(
    pd.read_csv(FIXTURES / f"{format}_times" / "times.csv").assign(format=format) for format in ("format1", "format2")
).groupby(["format", "model", "data", "scale", "way"])


@pytest.mark.parametrize(("format", "model", "data", "scale", "way"), list(RECORDED.groups))
def test_a_released_model_gives_the_recorded_times(format, model, data, scale, way):
    recorded = RECORDED.get_group((format, model, data, scale, way))
    samples = FIXTURES / f"{format}_times" / f"{data}.csv"
    options = {"subject": "subject"} if "subject" in pd.read_csv(samples) else {}
    if way == "draws":
        options["collected"] = "time"
    found = tt.predict(samples, FIXTURES / format / f"{model}.json", scale=scale, calibrate="none", **options).estimates
    assert found["time"].isna().tolist() == recorded["time"].isna().tolist()
    assert np.nanmax(apart(found["time"], recorded["time"])) < 0.01
    # Intervals may improve, but a model's calibration must not be lost on the way.
    assert 0.7 < width(found) / width(recorded) < 1.6


@pytest.mark.parametrize("format", ["format2", "format3"])
@pytest.mark.parametrize("model", pd.read_csv(FIXTURES / "format2" / "times.csv")["model"].unique())
def test_a_saved_model_gives_the_recorded_times_of_a_cohort(format, model):
    folder = FIXTURES / format
    recorded = pd.read_csv(folder / "times.csv").query("model == @model")
    data = recorded["data"].iloc[0]
    options = {"subject": "subject"} if data == "circle" else {}
    found = tt.predict(folder / f"{data}.csv", folder / f"{model}.json", scale="log", **options).estimates
    if format == "format3":
        np.testing.assert_allclose(found[["time", "lower", "upper"]], recorded[["time", "lower", "upper"]], atol=0.01)
    else:  # cohorts have since been calibrated in another way, but saved offsets and samples alone have not
        is_learnt = "calibration" in found and (found["calibration"] == "cohort").any()
        assert apart(found["time"], recorded["time"]).max() < (0.5 if is_learnt else 0.01)
