"""The page of overlap, and the plots of what several lists of rhythms share."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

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
