"""The page of rhythms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.core.arrays import Array
from tissuetime.core.flags import WrongLabels
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms.facts import RhythmFacts
from tissuetime.report import differences, recordings
from tissuetime.report.drawing import COLOURS, dial, feature_names, short
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot
from tissuetime.study.description import Description
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAIVE = "Naive count, not a test: "
_RHYTHMS_COMPARED = (
    "Rhythms were compared by Wald tests of the interaction with the cosine and sine of time, each group keeping its "
    "own variance."
)
_DISHES_COMPARED = "Amplitude, peak, period and damping were each compared, and Simes' method joined those tests."
_WEIGHTED_FDR = (
    "Those p-values were adjusted by a weighted Benjamini-Hochberg method, with weights that follow the strength of "
    "the rhythm in the groups together."
)
_PATTERNS = (
    "Each feature was given the pattern of shared rhythms (Weger et al. 2021) with the highest posterior probability, "
    "under a prior that was estimated from all features."
)


@dataclass(frozen=True)
class Answer:
    """All that was found in a study, or in one part of it."""

    tables: dict[str, pd.DataFrame]
    facts: RhythmFacts
    study: Study
    shown: list[int]  # the places of the features that the user named
    method: Method
    caveat: str  # what the reader must know before any count
    wrong: WrongLabels | None


def _roses_across(count: int) -> int:
    return min(count, 2 if count <= 6 else 4)


def _roses(figure: Figure, peaks: dict[str, Array], period: float) -> None:
    columns = _roses_across(len(peaks))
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


def _rhythm_findings(table: pd.DataFrame, facts: RhythmFacts, description: Description) -> list[str]:
    findings = [*facts.warnings, *facts.loading]
    if facts.period_range and facts.rhythmic > 1:
        called = table[table["rhythmic"]]
        findings.append(f"The rhythms' median period is {called['period'].median():.3g} h.")
        if (at_edge := (called["reason"] != "").sum()) and not facts.damped:
            findings.append(
                f"For {at_edge:,} it is at the edge of the range, so the true one may lie beyond, or be a trend."
            )
    if table["p"].notna().any():
        # The base of logs cannot be seen from their values.
        as_given = description.scale is not None and description.scale.name == "log" and description.units != "SDs"
        units = "the units of the logs that were given" if as_given else description.units
        above = f", for an amplitude above {facts.min_amplitude:g}" * bool(facts.min_amplitude)
        findings.append(f"A feature is called rhythmic at {facts.rule}{above}. Amplitudes are in {units}.")
    if untested := table["reason"][table["p"].isna()].value_counts().to_dict():
        findings.append("Not tested: " + "; ".join(f"{count:,} ({reason})" for reason, count in untested.items()) + ".")
    if "origin" in table and facts.rhythmic:
        findings.append(
            f"{(table['origin'] == 'harmonic of 24 h').sum():,} of these look like the harmonic of a 24 h rhythm, and "
            f"{(table['origin'] == '12 h').sum():,} like 12 h rhythms in their own right."
        )
    return findings


def peak_roses(peaks: dict[str, Array], period: float) -> list[Plot]:
    """One plot of each list's peak times on a dial, or none if all are empty."""
    if not any(map(len, peaks.values())):
        return []
    columns = _roses_across(len(peaks))
    size = (4.6, 4.2) if columns == 1 else (2.3 * columns, max(2.7 * -(-len(peaks) // columns), 3.4))
    caption = "When rhythmic features peak (h). The ring marks the tallest bar's count."
    return [Plot("peak_times", caption, partial(_roses, peaks=peaks, period=period), size)]


def _rhythms_section(
    tables: dict[str, pd.DataFrame], measured: Measurements, shown: list[int], period: float
) -> Section:
    table, plots = tables["rhythms"], []
    called = table[table["rhythmic"]].sort_values("p")
    peaks = {"rhythmic": called["peak_time"].to_numpy()}
    if (each := tables.get("rhythms_by_group")) is not None:
        peaks = {name: part["peak_time"][part["rhythmic"]].to_numpy() for name, part in each.groupby("group")}
    if measured.periods is None:
        plots += peak_roses(peaks, period)
    if len(called) and measured.periods is None:
        by_peak = called.head(300).sort_values("peak_time").index.to_numpy()
        plots.append(measured.heat_map("The most significant features, by peak time.", by_peak))
    if len(called) and measured.periods is not None:
        plots.append(Plot("periods", "The rhythmic features' periods.", partial(_periods, periods=called["period"])))
    plots += measured.curve_plots("top_features", "The most significant features.", called.index[:6].tolist())
    plots += measured.curve_plots("named_features", f"The features named with {spell('show')}.", shown)
    title = "Rhythms" if each is None else "Rhythms of all groups together"
    return Section(title, "The full table is in rhythms.csv.", plots, table.sort_values("p"), draws=True)


def methods_paragraph(answer: Answer) -> list[str]:
    """Its sentences."""
    facts, samples, design = answer.facts, answer.tables["tested_samples"], answer.study.description.design
    searched = facts.period_range and not facts.damped
    inferred = facts.ordering_verdict and not facts.naive and not facts.times_by_model
    compared = facts.pairs or facts.terms
    sentences: list[tuple[object, str]] = [
        (samples["loading"].count(), "Each sample's total signal or depth was removed by a median over the features."),
        (samples["unit"].duplicated().any(), "Repeated measurements of a sample were averaged."),
        (True, answer.method.description),
        (facts.harmonics > 1, f"The curves had {facts.harmonics} harmonics."),
        (searched, "Each feature's period was searched for, and its p-value is adjusted for the search."),
        (facts.min_amplitude, f"The null hypothesis was an amplitude of at most {facts.min_amplitude:g}."),
        (facts.adjusted_for, f"The covariates were {', '.join(facts.adjusted_for)}."),
        (facts.subjects_repeat and not facts.damped, "Each subject had its own level, as a random effect."),
        (facts.random_rhythms, "The subjects' own rhythms were accounted for by a cluster-robust covariance."),
        (inferred, "Times were inferred, and each feature was tested against times inferred without it."),
        (facts.times_by_model, "Times were predicted by a model, whose own genes were not tested."),
        *((True, step) for step in facts.steps),
        (True, f"Features were called rhythmic at {facts.rule}."),
        (
            design,
            f"The terms were {design}. Each was tested at the mean over the others, with levels weighted equally.",
        ),
        (compared, _DISHES_COMPARED if facts.damped else _RHYTHMS_COMPARED),
        (facts.pairs and searched, "Periods were compared too, and the two tests were joined by Simes' method."),
        (compared, _WEIGHTED_FDR),
        (facts.patterns, _PATTERNS),
    ]
    return [sentence for applies, sentence in sentences if applies]


def measurements(answer: Answer) -> Measurements:
    """What the curves are drawn from."""
    facts, table, samples = answer.facts, answer.tables["rhythms"], answer.tables["tested_samples"]
    return Measurements(
        answer.study.values,
        pd.Index(samples["sample"]),
        pd.Index(feature_names(table)),
        samples["time"].to_numpy(),
        facts.period,
        samples["group"].to_numpy(str) if facts.groups else None,
        facts.harmonics,
        table["period"].to_numpy() if facts.period_range else None,
        "Inferred time (h)" if facts.ordering_verdict else "Time (h)",
    )


def _headline(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> str:
    if not (tested := int(tables["rhythms"]["p"].count())):
        return "No feature could be tested for a rhythm"
    if facts.damped and len(tables["rhythms"]) == 1:
        return recordings.headline(facts, tables)
    if facts.pairs or facts.terms:
        return differences.headline(facts, tables)
    kind = (
        "a rhythm of {:g} to {:g} h".format(*facts.period_range)
        if facts.period_range
        else f"a {facts.period:g} h rhythm"
    )
    return f"{facts.rhythmic:,} of {counted(tested, 'tested feature')} {'has' if tested == 1 else 'have'} {kind}"


def rhythms_page(answer: Answer) -> Page:
    """The page of rhythms: the rhythmic features and, where there are groups or terms, how their rhythms differ."""
    tables, facts, is_tested = answer.tables, answer.facts, bool(answer.tables["rhythms"]["p"].count())
    measured = None if facts.damped else measurements(answer)
    findings, sections = [answer.caveat] * bool(answer.caveat), []
    if measured is None:
        findings += recordings.findings(facts, tables)
        sections += recordings.sections(facts, tables, answer.study, answer.shown)
    if is_tested:
        findings += [] if facts.damped and len(tables["rhythms"]) == 1 else differences.findings(facts, tables)
        sections += differences.sections(facts, tables, measured)
    if measured is not None:
        sections.append(_rhythms_section(tables, measured, answer.shown, facts.period))
    return Page(
        "rhythms",
        NAIVE * facts.naive + _headline(facts, tables),
        findings + _rhythm_findings(tables["rhythms"], facts, answer.study.description),
        sections,
        " ".join(methods_paragraph(answer)),
        [*answer.method.citations, citations.FDR, *[citations.DRYR] * bool(facts.patterns)],
        "caution" if answer.caveat or facts.warnings or not is_tested else "plain",
        measured,
    )
