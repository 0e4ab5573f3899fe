"""panel, with samples simulated from the whole model."""

import numpy as np
import pytest
from support import apart, coverage

import tissuetime as tt
from tissuetime import simulate


@pytest.fixture(scope="module")
def twelve():
    return tt.panel("blood")


def test_a_saved_panel_times_a_new_assay_about_as_well_as_it_said(twelve, tmp_path):
    study, genes = simulate.from_clock("blood", 200), twelve.model.features
    cycles = 35 - study.values.loc[genes] + np.random.default_rng(0).normal(0, 2, (12, 1))
    twelve.save(tmp_path, report=False)
    found = tt.predict(cycles, tmp_path, scale="delta-ct").estimates
    assert 0.5 < apart(found["time"], study.sheet["time"]).mean() / twelve.summary["expected_error"] < 1.1
    assert coverage(found, study.sheet["time"]) > 0.85


def test_the_chosen_genes_beat_others(twelve):
    assert len(twelve.genes) == 12 and twelve.tables["panel_sizes"]["mean_error"].is_monotonic_decreasing
    without = tt.panel("blood", drop=twelve.model.features)
    assert not set(without.model.features) & set(twelve.model.features)
    assert without.summary["expected_error"] > twelve.summary["expected_error"] + 0.3


def test_genes_can_be_required_by_any_name():
    assert {"Clock", "Bmal1"} <= {
        gene.title() for gene in tt.panel("mouse", size=6, keep=["CLOCK", "Arntl"]).model.features
    }


def test_the_card_does_not_claim_the_whole_models_accuracy(twelve):
    assert twelve.model.card["held_out"] == {} and "not measured" in twelve.model.card["limits"][0]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [("endometrium", {}, "reduce_to"), ("mouse", {"size": 40}, "only 19"), ("mouse", {"keep": ["Gapdh"]}, "Gapdh")],
)
def test_what_cannot_be_cut_is_refused(model, options, message):
    with pytest.raises(tt.InputError, match=message):
        tt.panel(model, **options)
