"""The page of predict with a clock, and the ending that it shares with that for time on a line."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from tissuetime.core.flags import count_flags
from tissuetime.core.method import Method
from tissuetime.report import accuracy
from tissuetime.report.drawing import (
    clock_face,
    short,
)
from tissuetime.report.onsets import led_by_onsets
from tissuetime.report.page import Page, Section, counted, flagged_section, samples_section
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNRELIABLE = "unlike_training|wide_interval|low_amplitude|draws_disagree|unsampled_time|no_rhythm_seen|other_species"


def clock_methods(card: dict[str, Any], method: Method) -> str:
    """The methods paragraph on how a clock estimates times and their intervals."""
    return (
        f"Time on a {card['period']:g} h cycle was estimated from {card['panel_size']} genes with "
        f"{method.description}. Intervals are arcs of each sample's posterior after adding a normal phase error, "
        "whose SD was calibrated on held-out subjects and studies."
    )


def _face(figure: Figure, estimates: pd.DataFrame, period: float) -> None:
    clock_face(figure, estimates, period, estimates["flags"].str.contains(_UNRELIABLE).to_numpy())


def closing(tables: dict[str, pd.DataFrame], card: dict[str, Any], level: float) -> tuple[list[str], list[Section]]:
    """The findings and sections with which both kinds of page end."""
    estimates, findings, sections = tables["estimates"], [], []
    if "accuracy" in tables:
        findings.append(
            "Against the known times: "
            + accuracy.accuracy_sentence(tables["accuracy"], card["period"], level, card["unit"])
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
    return findings, [*sections, Section("The model", model)]


def _clock_headline(estimates: pd.DataFrame, half_width: float, period: float) -> str:
    timed = estimates.dropna(subset="time")
    if not len(timed):
        return "No sample could be timed"
    flags = count_flags(estimates["flags"])
    if others := flags.get("other_species"):
        return f"The model is for another species than that of {counted(others, 'sample')}, so the times may be far off"
    if half_width >= period / 3:
        return (
            f"The times of {counted(len(timed), 'sample')} say very little: a typical interval is "
            f"{2 * half_width:.0f} h wide"
        )
    if len(estimates) == 1:
        only = timed.iloc[0]
        return f"{short(only['sample'], 40)} is at {only['time']:.1f} h, give or take {half_width:.1f} h"
    if stopped := flags.get("no_rhythm_seen"):
        return f"No rhythm is seen in {stopped:,} of {counted(len(estimates), 'sample')}: their times may mean nothing"
    return f"Timed {len(timed):,} of {counted(len(estimates), 'sample')}, typically to within {half_width:.1f} h"


def clock_prediction_page(
    tables: dict[str, pd.DataFrame], card: dict[str, Any], method: Method, level: float, remarks: list[str]
) -> Page:
    """The page of predict for a clock: the times on a dial, the flags, and any melatonin onsets."""
    estimates, period = tables["estimates"], card["period"]
    timed = estimates.dropna(subset="time")
    flags = count_flags(estimates["flags"])
    unlike = flags.get("unlike_training", 0)
    half_width = (timed["upper"] - timed["lower"]).median() / 2
    findings = [
        f"Time zero is {card['time_zero']}. Each interval is meant to hold the true time for {level:.0%} of samples."
    ]
    if unlike:
        findings.append(
            f"{counted(unlike, 'sample')} unlike the model's training data: the times may be well off. "
            "Check the tissue, the species and the scale; a cohort lets offsets be learnt."
        )
    if len(timed) == 1 and pd.notna(timed.iloc[0].get("onset_clock")):
        only = timed.iloc[0]
        window = f"{only['sample_melatonin_from']} until {only['sample_melatonin_until']}"
        findings.append(f"Melatonin onset is estimated at {only['onset_clock']}. To confirm it, sample from {window}.")
    caption = (
        "Each dot is a sample's time in hours, and each arc an interval (60 are drawn at most). The surest samples are "
        "outermost. Unreliable ones are unlike the training data, or have a low amplitude or a wide interval."
    )
    face = Plot("clock_face", caption, partial(_face, estimates=estimates, period=period), (4.6, 4.6))
    more_findings, more_sections = closing(tables, card, level)
    poor = 2 * unlike > len(timed) or not half_width < period / 4 or "failures" in tables
    poor = poor or "no_rhythm_seen" in flags or "other_species" in flags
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
        [samples_section(estimates, [face]), flagged_section(estimates), *more_sections],
        clock_methods(card, method) + learnt,
        method.citations,
        "caution" if poor else "plain",
    )
    return led_by_onsets(page, tables) if "subjects" in tables else page
