"""From tests of differences to their tables: q-values, and a class for each feature in each comparison."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.statistics import false_discovery_rate, simes
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.differences import Tested
from tissuetime.methods.rhythms.effects import Effect
from tissuetime.methods.rhythms.significance import weighted_q
from tissuetime.study.groups import Pair

CHANGES = ("same", "undecided", "lost", "gained", "changed", "arrhythmic")
SAME_PEAK, SAME_AMPLITUDE = 1 / 8, 0.5  # of the cycle, and of the larger amplitude
_NEAR_MISS_P, _NEAR_MISS_Q = 0.01, 0.25
_ONLY_FOR_CLASSES = ["larger_amplitude", "period"]
_ASPECTS = {"peak": "phase", "amplitude": "amplitude", "period": "period", "damping": "damping"}


def with_periods(tested: Tested, effect: Effect) -> Tested:
    """With the difference in period, which is one more way for rhythms to differ."""
    tables = {name: table.assign(**effect.columns("period")) for name, table in tested.effects.items()}
    return replace(
        tested, p=np.where(np.isnan(tested.p), np.nan, simes(np.array([tested.p, effect.p]))), effects=tables
    )


def comparison_tables(
    tested: list[Tested], pairs: list[Pair], by_group: dict[str, pd.DataFrame], pooled: pd.DataFrame, criteria: Criteria
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """A table for each pair of groups, and one for all the pairs together.

    Among several pairs, a feature differs only if Simes' test over the pairs calls it, and some pair's own test does.
    So the false discovery rate holds for each pair and for all, and no pair has a call that the whole lacks.
    """
    shared_q = pooled["q"].to_numpy()
    own_q = np.array([weighted_q(each.p, shared_q) for each in tested])
    p = simes(np.array([each.p for each in tested]))
    if len(pairs) > 1:
        own_q = np.maximum(own_q, weighted_q(p, shared_q))
    own_q = np.maximum(
        own_q, [_least_q([by_group[pair.group], by_group[pair.reference], pooled], criteria) for pair in pairs]
    )
    tables = {
        pair.name: _classed(each, q, by_group[pair.reference], by_group[pair.group], pooled, criteria)
        for pair, each, q in zip(pairs, tested, own_q, strict=True)
    }
    if len(pairs) == 1:
        return tables, tables[pairs[0].name]
    return tables, _together(tables, p, np.fmin.reduce(own_q), criteria.difference_q)


def _least_q(rhythms: list[pd.DataFrame], criteria: Criteria) -> Array:
    """With a least amplitude, a difference counts only as far as one of these tables shows so large a rhythm."""
    return np.asarray(np.nan_to_num(np.fmin.reduce([table["q"] for table in rhythms])) * bool(criteria.min_amplitude))


def _classed(
    tested: Tested, q: Array, reference: pd.DataFrame, own: pd.DataFrame, pooled: pd.DataFrame, criteria: Criteria
) -> pd.DataFrame:
    """Only the test of a difference makes a rhythm lost, gained or changed, and only its intervals make it the same."""
    (effects,) = tested.effects.values()
    differs, growth = q < criteria.difference_q, effects["amplitude_difference"]
    # Once a difference is established, a rhythm that only missed its group's cut is not taken to be absent.
    absent_before, absent_after = (
        ~table["rhythmic"] & ~((table["p"] < _NEAR_MISS_P) & (table["q"] < _NEAR_MISS_Q)) for table in (reference, own)
    )
    rhythmic = reference["rhythmic"] | own["rhythmic"] | pooled["rhythmic"]
    peak, amplitude = (
        np.maximum(-effects[f"{name}_difference_lower"], effects[f"{name}_difference_upper"])
        for name in ("peak", "amplitude")
    )
    alike = (peak < SAME_PEAK * effects["period"]) & (amplitude < SAME_AMPLITUDE * effects["larger_amplitude"])
    rules = {
        "": np.isnan(tested.p),
        "lost": differs & reference["rhythmic"] & absent_after & (growth < 0),
        "gained": differs & own["rhythmic"] & absent_before & (growth > 0),
        "changed": differs,
        "same": rhythmic & alike,
        "undecided": rhythmic,
    }
    change = _first_that_holds(rules)
    with_peaks = effects.assign(peak_difference_p=effects["peak_difference_p"].mask(absent_before | absent_after))
    return pd.concat(
        [
            pd.DataFrame({"p": tested.p, "q": q, "change": change}),
            effects.drop(columns=_ONLY_FOR_CLASSES),
            pd.DataFrame(
                {
                    "mesor_difference_q": false_discovery_rate(tested.level_p),
                    "reason": tested.reason,
                    "changed_in": _changed_in(with_peaks, change == "changed"),
                }
            ),
        ],
        axis=1,
    )


def _first_that_holds(rules: dict[str, Array | pd.Series], otherwise: str = "arrhythmic") -> Array:
    """For each feature, the name of the first rule that it meets."""
    met = np.array([*rules.values(), np.ones(len(rules[""]), bool)], bool)
    return np.asarray(np.array([*rules, otherwise], object)[met.argmax(axis=0)])


def _changed_in(effects: pd.DataFrame, differs: Array) -> Array:
    """What differs, among rhythms that do: each aspect whose own p is below 0.05, or "unclear" if none is."""
    aspects = {
        word: effects[column] < 0.05 for name, word in _ASPECTS.items() if (column := f"{name}_difference_p") in effects
    }
    if "period" in aspects and "damping" not in aspects:  # the others were measured at a period that fits neither group
        aspects = {word: found & (word == "period" or ~aspects["period"]) for word, found in aspects.items()}
    words = np.full(len(differs), "", object)
    found = np.array(list(aspects.values()))[:, differs].T
    words[differs] = [" and ".join(np.array(list(aspects))[row]) or "unclear" for row in found]
    return words


def _together(comparisons: dict[str, pd.DataFrame], p: Array, q: Array, fdr: float) -> pd.DataFrame:
    """A class that holds of every comparison that has a difference, or else of them all; then each one's columns."""
    tables = list(comparisons.values())
    each = np.array([table["change"] for table in tables], object)

    def only(*changes: str) -> Array:
        return np.asarray(np.isin(each, ["", *changes]).all(axis=0))

    no_difference = ("same", "undecided", "arrhythmic")
    rules: dict[str, Array | pd.Series] = {
        "": only(),
        "lost": (q < fdr) & only("lost"),
        "gained": (q < fdr) & only("gained"),
        "changed": ~only(*no_difference),
        "same": only("same"),
        "arrhythmic": only("arrhythmic"),
    }
    overall = pd.DataFrame({"p": p, "q": q, "change": _first_that_holds(rules, "undecided")})
    own = [table.drop(columns="reason").add_suffix(f"_{name}") for name, table in comparisons.items()]
    reason = np.full(len(p), "", object)
    for name, table in reversed(comparisons.items()):
        reason = np.where(table["reason"] != "", f"{name}: " + table["reason"].astype(object), reason)
    return pd.concat([overall, *own], axis=1).assign(reason=reason)


