"""The page of refine, and its model's card."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.card import Card
from tissuetime.core.flags import count_flags
from tissuetime.core.method import Method
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import rank_correlation
from tissuetime.methods.refinement.facts import RefinementFacts
from tissuetime.report import calls
from tissuetime.report.calls import amount, axis_label
from tissuetime.report.drawing import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    dots,
    dots_by_label,
    legend,
    panels,
    panels_size,
    short,
    strips,
)
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, counted, flagged_section, samples_section
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Likelihoods = Callable[[Array], tuple[Array, Array]]
_MOST_PLOTTED, _MOST_CURVES = 8, 1_500_000
_GROUPS = (
    "A negative shift is tissue that is behind its reported time. A group whose times were reported wrongly looks the "
    "same. The default method's times use the group's shift, so test the groups by this table and not by those."
)
_GROUPS_METHOD = (
    " Each group's shift was estimated with the genes' curves fitted again for each trial. "
    "Its posterior was averaged over the size of differences in the genes' levels, which can look like a shift."
)
_EXTRA_TABLES = {
    "validation": (
        "Each gene left out",
        "Do times refined without a gene sort it better than the reported times do? A one-sided rank-sum test.",
    ),
    "reduction": (
        "Panel reduction",
        "The gene dropped at each step, and the rank correlation of the times that remain.",
    ),
    "associations": ("Groups and covariates", "q corrects for all the tests in this table."),
}


@dataclass(frozen=True)
class Shown:
    """Genes from outside the panel, and that matrix's first two principal components."""

    genes: pd.DataFrame
    variance_shares: Array | None = None
    profiled: Measurements | None = None  # every gene of the table of profiles


def _profiles(figure: Figure, values: pd.DataFrame, time: Array, estimates: pd.DataFrame, label: str) -> None:
    colours = np.where(estimates["flags"].str.contains("asynchronous"), ORANGE, BLUE)
    for axes, (name, column) in zip(panels(figure, values.shape[1]), values.items(), strict=True):
        dots(axes, time, column, estimates["sample"], c=colours, s=float(np.clip(2000 / len(time), 2, 16)))
        axes.set_title(short(name))
    figure.supxlabel(label, size=10)
    figure.supylabel("log2 level", size=10)


def _against_reported(figure: Figure, estimates: pd.DataFrame, spread_out: Array, limit: float, unit: str) -> None:
    axes, ends = figure.subplots(), np.array([np.nanmin(spread_out), np.nanmax(spread_out)])
    axes.fill_between(ends, ends - limit, ends + limit, color=GREY, alpha=0.18, lw=0)
    names = estimates["call"].str.replace("_", " ").to_numpy(str)
    dots_by_label(
        axes,
        spread_out,
        estimates["time"].to_numpy(),
        names,
        ["on time", "early", "late", "uncertain"],
        samples=estimates["sample"],
    )
    axes.set(xlabel=axis_label("Reported time", unit), ylabel=axis_label("Refined time", unit))
    legend(figure, axes)


def _ranking(figure: Figure, estimates: pd.DataFrame, limit: float) -> None:
    axes, ranked = figure.subplots(), estimates.dropna(subset="asynchrony").sort_values("asynchrony")
    colours = np.where(ranked["asynchrony"] > limit, ORANGE, BLUE)
    dots(axes, np.arange(len(ranked)) + 1, ranked["asynchrony"], ranked["sample"], c=colours)
    axes.axhline(limit, color=ORANGE, ls="--")
    axes.set(xlabel="Samples, ranked", ylabel="Asynchrony")


def _components(figure: Figure, table: pd.DataFrame, shares: Array, label: str) -> None:
    axes = figure.subplots()
    figure.colorbar(
        dots(axes, table["pc1"], table["pc2"], table["sample"], c=table["time"], cmap="viridis", alpha=1), label=label
    )
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})")


def curves_section(estimates: pd.DataFrame, values: pd.DataFrame, likelihoods: Likelihoods, unit: str) -> Section:
    """The interactive section that shows, for a chosen sample, each gene's likelihood over time."""
    genes = min(values.shape[1], 16)
    most = _MOST_CURVES // (60 * genes)

    def content() -> dict[str, Any]:
        rows = estimates.dropna(subset="time").sort_values("asynchrony", ascending=False).head(most)
        grid, heights = likelihoods(values.to_numpy()[rows.index])
        marks = rows.filter(["time", "reported"]).rename(columns={"time": "estimate"}).to_dict("records")
        samples = [
            {
                "name": name,
                "heights": curves.tolist(),
                "marks": {key: time for key, time in mark.items() if time == time},
            }
            for name, curves, mark in zip(
                rows["sample"], (99 * heights[:, :genes]).round().astype(int), marks, strict=True
            )
        ]
        return {
            "start": grid[0],
            "end": grid[-1],
            "label": axis_label("Time", unit),
            "lines": list(values.columns[:genes]),
            "colours": COLOURS,
            "samples": samples,
        }

    cut = f" The menu holds the first {most:,}." * (len(estimates) > most)
    return Section(
        "One sample's genes",
        f"How likely each time is, by each gene alone. The most asynchronous samples come first.{cut}",
        curves=content,
    )


