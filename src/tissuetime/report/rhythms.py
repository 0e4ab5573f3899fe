"""The pages of rhythms and overlap."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.core.arrays import Array
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms.facts import RhythmFacts
from tissuetime.report.drawing import COLOURS, GREY, dial, feature_names, short
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot
from tissuetime.study.description import Description
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SIDE_BY_SIDE = 4
_HAS_PEAK = 0.05  # p; a flat line's peak is noise


def _roses(figure: Figure, peaks: dict[str, Array], period: float) -> None:
    columns = min(len(peaks), 2)
    for place, (name, times) in enumerate(peaks.items()):
        axes = dial(figure, period, -(-len(peaks) // columns), columns, place + 1)
        counts, edges = np.histogram(circle.to_angle(circle.wrap(times, period), period), 24, (0, 2 * np.pi))
        axes.bar(
            edges[:-1],
            counts,
            np.diff(edges),
            align="edge",
            color=COLOURS[place % len(COLOURS)],
            edgecolor="white",
            lw=0.5,
        )
        axes.set_title(f"{short(name, 16)} ({len(times):,})", pad=16)
        axes.set_yticks([counts.max()] if counts.any() else [])
        axes.tick_params(labelsize=8, pad=0)


def _periods(figure: Figure, periods: pd.Series) -> None:
    axes = figure.subplots()
    axes.hist(periods, 30)
    axes.set(xlabel="Period (h)", ylabel="Features")


def overlap_diagram(figure: Figure, table: pd.DataFrame) -> None:
    """An UpSet plot: a bar for each combination of lists, with dots below that say which."""
    table = table.head(12)
    members, places = table.drop(columns="features"), np.arange(len(table))
    bars, key = figure.subplots(2, 1, sharex=True, height_ratios=[3, max(1, members.shape[1] / 2.5)])
    bars.bar_label(bars.bar(places, table["features"]), size=9)
    bars.set(ylabel="Features", xticks=[])
    for row, (_, inside) in enumerate(members.items()):
        key.scatter(
            places, np.full(len(table), row), s=70, c=np.where(inside, "black", GREY), alpha=np.where(inside, 1, 0.25)
        )
    key.set_yticks(range(members.shape[1]), [short(name.removeprefix("in "), 20) for name in members])
    key.set_ylim(members.shape[1] - 0.5, -0.5)
    key.spines[:].set_visible(False)


def _rhythm_findings(table: pd.DataFrame, facts: RhythmFacts, description: Description) -> list[str]:
    findings = [*facts.warnings, *facts.loading]
    if facts.period_range and facts.rhythmic:
        called = table[table["rhythmic"]]
        findings.append(
            f"Their median period is {called['period'].median():.3g} h. For {(called['reason'] != '').sum():,} it is "
            "at the edge of the range, so the true one may lie beyond, or be a trend."
        )
    if table["p"].notna().any():
        # The base of logs cannot be seen from their values.
        as_given = description.scale is not None and description.scale.name == "log" and description.units != "SDs"
        units = "the units of the logs that were given" if as_given else description.units
        findings.append(f"A feature is called rhythmic at {facts.rule}. Amplitudes are in {units}.")
    if untested := table["reason"][table["p"].isna()].value_counts().to_dict():
        findings.append("Not tested: " + "; ".join(f"{count:,} ({reason})" for reason, count in untested.items()) + ".")
    if "origin" in table and facts.rhythmic:
        findings.append(
            f"{(table['origin'] == 'harmonic of 24 h').sum():,} of these look like the harmonic of a 24 h rhythm, and "
            f"{(table['origin'] == '12 h').sum():,} like 12 h rhythms in their own right."
        )
    return findings


def _difference_answer(by_group: pd.DataFrame, facts: RhythmFacts) -> tuple[str, list[str]]:
    """The headline and the findings."""
    changes, reference, within = facts.changes, facts.groups[0], facts.same_within
    differing = changes["lost"] + changes["gained"] + changes["changed"]
    headline = (
        f"{differing:,} of {counted(sum(changes.values()), 'tested feature')} differ in rhythm between the groups"
    )
    findings = [
        f"{name} against {reference}: " + ", ".join(f"{count:,} {change}" for change, count in counts.items()) + "."
        for name, counts in facts.comparisons.items()
    ]
    called = by_group.groupby("group", sort=False)["rhythmic"].sum()
    findings.append(
        "Rhythmic in each group alone: "
        + ", ".join(f"{count:,} in {name}" for name, count in called.items())
        + ". These counts also follow each group's size and noise, so they show no difference by themselves."
    )
    findings.append(
        f"A rhythm counts as the same if the peaks are shown to be within {within['hours']:.3g} h of each other, and "
        f"the amplitudes within {within['share_of_amplitude']:.0%}. If it is shown neither alike nor different, it is "
        "undecided."
    )
    for name, (count, shift) in facts.peak_shifts.items():
        findings.append(
            f"The {count:,} features rhythmic in both {reference} and {name} peak a median of {abs(shift):.1f} h "
            f"{'earlier' if shift < 0 else 'later'} in {name}. That describes them; it is not a test."
        )
    return headline, findings


def _with_own_fits(differences: pd.DataFrame, by_group: pd.DataFrame) -> pd.DataFrame:
    """Each group's peak and amplitude come first, where the groups are few enough to stand side by side."""
    groups = list(by_group.groupby("group", sort=False))
    if len(groups) > _MOST_SIDE_BY_SIDE:
        return differences
    peaks = {f"peak time in {name}": part["peak_time"].where(part["p"] < _HAS_PEAK) for name, part in groups}
    amplitudes = {f"amplitude in {name}": part["amplitude"] for name, part in groups}
    return pd.concat([pd.DataFrame(peaks | amplitudes), differences], axis=1)


