"""What a result says: the same words serve the terminal and the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from tissuetime.core.errors import listing
from tissuetime.core.flags import MEANINGS, WrongLabels, count_flags
from tissuetime.report.measurements import Measurements
from tissuetime.report.plot import Plot

_MANY_WRONG = 6


@dataclass(frozen=True)
class Section:
    """One titled part of a page, with any of text, plots and a table."""

    title: str
    text: str = ""
    plots: Sequence[Plot] = ()
    table: pd.DataFrame | None = None
    in_terminal: bool = False
    curves: Callable[[], dict[str, Any]] | None = None  # lines for each sample, drawn in the browser
    draws: bool = False  # the table's index holds places in the page's measurements, which a click draws


@dataclass(frozen=True)
class Page:
    """What a result says, for the terminal and the report alike: a headline, findings, sections and methods."""

    title: str
    headline: str
    findings: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    methods: str = ""
    citations: Sequence[str] = ()
    tone: Literal["plain", "caution"] = "plain"
    measurements: Measurements | None = None
    study: str = ""  # the description, in one line


def led_by_wrong_labels(page: Page, wrong: WrongLabels) -> Page:
    """The page with a warning of any mislabelled times first, since they spoil everything else on it."""
    if not (samples := wrong.time_disagrees):
        return page
    swaps = listing([" with ".join(pair) for pair in wrong.likely_swaps]) if len(samples) < _MANY_WRONG else ""
    warning = (
        f"Check the labels first: the features of {counted(len(samples), 'sample')} contradict the time given "
        f"({listing(samples, 12)}).{f' Likely swaps: {swaps}.' if swaps else ''} No label was changed, and wrong ones "
        "weaken every result here."
    )
    if len(samples) >= _MANY_WRONG:
        warning += " So many may instead be a subject on another schedule, or a group with another clock."
    return replace(page, findings=[warning, *page.findings], tone="caution")


def flagged_section(estimates: pd.DataFrame) -> Section:
    """The section that lists each raised flag with its number of samples and its meaning."""
    counts = count_flags(estimates["flags"])
    if not counts:
        return Section("Flags", "No sample is flagged.")
    rows = [(name, count, MEANINGS[name]) for name, count in counts.items()]
    text = "Search the table of samples for a flag's name to see which samples carry it."
    return Section("Flags", text, table=pd.DataFrame(rows, columns=["flag", "samples", "meaning"]), in_terminal=True)


def samples_section(estimates: pd.DataFrame, plots: Sequence[Plot] = ()) -> Section:
    """The section with the table of estimates, which the terminal also prints if it is short."""
    return Section("Samples", "The full table is in estimates.csv.", plots, estimates, in_terminal=len(estimates) <= 12)


def card_lines(card: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A model's card as labelled lines, without the empty ones."""
    lines = [
        ("Author", card["author"]),
        ("Time zero", card["time_zero"]),
        (f"Genes ({len(card['genes'])})", " ".join(card["genes"])),
        ("Tissues", ", ".join(card["tissues"])),
        ("Needs", card["needs"]),
        ("Data", card["training_data"]),
        ("Credit", card["credit"]),
        *(("Limit", limit) for limit in card["limits"]),
    ]
    return [(label, text) for label, text in lines if text]


def counted(number: int, noun: str) -> str:
    """A number and its noun, with an s unless the number is one: "1 sample" or "1,200 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(value: object, longest: int) -> str:
    """A cell as text for display: floats are rounded, missing values are empty and long text is cut."""
    if isinstance(value, float):
        if value != value:
            return ""
        return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.2f}"
    text = "" if value is None or value is pd.NA else str(value)
    return text if len(text) <= longest else text[:longest] + "..."