def timeline_card(method: Method, column: str, unit: str, source: str, reported: Array) -> Card:
    """The card of a model that refine has just fitted, with the range of its reported times."""
    return Card(
        title=f"A {method.name} model of '{column}'.",
        time_zero=f"zero in the training column '{column}'",
        unit=unit,
        training_data=(
            f"Trained on {np.count_nonzero(~np.isnan(reported)):,} samples in {source}, reported from "
            f"{np.nanmin(reported):g} to {amount(np.nanmax(reported), unit, 'g')}."
        ),
        limits=["It cannot place a sample far outside that range."],
    )


def _answer(estimates: pd.DataFrame, facts: RefinementFacts, limit: float) -> tuple[str, list[str]]:
    """The headline and the findings."""
    if not facts.genes_informative:
        return "The genes do not follow the reported times, so they cannot refine them", [
            "No sample is called early, on time or late. Check that the sheet's rows belong to these samples, and "
            "that these are the right genes.",
            (
                "The reported times may also differ too little to learn from, as when most biopsies are booked for one "
                f"day. Then use predict with a saved model, such as endometrium, or state {spell('noise')}."
            ),
        ]
    unit, half_width = facts.unit, (estimates["upper"] - estimates["lower"]).median() / 2
    refined, moved = counted(int(estimates["time"].notna().sum()), "time"), estimates["shift"].abs().mean()
    disagreeing = counted(count_flags(estimates["flags"]).get("asynchronous", 0), "sample")
    were_booked = facts.reported == "booked"
    findings = [calls.of_all(estimates, unit, limit), calls.assumption(were_booked)]
    if found := facts.labels_disagree:
        findings.insert(
            0,
            f"Samples with {found.column} = {found.label} are {amount(abs(found.gap), unit)} "
            f"{'ahead of' if found.gap > 0 else 'behind'} others with the same reported time. Their tissue may "
            "really differ, or the reported times of either set may be wrong. Check how each was dated; the intervals "
            "account for both causes.",
        )
    noise = amount(facts.reported_noise_sd, unit, ".2f")
    if facts.noise_unclear and were_booked:
        findings.append(
            "These genes cannot show whether tissue departs from its booked day, or they only share an error, so the "
            f"days were moved little. If you know the SD between true and booked days, set {spell('noise')}."
        )
    else:
        rough = (f" The genes say little about it; if you know it, set {spell('noise')}.") * facts.noise_unclear
        verb = "was stated as" if facts.noise_stated else "is about"
        if were_booked and not facts.noise_stated and np.isclose(facts.reported_noise_sd, limit):
            verb, rough = (
                "is assumed to be",
                (f" The booked days differ too little to show it; if you know it, set {spell('noise')}."),
            )
        findings.append(f"The SD between true and reported times {verb} {noise}.{rough}")
    findings.append(
        f"A refined time is typically good to within {amount(half_width, unit, '.2f')} ({facts.level:.0%} interval). "
        f"The genes disagree in {disagreeing}, flagged asynchronous."
    )
    return f"Refined {refined}; they moved by {amount(moved, unit, '.2f')} on average", findings


def _shift_sentences(groups: pd.DataFrame, facts: RefinementFacts) -> list[str]:
    """One for each group but the reference, the plainest first."""
    sentences, reference = [], groups["group"][0]
    for row in groups[1:].sort_values("p_shift").to_dict("records"):
        bounds = f"{facts.level:.0%} interval {row['shift_lower']:+.1f} to {row['shift_upper']:+.1f}"
        gap = f"{amount(abs(row['shift']), facts.unit)} {'behind' if row['shift'] < 0 else 'ahead of'}"
        if np.isnan(row["shift"]):
            sentences.append(
                f"{row['group']} cannot be compared with {reference}: that needs more samples, days or shared batches"
            )
        elif row["p_shift"] < 0.05:
            sentences.append(f"Tissue in {row['group']} is {gap} that in {reference} ({bounds})")
        else:
            sentences.append(
                f"Tissue in {row['group']} is not clearly behind or ahead of that in {reference} ({bounds})"
            )
    return sentences


def _by_group(figure: Figure, estimates: pd.DataFrame, unit: str) -> None:
    axes, table = figure.subplots(), estimates[estimates["group"] != ""]
    axes.axvline(0, color=GREY, ls=":")
    strips(axes, table["shift"].to_numpy(), table["group"].to_numpy(str), table["sample"])
    axes.set_xlabel(axis_label("Refined less reported time", unit))


