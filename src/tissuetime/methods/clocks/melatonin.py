"""From hours since melatonin onset to the clock time of onset: for each draw, and for each visit of a person."""

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, group_means, group_sums
from tissuetime.core.flags import with_flag
from tissuetime.core.intervals import Arcs, median_and_bounds, posterior_of_interval
from tissuetime.core.posterior import mean_point, wrapped_normal

DAY = 24
USUAL_ONSET = 22.0  # the rival that needs no blood
MARGIN = 1.0  # hours either side: an onset can be read only between a baseline and a rise
EXPECTATION_SD = 1.5  # hours: how far healthy people's onsets lie from what their habits suggest
UNEXPECTED_SHARE = 0.2  # of people, such as night workers, whose onset may be at any hour whatever was expected
_VISITS_AT_ONCE = 5000


def draw_onsets(estimates: pd.DataFrame, clock_time: Array) -> pd.DataFrame:
    """The clock time of melatonin onset that each draw implies, with its interval and a window for sampling."""
    hours = circle.wrap(clock_time - estimates["time"].to_numpy(), DAY)
    half = (estimates["upper"] - estimates["lower"]).to_numpy() / 2
    return _onset_table(hours, hours - half, hours + half).set_axis(estimates.index)


def _onset_table(hours: Array, lower: Array, upper: Array) -> pd.DataFrame:
    """Onset in hours with its interval, then as clock times with the window in which to sample melatonin."""
    table = pd.DataFrame({"onset_h": hours, "onset_lower": lower, "onset_upper": upper})
    for name, column in (
        ("onset_clock", hours),
        ("sample_melatonin_from", np.maximum(lower - MARGIN, hours - DAY / 2)),
        ("sample_melatonin_until", np.minimum(upper + MARGIN, hours + DAY / 2)),
    ):
        table[name] = pd.Series(column).map(circle.clock_face, na_action="ignore")
    return table


def visit_onsets(
    estimates: pd.DataFrame, clock_time: Array, visits: Array, expected: Array | None, level: float
) -> pd.DataFrame:
    """One row for each code in `visits`. `expected` is an onset for each draw, with NaN for none.

    Draws that were timed together all say the same. Any others are averaged, which claims no gain from their number.
    """
    hours = circle.wrap(clock_time - estimates["time"].to_numpy(), DAY)
    half = (estimates["upper"] - estimates["lower"]).to_numpy() / 2
    count, timed = visits.max() + 1, ~np.isnan(hours)
    expectation = np.full(count, np.nan) if expected is None else mean_hours(expected, visits)
    blood, combined, unexpected = np.full((3, count), np.nan), np.full((3, count), np.nan), np.zeros(count, bool)
    for part in chunks(count, _VISITS_AT_ONCE):
        rows = np.flatnonzero(timed & (visits >= part.start) & (visits < part.stop))
        if not len(rows):
            continue
        found, visit = np.unique(visits[rows], return_inverse=True)
        density = (
            group_sums(posterior_of_interval(hours[rows], half[rows], DAY, level), visit) / np.bincount(visit)[:, None]
        )
        centre = circle.to_time(mean_point(density), DAY)
        half_width = Arcs(density, centre, DAY).half_width(level)
        blood[:, found] = combined[:, found] = centre, centre - half_width, centre + half_width
        known = ~np.isnan(expectation[found])
        if known.any():
            posterior, unexpected[found[known]] = _with_expectation(density[known], expectation[found[known]])
            combined[:, found[known]] = median_and_bounds(posterior, DAY, level)

    table = _onset_table(*combined)
    table.insert(0, "draws", np.bincount(visits, timed).astype(int))
    table.insert(4, "flags", with_flag(_flags_of_visits(estimates["flags"], visits), "unexpected_onset", unexpected))
    if expected is None:
        return table
    return table.assign(
        expected_onset_h=expectation, blood_onset_h=blood[0], blood_onset_lower=blood[1], blood_onset_upper=blood[2]
    )


def _with_expectation(density: Array, expected: Array) -> tuple[Array, Array]:
    """The posterior, and whether it is more likely than not that the expectation does not hold."""
    usual = (1 - UNEXPECTED_SHARE) * density * wrapped_normal(expected, np.full(len(expected), EXPECTATION_SD), DAY)
    other = UNEXPECTED_SHARE * density / density.shape[1]
    posterior = usual + other
    return posterior / posterior.sum(axis=1, keepdims=True), other.sum(axis=1) > usual.sum(axis=1)


def _flags_of_visits(flags: pd.Series, visits: Array) -> pd.Series:
    raised = flags.str.get_dummies(";").groupby(visits).max()
    joined = pd.Series("", raised.index)
    for name in raised:
        joined = with_flag(joined, str(name), raised[name].to_numpy(bool))
    return joined


def mean_hours(hours: Array, visits: Array) -> Array:
    """The circular mean of the clock times in each visit. Shapes: (draws,) in, (visits,) out."""
    return circle.to_time(group_means(circle.to_point(hours, DAY), visits), DAY)


def onset_accuracy(subjects: pd.DataFrame, truth: Array) -> pd.DataFrame:
    """The mean error of each way to tell onset, on the visits that have both a true onset and an estimate."""
    ways = {"blood": subjects["onset_h"]}
    if "expected_onset_h" in subjects:
        ways = {
            "blood and the expectation": subjects["onset_h"],
            "blood": subjects["blood_onset_h"],
            "the expectation": subjects["expected_onset_h"].fillna(USUAL_ONSET),
        }
    ways[f"{circle.clock_face(USUAL_ONSET)} for everyone"] = pd.Series(USUAL_ONSET, subjects.index)
    known = ~np.isnan(truth) & subjects["onset_h"].notna().to_numpy()
    errors = [pd.Series(circle.distance(hours.to_numpy(), truth, DAY)[known]).mean() for hours in ways.values()]
    return pd.DataFrame({"onset_from": list(ways), "visits": known.sum(), "mean_error": errors})