def term_tables(
    tested: dict[str, Tested], by_group: dict[str, pd.DataFrame], pooled: pd.DataFrame, criteria: Criteria
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests of each term, and the effects of each of its comparisons. Each term has its own q-values."""
    terms, effects = {}, {}
    for term, each in tested.items():
        q = np.maximum(weighted_q(each.p, pooled["q"].to_numpy()), _least_q([*by_group.values(), pooled], criteria))
        level_q = false_discovery_rate(each.level_p)
        terms[term] = pd.DataFrame(
            {"p": each.p, "q": q, "level_p": each.level_p, "level_q": level_q, "reason": each.reason}
        )
        for name, table in each.effects.items():
            changed_in = _changed_in(table, q < criteria.difference_q)
            effects[term, name] = table.drop(columns=_ONLY_FOR_CLASSES).assign(changed_in=changed_in)
    return stacked(terms, "term"), stacked(effects, "term", "comparison")


def stacked(tables: Mapping[Any, pd.DataFrame], *names: str) -> pd.DataFrame:
    """Tables one under another, with their keys in the first columns. Each row keeps its index."""
    return pd.concat(tables, names=list(names)).reset_index(list(names))


def overlap(members: pd.DataFrame) -> pd.DataFrame:
    """How many features are in each combination of lists. `members` has a True or False column for each list."""
    return members[members.any(axis=1)].value_counts().rename("features").reset_index()
