"""The page of annotate."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.methods.annotation.enrichment import FEW_SETS, LARGEST_SET, SMALLEST_SET
from tissuetime.report.drawing import BLUE, GREY, ORANGE, dial, dots, short
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _bars(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    axes.barh(
        range(len(table)), -np.log10(np.maximum(table["q"], 1e-300)), color=np.where(table["q"] < 0.05, BLUE, GREY)
    )
    axes.set_yticks(range(len(table)), [textwrap.fill(short(name, 62), 32) for name in table["set"]], size=8)
    axes.axvline(-np.log10(0.05), color=ORANGE, ls="--")
    axes.invert_yaxis()
    axes.set_xlabel("-log10 q")


def _hub_network(figure: Figure, nodes: pd.DataFrame, edges: pd.DataFrame, drugged: set[str]) -> None:
    """The hubs on a ring, and their other neighbours inside it, each drawn towards the hubs that it joins."""
    from matplotlib.collections import LineCollection

    axes, hubs = figure.subplots(), nodes[nodes["hub"]].head(40)
    links = (
        edges[edges["first"].isin(hubs.index) | edges["second"].isin(hubs.index)]
        .nlargest(1500, "tom")[["first", "second"]]
        .to_numpy()
    )
    angles, places = np.arange(len(hubs)) * 2 * np.pi / len(hubs), np.zeros((len(nodes), 2))
    places[hubs.index] = np.c_[np.cos(angles), np.sin(angles)]
    pulls = np.zeros_like(places)
    np.add.at(pulls, links.ravel(), places[links[:, ::-1].ravel()])
    others = np.setdiff1d(links, hubs.index)
    places[others] = 0.7 * pulls[others] / np.bincount(links.ravel())[others, None] + np.random.default_rng(0).normal(
        0, 0.09, (len(others), 2)
    )
    axes.add_collection(LineCollection(places[links], colors=GREY, linewidths=0.4, alpha=0.3))
    axes.scatter(places[others, 0], places[others, 1], s=7, color=GREY, zorder=2)
    axes.scatter(
        places[hubs.index, 0],
        places[hubs.index, 1],
        s=30 + 130 * hubs["degree"] / hubs["degree"].max(),
        c=np.where(hubs["feature"].isin(drugged), ORANGE, BLUE),
        zorder=3,
    )
    for angle, gene in zip(angles, hubs["gene"], strict=True):
        left = np.cos(angle) < 0
        axes.text(
            1.1 * np.cos(angle),
            1.1 * np.sin(angle),
            short(gene, 11),
            size=8,
            va="center",
            ha="right" if left else "left",
            rotation=np.degrees(angle) + 180 * left,
            rotation_mode="anchor",
        )
    axes.set(aspect="equal", xlim=(-1.6, 1.6), ylim=(-1.6, 1.6))
    axes.set_axis_off()


def _enrichment_part(table: pd.DataFrame, facts: AnnotationFacts) -> tuple[list[str], list[Section]]:
    findings = [
        f"The strongest is {row.set} ({counted(row.found, 'gene')} where {row.expected:.1f} were expected, "
        f"q = {row.q:.2g})."
        for row in table.head(1).itertuples()
    ]
    optimism = "Genes that vary together make such tests optimistic."
    findings.append(f"The background is, {_background(facts)}. {optimism}")
    plots = []
    for number, (name, part) in enumerate(table.groupby("collection"), 1):
        caption = f"The top sets of {name}. The line marks q = 0.05."
        plots.append(Plot(f"enrichment_{number}", caption, partial(_bars, table=part.head(10)), (4.6, 4.2)))
    return findings, [Section("Enrichment", plots=plots, table=table.head(2000))]


def _background(facts: AnnotationFacts) -> str:
    words = {"tested": "all {:,} genes that were tested", "annotated": "the {:,} tested genes that its sets hold"}
    return "; ".join(f"for {name}, {words[kind].format(size)}" for name, (kind, size) in facts.backgrounds.items())


def _peak_dial(figure: Figure, table: pd.DataFrame, period: float) -> None:
    axes = dial(figure, period)
    angles = circle.to_angle(table["peak_time"].to_numpy(), period)
    dots(axes, angles, table["concentration"], table["set"], color=BLUE)
    axes.set(ylim=(0, 1.05), yticks=[0.5, 1])


def _peaks_part(table: pd.DataFrame, period: float) -> tuple[list[str], list[Section]]:
    called = table[table["q"] < 0.05]
    clearest = "; ".join(f"{row.set} at {row.peak_time:.1f} h" for row in called.head(3).itertuples())
    finding = f"In {len(called):,} of {counted(len(table), 'set')}, the rhythmic genes peak together" + (
        f": {clearest}." if clearest else "."
    )
    caption = "The sets whose genes peak together, at their mean peak time (h). The most concentrated are outermost."
    plots = [Plot("peak_sets", caption, partial(_peak_dial, table=called, period=period), (4.6, 4.2))] * bool(
        len(called)
    )
    text = "A set is called if its peaks are clustered, and are also distinct from those of all the rhythmic genes."
    return [finding], [Section("Sets that peak together", text, plots, table.head(2000))]


def _hubs_part(nodes: pd.DataFrame, edges: pd.DataFrame, drugs: pd.DataFrame | None) -> tuple[list[str], list[Section]]:
    hubs = nodes[nodes["hub"]]
    findings = [f"The best-connected features are {', '.join(hubs['gene'].head(5)) or 'none'}."]
    caption = "Hubs, sized by degree, with their other neighbours inside."
    drugged, drug_sections = set(), []
    if drugs is not None:
        caption += " Orange hubs have a known drug."
        drugged = set(drugs["feature"])
        approved = drugs["drug"][drugs["status"].str.startswith("approved")].nunique()
        findings.append(
            f"{counted(drugs['drug'].nunique(), 'drug')} ({approved} approved) target {len(drugged)} of the hubs. That "
            "is a lead, not evidence of benefit."
        )
        text = "" if len(drugs) else "The table lists none."
        drug_sections.append(Section("Drugs that target the hubs", text, table=drugs, in_terminal=True))
    draw = partial(_hub_network, nodes=nodes, edges=edges, drugged=drugged)
    plots = [Plot("hub_network", caption, draw, (4.6, 4.6))] if len(hubs) else []
    return findings, [Section("Hubs", "network.graphml opens in Cytoscape.", plots, hubs), *drug_sections]


@dataclass(frozen=True)
class AnnotationFacts:
    """The summary of annotate in summary.json: which list was used, its size and its background's size."""

    list: str
    list_in_words: str
    listed: int
    background: int  # the features that were tested
    caveat: str  # with which the headline starts
    naive: bool
    period: float
    backgrounds: dict[str, tuple[str, int]] = field(default_factory=dict)  # each collection's: its kind and its genes
    edge_threshold: float | None = None  # where a network was built


