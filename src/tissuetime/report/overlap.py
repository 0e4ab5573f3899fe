"""The page of overlap, and the plots of what several lists of rhythms share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing
from tissuetime.report.drawing import GREY, short
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_IN_A_PLOT = 20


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


def _lag_matrix(figure: Figure, pairs: pd.DataFrame) -> None:
    names = list(dict.fromkeys([*pairs["first"], *pairs["second"]]))
    lags = pairs.pivot(index="second", columns="first", values="median_lag").reindex(index=names, columns=names)
    lags, axes = lags.fillna(-lags.T).to_numpy(), figure.subplots()
    largest = max(np.nanmax(np.abs(lags)), 1)
    image = axes.imshow(lags, cmap="RdBu_r", vmin=-largest, vmax=largest)
    labels = [short(name, 16) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90, size=8)
    axes.set_yticks(range(len(names)), labels, size=8)
    axes.set_facecolor("0.85")
    figure.colorbar(image, label="Row less column (h)", shrink=0.7)


def pairs_section(pairs: pd.DataFrame) -> Section:
    """How many rhythms each two lists share, and how those rhythms' peaks differ."""
    text = (
        "The lag is the second's peak less the first's, in hours, among the features that are rhythmic in both. "
        "Agreement is 1 if all of them have that lag, and 0 if their peaks are unrelated."
    )
    plots = []
    if pairs["median_lag"].count() > 1 and pairs["second"].nunique() < _MOST_IN_A_PLOT:
        caption = "The median difference in peak time. Grey pairs share too few rhythms."
        plots.append(Plot("lags", caption, partial(_lag_matrix, pairs=pairs), (4.6, 4.2)))
    return Section("Each pair", text, plots, pairs)


@dataclass(frozen=True)
class OverlapFacts:
    """As summary.json holds them."""

    kind: str  # of list, in words
    lists: list[str]
    shared: int  # the features that every list tested
    left_out: dict[str, str]  # each run that has no tested feature, with the reason
    naive_runs: list[str]


def overlap_page(tables: dict[str, pd.DataFrame], facts: OverlapFacts) -> Page:
    """The page of overlap: how many features fall in each combination of lists, which they are, and when they peak."""
    table = tables["overlap"]
    everywhere = int(table["features"][table.drop(columns="features").all(axis=1)].sum())
    names = " and ".join(facts.lists) if len(facts.lists) == 2 else f"all {len(facts.lists)} lists"
    headline = f"{counted(everywhere, 'feature')} {facts.kind} in {names}"
    if facts.left_out:
        headline += f", leaving out {listing(facts.left_out)}"
    if facts.naive_runs:
        headline = f"From a naive count ({listing(facts.naive_runs)}), which is not evidence of rhythm. {headline}"
    findings = [f"{name} is left out. {reason}." for name, reason in facts.left_out.items()]
    findings.append(
        f"Only the {counted(facts.shared, 'feature')} tested in every list count. A feature missing from one list may "
        "only have missed its cut."
    )

    caption = f"Features that are {facts.kind} in each combination of lists."
    plots = [Plot("overlap", caption, partial(overlap_diagram, table=table))] * bool(len(table))
    sections = [Section("Overlap", plots=plots, table=table, in_terminal=True)]
    if (pairs := tables.get("pairs")) is not None:
        sections.append(pairs_section(pairs))
        findings += [
            f"The {row.in_both:,} features rhythmic in both {row.first} and {row.second} peak a median of "
            f"{abs(row.median_lag):.1f} h {'earlier' if row.median_lag < 0 else 'later'} in {row.second}, and "
            f"{row.peaks_differ:,} differ in peak at q below 0.05."
            for row in pairs.dropna(subset="median_lag").itertuples()
            if len(pairs) <= 3
        ]
    sections.append(Section("Features", table=tables["membership"]))
    return Page(
        "overlap", headline, findings, sections, tone="caution" if facts.left_out or facts.naive_runs else "plain"
    )
