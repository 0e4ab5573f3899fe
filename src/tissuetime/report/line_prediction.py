"""The page of predict with a model of time on a line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.card import Card
from tissuetime.core.flags import count_flags
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell
from tissuetime.report import calls
from tissuetime.report.calls import amount, axis_label
from tissuetime.report.drawing import BLUE, GREY, ORANGE, dots, panels, panels_size, short
from tissuetime.report.page import Page, counted, flagged_section, samples_section
from tissuetime.report.plot import Plot
from tissuetime.report.prediction import closing
from tissuetime.report.refinement import Likelihoods, curves_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_GENES, _MOST_DRAWN = 12, 300
_UNRELIABLE = "unlike_training|assay_unknown"


@dataclass(frozen=True)
class Genes:
    """The samples' values of a model's genes, with functions that give their likelihoods and fitted curves."""

    values: pd.DataFrame
    likelihoods: Likelihoods
    curves: Callable[[Array], tuple[Array, Array, Array, Array]]  # times, curves, SDs, and the values on their scale


def remarks(mapped: bool, taught_by: int, against_truth: bool) -> list[str]:
    """Sentences on what was assumed in mapping or calibrating the samples, and in scoring them against known times."""
    said = []
    if mapped:
        said.append(
            "Each gene was given the training data's mean and SD. That assumes that this cohort spans the same times "
            "as they did; if it does not, the order holds but the times are shifted or stretched."
        )
    if taught_by:
        said.append(
            f"This assay's offsets were learnt from the reported times of {counted(taught_by, 'sample')}, taken to be "
            f"on time on average. model.json holds them: give it as {spell('model')} for this lab's later samples."
        )
    if against_truth:
        said.append(
            f"{spell('time')} is taken as the truth. Give a day that was booked or estimated as "
            f"{spell('reported_time')}."
        )
    return said


def calibrated_card(card: Card, source: str, samples: int) -> Card:
    """A model's card, with a note on its training data that offsets were learnt from `source`."""
    learnt = f"Offsets were learnt from {samples:,} samples in {source}, so it is for that lab's assay."
    return msgspec.structs.replace(card, training_data=f"{card.training_data} {learnt}".strip())


