"""The pages of predict, with a clock or with a model of time on a line."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tissuetime.core.flags import count_flags
from tissuetime.core.method import Method
from tissuetime.report import accuracy
from tissuetime.report.drawing import (
    BLUE,
    ORANGE,
    clock_face,
    dots,
    short,
)
from tissuetime.report.onsets import led_by_onsets
from tissuetime.report.page import Page, Plot, Section, counted, flagged_section, samples_section
from tissuetime.report.refinement import Likelihoods, curves_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOUBTFUL = "unlike_training|wide_interval|low_amplitude|draws_disagree|unsampled_time|no_rhythm_seen"
MAPPED_BY_COHORT = (
    "Each gene was given the training data's mean and SD. That assumes that this cohort spans the same times as they "
    "did; if it does not, the order holds but the times are shifted or stretched."
)


def clock_methods(card: dict[str, Any], method: Method) -> str:
    return (
        f"Time on a {card['period']:g} h cycle was estimated from {card['panel_size']} genes with "
        f"{method.description}. Intervals were calibrated on held-out subjects or studies, and widened for samples "
        "whose Mahalanobis distance showed them to be unlike the training data."
    )


def _face(figure: Figure, estimates: pd.DataFrame, period: float) -> None:
    clock_face(figure, estimates, period, estimates["flags"].str.contains(_DOUBTFUL).to_numpy())


def _intervals(figure: Figure, estimates: pd.DataFrame) -> None:
    axes, table = figure.subplots(), estimates.dropna(subset="time")
    table = table.iloc[:: -(-len(table) // 300) or 1].sort_values("time")
    colours = np.where(table["flags"].str.contains("unlike_training"), ORANGE, BLUE)
    axes.hlines(np.arange(len(table)), table["lower"], table["upper"], colors=colours.tolist(), alpha=0.35)
    dots(axes, table["time"], np.arange(len(table)), c=colours, alpha=1)
    names = [short(name, 14) for name in table["sample"]] if len(table) <= 20 else []
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("Estimated time")


def _closing(tables: dict[str, pd.DataFrame], card: dict[str, Any], level: float) -> tuple[list[str], list[Section]]:
    """The findings and sections with which both kinds of page end."""
    estimates, findings, sections = tables["estimates"], [], []
    if "accuracy" in tables:
        findings.append(
            "Against the known times: " + accuracy.accuracy_sentence(tables["accuracy"], card["period"], level)
        )
        sections.append(
            accuracy.accuracy_section(estimates.dropna(subset="true_time"), tables["accuracy"], card["period"])
        )
    if "failures" in tables:
        findings.append(f"{len(tables['failures'])} of the files could not be used; failures.csv says why.")
        sections.append(Section("Files that could not be used", table=tables["failures"], in_terminal=True))
    model = " ".join(
        filter(
            None,
            [
                card["title"],
                card["author"] and f"By {card['author']}.",
                card["training_data"],
                card["credit"],
                *card["limits"],
            ],
        )
    )
    return findings, [*sections, samples_section(estimates), Section("The model", model)]


def _clock_headline(estimates: pd.DataFrame, half_width: float, period: float) -> str:
    timed = estimates.dropna(subset="time")
    if not len(timed):
        return "No sample could be timed"
    if half_width >= period / 3:
        return (
            f"The times of {counted(len(timed), 'sample')} say very little: a typical interval is "
            f"{2 * half_width:.0f} h wide"
        )
    if len(estimates) == 1:
        only = timed.iloc[0]
        return f"{short(only['sample'], 40)} is at {only['time']:.1f} h, give or take {half_width:.1f} h"
    return f"Timed {len(timed):,} of {counted(len(estimates), 'sample')}, typically to within {half_width:.1f} h"


def clock_prediction_page(
    tables: dict[str, pd.DataFrame], card: dict[str, Any], method: Method, level: float, remarks: list[str]
) -> Page:
    estimates, period = tables["estimates"], card["period"]
    timed = estimates.dropna(subset="time")
    unlike = count_flags(estimates["flags"]).get("unlike_training", 0)
    half_width = (timed["upper"] - timed["lower"]).median() / 2
    findings = [
        f"Time zero is {card['time_zero']}. Each interval is meant to hold the true time for {level:.0%} of samples."
    ]
    if unlike:
        findings.append(
            f"{counted(unlike, 'sample')} unlike the model's training data: the intervals are widened, and the times "
            "may be well off. Check the tissue, the species and the scale; a cohort lets offsets be learnt."
        )
    if len(timed) == 1 and pd.notna(timed.iloc[0].get("onset_clock")):
        only = timed.iloc[0]
        window = f"{only['sample_melatonin_from']} until {only['sample_melatonin_until']}"
        findings.append(f"Melatonin onset is estimated at {only['onset_clock']}. To confirm it, sample from {window}.")
    caption = (
        "Each dot is a sample's time in hours, and each arc an interval (60 are drawn at most). The surest samples are "
        "outermost. Doubtful ones are unlike the training data, or have a low amplitude or a wide interval."
    )
    face = Plot("clock_face", caption, partial(_face, estimates=estimates, period=period), (4.6, 4.6))
    more_findings, more_sections = _closing(tables, card, level)
    poor = 2 * unlike > len(timed) or not half_width < period / 4 or "failures" in tables
    if "cohorts" in tables:
        text = (
            "Amplitude is 1 for the model's usual clock. Concentration is 0 if times are spread evenly, 1 if all alike."
        )
        more_sections.insert(0, Section("Cohorts", text, table=tables["cohorts"]))
    learnt = " The offsets and amplitude that a cohort shares were estimated together with its times." * (
        "cohorts" in tables
    )
    page = Page(
        "sample times",
        _clock_headline(estimates, half_width, period),
        findings + remarks + more_findings,
        [Section("Estimated times", plots=[face]), flagged_section(estimates), *more_sections],
        clock_methods(card, method) + learnt,
        method.citations,
        "caution" if poor else "plain",
    )
    return led_by_onsets(page, tables) if "subjects" in tables else page


def _line_headline(estimates: pd.DataFrame) -> str:
    timed = estimates.dropna(subset="time")
    if not len(timed):
        return "No sample could be timed"
    if len(estimates) == 1:
        only = timed.iloc[0]
        return (
            f"{short(only['sample'], 40)} is at {only['time']:.1f}, likely between {only['lower']:.1f} and "
            f"{only['upper']:.1f}"
        )
    return f"Timed {len(timed):,} of {counted(len(estimates), 'sample')}"


def line_prediction_page(
    tables: dict[str, pd.DataFrame],
    card: dict[str, Any],
    method: Method,
    level: float,
    remarks: list[str],
    values: pd.DataFrame,
    likelihoods: Likelihoods,
) -> Page:
    estimates = tables["estimates"]
    timed, unlike = int(estimates["time"].notna().sum()), count_flags(estimates["flags"]).get("unlike_training", 0)
    findings = [
        f"{card['title']} Time zero is {card['time_zero']}. Each interval is meant to hold the true time for "
        f"{level:.0%} of samples.",
        *remarks,
    ]
    if unlike:
        findings.append(
            f"{counted(unlike, 'sample')} unlike the model's training data, with wider intervals. Another lab's "
            "primers or reference gene can cause that."
        )
    caption = "Each sample's time and interval; orange ones are unlike the training data."
    plot = Plot("intervals", caption, partial(_intervals, estimates=estimates))
    sections = [Section("Estimated times", plots=[plot]), flagged_section(estimates)]
    if timed:
        sections.append(curves_section(estimates, values, likelihoods))
    more_findings, more_sections = _closing(tables, card, level)
    return Page(
        "sample times",
        _line_headline(estimates),
        findings + more_findings,
        sections + more_sections,
        "A saved model timed each sample from its genes alone. To make the model: " + method.description,
        method.citations,
        "caution" if 2 * unlike > timed or not timed else "plain",
    )