def annotation_page(
    tables: dict[str, pd.DataFrame], edges: pd.DataFrame | None, facts: AnnotationFacts, power: float
) -> Page:
    """The page of annotate: enriched gene sets, co-expression hubs and the drugs that target them."""
    subject = counted(facts.listed, f"{facts.list_in_words} feature")
    headlines, parts, methods, cited = [], [], [], []
    if (enriched := tables.get("enrichment")) is not None:
        headlines.append(f"{counted(int((enriched['q'] < 0.05).sum()), 'gene set')} enriched among the {subject}")
        parts.append(_enrichment_part(enriched, facts))
        methods.append(
            f"Over-representation was tested by the hypergeometric test (background: {_background(facts)}), with "
            f"Benjamini-Hochberg adjustment within each collection. In a collection of over {FEW_SETS} sets, only "
            f"those with {SMALLEST_SET} to {LARGEST_SET} such genes were tested."
        )
        cited.append(citations.FDR)
    if len(tables.get("peak_sets", ())):
        parts.append(_peaks_part(tables["peak_sets"], facts.period))
        methods.append(
            "As in phase set enrichment analysis, the peak times of each set's rhythmic genes were tested for "
            "clustering (Rayleigh's test) and against those of all rhythmic genes; the larger p-value was used."
        )
        cited.append(citations.PSEA)
    if edges is not None:
        headlines.append(f"{counted(int(tables['hubs']['hub'].sum()), 'hub')} among the {subject}")
        parts.append(_hubs_part(tables["hubs"], edges, tables.get("drugs")))
        methods.append(
            f"An unsigned co-expression network was built as in WGCNA with power {power:g}; pairs with a topological "
            f"overlap of at least {facts.edge_threshold:.3g} were joined, and hubs ranked by degree."
        )
        cited.append(citations.WGCNA)
    headline = headlines[0] if headlines else f"Nothing to annotate: there are {subject}"
    return Page(
        "annotation",
        f"{facts.caveat}. {headline}" if facts.caveat else headline,
        [finding for findings, _ in parts for finding in findings],
        [section for _, sections in parts for section in sections],
        " ".join(methods),
        cited,
        "plain" if tables and not facts.caveat else "caution",
    )