def _differences_section(tables: dict[str, pd.DataFrame], reference: str, measured: Measurements) -> Section:
    ranked, plots = _with_own_fits(tables["differences"], tables["rhythms_by_group"]).sort_values("p"), []
    for change in ("lost", "gained", "changed"):
        clearest = ranked.index[ranked["change"] == change][:4].tolist()
        plots += measured.curve_plots(change, f"The clearest {change} rhythms.", clearest)
    if len(tables["overlap"]):
        caption = (
            "Features called rhythmic in each combination of groups. Lists overstate differences, since a feature can "
            "just miss one cut: trust the test of differences."
        )
        plots.append(Plot("overlap", caption, partial(overlap_diagram, table=tables["overlap"])))
    return Section(
        "Differences between groups", f"Differences are each group less {reference}.", plots, ranked, draws=True
    )


def _rhythms_section(
    tables: dict[str, pd.DataFrame], measured: Measurements, shown: list[int], period: float
) -> Section:
    table, plots = tables["rhythms"], []
    called = table[table["rhythmic"]].sort_values("p")
    peaks, height = {"rhythmic": called["peak_time"].to_numpy()}, 4.2
    if (each := tables.get("rhythms_by_group")) is not None:
        peaks = {name: part["peak_time"][part["rhythmic"]].to_numpy() for name, part in each.groupby("group")}
        height = max(2.7 * -(-len(peaks) // 2), 3.4)
    if any(map(len, peaks.values())) and measured.periods is None:
        caption = "When rhythmic features peak (h). The ring marks the tallest bar's count."
        plots.append(Plot("peak_times", caption, partial(_roses, peaks=peaks, period=period), (4.6, height)))
    if len(called) and measured.periods is None:
        by_peak = called.head(300).sort_values("peak_time").index.to_numpy()
        plots.append(measured.heat_map("The most significant features, by peak time.", by_peak))
    if len(called) and measured.periods is not None:
        plots.append(Plot("periods", "The rhythmic features' periods.", partial(_periods, periods=called["period"])))
    plots += measured.curve_plots("top_features", "The most significant features.", called.index[:6].tolist())
    plots += measured.curve_plots("named_features", f"The features named with {spell('show')}.", shown)
    title = "Rhythms" if each is None else "Rhythms of all groups together"
    return Section(title, "The full table is in rhythms.csv.", plots, table.sort_values("p"), draws=True)


def _methods(facts: RhythmFacts, method: Method, samples: pd.DataFrame) -> str:
    inferred = facts.ordering_verdict and not facts.naive
    random_rhythms = "The scatter of the subjects' own rhythms was accounted for by a cluster-robust covariance."
    sentences = {
        "Each sample's total signal or depth was removed by a median over the features.": samples["loading"]
        .notna()
        .any(),
        "Repeated measurements of a sample were averaged.": samples["unit"].duplicated().any(),
        method.description: True,
        f"The curves had {facts.harmonics} harmonics.": facts.harmonics > 1,
        "Each feature's period was searched for, and its p-value is adjusted for the search.": facts.period_range,
        f"The covariates were {', '.join(facts.adjusted_for)}.": facts.adjusted_for,
        "Each subject had its own level, as a random effect.": facts.subjects_repeat,
        random_rhythms: facts.random_rhythms,
        "Times were inferred, and each feature was tested against times inferred without it.": inferred,
        " ".join(facts.steps): True,
        f"Features were called rhythmic at {facts.rule}.": True,
        "Each group was compared with the reference by a Wald test of the group-by-time interaction, each keeping its "
        "own variance. Those p-values were adjusted by a weighted Benjamini-Hochberg method, with weights that "
        "follow the strength of the rhythm in the groups together.": facts.groups,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def rhythms_page(
    tables: dict[str, pd.DataFrame],
    facts: RhythmFacts,
    study: Study,
    shown: list[int],
    method: Method,
    caveat: str,
) -> Page:
    """The page of rhythms: the rhythmic features and, where there are groups, how their rhythms differ."""
    table, samples, period = tables["rhythms"], tables["tested_samples"], facts.period
    groups = samples["group"].to_numpy(str) if facts.groups else None
    measured = Measurements(
        study.values,
        pd.Index(samples["sample"]),
        pd.Index(feature_names(table)),
        samples["time"].to_numpy(),
        period,
        groups,
        facts.harmonics,
        table["period"].to_numpy() if facts.period_range else None,
        "Inferred time (h)" if facts.ordering_verdict else "Time (h)",
    )
    findings, sections = (
        _rhythm_findings(table, facts, study.description),
        [_rhythms_section(tables, measured, shown, period)],
    )
    tested = int(table["p"].notna().sum())
    if not tested:
        headline = "No feature could be tested for a rhythm"
    elif groups is None:
        kind = (
            "a rhythm of {:g} to {:g} h".format(*facts.period_range) if facts.period_range else f"a {period:g} h rhythm"
        )
        headline = (
            f"{facts.rhythmic:,} of {counted(tested, 'tested feature')} {'has' if tested == 1 else 'have'} {kind}"
        )
    else:
        headline, first_findings = _difference_answer(tables["rhythms_by_group"], facts)
        findings = first_findings + findings
        sections.insert(0, _differences_section(tables, facts.groups[0], measured))
    return Page(
        "rhythms",
        "Naive count, not a test: " + headline if facts.naive else headline,
        [caveat, *findings] if caveat else findings,
        sections,
        _methods(facts, method, samples),
        [*method.citations, citations.FDR],
        "caution" if caveat or facts.warnings or not tested else "plain",
        measured,
    )


def overlap_page(tables: dict[str, pd.DataFrame], which: str, shared: int) -> Page:
    """The page of overlap: how many features fall in each combination of lists, and which they are."""
    table = tables["overlap"]
    everywhere = int(table["features"][table.drop(columns="features").all(axis=1)].sum())
    plots = [
        Plot(
            "overlap", f"Features that are {which} in each combination of lists.", partial(overlap_diagram, table=table)
        )
    ] * bool(len(table))
    findings = [
        f"Only the {counted(shared, 'feature')} tested in every run count. A feature missing from one list may only "
        "have missed its cut."
    ]
    sections = [
        Section("Overlap", plots=plots, table=table, in_terminal=True),
        Section("Features", table=tables["membership"]),
    ]
    return Page("overlap", f"{counted(everywhere, 'feature')} {which} in every list", findings, sections)
