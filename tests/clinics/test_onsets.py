"""evaluate against measured melatonin onsets, with simulated ones."""

import numpy as np
import pandas as pd
import pytest

import tissuetime as tt
from tissuetime import simulate

RNG = np.random.default_rng(0)
MEASURED = RNG.normal(23.5, 1.5, 30)  # either side of midnight
ESTIMATED = MEASURED + RNG.normal(0.5, 1, 30)


def draws(each=1):
    person, drawn = np.repeat(np.arange(30), each), np.tile(9 + 5 * np.arange(each), 30)
    names = [f"draw {number}" for number in range(len(person))]
    sheet = pd.DataFrame({"sample": names, "subject": person, "drawn": drawn, "dlmo_clock": MEASURED[person] % 24})
    return pd.DataFrame({"sample": names, "time": (drawn - ESTIMATED[person]) % 24}), sheet


def figures(each=1, **options):
    estimates, sheet = draws(each)
    return tt.evaluate(estimates, samples=sheet, clock_time="drawn", **options or {"onset": "dlmo_clock"})


def test_the_figures_are_those_of_the_textbook():
    found, gaps = figures().accuracy.set_index("metric"), ESTIMATED - MEASURED
    lin = 2 * np.cov(ESTIMATED, MEASURED, ddof=0)[0, 1] / (ESTIMATED.var() + MEASURED.var() + gaps.mean() ** 2)
    expected = {"bias": gaps.mean(), "upper_limit": gaps.mean() + 1.96 * gaps.std(ddof=1), "concordance": lin}
    assert found["value"][list(expected)].to_dict() == pytest.approx(expected, abs=0.01)
    assert found["guess"]["mean_error"] == pytest.approx(np.abs(MEASURED - 22).mean())


def test_repeated_draws_count_once():
    assert np.allclose(
        figures(3).accuracy[["value", "lower", "upper"]], figures().accuracy[["value", "lower", "upper"]]
    )
    assert figures(3).summary["visits"] == 30


def test_onsets_given_as_the_true_time_are_known_by_their_name():
    assert figures(time="dlmo_clock").summary["mean_error"] == figures().summary["mean_error"]
    estimates, sheet = draws()
    sheet["dlmo"] = estimates["time"]  # phases, from the morning
    assert tt.evaluate(estimates, samples=sheet, time="dlmo").summary["mean_error"] == pytest.approx(0)


def test_the_onsets_of_predict_are_used_and_beat_the_guess_in_patients():
    study = simulate.patients("blood", ahead=6)
    predicted = tt.predict(study.values, "blood", samples=study.sheet, clock_time="drawn_at", calibrate="none")
    result = tt.evaluate(predicted, samples=study.sheet, onset="measured_onset", group="group")
    assert np.allclose(
        result.tables["onsets"]["onset_h"].sort_values(), predicted.estimates["onset_h"].sort_values(), atol=0.05
    )
    assert result.summary["mean_error"] < result.summary["guess_error"]
    assert set(result.figures()) == {"bland_altman", "onsets"}


def test_what_is_missing_is_named():
    estimates, sheet = draws()
    with pytest.raises(tt.InputError, match="clock_time"):
        tt.evaluate(estimates, samples=sheet, onset="dlmo_clock")
    with pytest.raises(tt.InputError, match="9:30 PM"):
        tt.evaluate(estimates, samples=sheet.assign(dlmo_clock="9:45"), onset="dlmo_clock", clock_time="drawn")
    study = simulate.from_clock("mouse")
    with pytest.raises(tt.InputError, match="no melatonin onset"):
        tt.evaluate(tt.predict(study.values, "mouse", scale="log"), samples=study.sheet, onset="drawn_at")
