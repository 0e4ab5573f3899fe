"""From each dish's or subject's own rhythm to that of their population, and to differences between populations.

Each dish counts once, however many points it has. So the intervals come from the scatter between dishes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, groups_of, observed_mean
from tissuetime.core.statistics import partial_conjunction, rayleigh_p, simes
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.differences import Tested
from tissuetime.methods.rhythms.effects import Effect, bounded, period_effect
from tissuetime.methods.rhythms.hypotheses import Hypothesis
from tissuetime.methods.rhythms.traces import COLUMNS, with_derived_columns
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.linear import LinearModel

_IN_STEP = 0.7  # the mean resultant length of peaks with an SD of about an eighth of the cycle
_ASPECTS = ("amplitude", "peak", "period", "damping")


@dataclass(frozen=True)
class Dishes:
    """The fits of some dishes' traces. The table has each dish's features in turn."""

    table: pd.DataFrame
    groups: Array  # each dish's code

    def take(self, chosen: Array) -> Self:
        """The dishes in a mask."""
        return type(self)(self.table[chosen.repeat(len(self.table) // len(chosen))], self.groups[chosen])

    def column(self, name: str) -> Array:
        """Shape: (dishes, features)."""
        return np.asarray(self.table[name].to_numpy().reshape(len(self.groups), -1))

    def of_rhythmic(self, name: str) -> Array:
        """The same, with NaN for a trace that has no rhythm, since its period or peak is only noise."""
        return np.where(self.column("rhythmic"), self.column(name), np.nan)

    @cached_property
    def points(self) -> Array:
        """Each rhythmic trace's first peak, as a point on the unit circle. Shape: (dishes, features, 2)."""
        return circle.to_point(self.of_rhythmic("peak_time") / self.column("period"), 1)

    @property
    def synchrony(self) -> Array:
        """The mean resultant length of the peaks: 1 where all dishes peak together."""
        return np.asarray(np.linalg.norm(observed_mean(self.points), axis=-1))

    @property
    def p_of_common_peak(self) -> Array:
        """Zero where the dishes are plainly in step, and otherwise Rayleigh's test."""
        return np.where(
            self.synchrony >= _IN_STEP, 0.0, rayleigh_p(self.synchrony, self.column("rhythmic").sum(axis=0))
        )

    def measures(self) -> dict[str, Array]:
        """What is averaged and compared. Peaks are in cycles, unwrapped about their own group's mean."""
        by_group = np.stack([group_means(self.points[..., side], self.groups) for side in (0, 1)], axis=-1)
        centres = circle.to_time(by_group, 1)[self.groups]
        peaks = centres + circle.difference(circle.to_time(self.points, 1), centres, 1)
        own = {name: self.column(name).astype(float) for name in ("amplitude", "mesor")}
        return own | {"peak": peaks, "period": self.of_rhythmic("period"), "damping": self.of_rhythmic("damping")}


def population_table(dishes: Dishes, criteria: Criteria) -> pd.DataFrame:
    """A row for each feature. Its p tests that at least half of the dishes have a rhythm, in step or not."""
    if len(dishes.groups) == 1:
        return dishes.table.reset_index(drop=True)
    pooled, design = replace(dishes, groups=0 * dishes.groups), Design.cosinor(len(dishes.groups)).without_rhythm()
    columns: dict[str, Array] = {}
    for name, values in pooled.measures().items():
        mean = Effect.of_one_row(_estimates(values, design, None, np.ones((1, 1)))[0], criteria.level)
        margin = np.where((~np.isnan(values)).sum(axis=0) > 1, mean.above, np.nan)
        if name == "peak":
            mean = replace(mean, value=circle.wrap(mean.value, 1))
            margin = np.where(dishes.p_of_common_peak > 1 - criteria.level, 0.5, np.minimum(margin, 0.5))
        columns |= {name: mean.value, f"{name}_lower": mean.value - margin, f"{name}_upper": mean.value + margin}

    table = pd.DataFrame(columns).rename(columns={"peak": "peak_time"})
    for name in ("peak_time", "peak_lower", "peak_upper"):
        table[name] *= table["period"]
    p, reasons = dishes.column("p").astype(float), pd.DataFrame(dishes.column("reason"))
    table = table.assign(
        amplitude_lower=table["amplitude_lower"].clip(lower=0),
        r2=observed_mean(dishes.column("r2").astype(float)),
        p=partial_conjunction(p, 0.5),
        n=dishes.column("n").sum(axis=0),
        reason=reasons.mode().iloc[0],
    )
    counts = {"subjects": (~np.isnan(p)).sum(axis=0), "rhythmic_subjects": dishes.column("rhythmic").sum(axis=0)}
    return (
        with_derived_columns(table)
        .reindex(columns=COLUMNS)
        .drop(columns="fitted_from")
        .assign(**counts, synchrony=dishes.synchrony)
    )


