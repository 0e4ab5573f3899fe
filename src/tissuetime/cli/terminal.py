"""Results as plain text."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tissuetime.api.result import Result
from tissuetime.report.page import card_lines, shown

_MOST_ROWS = 20


def say(text: str = "", indent: str = "", wrap: bool = True) -> None:
    """Print without control characters, which a sample's name must not be able to send to the terminal."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if wrap and sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        text = textwrap.fill(text, width - len(indent), break_long_words=False, break_on_hyphens=False)
    encoding = sys.stdout.encoding or "utf-8"
    print(indent + text.replace("\n", "\n" + " " * len(indent)).encode(encoding, "replace").decode(encoding))


def progress_bar(steps: Iterable[Any], label: str, count: int) -> Iterable[Any]:
    """Yield the steps while a progress bar is shown on standard error."""
    from rich.console import Console
    from rich.progress import track

    return track(steps, label, count, console=Console(stderr=True), transient=True)


def _print_rows(rows: Iterable[Sequence[str]]) -> None:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(), "  ", wrap=False)


def _print_table(table: pd.DataFrame) -> None:
    _print_rows(
        [
            list(map(str, table.columns)),
            *([shown(cell, 300) for cell in row] for row in table.head(_MOST_ROWS).itertuples(index=False)),
        ]
    )
    if len(table) > _MOST_ROWS:
        say(f"and {len(table) - _MOST_ROWS:,} more", "  ")


def show(result: Result, out: Path | None, has_report: bool) -> None:
    """Print a result's headline, findings, main tables and decisions, and where it was saved."""
    page = result.page
    say(page.headline + ".")
    for finding in filter(None, [page.study, *page.findings]):
        say(finding, wrap=not finding.startswith("Next:"))
    for section in page.sections:
        if section.in_terminal and section.table is not None and len(section.table):
            say()
            say(section.title)
            _print_table(section.table)
    decisions = [decision for decision in result.decisions if decision not in page.findings]
    if decisions:
        say()
    for decision in decisions[:30]:
        say(decision, "- ")
    if out:
        say()
        say(f"Results are in {out}" + (f"; open {out / 'report.html'}" if has_report else ""), wrap=False)


def show_cards(cards: dict[str, dict[str, Any]]) -> None:
    """Print each model's card, with its accuracy on held-out data."""
    for name, card in cards.items():
        say(f"{name}: {card['title']}")
        for label, text in card_lines(card):
            say(text, f"  {label}: ")
        if card["held_out"]:
            _print_table(
                pd.DataFrame.from_dict(card["held_out"], orient="index").rename_axis("tested on").reset_index()
            )
        say()
