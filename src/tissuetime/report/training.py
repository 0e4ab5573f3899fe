"""The pages of train and compare, and a new clock's card."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.card import Card
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell
from tissuetime.methods.clocks.model import Clock
from tissuetime.report import accuracy
from tissuetime.report.drawing import (
    dial,
    dots,
    error_curves,
    short,
)
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section
from tissuetime.report.plot import Plot
from tissuetime.report.prediction import clock_methods
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIME_ZERO = {"melatonin": "dim-light melatonin onset", "clock": "midnight", "zeitgeber": "lights on (ZT0)"}


def clock_card(
    method: Method,
    column: str,
    target: str,
    source: str,
    training: Study,
    figures: dict[str, pd.DataFrame],
    clock: Clock,
) -> Card:
    """The card of a newly trained clock, with its held-out accuracy and the limits of its sampling times."""
    limits = []
    if (gap := circle.largest_gap(training.times, training.period)) > training.period / 3:
        limits.append(
            f"No training sample falls in {gap:.1f} h of the cycle. Samples from that stretch cannot be timed."
        )
    if len(np.unique(circle.wrap(training.times, training.period).round(6))) < 4:
        limits.append(
            "With so few times, validation cannot tell a rhythm from batches that were run one for each time."
        )
    if clock.borrowed is not None:
        limits.append(
            f"Samples unlike these are timed from {clock.borrowed.panel_size} core clock genes by the bundled "
            f"{clock.borrowed.species} model, whose card has the errors to expect in another lab."
        )
    return Card(
        title=f"A {method.name} clock for '{column}'.",
        time_zero=TIME_ZERO.get(target, f"zero in the training column '{column}'"),
        training_data=f"Trained on {len(training.times):,} samples in {source}.",
        held_out={
            name: dict(zip(table["metric"], table["value"].round(4).tolist(), strict=True))
            for name, table in figures.items()
        },
        limits=limits,
    )


def _genes(figure: Figure, genes: pd.DataFrame, period: float) -> None:
    axes = dial(figure, period)
    dots(axes, circle.to_angle(genes["peak_time"], period), genes["amplitude"], genes["feature"])
    for row in genes.nlargest(8, "amplitude").itertuples():
        axes.annotate(short(row.feature, 12), (circle.to_angle(row.peak_time, period), row.amplitude), size=8)
    axes.set_ylim(0, None)
    axes.set_yticks([float(f"{genes['amplitude'].max() * share:.1g}") for share in (0.5, 1)])


def _panel_curve(figure: Figure, sizes: pd.DataFrame) -> None:
    axes = figure.subplots()
    axes.plot(sizes["genes"], sizes["mean_error"], marker="o")
    axes.fill_between(sizes["genes"], sizes["lower"], sizes["upper"], alpha=0.2, lw=0)
    axes.set(xlabel="Genes in the panel", ylabel="Held-out mean error (h)", ylim=(0, None))


def _genes_section(genes: pd.DataFrame, period: float) -> Section:
    if genes["peak_time"].isna().all():
        text = (
            f"Peak times are left empty, as these values could be logs or delta-Ct. Give {spell('scale')} to see them."
        )
        return Section("Genes", text, table=genes, draws=True)
    caption = "Each gene's peak time (h) and amplitude (log2, outwards). A good panel has peaks all round the cycle."
    return Section(
        "Genes",
        plots=[Plot("genes", caption, partial(_genes, genes=genes, period=period), (4.6, 4.4))],
        table=genes,
        draws=True,
    )


def panel_measurements(training: Study, panel: pd.Series) -> Measurements:
    """The panel's genes in the training data. Tissues and studies have levels of their own, so each gets a curve."""
    groups = training.labels("tissue")
    if training.studies.max() > 0:
        groups = np.array(
            [f"{tissue} study {study + 1}".strip() for tissue, study in zip(groups, training.studies, strict=True)]
        )
    values = training.values[:, training.features.get_indexer_for(panel)]
    return Measurements(values, training.samples, pd.Index(panel), training.times, training.period, groups)


def training_page(
    tables: dict[str, pd.DataFrame], card: dict[str, Any], method: Method, held: str, chance: float, panel: Measurements
) -> Page:
    """The page of train: the clock's cross-validated accuracy against chance, and its genes."""
    figures, period = tables["accuracy"], card["period"]
    error = figures.iloc[0]
    learnt = error["upper"] < chance and error["value"] < 0.85 * chance
    headline = f"The clock times held-out {held} with a mean error of {error['value']:.2f} h; chance is {chance:.2f} h"
    findings = [
        accuracy.accuracy_sentence(figures, period, 0.9),
        f"It uses {card['panel_size']} genes. New data need {card['needs']}.",
        *card["limits"],
    ]
    if "cohort_accuracy" in tables:
        as_cohorts = accuracy.accuracy_sentence(tables["cohort_accuracy"], period, 0.9)
        findings.insert(1, f"That is for each sample alone. With each study and tissue timed as a cohort: {as_cohorts}")
    if not learnt:
        findings.insert(0, "That is not clearly better than chance. Do not rely on this clock.")
    sections = [
        accuracy.accuracy_section(tables["estimates"], figures, period, f"Accuracy on held-out {held}"),
        _genes_section(tables["genes"], period),
    ]
    if (sizes := tables.get("panel_sizes")) is not None:
        caption = "Held-out error against panel size, with 95% intervals."
        plot = Plot("panel_sizes", caption, partial(_panel_curve, sizes=sizes))
        sections.append(Section("Panel size", plots=[plot], table=sizes, in_terminal=True))
    methods = (
        f"{clock_methods(card, method)} Accuracy was cross-validated with whole {held} held out, and with gene choice "
        f"and tuning inside each fold. Each fold's intervals were calibrated on the other folds. "
        f"{accuracy.METHODS}"
    )
    return Page(
        "a new clock", headline, findings, sections, methods, method.citations, "plain" if learnt else "caution", panel
    )


def comparison_page(
    tables: dict[str, pd.DataFrame], period: float, methods: Sequence[Method], with_draws: list[str]
) -> Page:
    """The page of compare: each method's accuracy on the same test samples, and tests between methods."""
    comparison = tables["comparison"]
    means = comparison.groupby("method", sort=False)["mean_error"].mean().sort_values()
    plots = [
        Plot(
            f"error_curves_{number}",
            f"Error curves on {test}. Higher is better.",
            partial(
                error_curves,
                errors={name: part["error"].to_numpy() for name, part in rows.groupby("method", sort=False)},
                period=period,
            ),
            (4.6, 4.2),
        )
        for number, (test, rows) in enumerate(tables["estimates"].groupby("test", sort=False), 1)
    ]
    text = (
        "A negative difference favours the first method. The rank-sum test treats samples as independent, as the "
        "TimeMachine paper does; the paired test is by subject."
    )
    sections = [
        Section("Methods side by side", plots=plots, table=comparison, in_terminal=True),
        Section("Tests between methods", text, table=tables["rank_tests"]),
    ]
    named = "; ".join(method.description for method in methods)
    return Page(
        "methods compared",
        f"The lowest mean error is that of {means.index[0]}: {means.iloc[0]:.2f} h",
        [
            "Every method saw the same training samples and was tested on the same others. Small gaps may be noise: "
            "see the tests.",
            *(
                f"{name} uses all of a subject's draws together; the other methods time each sample alone."
                for name in with_draws
            ),
        ],
        sections,
        f"The methods compared were: {named}. {accuracy.METHODS}",
        list(dict.fromkeys(citation for method in methods for citation in method.citations)),
    )
