"""Designs given as formulas. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from rhythm_studies import crossed, inside, named, noise, run, wave
from scipy import stats
from support import shuffled

import tissuetime as tt
from tissuetime.study.formula import Formula

SHEET = crossed(3, genotype=["WT", "KO"], diet=["chow", "HFD"])
KO, FAT = (SHEET["genotype"] == "KO").to_numpy(), (SHEET["diet"] == "HFD").to_numpy()


@pytest.fixture(scope="module")
def values():
    """Fifty features each: halved by the knock-out, shifted by diet, shifted only by both, and raised by diet."""
    values, time = noise(SHEET, 400), SHEET["time"]
    values[:50] += (1.6 - 0.8 * KO) * wave(time, 5)
    values[50:100] += 1.2 * wave(time, 23 + 3 * FAT)
    values[100:150] += 1.2 * wave(time, 10 + 5 * KO * FAT)
    values[150:200] += 1.2 * wave(time, 16) + 0.7 * FAT
    return values


@pytest.fixture(scope="module")
def result(values):
    return run(values, SHEET, design="genotype * diet")


def of_term(result, table, term):
    return result.tables[table].query("term == @term").reset_index(drop=True)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("a*b", "a + b + a:b"),
        ("~ 1 + (a + b) * c", "a + b + c + a:c + b:c"),
        ("body weight + numeric( dose )", "body weight + dose"),
        ("`Age (y)` * factor(`a+b`)", "Age (y) + a+b + Age (y):a+b"),
    ],
)
def test_a_formula_is_expanded(text, terms):
    assert str(Formula.parse(text)) == terms


@pytest.mark.parametrize("text", ["", "a +", "a ** 2", "log(a)", "a:b", "(1|mouse)", "`a", "(a", "a+b+c+d+e+f"])
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(tt.InputError):
        Formula.parse(text)


def test_a_formula_runs_no_code(values, tmp_path):
    target = tmp_path / "written"
    for text in (f"open('{target}', 'w')", f"{{open('{target}', 'w')}}", f"`open('{target}', 'w')`"):
        with pytest.raises(tt.InputError) as raised:
            run(values, SHEET, design=text)
        assert raised.value.option == "design"
    assert not target.exists()


def test_each_term_finds_its_own_features(result):
    calls = {term: of_term(result, "terms", term)["q"] < 0.05 for term in ("genotype", "diet", "genotype:diet")}
    assert calls["genotype"][:50].all() and calls["diet"][50:100].all() and calls["genotype:diet"][100:150].all()
    assert calls["genotype:diet"].sum() <= 58 and calls["diet"][150:].sum() <= 8
    assert (of_term(result, "terms", "diet")["level_q"][150:200] < 0.05).all()
    assert result.summary["terms"]["diet"]["rhythm"] == calls["diet"].sum()
    assert f"in {calls['diet'].sum()} with diet" in result.summary["headline"]


def test_effects_have_their_sizes_and_are_told_apart(result):
    genotype, diet, both = (of_term(result, "effects", term) for term in ("genotype", "diet", "genotype:diet"))
    assert genotype["comparison"][0] == "KO against WT"
    assert inside(genotype[:50], "amplitude_difference", -0.8) > 0.8
    assert inside(diet[50:100], "peak_difference", 3) > 0.8
    assert inside(both[100:150], "peak_difference", 5) > 0.8
    assert inside(diet[150:200], "mesor_difference", 0.7) > 0.8
    assert (genotype["changed_in"][:50] == "amplitude").mean() > 0.85
    assert (diet["changed_in"][50:100] == "phase").mean() > 0.85


def test_a_quantity_has_the_classical_f_test():
    rng = np.random.default_rng(1)
    sheet = pd.DataFrame({"time": np.tile(np.arange(0, 24, 3), 5), "age": np.repeat([21.5, 33, 47, 58, 80], 8)})
    values, age = rng.normal(9, 1, (5, 40)), sheet["age"].to_numpy()[:, None]
    waves = np.c_[wave(sheet["time"], 0), wave(sheet["time"], 6)]
    null = np.c_[np.ones(40), age, waves]
    smaller, larger = (np.linalg.lstsq(own, values.T)[1] for own in (null, np.c_[null, age * waves]))
    found = run(values, sheet, design="numeric(age)", method="cosinor")
    np.testing.assert_allclose(found.terms["p"], stats.f.sf((smaller - larger) / 2 / (larger / 34), 2, 34), rtol=1e-6)
    assert found.tables["effects"]["comparison"].iloc[0] == "age 80 against 21.5"


def test_spelling_order_and_references_change_no_test(values, result):
    table, sheet = named(values, SHEET)
    other = tt.rhythms(
        shuffled(table), samples=sheet, group=["DIET", "Genotype"], reference="KO,HFD", scale="log", normalise="none"
    )
    found = of_term(other, "terms", "DIET:Genotype").set_index("feature").loc[table.index]
    np.testing.assert_allclose(found["p"], of_term(result, "terms", "genotype:diet")["p"], rtol=1e-5)
    assert other.summary["groups"][0] == "HFD_KO"


def test_one_factor_is_the_test_of_groups(values):
    as_term, as_group = run(values, SHEET, design="diet"), run(values, SHEET, group="diet")
    np.testing.assert_allclose(as_term.terms["p"], as_group.differences["p"])


@pytest.mark.parametrize(
    ("sheet", "design", "words"),
    [
        (SHEET[~(KO & FAT)], "genotype * diet", "genotype:diet. No sample is both KO and HFD"),
        (SHEET[~(KO & FAT) | (SHEET["time"] < 8)], "genotype * diet", "KO and HFD are from 2 time"),
        (SHEET.assign(room=np.where(KO, "a", "b")), "genotype + room", "genotype, room"),
        (SHEET.assign(room="a"), "genotype + room", "'room' is the same"),
    ],
)
def test_a_design_that_cannot_be_estimated_names_its_terms(sheet, design, words):
    with pytest.raises(tt.InputError, match=words):
        run(noise(sheet, 20), sheet, design=design)


def test_a_terms_features_reach_annotate(result):
    sets = {"both": [f"f{n}" for n in range(100, 150)], "halved": [f"f{n}" for n in range(50)]}
    assert tt.annotate(result, term="genotype:diet", sets=sets).enrichment["set"][0] == "both"
    assert tt.annotate(result, term="genotype", which="amplitude", sets=sets).enrichment["set"][0] == "halved"
    with pytest.raises(tt.InputError, match="Name a term"):
        tt.annotate(result, which="different", sets=sets)


def test_the_command_takes_crossed_groups_and_pairs(values, cli):
    table, sheet = named(values, SHEET)
    table.to_csv("x.csv"), sheet.to_csv("s.csv", index=False)
    pairs = ["--contrast", "KO_chow", "WT_chow", "--contrast", "ko_hfd", "wt_hfd"]
    done = cli(
        "rhythms", "x.csv", "--samples", "s.csv", "--group", "genotype", "diet", *pairs, "--no-report", "--out", "o"
    )
    assert done.status == 0, done.err
    found = (
        pd.read_csv("o/comparisons.csv").groupby("comparison")["peak_difference"].agg(lambda own: own[100:150].median())
    )
    assert found.to_dict() == pytest.approx({"KO_chow_vs_WT_chow": 0, "KO_HFD_vs_WT_HFD": 5}, abs=0.3)


def test_noise_that_grows_with_a_quantity_is_no_effect():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"time": rng.uniform(0, 24, 80).round(1), "dose": rng.lognormal(0, 1, 80)})
    found = run(9 + rng.normal(0, 0.2, (1500, 80)) * np.sqrt(sheet["dose"].to_numpy()), sheet, design="dose").terms
    assert (found["p"] < 0.05).mean() < 0.08 and (found["q"] < 0.05).sum() < 5


def test_an_effect_on_amplitude_holds_where_another_factor_moves_the_peak():
    values = noise(SHEET) + (1 - 0.5 * KO) * wave(SHEET["time"], 3 + 8 * FAT)
    effects = of_term(run(values, SHEET, design="genotype * diet"), "effects", "genotype")
    assert inside(effects, "amplitude_difference", -0.5) > 0.85
