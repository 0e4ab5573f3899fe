"""The page of correct."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.core.errors import listing
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.methods.correction.results import HITS, CorrectionFacts, PairFacts
from tissuetime.report.drawing import COLOURS, GREY, dots, feature_names, legend, strips
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot
from tissuetime.study.estimated_times import SETS_TIMES
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DIFFERS_P, _BORNE_OUT, _MANY_DIFFER = 0.05, 0.4, 0.05
_MOST_NAMED = 6


@dataclass(frozen=True)
class Shown:
    """What the plots are drawn from."""

    study: Study
    features: list[int]  # that the user named


def _amount(number: float, facts: CorrectionFacts) -> str:
    return f"{abs(number):.1f} {facts.unit}".strip()


def _headline(facts: CorrectionFacts) -> str:
    pairs = list(facts.comparisons.values())
    if not any(pair.separable for pair in pairs):
        return "Group and time cannot be separated in these samples, so nothing is called different"
    if len(pairs) > 1:
        counts = ", ".join(f"{pair.differ:,} in {pair.group}" for pair in pairs if pair.separable)
        return f"With time taken out, features differ from {pairs[0].reference}: {counts}"
    (pair,) = pairs
    result = f"{pair.differ:,} of {counted(pair.tested, 'feature')} differ in level"
    if pair.p_time_gap >= _DIFFERS_P or pair.group in facts.clock_not_seen or pair.reference in facts.clock_not_seen:
        return f"With time taken out, {result}"
    return f"The groups differ in time. With that taken out, {result}, not {pair.differ_ignoring_time:,}"


def _time_findings(pair: PairFacts, facts: CorrectionFacts) -> list[str]:
    """Whether time differs, and what else could make it seem to."""
    way = "later" if pair.time_gap > 0 else "earlier"
    gap = f"{_amount(pair.time_gap, facts)} {way} than {pair.reference}"
    unseen = [name for name in (pair.reference, pair.group) if name in facts.clock_not_seen]
    if not pair.separable and facts.times_estimated:
        return [
            f"The samples of {pair.group} look {gap}, with almost no overlap. They were taken at other times, or their "
            f"clock is shifted or stopped. Ignoring time would call {counted(pair.differ_ignoring_time, 'feature')}.",
            f"If the times were recorded, give them as {spell('time')}, even if they are all the same.",
        ]
    if not pair.separable:
        return [
            f"{pair.group} and {pair.reference} share almost no times, so a rhythm cannot be told from a difference "
            f"between them. Ignoring time would call {counted(pair.differ_ignoring_time, 'feature')}. Sample both at "
            "the same times, or over overlapping ones."
        ]
    if len(unseen) == 2:
        return ["No rhythm is seen in either group, as when all samples are from one hour, so none was taken out."]
    if unseen:
        return [
            f"The clock is not seen to run in {unseen[0]}. It has stopped, or that group was sampled at one hour; only "
            "recorded times can tell. Whatever looks like a time of day was taken out, and with it any such effect of "
            "a stopped clock."
        ]
    if pair.p_time_gap >= _DIFFERS_P:
        return [f"The times of {pair.group} and {pair.reference} do not clearly differ (p = {pair.p_time_gap:.2g})."]
    verb = "look as if taken" if facts.times_estimated else "were taken"
    findings = [f"The samples of {pair.group} {verb} {gap} on average (p = {pair.p_time_gap:.2g})."]
    if pair.gap_borne_out is not None and pair.gap_borne_out < _BORNE_OUT:
        findings.append(
            "The other rhythmic features do not bear that gap out, so the genes that set the times differ for another "
            "reason. Only the gap that the other features show was taken out."
        )
    elif facts.times_estimated:
        state = "advanced" if pair.time_gap > 0 else "delayed"
        cause = f"their {'clock' if facts.period else 'tissue'} is {state}"
        verb = spell_verb("assess" if facts.period else "refine")
        findings.append(
            f"Either they were, or {cause}, perhaps by the condition itself. These data cannot tell which, "
            f"and the effects of both are taken out. Recorded times can: give them to {verb}."
        )
    return findings


def _findings(levels: pd.DataFrame, facts: CorrectionFacts) -> list[str]:
    findings = [sentence for pair in facts.comparisons.values() for sentence in _time_findings(pair, facts)]
    findings += facts.warnings
    if not any(pair.separable for pair in facts.comparisons.values()):
        return findings
    findings.append(f"Time explains {facts.time_explains:.0%} of the average feature's variance within the groups.")
    for hit, words in (
        (("disappears", "lose their call"), ("appears", "gain one")) if len(facts.comparisons) == 1 else ()
    ):
        if len(rows := levels[levels["hit"] == hit].sort_values("q" if hit == "appears" else "q_ignoring_time")):
            findings.append(
                f"Against a plain test, {len(rows):,} {words}: {listing(feature_names(rows), _MOST_NAMED)}."
            )
    if facts.hidden_factors:
        findings.append(
            f"The p-values also allow for {counted(facts.hidden_factors, 'hidden factor')}, or noise that many "
            "features share. That too gains and loses calls. The intervals do not use it."
        )
    if facts.rhythms_differ > _MANY_DIFFER:
        findings.append(
            f"The rhythms themselves differ between the groups in {facts.rhythms_differ:.0%} of the features, whose "
            f"difference in level then depends on the hour. {spell_verb('rhythms', 'group')} tests that."
        )
    if facts.period is None and not facts.times_estimated:
        findings.append(
            "Only the recorded time was taken out. Tissue that is ahead of it or behind still counts as a difference. "
            f"To take that out too, give the results of {spell_verb('refine')} as {spell('estimates')}."
        )
    if facts.genes:
        findings.append(
            f"The {counted(len(facts.genes), 'feature')} that set the times are not tested, and are listed apart."
        )
    untested = levels["reason"][levels["p"].isna() & (levels["reason"] != SETS_TIMES)].value_counts()
    if len(untested):
        findings.append("Not tested: " + "; ".join(f"{count:,} ({why})" for why, count in untested.items()) + ".")
    return findings


def _times(figure: Figure, samples: pd.DataFrame, facts: CorrectionFacts) -> None:
    axes, times = figure.subplots(), samples["time"].to_numpy()
    strips(
        axes,
        circle.wrap(times, facts.period) if facts.period else times,
        samples["group"].to_numpy(str),
        samples["sample"],
    )
    axes.set_xlabel(_axis(facts))
    if facts.period:
        axes.set(xlim=(0, facts.period), xticks=np.linspace(0, facts.period, 5))


def _axis(facts: CorrectionFacts) -> str:
    return ("Estimated time" if facts.times_estimated else "Time") + f" ({facts.unit})" * bool(facts.unit)


def _before_and_after(figure: Figure, levels: pd.DataFrame) -> None:
    axes = figure.subplots()
    for hit, colour in zip(("", *HITS), (GREY, *COLOURS), strict=False):
        if len(own := levels[(levels["hit"] == hit) & levels["p"].notna()]):
            style = {"label": f"{hit} ({len(own):,})", "s": 8} if hit else {"s": 3, "alpha": 0.3}
            dots(
                axes,
                own["difference_ignoring_time"],
                own["difference"],
                feature_names(own) if hit else None,
                color=colour,
                **style,
            )
    axes.axline((0, 0), slope=1, color=GREY, ls=":", lw=1)
    axes.set(xlabel="Difference, ignoring time", ylabel="Difference, with time taken out")
    legend(figure, axes)


def _counts(facts: CorrectionFacts) -> pd.DataFrame:
    rows = [
        {"group": pair.group, "time gap": pair.time_gap, "p": pair.p_time_gap, "differ": pair.differ, **pair.hits}
        for pair in facts.comparisons.values()
    ]
    return pd.DataFrame(rows)


def _methods(facts: CorrectionFacts) -> str:
    curve = f"curve of {counted(facts.harmonics, 'harmonic')}" if facts.period else "smooth curve"
    sentences: list[tuple[object, str]] = [
        (True, f"Times were from {facts.times_from}."),
        (True, f"Each feature's log2 values were fitted by a level for each group and one {curve} in time."),
        (facts.adjusted_for, f"The covariates were {', '.join(facts.adjusted_for)}."),
        *((True, step) for step in facts.steps),
        (True, "Variances were moderated and curves shrunk over the features by empirical Bayes."),
        (facts.times_estimated, "The gap between the groups' times was estimated again from all features' curves."),
        (True, "Differences were tested by t tests that included the uncertainty of each curve."),
        (
            facts.hidden_factors,
            f"Simes' method joined the tests with and without {counted(facts.hidden_factors, 'hidden factor')}.",
        ),
        (facts.genes, f"The {len(facts.genes)} features that set the times were not tested."),
        (True, f"Differences were called at a Benjamini-Hochberg q below {facts.fdr:g}."),
    ]
    return " ".join(sentence for applies, sentence in sentences if applies)


def correction_page(tables: dict[str, pd.DataFrame], facts: CorrectionFacts, shown: Shown) -> Page:
    """Whether time differs between the groups, and what differs once it is taken out."""
    levels, study = tables["levels"], shown.study
    names = pd.Index(feature_names(levels[~levels.index.duplicated()]))
    measured = Measurements(
        study.values, study.samples, names, study.times, facts.period, study.labels("group"), axis=_axis(facts)
    )
    height = 1.6 + 0.5 * len(study.group_names)
    plots = [
        Plot(
            "times",
            "Each sample's time.",
            partial(_times, samples=tables["covariates"], facts=facts),
            (4.6, max(height, 3.2)),
        )
    ]
    if levels["p"].count():
        caption = "Each feature's difference in log2, before and after. Time moved those that are off the line."
        plots.append(Plot("before_and_after", caption, partial(_before_and_after, levels=levels)))
    several = len(facts.comparisons) > 1
    sections = [
        Section("Time and the groups", plots=plots, table=_counts(facts) if several else None, in_terminal=True)
    ]

    curves = []
    if facts.period:
        lost = levels[levels["hit"] == "disappears"].sort_values("q_ignoring_time").index.unique()[:4].tolist()
        curves = measured.curve_plots("disappeared", "The clearest calls that disappear.", lost)
        curves += measured.curve_plots("named_features", f"The features named with {spell('show')}.", shown.features)
    text = "Each is the group less the reference. corrected.csv has the values without time, for plots only."
    is_apart = levels["reason"] == SETS_TIMES
    sections.append(
        Section(
            "Differences in level", text, curves, levels[~is_apart].sort_values(["p", "q_ignoring_time"]), draws=True
        )
    )
    if is_apart.any():
        text = "A real difference in one of these moves the times, and so hides a part of itself. They are not tested."
        own = levels[is_apart].filter(["feature", "symbol", "group", "difference", "difference_ignoring_time"])
        sections.append(Section("The features that set the times", text, table=own, draws=True))
    is_sound = all(pair.separable for pair in facts.comparisons.values()) and not facts.warnings
    return Page(
        "levels with time taken out",
        _headline(facts),
        _findings(levels, facts),
        sections,
        _methods(facts),
        [citations.MODERATION, citations.FDR],
        "plain" if is_sound and len(facts.clock_not_seen) in (0, len(study.group_names)) else "caution",
        measured,
    )
