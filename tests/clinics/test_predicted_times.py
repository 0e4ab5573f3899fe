"""rhythms on the times of predict, with simulated samples."""

import numpy as np
import pandas as pd
import pytest

import tissuetime as tt

CLOCK = tt.load_model("mouse").fitted


def untimed(amplitude=1.0, shared=0.0, rhythmic=100, samples=80):
    """`shared` is a factor that moves the clock genes as time does, and every other gene too."""
    rng = np.random.default_rng(1)
    hours, factor, profile = rng.uniform(0, 24, samples), rng.standard_normal((samples, 1)), CLOCK.profile
    clock = profile.mesor + amplitude * (profile.curves(hours, 24) - profile.mesor) + shared * factor * profile.waves[0]
    waves = np.cos((hours[:, None] - rng.uniform(0, 24, 400)) * np.pi / 12) * (np.arange(400) < rhythmic)
    values = np.c_[clock, 8 + waves + shared * factor * rng.normal(0, 2, 400)]
    names = [*CLOCK.features, *(f"gene_{number}" for number in range(400))]
    return pd.DataFrame((values + rng.normal(0, 0.3, values.shape)).T, names).add_prefix("sample ")


def on_predictions(values, **options):
    return tt.rhythms(values, estimates=tt.predict(values, "mouse", scale="log"), scale="log", **options)


def test_true_rhythms_are_found_and_the_models_genes_are_not_tested():
    found = on_predictions(untimed()).rhythms
    assert found["p"][: len(CLOCK.features)].isna().all()
    called = found["rhythmic"].to_numpy()[len(CLOCK.features) :]
    assert called[:100].all() and called[100:].sum() <= 12


def test_noise_that_is_shared_with_the_clock_genes_is_no_rhythm():
    values = untimed(shared=0.6, rhythmic=0)
    predicted = tt.predict(values, "mouse", scale="log").estimates[["sample", "time"]]
    assert (
        tt.rhythms(values.iloc[19:], samples=predicted, scale="log", method="cosinor").rhythms["rhythmic"].sum() > 100
    )
    assert on_predictions(values).rhythms["rhythmic"].sum() <= 8


def test_a_stopped_clock_gives_no_rhythms():
    result = on_predictions(untimed(amplitude=0))
    assert not result.rhythms["rhythmic"].any() and "not seen to run" in result.page.findings[0]


def test_two_kinds_of_sample_from_part_of_the_day_give_no_rhythms():
    values = untimed()
    times = tt.predict(values, "mouse", scale="log").estimates["time"].to_numpy()
    assert not on_predictions(values.loc[:, (times < 3) | ((times > 8) & (times < 11))]).rhythms["rhythmic"].any()


def test_other_measurements_must_be_stated_as_such():
    values = untimed()
    predicted, others = tt.predict(values, "mouse", scale="log"), values.iloc[len(CLOCK.features) :]
    with pytest.raises(tt.InputError, match="independent"):
        tt.rhythms(others, estimates=predicted, scale="log")
    assert tt.rhythms(others, estimates=predicted, scale="log", independent=True).rhythms["rhythmic"][:100].all()
