"""The parts of a page of rhythms that compare: pairs of groups, the terms of a formula, and patterns."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core.spelling import spell, spell_verb
from tissuetime.methods.rhythms import patterns
from tissuetime.methods.rhythms.changes import CHANGES
from tissuetime.methods.rhythms.facts import RhythmFacts
from tissuetime.report.drawing import BLUE, COLOURS, GREY, short
from tissuetime.report.measurements import Measurements
from tissuetime.report.overlap import overlap_diagram
from tissuetime.report.page import Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SIDE_BY_SIDE, _MOST_PATTERNS = 4, 12
_HAS_PEAK = 0.05  # p; a flat line's peak is noise
_LIKELY = 0.8


def differing(changes: dict[str, int]) -> int:
    """How many features differ, from the count of each class."""
    return changes["lost"] + changes["gained"] + changes["changed"]


def headline(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> str:
    """Of the pairs that are compared, or else of the formula's terms."""
    if facts.pairs:
        tested = counted(sum(facts.changes.values()), "tested feature")
        return f"{differing(facts.changes):,} of {tested} differ in rhythm between the groups"
    tested = counted(tables["terms"].index[tables["terms"]["p"].notna()].nunique(), "tested feature")
    return f"Of {tested}, the rhythm changes " + ", ".join(
        f"in {counts['rhythm']:,} with {term}" for term, counts in facts.terms.items()
    )


def findings(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> list[str]:
    """What stands under that headline."""
    found = _of_one_pair(facts, tables["differences"]) if len(facts.pairs) == 1 else []
    if facts.groups and not facts.damped:
        called = tables["rhythms_by_group"].groupby("group", sort=False)["rhythmic"].sum()
        found.append(
            "Rhythmic in each group alone: "
            + ", ".join(f"{count:,} in {name}" for name, count in called.items())
            + f"; in all together, {facts.rhythmic:,}. These counts also follow each group's size and noise, so they "
            "show no difference by themselves."
        )
    if any(counts["undecided"] for counts in facts.comparisons.values()):
        found.append(
            f"A rhythm counts as the same if the peaks are shown to be within {facts.same_within['hours']:.3g} h of "
            f"each other, and the amplitudes within {facts.same_within['share_of_amplitude']:.0%}. If it is shown "
            "neither alike nor different, it is undecided."
            + f" {spell_verb('plan')} says from these results how many samples would decide."
            * (not facts.period_range)
        )
    if len(facts.groups) > patterns.MOST_GROUPS and len(facts.pairs) == len(facts.groups) - 1:
        found.append(
            f"If groups have their own controls, name each pair with {spell('contrast')}. For patterns of shared "
            f"rhythms, keep at most {patterns.MOST_GROUPS} groups with {spell('only')}."
        )
    return found


def _of_one_pair(facts: RhythmFacts, differences: pd.DataFrame) -> list[str]:
    (pair,), (counts,) = facts.pairs, facts.comparisons.values()
    classes = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES)
    level = f" The level differs in {counts['level differs']:,}." if "level differs" in counts else ""
    found = [f"{pair.group} against {pair.reference}: {classes}.{level}"]
    if len(aspects := differences["changed_in"][differences["change"] == "changed"].value_counts()):
        found.append("What changed: " + "; ".join(f"{what} in {count:,}" for what, count in aspects.items()) + ".")
    for count, shift in facts.peak_shifts.values():
        found.append(
            f"The {count:,} features rhythmic in both {pair.reference} and {pair.group} peak a median of "
            f"{abs(shift):.1f} h {'earlier' if shift < 0 else 'later'} in {pair.group}. That describes them; it is not "
            "a test."
        )
    return found


def counts_table(facts: RhythmFacts) -> pd.DataFrame:
    """A row for each pair, with the count of each class."""
    rows = []
    for pair in facts.pairs:
        counts, shift = facts.comparisons[pair.name], facts.peak_shifts.get(pair.name, (0, np.nan))[1]
        rows.append({"comparison": f"{pair.group} against {pair.reference}", **counts, "median peak shift": shift})
    return pd.DataFrame(rows)


def terms_table(facts: RhythmFacts) -> pd.DataFrame:
    """A row for each term, with the number of features whose rhythm and level it changes."""
    rows = [(term, counts["rhythm"], counts["level"]) for term, counts in facts.terms.items()]
    return pd.DataFrame(rows, columns=["term", "changes the rhythm", "changes the level"])


def sections(facts: RhythmFacts, tables: dict[str, pd.DataFrame], measured: Measurements | None) -> list[Section]:
    """Without `measured`, no curves are drawn."""
    found = []
    if len(facts.pairs) > 1:
        text = "Each row's classes add up to the tested features. A difference in level may come with any class."
        found.append(Section("Each comparison", text, table=counts_table(facts), in_terminal=True))
    if facts.pairs:
        found.append(_pairs_section(facts, tables, measured))
    if facts.terms:
        text = (
            "A factor's effect is its mean over the other factors' levels, and over any quantity's values. Where an "
            "interaction is found, that effect depends on the other term."
        )
        found.append(Section("Terms", text, table=terms_table(facts), in_terminal=True))
        found += [_term_section(term, number, tables, measured) for number, term in enumerate(facts.terms, 1)]
    if facts.patterns:
        found.append(_patterns_section(tables["patterns"], len(facts.groups)))
    return found


