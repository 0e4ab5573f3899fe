"""The page of rhythms where each part of a study, such as each tissue, was analysed alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core import citations
from tissuetime.core.arrays import observed_mean
from tissuetime.core.record import said_once
from tissuetime.methods.rhythms.facts import PartsFacts
from tissuetime.report import differences
from tissuetime.report.measurements import Measurements
from tissuetime.report.overlap import pairs_section
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.rhythms import NAIVE, Answer, measurements, methods_paragraph, peak_roses

_MOST_DRAWN = 16


def _each_part(facts: PartsFacts, parts: dict[str, Answer]) -> pd.DataFrame:
    rows = []
    for name, part in parts.items():
        row = {facts.by: name, "samples": len(part.study), "tested": part.tables["rhythms"]["p"].count()}
        row["rhythmic features"] = part.facts.rhythmic
        if part.facts.period_range:
            row["median period"] = part.tables["rhythms"].query("rhythmic")["period"].median()
        if part.facts.pairs:
            row["differ between groups"] = differences.differing(part.facts.changes)
        rows.append(row | {f"change with {term}": counts["rhythm"] for term, counts in part.facts.terms.items()})
    return pd.DataFrame(rows)


def _methods(facts: PartsFacts, parts: dict[str, Answer]) -> str:
    """What was done in every part, and then what in only some."""
    paragraphs = {name: methods_paragraph(part) for name, part in parts.items()}
    sentences = []
    for sentence in dict.fromkeys(sentence for own in paragraphs.values() for sentence in own):
        names = [name for name, own in paragraphs.items() if sentence in own]
        sentences.append(sentence if len(names) == len(parts) else f"In {', '.join(names)}: {sentence}")
    compared = "Peak times were compared between the parts in which a feature was rhythmic, by Cochran's Q test."
    return " ".join([f"Each {facts.by} was normalised and analysed alone.", *sentences, compared])


def parts_page(tables: dict[str, pd.DataFrame], facts: PartsFacts, parts: dict[str, Answer]) -> Page:
    """What each part shows, which rhythms the parts share, and how their peaks differ."""
    first, shared = next(iter(parts.values())), tables["shared"]
    somewhere, everywhere = shared["rhythmic_in"] > 0, shared["rhythmic_in"] == len(parts)
    count, column = counted(int(somewhere.sum()), "feature"), facts.by.removeprefix("by_")
    headline = f"{count} rhythmic in some {column}, and {everywhere.sum():,} in every one"
    if first.caveat:
        headline = NAIVE + headline if facts.naive else "No feature could be tested for a rhythm"
    warnings = said_once({name: part.facts.warnings + part.facts.loading for name, part in parts.items()})
    findings = [
        f"Of the {(shared['rhythmic_in'] > 1).sum():,} that are rhythmic in two or more, "
        f"{(shared['peaks_differ_q'] < 0.05).sum():,} differ in peak time at q below 0.05. A feature missing from one "
        "list may only have missed its cut.",
        *warnings,
    ]

    ranked = shared[somewhere].sort_values(["rhythmic_in", "peak_range"], ascending=[False, True])
    measured, plots = None, []
    if not first.facts.period_range:
        measured = _side_by_side(parts)
        plots = measured.curve_plots(
            "shared", f"The most widely shared rhythms, about each {facts.by}'s mean.", ranked.index[:4].tolist()
        )
        called = tables["rhythms"][tables["rhythms"]["rhythmic"]].groupby(facts.by, sort=False)["peak_time"]
        plots += peak_roses({name: times.to_numpy() for name, times in list(called)[:_MOST_DRAWN]}, facts.period)
    sections = [
        Section(f"Each {facts.by}", table=_each_part(facts, parts), in_terminal=True),
        Section("Shared rhythms", "A peak is given where the feature is rhythmic.", plots, ranked, draws=bool(plots)),
        pairs_section(tables["pairs"]),
    ]
    for name, title in (("differences", "Differences between groups"), ("terms", "Effects of the design's terms")):
        if name in tables:
            own = tables[name].filter(["feature", "symbol", facts.by, "term", "p", "q", "change", "changed_in"])
            text = f"Those at q below 0.05. All are in {name}.csv."
            sections.append(Section(title, text, table=own[own["q"] < 0.05].sort_values("p"), draws=bool(plots)))
    cited = [*first.method.citations, citations.FDR]
    return Page(
        "rhythms",
        headline,
        [first.caveat, *findings] if first.caveat else findings,
        sections,
        _methods(facts, parts),
        cited,
        "caution" if first.caveat or warnings or facts.left_out else "plain",
        measured,
    )


def _side_by_side(parts: dict[str, Answer]) -> Measurements:
    """All parts' samples, each about its own part's mean, with the parts as the groups."""
    own = [measurements(part) for part in parts.values()]
    return replace(
        own[0],
        values=np.vstack([each.values - observed_mean(each.values) for each in own]),
        samples=own[0].samples.append([each.samples for each in own[1:]]),
        times=np.concatenate([each.times for each in own]),
        groups=np.repeat(list(parts), [len(each.times) for each in own]),
    )
