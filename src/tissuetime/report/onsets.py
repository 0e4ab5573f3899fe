"""Each person's melatonin onset, with which predict's page leads where it is known."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.spelling import spell
from tissuetime.report.drawing import BLUE, GREY, ORANGE, dots, legend, short
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DRAWN, _MOST_NAMED = 200, 30


def _onsets(figure: Figure, subjects: pd.DataFrame) -> None:
    """From noon to noon, so that an evening is not cut in two."""
    axes, table = figure.subplots(), subjects.dropna(subset="onset_h")
    table = table.assign(turn=24 * (table["onset_h"] < 12), order=circle.wrap(table["onset_h"] - 12, 24))
    table = table.iloc[:: -(-len(table) // _MOST_DRAWN) or 1].sort_values("order", ascending=False)
    rows, colours = np.arange(len(table)), np.where(table["flags"].isin(["", "missing_features"]), BLUE, ORANGE)
    for turn in (-24, 0, 24):
        lower, upper = (table[end] + table["turn"] + turn for end in ("onset_lower", "onset_upper"))
        axes.hlines(rows, lower, upper, colors=colours.tolist(), alpha=0.4)
    dots(axes, table["order"] + 12, rows, table["subject"], c=colours, alpha=1)
    if "expected_onset_h" in table:
        axes.plot(circle.wrap(table["expected_onset_h"] - 12, 24) + 12, rows, "|", color=GREY, label="expected")
        legend(figure, axes)
    names = table["subject"].map(lambda name: short(name, 14))
    if subjects["subject"].duplicated().any():
        names += ", " + table["visit"].map(lambda visit: short(visit, 8))
    axes.set_yticks(*((rows, names) if len(table) <= _MOST_NAMED else ([],)))
    axes.set_xticks(range(12, 37, 6), [circle.clock_face(hour) for hour in range(12, 37, 6)])
    axes.set(xlim=(12, 36), xlabel="Melatonin onset")


def _headline(subjects: pd.DataFrame) -> str:
    timed = subjects.dropna(subset="onset_h")
    if len(subjects) == 1:
        only = timed.iloc[0]
        ends = " and ".join(circle.clock_face(only[end]) for end in ("onset_lower", "onset_upper"))
        return f"Melatonin onset of {short(only['subject'], 40)} is near {only['onset_clock']}, likely between {ends}"
    people = timed["subject"].nunique()
    visits = f" at {len(timed):,} visits" if len(timed) > people else ""
    half_width = (timed["onset_upper"] - timed["onset_lower"]).median() / 2
    return f"Melatonin onset of {counted(people, 'subject')}{visits}, typically to within {half_width:.1f} h"


def led_by_onsets(page: Page, tables: dict[str, pd.DataFrame]) -> Page:
    """The page with melatonin onsets as its headline and first section; unchanged if none was estimated."""
    subjects = tables["subjects"]
    if subjects["onset_h"].isna().all():
        return page
    findings = [
        "Each onset combines the blood with the onset that was expected; the blood's own stands beside it."
        if "expected_onset_h" in subjects
        else (
            "Onsets rest on the blood alone. For healthy people on an ordinary schedule, guessing 22:00 is usually "
            f"closer. {spell('expected_onset')} combines the two, and still finds those who are far from it."
        )
    ]
    if (rivals := tables.get("onset_accuracy")) is not None:
        errors = "; ".join(f"{row.onset_from}, {row.mean_error:.2f} h" for row in rivals.itertuples())
        findings.append(f"Mean error against the known onsets: {errors}.")
    caption = "Each visit's onset and interval; orange ones are flagged."
    plot = Plot("onsets", caption, partial(_onsets, subjects=subjects), (4.6, 4.6))
    section = Section("Melatonin onset", "The full table is in subjects.csv.", [plot], subjects, len(subjects) <= 12)
    wide = (subjects["onset_upper"] - subjects["onset_lower"]).median() >= 16
    return replace(
        page,
        headline="The onsets say very little: their intervals span most of the day" if wide else _headline(subjects),
        findings=findings + page.findings,
        sections=[section, *page.sections],
    )