def _some(estimates: pd.DataFrame) -> pd.DataFrame:
    timed = estimates.dropna(subset="time")
    return timed.iloc[:: -(-len(timed) // _MOST_DRAWN) or 1]


def _intervals(figure: Figure, estimates: pd.DataFrame, unit: str) -> None:
    axes, table = figure.subplots(), _some(estimates).sort_values("time")
    colours, rows = np.where(table["flags"].str.contains(_UNRELIABLE), ORANGE, BLUE), np.arange(len(table))
    axes.hlines(rows, table["lower"], table["upper"], colors=colours.tolist(), alpha=0.35)
    dots(axes, table["time"], rows, table["sample"], c=colours, alpha=1)
    if "reported" in table:
        axes.scatter(table["reported"], rows, marker="|", color="black", linewidths=1)
    names = [short(name, 14) for name in table["sample"]] if len(table) <= 20 else []
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel(axis_label("Estimated time", unit))


def _on_curves(figure: Figure, estimates: pd.DataFrame, genes: Genes, unit: str) -> None:
    table = _some(estimates)
    times, curves, sds, values = genes.curves(genes.values.to_numpy()[table.index])
    names = genes.values.columns[:_MOST_GENES]
    for gene, (axes, name) in enumerate(zip(panels(figure, len(names)), names, strict=True)):
        curve, half_width = curves[:, gene], 2 * sds[gene]
        axes.fill_between(times, curve - half_width, curve + half_width, color=GREY, alpha=0.25, lw=0)
        axes.plot(times, curve, color=GREY)
        if len(table) == 1:
            axes.hlines(values[:, gene], table["lower"], table["upper"], color=BLUE)
            axes.axvline(table.iloc[0].get("reported", np.nan), color="black", ls=":", lw=1)
        dots(axes, table["time"], values[:, gene], table["sample"], color=BLUE, s=40 if len(table) == 1 else 10)
        axes.set_title(short(name))
    figure.supxlabel(axis_label("Time", unit), size=10)
    figure.supylabel("log2 level", size=10)


def _headline(estimates: pd.DataFrame, unit: str) -> str:
    timed = estimates.dropna(subset="time")
    if not len(timed):
        return "No sample could be timed"
    if len(estimates) > 1:
        half_width = amount((timed["upper"] - timed["lower"]).median() / 2, unit)
        return f"Timed {len(timed):,} of {counted(len(estimates), 'sample')}, typically to within {half_width}"
    only = timed.iloc[0]
    where = (
        f"{short(only['sample'], 40)} is at {amount(only['time'], unit)} ({only['lower']:.1f} to {only['upper']:.1f})"
    )
    return f"{where}: {calls.IN_WORDS[only['call']]}" if only.get("call") else where


def _findings(estimates: pd.DataFrame, unit: str, limit: float, were_booked: bool) -> list[str]:
    findings, flags = [], count_flags(estimates["flags"])
    if "call" in estimates and (estimates["call"] != "").any():
        one = len(estimates) == 1
        findings.append(calls.of_one(estimates.iloc[0], unit, limit) if one else calls.of_all(estimates, unit, limit))
        findings.append(calls.assumption(were_booked))
    if unknown := flags.get("assay_unknown"):
        findings.append(
            f"{counted(unknown, 'sample')} may have been measured by another assay than the model's. Other primers or "
            "another reference gene can look just like time, so the intervals are wide. To learn this lab's offsets, "
            f"give ten or more of its samples with {spell('reported_time')}."
        )
    elif unlike := flags.get("unlike_training"):
        findings.append(f"{counted(unlike, 'sample')} unlike the model's training data, with wider intervals.")
    return findings


def line_prediction_page(
    tables: dict[str, pd.DataFrame],
    card: dict[str, Any],
    method: Method,
    level: float,
    remarks: list[str],
    genes: Genes,
    limit: float,
    were_booked: bool,
) -> Page:
    """The page of predict for time on a line: estimates, calls of early and late, and gene curves."""
    estimates, unit = tables["estimates"], card["unit"]
    timed = int(estimates["time"].notna().sum())
    zero = f"Time zero is {card['time_zero']}. Each interval is meant to hold the true time for {level:.0%} of samples."
    plots = []
    if timed:
        caption = "Each gene's usual course, with a band of two SDs, and the samples at their estimated times."
        if len(estimates) == 1:
            caption = "Each gene's usual course, with a band of two SDs. The dot is this sample, with its interval."
            caption += " The dotted line is its reported time." * ("reported" in estimates)
        draw = partial(_on_curves, estimates=estimates, genes=genes, unit=unit)
        plots.append(Plot("gene_curves", caption, draw, panels_size(min(genes.values.shape[1], _MOST_GENES))))
    caption = "Each sample's time and interval; orange ones may be from another assay."
    caption += " A black tick is its reported time." * ("reported" in estimates)
    plots.append(Plot("intervals", caption, partial(_intervals, estimates=estimates, unit=unit)))
    sections = [samples_section(estimates, plots), flagged_section(estimates)]
    if timed:
        sections.append(curves_section(estimates, genes.values, genes.likelihoods, unit))
    more_findings, more_sections = closing(tables, card, level)
    source = "its genes and its reported time" if "reported" in estimates else "its genes alone"
    return Page(
        "sample times",
        _headline(estimates, unit),
        [*_findings(estimates, unit, limit, were_booked), *remarks, zero, *more_findings],
        sections + more_sections,
        f"A saved model timed each sample from {source}. To make the model: {method.description}",
        method.citations,
        "caution" if 2 * estimates["flags"].str.contains(_UNRELIABLE).sum() > timed or not timed else "plain",
    )
