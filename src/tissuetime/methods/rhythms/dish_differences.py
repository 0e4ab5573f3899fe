"""Differences between populations of dishes, in amplitude, peak, period and damping."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, group_sums, groups_of, observed_mean
from tissuetime.core.statistics import simes
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.differences import Tested
from tissuetime.methods.rhythms.effects import Effect, bounded, period_effect
from tissuetime.methods.rhythms.hypotheses import Hypothesis
from tissuetime.methods.rhythms.periods import EDGE
from tissuetime.methods.rhythms.population import Dishes
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.linear import LinearModel

_ASPECTS = ("amplitude", "peak", "period", "damping")


def compare_dishes(dishes: Dishes, design: Design, hypothesis: Hypothesis, criteria: Criteria) -> Tested:
    """Each aspect is compared between the dishes, and Simes' method joins those tests."""
    # A dish's figures are modelled as a sample's level is.
    contrast = hypothesis.level_contrast(design)[:, : len(design.level.names)]
    weights = np.abs(contrast @ np.linalg.pinv(design.level.columns, 1e-8)).max(axis=0)
    compared = [
        dishes.of_group(dishes.groups[rows[0]]) for rows in groups_of(dishes.groups) if weights[rows].max() > 1e-8
    ]
    at_edge = np.any([each.is_at_edge for each in compared], axis=0)
    scattered_p = np.max([each.p_of_common_peak for each in compared], axis=0)
    measures = dishes.measures()
    period = observed_mean(measures["period"])

    p: dict[str, Array] = {}
    effects: list[dict[str, Effect]] = [{} for _ in hypothesis.comparisons]
    for name, values in measures.items():
        estimate = _estimate(values, design.without_rhythm(), dishes.groups, contrast)
        if name == "peak":
            estimate = replace(
                estimate, value=circle.difference(estimate.value / period[:, None], 0, 1) * period[:, None]
            )
        p[name] = np.maximum(estimate.p_value(), scattered_p if name == "peak" else 0)
        for row, own in enumerate(effects):
            effect = Effect.of_one_row(estimate.part(slice(row, row + 1)), criteria.level)
            own[name] = effect.given_rhythms(scattered_p, criteria.level, period / 2) if name == "peak" else effect
    larger = np.fmax.reduce(group_means(measures["amplitude"], dishes.groups))
    named = dict(zip((each.name for each in hypothesis.comparisons), effects, strict=True))
    return _tested(p, named, at_edge, period, larger)


def _estimate(values: Array, design: Design, groups: Array, contrast: Array) -> ContrastEstimate:
    """By Welch's test or by a pooled variance, whichever is less sure, since a few dishes may agree by chance."""
    model = LinearModel(values, design, np.zeros(len(values)), variance_groups=groups if groups.any() else None)
    fits = model.fit_each_way(contrast)
    pooled, apart = fits[0].estimates[0], fits[-1].estimates[0]
    has_own_variances = (group_sums(~np.isnan(values), groups) != 1).all(axis=0)
    return pooled.with_rows_of(apart, has_own_variances & (apart.p_value() > pooled.p_value()))


def compare_two_traces(name: str, own: pd.DataFrame, reference: pd.DataFrame, criteria: Criteria) -> Tested:
    """Where each group is one dish, only the two fits' own errors are known."""
    assert criteria.period_range is not None
    level, weakest_p = criteria.level, np.maximum(own["p"], reference["p"]).to_numpy()
    period = (own["period"] + reference["period"]).to_numpy() / 2
    peak, reference_peak = (bounded(table, "peak_time", "peak") for table in (own, reference))
    peak = peak - own["period"].to_numpy() * np.round(
        (peak[0] - reference_peak[0]) / period
    )  # the nearest of its peaks
    damping = Effect.between(bounded(own, "damping"), bounded(reference, "damping"), level)
    unknown = np.full(len(own), np.nan)
    effects = {
        "amplitude": Effect.between(bounded(own, "amplitude"), bounded(reference, "amplitude"), level),
        "mesor": Effect((own["mesor"] - reference["mesor"]).to_numpy(), unknown, unknown, unknown),
        "peak": Effect.between(peak, reference_peak, level).given_rhythms(weakest_p, level, period / 2),
        "period": period_effect(own, reference, level, criteria.period_range),
        "damping": damping.given_rhythms(weakest_p, level, np.inf),
    }
    at_edge = np.any([table["rhythmic"] & (table["reason"] == EDGE) for table in (own, reference)], axis=0)
    larger = np.maximum(own["amplitude"], reference["amplitude"]).to_numpy()
    return _tested({aspect: effect.p for aspect, effect in effects.items()}, {name: effects}, at_edge, period, larger)


def _tested(
    p: dict[str, Array], effects: dict[str, dict[str, Effect]], at_edge: Array, period: Array, larger: Array
) -> Tested:
    """A trace at the edge of the range is badly fitted. It shows only that its period is far off."""
    tables = {}
    for comparison, own in effects.items():
        table = pd.DataFrame({"period": period, "larger_amplitude": larger})
        for aspect, effect in own.items():
            table = table.assign(**effect.columns(aspect))
        table.loc[at_edge, table.filter(regex="^(amplitude|peak|damping)_").columns] = np.nan
        table.loc[at_edge, ["period_difference_lower", "period_difference_upper"]] = -np.inf, np.inf
        tables[comparison] = table
    joined = np.where(at_edge, p["period"], simes(np.array([p[aspect] for aspect in _ASPECTS])))
    reason = np.select([np.isnan(joined), at_edge], ["too few dishes could be fitted", EDGE], "")
    return Tested(joined, p["mesor"], reason, tables)
