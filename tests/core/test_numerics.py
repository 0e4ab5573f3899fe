import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tissuetime.core import intervals, metrics, posterior
from tissuetime.core.arrays import observed_median, principal_components
from tissuetime.core.matching import matched
from tissuetime.core.statistics import f_test, false_discovery_rate
from tissuetime.modelling.bases import periodic_spline_design, spline_design
from tissuetime.modelling.least_squares import least_squares
from tissuetime.modelling.phase import intervals as phase_intervals


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("blocks", [None, np.arange(210) % 7, np.arange(210) // 3])
def test_least_squares_with_gaps_matches_lstsq_on_the_samples_present(rng, blocks):
    design, values = np.c_[rng.normal(size=(210, 2)), np.ones(210)], rng.normal(size=(210, 5))
    values[rng.random(values.shape) < 0.3] = np.nan
    fit = least_squares(design, values, blocks)
    full = design if blocks is None else np.c_[design, np.eye(blocks.max() + 1)[blocks]]
    for feature, column in enumerate(values.T):
        rows = ~np.isnan(column)
        solution, _, rank, _ = np.linalg.lstsq(full[rows], column[rows])
        assert fit.coefficients[:2, feature] == pytest.approx(solution[:2])
        assert fit.residual_squares[feature] == pytest.approx(((column[rows] - full[rows] @ solution) ** 2).sum())
        assert fit.rank[feature] == rank


def test_spline_bases_sum_to_one():
    time = np.linspace(-3, 30, 100)
    assert periodic_spline_design(time, 24, 4).sum(axis=1) == pytest.approx(1)
    assert spline_design(time, 0, 24, 5).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("shape", [(20, 50), (50, 20), (700, 650)])
def test_principal_components_match_the_svd(rng, shape):
    matrix = rng.normal(size=(shape[0], 3)) * [9, 6, 3] @ rng.normal(size=(3, shape[1])) + rng.normal(size=shape)
    (vectors, sizes), (left, singular, _) = principal_components(matrix, 3), np.linalg.svd(matrix)
    assert sizes == pytest.approx(singular[:3])
    assert np.abs(np.diag(vectors.T @ left[:, :3])) == pytest.approx(1)


def test_tests_and_medians_match_scipy_and_numpy(rng):
    p = rng.random(50) ** 3
    assert false_discovery_rate(np.r_[p, np.nan])[:50] == pytest.approx(stats.false_discovery_control(p))
    assert f_test(np.array([10.0]), np.array([6.0]), 2, 17) == pytest.approx(stats.f.sf(4 / 2 / (6 / 17), 2, 17))
    values = np.where(rng.random((9, 30)) < 0.2, np.nan, rng.normal(size=(9, 30)))
    assert observed_median(values, 1) == pytest.approx(np.nanmedian(values, axis=1))


def test_intervals_match_closed_forms():
    grid = posterior.circle_grid(24)
    density = posterior.normalise(5 * np.cos((grid - 23) * np.pi / 12)[None])[0]
    half = intervals.Arcs(density, np.array([23.0]), 24).half_width(0.9)
    assert half == pytest.approx(stats.vonmises.ppf(0.95, 5) * 12 / np.pi, abs=0.01)
    assert intervals.Arcs(np.full((1, 120), 1 / 120), np.array([5.0]), 24).half_width(0.9) == pytest.approx(10.8)


def test_the_phase_sd_restores_the_coverage_of_an_overconfident_posterior(rng):
    truth, times = rng.normal(0.5, 2 / 24, 2000), np.full(2000, 0.5)
    sharp = np.tile(posterior.normalise(-0.5 * ((posterior.circle_grid(24) - 12) / 0.3) ** 2)[0], (2000, 1))
    covering = phase_intervals.covering_levels(sharp, times, truth)
    assert 24 * phase_intervals.least_phase_sd(covering, np.ones(2000), 0.9) == pytest.approx(2, abs=0.15)
    half_widths = phase_intervals.half_widths(sharp[:2], times[:2], np.array([0.4, 1]) / 24, 0.9)
    np.testing.assert_allclose(24 * half_widths, 1.645 * np.hypot(0.3, [0.4, 1]), atol=0.02)


def test_metrics_by_hand():
    time = np.array([23, 3, 9, np.nan])
    scored = metrics.score(
        pd.DataFrame({"time": time, "lower": time - 2, "upper": time + 2}), np.array([0, 0, 0, 0]), 24
    )
    figures = metrics.accuracy(scored, np.arange(4), 24).set_index("metric")["value"].to_dict()
    expected = {"mean_error": 4.75, "median_error": 4.5, "within_2h": 0.25, "within_4h": 0.5, "auc": 1 - 4.75 / 12}
    assert figures == pytest.approx(expected | {"coverage": 1 / 3, "mean_width": 4})


def test_resampling_subjects_is_not_fooled_by_their_repeated_samples(rng):
    errors, mean = np.repeat(rng.exponential(size=40), 9), {"mean": metrics.error_metrics(24)["mean_error"]}
    spans = [
        np.ptp(metrics.bootstrap(errors, mean, units).iloc[0, 2:]) for units in (np.arange(360) // 9, np.arange(360))
    ]
    assert spans[0] == pytest.approx(2 * 1.96 * errors.std() / np.sqrt(40), rel=0.15)
    assert spans[0] / spans[1] == pytest.approx(3, rel=0.15)


def test_chance_allows_for_alignment_and_for_uneven_sampling():
    assert metrics.chance_error(np.arange(6) * 4.0, 24, aligned=True) == pytest.approx(3.7, abs=0.1)
    assert metrics.chance_error(np.arange(16) * 3.0, 24, aligned=True) == pytest.approx(4.6, abs=0.1)
    assert metrics.chance_error(np.linspace(9, 17, 101), 24, aligned=True) == pytest.approx(2, abs=0.05)


def test_matching_keeps_the_nearest_partners():
    groups, ages = np.array(list("aabbbb")), np.array([[60.0], [80], [20], [61], [79], [45]])
    assert matched(groups, ages).tolist() == [True, True, False, True, True, False]
