"""The page of order."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.methods.ordering.groups import Group
from tissuetime.report.drawing import GREY, dots, dots_by_label, legend, short
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, flagged_section, samples_section
from tissuetime.report.plot import Plot
from tissuetime.report.verdict import OrderingFacts
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VERDICT = (
    "A cycle was called supported if its ring was closed and beat a null that keeps all correlations between features "
    "and the spread of samples along each axis, or if marker genes varied together as their known peak order implies. "
    "It also had to remain once any column of the sample sheet that it followed was adjusted for."
)


def _plane(figure: Figure, points: Array, samples: pd.Series, colours: pd.Series, period: float | None) -> None:
    axes, numbers = figure.subplots(), pd.to_numeric(colours, errors="coerce")
    turn = np.linspace(0, 2 * np.pi, 100)
    axes.plot(np.sqrt(2) * np.cos(turn), np.sqrt(2) * np.sin(turn), color=GREY, lw=1, ls=":")
    if period or (colours.nunique() > 8 and numbers.notna().mean() > 0.5):
        style = {"cmap": "twilight_shifted", "vmin": 0, "vmax": period} if period else {"cmap": "viridis"}
        drawn = dots(
            axes,
            points[:, 0],
            points[:, 1],
            samples,
            c=numbers,
            edgecolors="#444",
            linewidths=0.3 * (len(points) < 600),
            alpha=1,
            **style,
        )
        figure.colorbar(drawn, label=short(colours.name, 30), shrink=0.8)
    else:
        labels = colours.where(colours.isin(colours.value_counts().index[:12]), "(other)")
        dots_by_label(axes, points[:, 0], points[:, 1], labels.to_numpy(str), samples=samples)
        legend(figure, axes)
    axes.set(aspect="equal", xticks=[], yticks=[], xlabel="Cosine direction", ylabel="Sine direction")


def _stability(figure: Figure, moves: Array, period: float) -> None:
    axes = figure.subplots()
    axes.hist(moves, bins=24, range=(0, period / 4))
    axes.set(xlabel="Mean move of a sample (h)", ylabel="Orderings")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _ring_section(estimates: pd.DataFrame, parts: list[Group], sheet: pd.DataFrame, period: float) -> Section:
    rows = np.concatenate([part.rows for part in parts])
    points = np.vstack([part.ordered.plane for part in parts])
    caption = (
        "Samples in the fitted plane, coloured by {}. A clean cycle shows as a ring. In human cohorts the amplitude "
        "varies, so samples need not lie on a ring."
    )
    times = estimates["time"].iloc[rows].rename("Inferred time (h)")
    plane = partial(_plane, points=points, samples=estimates["sample"].iloc[rows])
    by_time = partial(plane, colours=times, period=period)
    plots = [Plot("plane", caption.format("inferred time"), by_time, choice="inferred time")]
    for name, column in sheet.items():
        repeats_or_numbers = column.nunique() < len(column) or pd.to_numeric(column, errors="coerce").notna().all()
        if column.nunique() > 1 and repeats_or_numbers and len(plots) <= 16:
            draw = partial(plane, colours=column.iloc[rows], period=None)
            plots.append(Plot(f"plane_{len(plots)}", caption.format(name), draw, choice=name))
    moves = np.concatenate([part.ordered.resampled for part in parts]) * period
    stability = (
        "The ordering was found again without each tenth of the features. A sample typically moved "
        f"{np.median(moves):.1f} h."
    )
    plots.append(Plot("stability", stability, partial(_stability, moves=moves, period=period)))
    return Section("The ring and its stability", plots=plots)


def _in_inferred_order(estimates: pd.DataFrame, study: Study, period: float) -> Measurements:
    ordered = estimates.dropna(subset="time")
    values = study.values if len(ordered) == len(estimates) else study.values[ordered.index]
    groups = ordered["group"].to_numpy(str) if "group" in ordered else None
    samples, times = pd.Index(ordered["sample"]), ordered["time"].to_numpy()
    return Measurements(values, samples, study.features, times, period, groups, axis="Inferred time (h)")


def _features_section(features: pd.DataFrame, study: Study, measured: Measurements, shown: list[int]) -> Section:
    by_peak = features.head(150).sort_values("peak_time").index.to_numpy()
    plots = [
        measured.heat_map("The best-fitting features in inferred order.", by_peak),
        *measured.curve_plots("top_features", "The best-fitting features.", features.index[:6].tolist()),
        *measured.curve_plots("named_features", f"The features named with {spell('show')}.", shown),
    ]
    table = features[["feature", "peak_time", "amplitude", "r2"]]
    if study.symbols is not None:
        table = table.assign(symbol=study.symbols[table.index].array)
    warning = (
        "These features helped to make the ordering, so they look rhythmic even on a false one. To test for rhythms, "
        f"give these results to {spell_verb('rhythms', 'ordering')}."
    )
    return Section("Features round the cycle", warning, plots, table, draws=True)


def _outliers_section(facts: OrderingFacts) -> Section:
    rows = [("sample", name) for name in facts.outlier_samples] + [("feature", name) for name in facts.outlier_features]
    return Section("Outliers", "" if rows else "There are none.", table=pd.DataFrame(rows, columns=["outlier", "name"]))


def _how_well(estimates: pd.DataFrame, facts: OrderingFacts) -> list[str]:
    half_width = (estimates["upper"] - estimates["lower"]).median() / 2
    findings = [f"A typical sample's {facts.level:.0%} interval extends {half_width:.1f} h to either side."]
    if near_centre := int(estimates["flags"].str.contains("near_centre").sum()):
        findings.append(f"Too near the middle of the ring to be timed: {near_centre:,} of {len(estimates):,} samples.")
    gap = circle.largest_gap(estimates["time"].dropna().to_numpy(), facts.period)
    if gap > facts.period / 3:
        findings.append(f"The samples are from part of the cycle: a stretch of {gap:.0f} h has none.")
    if not facts.markers_used:
        findings.append("That shows a cycle, not that it is circadian: the cell cycle or feeding could make one too.")
    return findings


def ordering_page(
    tables: dict[str, pd.DataFrame],
    parts: list[Group],
    study: Study,
    shown: list[int],
    facts: OrderingFacts,
    method: Method,
) -> Page:
    """The page of order: whether a cycle is supported, the fitted ring, its features and any outliers."""
    estimates, supported = tables["estimates"], all(part.ordered.verdict.supported for part in parts)
    findings = []
    for part in parts:
        label = (f"{part.name}: " if part.name else "") + (
            "The evidence" if part.ordered.verdict.supported else "Why not"
        )
        findings.append(f"{label}: {part.ordered.verdict.reason}. {part.ordered.verdict.advice}".strip())
    if supported:
        headline = "Supported: the samples lie on a cycle"
        findings += _how_well(estimates, facts)
    else:
        headline = "Unsupported: the data do not show a cycle, so these times should not be used"
    findings.append(facts.time_zero)
    measured = _in_inferred_order(estimates, study, facts.period)
    sections = [
        _ring_section(estimates, parts, study.sheet.cells, facts.period),
        _features_section(tables["features"], study, measured, shown),
        _outliers_section(facts),
        flagged_section(estimates),
        samples_section(estimates),
    ]
    methods = f"{method.description} {_VERDICT}"
    return Page(
        "sample ordering",
        headline,
        findings,
        sections,
        methods,
        method.citations,
        "plain" if supported else "caution",
        measured,
    )