def _spread_out(reported: Array) -> Array:
    """Reported times moved a little, so that samples of one day do not hide each other."""
    step = np.median(np.diff(np.unique(reported[~np.isnan(reported)])))
    return np.asarray(reported + np.random.default_rng(0).uniform(-0.3, 0.3, len(reported)) * step)


def _profile_plot(
    name: str, caption: str, values: pd.DataFrame, time: Array, label: str, estimates: pd.DataFrame
) -> Plot:
    return Plot(
        name,
        caption,
        partial(_profiles, values=values, time=time, estimates=estimates, label=label),
        panels_size(values.shape[1]),
    )


def _panel_sections(
    estimates: pd.DataFrame, values: pd.DataFrame, limit: float, asynchrony_limit: float, unit: str
) -> list[Section]:
    reported, first = _spread_out(estimates["reported"].to_numpy()), values.iloc[:, :_MOST_PLOTTED]
    overview = [
        Plot(
            "reported_against_refined",
            "Refined against reported time; reported times are spread a little so that samples show. The band is on "
            "time.",
            partial(_against_reported, estimates=estimates, spread_out=reported, limit=limit, unit=unit),
        ),
        Plot(
            "asynchrony",
            "Samples by how far their genes disagree. Those above the line are flagged.",
            partial(_ranking, estimates=estimates, limit=asynchrony_limit),
        ),
    ]
    profiles = []
    for kind, time in (("reported", reported), ("refined", estimates["time"].to_numpy())):
        caption = f"The panel by {kind} time; asynchronous samples are orange."
        label = axis_label(f"{kind.title()} time", unit)
        profiles.append(_profile_plot(f"profiles_{kind}", caption, first, time, label, estimates))
    warning = "These genes made the refined times, so tighter profiles do not prove that the times are truer."
    return [Section("Reported and refined", plots=overview), Section("Gene profiles", warning, profiles)]


def _other_genes_section(tables: dict[str, pd.DataFrame], shown: Shown, unit: str) -> Section:
    label = axis_label("Refined time", unit)
    estimates = tables["estimates"]
    time = estimates["time"].to_numpy()
    plots = [_profile_plot("other_genes", "Other genes by refined time.", shown.genes, time, label, estimates)]
    if shown.variance_shares is not None:
        table = tables["components"]
        first, second = (rank_correlation(table[name].to_numpy(), table["time"].to_numpy()) for name in ("pc1", "pc2"))
        caption = (
            f"Principal components of the other genes. Their rank correlations with refined time are {first:.2f} and "
            f"{second:.2f}."
        )
        plots.append(
            Plot("components", caption, partial(_components, table=table, shares=shown.variance_shares, label=label))
        )
    text = "A gene may follow these times through anything that it shares with the panel, not only time."
    return Section("Other genes", text, plots, tables.get("profiles"), draws=True)


def refinement_page(
    tables: dict[str, pd.DataFrame],
    facts: RefinementFacts,
    values: pd.DataFrame,
    likelihoods: Likelihoods,
    shown: Shown,
    method: Method,
    limit: float,
) -> Page:
    """The page of refine: refined against reported times, gene profiles and any further tests."""
    estimates = tables["estimates"]
    headline, findings = _answer(estimates, facts, limit)
    if "groups" in tables and facts.genes_informative:
        sentences = _shift_sentences(tables["groups"], facts)
        headline, findings = sentences[0], [*(f"{sentence}." for sentence in (*sentences[1:], headline)), *findings]
        if method.name == "default":
            reference = tables["groups"]["group"][0]
            findings.insert(
                len(sentences), f"Each sample's time and call take {reference} as normal; see {spell('reference')}."
            )
    if facts.iterations:
        ending = "converged in" if facts.converged else "had not converged when stopped after"
        findings.append(f"The method {ending} {facts.iterations} iterations.")
    sections = _panel_sections(estimates, values, limit, facts.asynchrony_limit, facts.unit)
    if "groups" in tables:
        plot = Plot("groups", "Each sample's shift.", partial(_by_group, estimates=estimates, unit=facts.unit))
        sections.insert(0, Section("The groups", _GROUPS, [plot], tables["groups"], in_terminal=True))
    sections.append(curves_section(estimates, values, likelihoods, facts.unit))
    sections += [
        Section(title, text, table=tables[name], in_terminal=True)
        for name, (title, text) in _EXTRA_TABLES.items()
        if name in tables
    ]
    if shown.genes.shape[1]:
        sections.append(_other_genes_section(tables, shown, facts.unit))
    sections += [flagged_section(estimates), samples_section(estimates)]
    sound = facts.converged and facts.genes_informative and not facts.labels_disagree
    return Page(
        "refined times",
        headline,
        findings,
        sections,
        method.description + _GROUPS_METHOD * ("groups" in tables),
        method.citations,
        "plain" if sound else "caution",
        shown.profiled,
    )
