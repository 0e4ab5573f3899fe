"""The page of panel, and its model's card."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import msgspec
import pandas as pd

from tissuetime.core.card import Card
from tissuetime.core.errors import listing
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.methods.clocks.cutting import PanelFacts
from tissuetime.report.drawing import BLUE, ORANGE
from tissuetime.report.page import Page, Section
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHODS = (
    "From a trained clock, the gene that added least to the precision of time was dropped, again and again, given the "
    "genes' curves and correlations. The expected error is that of simulated samples, with twice the variance of the "
    "training data and the usual differences in phase between labs."
)


def panel_card(whole: Card, facts: PanelFacts) -> Card:
    """The whole model's held-out figures are not the panel's, so they are left out."""
    limit = (
        f"In simulation, its mean error in a calibrated cohort is {facts.expected_error:.1f} h. It was not measured."
    )
    title = f"A panel of {len(facts.genes)} genes, cut from: {whole.title}"
    return msgspec.structs.replace(whole, title=title, held_out={}, limits=[limit, *whole.limits])


def _error_by_size(figure: Figure, errors: pd.DataFrame, facts: PanelFacts) -> None:
    axes = figure.subplots()
    axes.plot(errors["genes"], errors["mean_error"], "o-", color=BLUE)
    axes.plot(len(facts.genes), facts.expected_error, "o", color=ORANGE, ms=10)
    axes.set(xlabel="Genes in the panel", ylabel="Expected mean error (h)", ylim=(0, facts.period / 4))


def panel_page(tables: dict[str, pd.DataFrame], facts: PanelFacts, time_zero: str) -> Page:
    """The genes, the error to expect, and how to start on a new assay."""
    findings = [
        f"The genes are {listing(facts.genes, 64)}.",
        f"All {facts.candidates} would give about {facts.error_with_all:.1f} h, and a guess {facts.period / 4:.0f} h. "
        "These figures are simulated. A 90% interval reaches two to three times as far as the mean error.",
        "They hold once the assay's offsets are learnt. A sample alone on a new assay says little. So first give "
        f"{spell_verb('predict')} a cohort from round the day, or samples of known time with "
        f"{spell('calibrate', 'timed')}, and keep the model that it saves.",
        "Only differences between these genes count, so no housekeeping gene is needed. One with little rhythm is "
        f"there as a reference. For qPCR, state {spell('scale', 'ct')} or {spell('scale', 'delta-ct')}.",
    ]
    caption = "The error to expect, by the panel's size. The top of the axis is a guess."
    plot = Plot("panel_sizes", caption, partial(_error_by_size, errors=tables["panel_sizes"], facts=facts))
    sections = [
        Section(
            "The genes",
            f"Peak times count from {time_zero}.",
            table=tables["genes"],
            in_terminal=len(facts.genes) <= 24,
        ),
        Section("Other sizes", plots=[plot], table=tables["panel_sizes"]),
    ]
    headline = f"A panel of {len(facts.genes)} genes, with a mean error of about {facts.expected_error:.1f} h"
    return Page("a smaller panel", headline, findings, sections, _METHODS)