def _with_own_fits(differences: pd.DataFrame, by_group: pd.DataFrame) -> pd.DataFrame:
    """Each group's peak and amplitude come first, where the groups are few enough to stand side by side."""
    groups = list(by_group.groupby("group", sort=False))
    if len(groups) > _MOST_SIDE_BY_SIDE:
        return differences
    peaks = {f"peak time in {name}": part["peak_time"].where(part["p"] < _HAS_PEAK) for name, part in groups}
    amplitudes = {f"amplitude in {name}": part["amplitude"] for name, part in groups}
    return pd.concat([pd.DataFrame(peaks | amplitudes), differences], axis=1)


def _pairs_section(facts: RhythmFacts, tables: dict[str, pd.DataFrame], measured: Measurements | None) -> Section:
    table, plots = tables["differences"], []
    text = f"Differences are {facts.pairs[0].group} less {facts.pairs[0].reference}."
    if len(facts.pairs) > 1:
        table = table.filter(
            ["feature", "symbol", "p", "q", "change", *(f"change_{pair.name}" for pair in facts.pairs)]
        )
        text = "The size of each difference is in comparisons.csv."
    ranked = _with_own_fits(table, tables["rhythms_by_group"]).sort_values("p")
    if measured is None:
        return Section("Differences between groups", text, table=ranked)
    for change in ("lost", "gained", "changed"):
        clearest = ranked.index[ranked["change"] == change][:4].tolist()
        plots += measured.curve_plots(change, f"The clearest {change} rhythms.", clearest)
    if len(tables["overlap"]):
        caption = (
            "Features called rhythmic in each combination of groups. Lists overstate differences, since a feature can "
            "just miss one cut: trust the test of differences."
        )
        plots.append(Plot("overlap", caption, partial(overlap_diagram, table=tables["overlap"])))
    return Section("Differences between groups", text, plots, ranked, draws=True)


def _term_section(term: str, number: int, tables: dict[str, pd.DataFrame], measured: Measurements | None) -> Section:
    tests, effects = (tables[name][tables[name]["term"] == term].drop(columns="term") for name in ("terms", "effects"))
    comparisons = effects["comparison"].unique()
    text = "The size of each effect is in effects.csv."
    if len(comparisons) == 1:
        text = f"Differences are {comparisons[0]}."
        tests = tests.join(effects[effects.columns.difference([*tests.columns, "comparison"], sort=False)])
    ranked, plots = tests.sort_values("p"), []
    if measured is not None and measured.groups is not None:
        clearest = ranked.index[ranked["q"] < 0.05][:4].tolist()
        plots = measured.curve_plots(f"term_{number}", f"The rhythms that change most clearly with {term}.", clearest)
    return Section(f"Effects of {term}", text, plots, ranked, draws=measured is not None)


def _patterns_section(table: pd.DataFrame, groups: int) -> Section:
    table = table[table["probability"].notna()]
    names = list(table.columns[table.columns.get_loc("pattern") + 1 :][:groups])
    counts = table.assign(likely=table["probability"] >= _LIKELY).groupby(names)["likely"].agg(["size", "sum"])
    counts = counts.sort_values("size", ascending=False).head(_MOST_PATTERNS).reset_index()
    caption = (
        "Features by their likeliest pattern. Groups with one number share a rhythm, and an empty dot has none. The "
        f"dark part of each bar has a probability of {_LIKELY:g} or more."
    )
    text = (
        "In a pattern, = joins groups whose rhythms are not told apart, and | separates rhythms. Groups in which none "
        "is seen are left out. A small study can miss both a weak rhythm and a small difference."
    )
    order = np.lexsort([-table["probability"], ~table[names].any(axis=1).to_numpy(bool)])
    ranked = table.drop(columns=names).iloc[order]
    return Section(
        "Patterns", text, [Plot("patterns", caption, partial(_pattern_bars, counts=counts))], ranked, draws=True
    )


def _pattern_bars(figure: Figure, counts: pd.DataFrame) -> None:
    numbers, places = counts.iloc[:, :-2], np.arange(len(counts))
    bars, key = figure.subplots(2, 1, sharex=True, height_ratios=[3, max(1, numbers.shape[1] / 2.5)])
    bars.bar_label(bars.bar(places, counts.iloc[:, -2], color=BLUE, alpha=0.35), size=8)
    bars.bar(places, counts.iloc[:, -1], color=BLUE)
    bars.set(ylabel="Features", xticks=[])
    for row, (_, own) in enumerate(numbers.items()):
        key.scatter(
            places, np.full(len(own), row), s=130, c=[COLOURS[n - 1] if n else "white" for n in own], edgecolors=GREY
        )
        for place, number in zip(places[own > 0], own[own > 0], strict=True):
            key.text(place, row, str(number), ha="center", va="center", size=7, color="white")
    key.set_yticks(range(numbers.shape[1]), [short(name, 20) for name in numbers])
    key.set_ylim(numbers.shape[1] - 0.4, -0.6)
    key.spines[:].set_visible(False)