def _estimates(values: Array, design: Design, groups: Array | None, *contrasts: Array) -> list[ContrastEstimate]:
    """Of contrasts of the dishes' values. The linear model takes each feature's mean off, so that is put back."""
    model = LinearModel(values, design, np.zeros(len(values)), variance_groups=groups)
    estimates = model.fit(*contrasts).estimates
    return [
        replace(each, value=each.value + model.means[:, None] * contrast[:, 0])
        for each, contrast in zip(estimates, contrasts, strict=True)
    ]


def compare_dishes(dishes: Dishes, design: Design, hypothesis: Hypothesis, criteria: Criteria) -> Tested:
    """Each aspect is compared by Welch's test between the dishes, and Simes' method joins those tests."""
    # A dish's figures are modelled as a sample's level is.
    contrast, measures = hypothesis.level_contrast(design)[:, : len(design.level.names)], dishes.measures()
    sizes = np.bincount(dishes.groups)
    own_variances = dishes.groups if len(sizes) > 1 and sizes.min() > 1 else None
    period, signed = observed_mean(measures["period"]), contrast @ np.linalg.pinv(design.level.columns, 1e-8)

    p, tables = {}, [{"period": period, "larger_amplitude": _largest_mean(dishes)} for _ in hypothesis.comparisons]
    for name, values in measures.items():
        (estimate,) = _estimates(values, design.without_rhythm(), own_variances, contrast)
        if name == "peak":
            estimate = replace(estimate, value=circle.difference(estimate.value, 0, 1))
        scattered_p = _p_of_common_peaks(dishes, signed) if name == "peak" else 0.0
        p[name] = np.maximum(estimate.p_value(), scattered_p)
        for row, table in enumerate(tables):
            effect = Effect.of_one_row(estimate.part(slice(row, row + 1)), criteria.level)
            if name == "peak":
                effect = effect.given_rhythms(np.asarray(scattered_p), criteria.level, 0.5).times(period)
            table |= effect.columns(name)
    effects = {each.name: pd.DataFrame(table) for each, table in zip(hypothesis.comparisons, tables, strict=True)}
    return _tested(simes(np.array([p[name] for name in _ASPECTS])), p["mesor"], effects)


def _largest_mean(dishes: Dishes) -> Array:
    return np.asarray(np.fmax.reduce(group_means(dishes.column("amplitude").astype(float), dishes.groups)))


def _p_of_common_peaks(dishes: Dishes, weights: Array) -> Array:
    """The weakest evidence that a group's dishes peak together, among the groups that carry these weights."""
    compared = [rows for rows in groups_of(dishes.groups) if np.abs(weights[:, rows]).max() > 1e-8]
    masks = (np.isin(np.arange(len(dishes.groups)), rows) for rows in compared)
    return np.asarray(np.max([dishes.take(mask).p_of_common_peak for mask in masks], axis=0))


def compare_two_traces(name: str, own: pd.DataFrame, reference: pd.DataFrame, criteria: Criteria) -> Tested:
    """Where each group is one dish, only the two fits' own errors are known."""
    assert criteria.period_range is not None
    level, weakest_p = criteria.level, np.maximum(own["p"], reference["p"]).to_numpy()
    period = (own["period"] + reference["period"]).to_numpy() / 2
    peaks = [bounded(table, "peak_time", "peak") / table["period"].to_numpy() for table in (own, reference)]
    unknown = np.full(len(own), np.nan)
    effects = {
        "amplitude": Effect.between(bounded(own, "amplitude"), bounded(reference, "amplitude"), level),
        "mesor": Effect((own["mesor"] - reference["mesor"]).to_numpy(), unknown, unknown, unknown),
        "peak": Effect.between(peaks[0], peaks[1], level, cycle=1).given_rhythms(weakest_p, level, 0.5).times(period),
        "period": period_effect(own, reference, level, criteria.period_range),
        "damping": Effect.between(bounded(own, "damping"), bounded(reference, "damping"), level).given_rhythms(
            weakest_p, level, np.inf
        ),
    }
    columns = {"period": period, "larger_amplitude": np.maximum(own["amplitude"], reference["amplitude"]).to_numpy()}
    for aspect, effect in effects.items():
        columns |= effect.columns(aspect)
    return _tested(simes(np.array([effects[aspect].p for aspect in _ASPECTS])), unknown, {name: pd.DataFrame(columns)})


def _tested(p: Array, level_p: Array, effects: dict[str, pd.DataFrame]) -> Tested:
    return Tested(p, level_p, np.where(np.isnan(p), "too few dishes could be fitted", ""), effects)
