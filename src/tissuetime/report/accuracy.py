"""Estimates against known times."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.errors import listing
from tissuetime.core.spelling import spell
from tissuetime.report.drawing import GREY, ORANGE, dots, error_curves
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = (
    "Errors on a cycle are taken the short way round, and a sample that could not be timed counts as a guess. The "
    "normalised AUC is exactly 1 - mean error / half the period. Intervals on the figures are 95% bootstrap "
    "intervals, resampling whole subjects where these were given."
)


def _against_truth(figure: Figure, scored: pd.DataFrame, period: float | None) -> None:
    axes, truth = figure.subplots(), scored["true_time"].to_numpy()
    ends = np.array([0, period] if period else [truth.min(), truth.max()])
    for half_width in (period / 12, period / 6) if period else ():
        axes.fill_between(ends, ends - half_width, ends + half_width, color=GREY, alpha=0.18, lw=0)
    axes.plot(ends, ends, color=GREY, lw=1)
    dots(axes, truth, truth + circle.difference(scored["time"], truth, period), scored["sample"])
    unit = " (h)" if period else ""
    axes.set(xlabel="True time" + unit, ylabel="Estimated time" + unit)


def _against_amplitude(figure: Figure, scored: pd.DataFrame) -> None:
    axes = figure.subplots()
    dots(axes, scored["amplitude"], scored["error"], scored["sample"])
    axes.axvline(0.5, color=ORANGE, ls="--")
    axes.set(xlabel="Amplitude", ylabel="Error (h)")


def accuracy_sentence(
    accuracy: pd.DataFrame, period: float | None, level: float | None = None, line_unit: str = ""
) -> str:
    """The mean and median error in words, with the intervals' coverage where that is known."""
    figures, unit = accuracy.set_index("metric"), " h" if period else f" {line_unit}".rstrip()
    mean = figures.loc["mean_error"]
    spread = f" (95% interval {mean['lower']:.2f} to {mean['upper']:.2f})" if pd.notna(mean["lower"]) else ""
    text = (
        f"The mean error is {mean['value']:.2f}{unit}{spread}, and the median "
        f"{figures.loc['median_error', 'value']:.2f}{unit}."
    )
    if "coverage" in figures.index:
        claimed = f"{level:.0%} " if level else ""
        text += f" The {claimed}intervals hold the true time for {figures.loc['coverage', 'value']:.0%} of samples."
    return text


def accuracy_section(
    scored: pd.DataFrame, accuracy: pd.DataFrame, period: float | None, title: str = "Accuracy"
) -> Section:
    """The section with the table of accuracy metrics, and plots of the estimates against the true times."""
    bands = f" The bands mark {period / 12:.3g} and {period / 6:.3g} h of error." if period else ""
    plots = [
        Plot(
            "against_truth",
            "Estimated against true time." + bands,
            partial(_against_truth, scored=scored, period=period),
        ),
        Plot(
            "error_curve",
            "The share of samples timed to within a given error. Higher is better.",
            partial(error_curves, errors={"estimates": scored["error"].to_numpy()}, period=period),
        ),
    ]
    if "amplitude" in scored:
        caption = "Error against amplitude. Samples left of the line are flagged low_amplitude."
        plots.append(Plot("error_by_amplitude", caption, partial(_against_amplitude, scored=scored)))
    return Section(title, "Each figure has a 95% bootstrap interval.", plots, accuracy, in_terminal=True)


def evaluation_page(
    tables: dict[str, pd.DataFrame],
    period: float | None,
    chance: float | None,
    alignment: circle.Alignment | None,
    from_ordering: bool,
) -> Page:
    """The page of evaluate: accuracy against chance, and any breakdowns by group and phase."""
    scored, accuracy = tables["errors"], tables["accuracy"]
    mean = accuracy["value"].iloc[0]
    headline = f"Mean error {mean:.2f}{' h' if period else ''} over {counted(len(scored), 'sample')}"
    findings = [accuracy_sentence(accuracy, period)]
    if alignment:
        reversal = "reversed and " if alignment.direction < 0 else ""
        findings.append(f"The estimates were first {reversal}turned by {alignment.shift:.2f} h to fit best.")
    elif from_ordering:
        findings.append(
            "These times come from an ordering, whose origin and direction may be arbitrary. If so, add "
            f"{spell('align', True)}."
        )
    if chance is not None:
        headline += f"; chance is {chance:.2f} h"
        findings.append("Chance is the better of random phases and one constant answer, for these very samples.")
    if "by_group" in tables and (by_group := tables["by_group"])["p_signed"].iloc[0] < 0.05:
        offsets = listing(
            f"{row.group} {row.mean_signed_error:+.2f}{' h' * bool(period)}" for row in by_group.itertuples()
        )
        findings.append(
            f"The groups' estimates are off in different ways (p = {by_group['p_signed'].iloc[0]:.2g}): {offsets}."
        )
    sections = [accuracy_section(scored, accuracy, period)]
    for name, title, text in (
        (
            "by_group",
            "By group",
            "Rank tests, by subject where given: p of the errors' sizes, and p_signed of their signs too.",
        ),
        (
            "versus",
            "Against the other estimates",
            "A negative difference favours the first. The paired test is by subject.",
        ),
        ("by_phase", "By phase", "Error and amplitude round the cycle."),
    ):
        if name in tables:
            sections.append(Section(title, text, table=tables[name], in_terminal=name != "by_phase"))
    sections.append(Section("Samples", table=scored))
    poor = chance is not None and mean > 0.75 * chance
    return Page("accuracy", headline, findings, sections, METHODS, tone="caution" if poor else "plain")
