"""The page of inspect."""

from typing import Any

from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing
from tissuetime.report.page import Page, counted


def inspection_page(facts: dict[str, Any], data: Dataset, next_step: str) -> Page:
    fits = [
        f"{name} has {fit['found']} of {fit['genes']} genes{' (enough)' if fit['fits'] else ''}"
        for name, fit in facts["models"].items()
    ]
    findings = [
        f"Layout: {data.layout}. Missing: {facts['missing_share']:.1%} of values.",
        f"Scale: {facts['scale']} ({facts['scale_reason']}).",
        f"Samples: {listing(data.samples[:4])}. Features are {facts['ids']}: {listing(data.features[:4])}.",
        f"Sheet columns: {listing(data.sheet, 20) or 'none'}.",
        f"Bundled models: {'; '.join(fits)}.",
        *facts["design"],
        f"Next: {next_step}",
    ]
    if next_step.startswith(("tissuetime inspect", "tt.inspect")):
        findings[-1] = "Next: give the other samples' files too. So few samples can only be timed by a model."
    headline = f"{data.format}: {counted(facts['samples'], 'sample')}, {counted(facts['features'], 'feature')}"
    return Page("what was read", headline, findings)
