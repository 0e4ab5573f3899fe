"""The page of evaluate against measured melatonin onsets."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.methods.clocks.agreement import OnsetFacts
from tissuetime.report.drawing import BLUE, GREY, ORANGE, dots
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_METHODS = (
    "Each onset was estimated as a draw's clock time less its phase. Draws that shared a measured onset were counted "
    "once. Differences were taken on the circle, as estimate less measurement. The limits of agreement are their mean "
    "and 1.96 SDs either side, and concordance is Lin's coefficient. The 95% intervals are from resampling subjects."
)
_NARROW = 2.0  # hours: the SD of onsets below which a guess is hard to beat


def _from_noon(onsets: pd.DataFrame) -> pd.Series:
    """The measured onsets on an axis that does not cut them in two."""
    centre = circle.median(onsets["measured_h"].to_numpy(), 24)
    return pd.Series(centre + circle.difference(onsets["measured_h"].to_numpy(), centre, 24))


def _as_clock(axes: Axes, which: str) -> None:
    axis = getattr(axes, f"{which}axis")
    axis.get_major_locator().set_params(nbins=5, integer=True)
    axis.set_major_formatter(lambda hours, _: circle.clock_face(hours))


def _bland_altman(figure: Figure, onsets: pd.DataFrame, figures: pd.Series) -> None:
    axes = figure.subplots()
    axes.axhline(0, color=GREY, lw=0.8)
    for name, style in (("bias", "-"), ("lower_limit", "--"), ("upper_limit", "--")):
        if not np.isnan(figures[name]):
            axes.axhline(figures[name], color=ORANGE, ls=style, lw=1)
    dots(axes, _from_noon(onsets) + onsets["difference"] / 2, onsets["difference"], onsets["subject"], color=BLUE)
    axes.set(xlabel="Mean of the estimated and measured onsets", ylabel="Estimated less measured (h)")
    _as_clock(axes, "x")


def _against_measured(figure: Figure, onsets: pd.DataFrame) -> None:
    axes, measured = figure.subplots(), _from_noon(onsets)
    dots(axes, measured, measured + onsets["difference"], onsets["subject"], color=BLUE)
    axes.axline((measured[0], measured[0]), slope=1, color=GREY, ls=":")
    axes.set(xlabel="Measured onset", ylabel="Estimated onset")
    _as_clock(axes, "x")
    _as_clock(axes, "y")


def _against_guess(onsets: pd.DataFrame, facts: OnsetFacts) -> str:
    gain, lower, upper = facts.gain_over_guess
    if lower > 0:
        return f"The estimates are better than that guess, by {gain:.2f} h (95% interval {lower:.2f} to {upper:.2f})."
    verdict = "worse than" if upper < 0 else "not clearly better than"
    spread = _from_noon(onsets).std()
    cause = f" These onsets have an SD of only {spread:.1f} h, which favours a guess." if spread < _NARROW else ""
    return f"The estimates are {verdict} that guess, which needs no blood.{cause}"


def agreement_page(tables: dict[str, pd.DataFrame], facts: OnsetFacts) -> Page:
    """Bias, limits of agreement and concordance, beside the guess."""
    onsets, figures = tables["onsets"], tables["accuracy"].set_index("metric")["value"]
    findings = [
        _against_guess(onsets, facts),
        f"The estimates are {abs(figures['bias']):.2f} h {'late' if figures['bias'] > 0 else 'early'} on average.",
        f"Compared: {counted(facts.visits, 'measured onset')} of {counted(facts.subjects, 'subject')}, from "
        f"{counted(facts.draws, 'draw')}. Each onset counts once.",
    ]
    if facts.visits > 1:
        findings[1] += (
            f" The 95% limits of agreement are {figures['lower_limit']:+.1f} to {figures['upper_limit']:+.1f} h, and "
            f"the concordance is {figures['concordance']:.2f}."
        )
    caption = "A Bland-Altman plot, with the bias and the limits of agreement."
    plots = [
        Plot("bland_altman", caption, partial(_bland_altman, onsets=onsets, figures=figures)),
        Plot("onsets", "Each visit's onset. The line is perfect agreement.", partial(_against_measured, onsets=onsets)),
    ]
    text = f"Each figure has a 95% bootstrap interval. The guess is {facts.guess}."
    sections = [Section("Agreement", text, plots, tables["accuracy"], in_terminal=True)]
    sections += [Section("By group", table=tables["by_group"], in_terminal=True)] if "by_group" in tables else []
    return Page(
        "agreement with measured onsets",
        f"Melatonin onset is off by {figures['mean_error']:.2f} h on average; {facts.guess} is off by "
        f"{facts.guess_error:.2f} h",
        findings,
        [*sections, Section("Visits", table=onsets)],
        _METHODS,
        [citations.BLAND_ALTMAN, citations.CONCORDANCE],
        "plain" if facts.gain_over_guess[1] > 0 else "caution",
    )
