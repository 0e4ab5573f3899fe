"""The page of assess."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle, citations
from tissuetime.core.arrays import Array
from tissuetime.core.errors import listing
from tissuetime.methods.assessment.assess import AssessedStudy, AssessmentFacts
from tissuetime.report.drawing import COLOURS, GREY, dial, dots_by_label, legend, short, strips
from tissuetime.report.measurements import Measurements
from tissuetime.report.page import Page, Section, flagged_section, samples_section
from tissuetime.report.plot import Plot
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_P = 0.05
_SAME_SHIFT, _SAME_STRENGTH = 1 / 16, (0.8, 1.25)  # intervals within these bounds show that two clocks are alike
_TIMED = (
    "Each sample was read with a template of peaks and amplitudes that all groups taught, without its own subject. "
    "A group's strength and shift are the likeliest amplitude and phase of that template at the labelled times, "
    "against the reference's. Intervals and tests are by jackknife over subjects, with Fieller's interval for the "
    "strength. Whether a group has a rhythm was judged by a rotation test."
)
_FEW_TIMES = (
    "The groups' means were compared along a trained clock's curves. The posterior of the shift was averaged over the "
    "reference's phase, the amplitudes, the lab's offsets, and differences in the genes' levels whose size was learnt "
    "from contrasts that no time explains. p is the probability outside the interval that just reaches zero."
)
_UNTIMED = (
    "Covariances between the genes were regressed, in each group, on those that their known peak order implies. "
    "Strength is the square root of that slope over the reference's, with Fieller's interval and a test by jackknife "
    "over subjects. Whether a clock runs was judged from rank correlations, by permuting the genes' peaks."
)


@dataclass(frozen=True)
class Curves:
    """The measurements behind the gene plots of assess, and which of their columns are plotted."""

    measured: Measurements  # a column for each feature in each tissue
    of_rows: Array  # each row of the table of genes, as one of those columns
    plotted: list[int]


def _timing(row: pd.Series, period: float) -> str:
    size, way = abs(row["shift"]), "earlier" if row["shift"] < 0 else "later"
    if pd.isna(row["p_shift"]):
        return f"{size:.1f} h {way} in {row['group']} (too few subjects to test)"
    low, high = sorted(np.array([row["shift_lower"], row["shift_upper"]]) * (-1 if row["shift"] < 0 else 1))
    if row["p_shift"] < _SHOWN_P:
        return f"{size:.1f} h {way} in {row['group']} ({low:.1f} to {high:.1f})"
    if low > 0:
        return f"perhaps {size:.1f} h {way} in {row['group']} ({low:.1f} to {high:.1f}, p = {row['p_shift']:.2f})"
    words = "on time" if high < _SAME_SHIFT * period else "with no clear shift"
    return f"{words} in {row['group']} ({row['shift_lower']:+.1f} to {row['shift_upper']:+.1f} h)"


def _strength(row: pd.Series) -> str:
    if pd.isna(row["strength"]):
        return "but cannot be compared with the reference"
    if pd.isna(row["p_strength"]):
        return f"at {row['strength']:.0%} of the strength"
    bounds = f"({row['strength_lower']:.0%} to {row['strength_upper']:.0%})"
    if row["p_strength"] < _SHOWN_P:
        return f"at {row['strength']:.0%} of the strength {bounds}"
    if not row["strength_lower"] <= 1 <= row["strength_upper"]:
        return f"perhaps at {row['strength']:.0%} of the strength {bounds}"
    alike = _SAME_STRENGTH[0] < row["strength_lower"] and row["strength_upper"] < _SAME_STRENGTH[1]
    return f"{'at the same strength' if alike else 'with no clear change in strength'} {bounds}"


def _sentence(row: pd.Series, facts: AssessmentFacts, is_reference: bool) -> str:
    """One group's answer."""
    subject = "The shared rhythm" if facts.measured == "rhythmic features" else "The clock"
    place = "" if row["group"] == "all" else f" in {row['group']}"
    if row["clock"] != "running":
        rest = "" if is_reference or pd.isna(row["strength"]) else f", {_strength(row)}"
        if row["clock"].startswith("too few"):
            doubt = f"There are {row['clock']} whether {subject.lower()} runs{place}"
            if is_reference or pd.isna(row["shift"]):
                return doubt
            return f"{doubt}; if it does, it runs {_timing(row, facts.period)}, {_strength(row)}"
        return f"{subject} is not seen to run{place}: {row['clock']}{rest}"
    if is_reference:
        return f"{subject} is running{place}"
    if pd.isna(row["shift"]):
        return f"{subject} runs{place}, {_strength(row)}"
    return f"{subject} runs {_timing(row, facts.period)}, {_strength(row)}"


def _measured(facts: AssessmentFacts) -> str:
    if facts.measured == "rhythmic features":
        return (
            "The data have too few core clock genes, so their most rhythmic features were measured instead. Feeding or "
            "light can drive those even where the clock has stopped."
        )
    kind = facts.measured.replace("core", "the core")
    return f"Measured on {len(facts.genes)} of {kind}: {listing(facts.genes, 20)}."


def _face(figure: Figure, groups: pd.DataFrame, period: float) -> None:
    axes = dial(figure, period)
    axes.set_xticks(
        np.arange(8) * np.pi / 4, [f"{circle.difference(period * step / 8, 0, period):+.3g} h" for step in range(8)]
    )
    by_name = sorted(groups["group"])  # as the other plots colour them
    for row in groups.dropna(subset=["shift", "strength"]).itertuples():
        colour, angle = COLOURS[by_name.index(row.group) % len(COLOURS)], circle.to_angle(row.shift, period)
        axes.plot([angle, angle], [0, row.strength], color=colour, marker="o", markevery=[1], label=short(row.group))
        arc = circle.to_angle(np.linspace(row.shift_lower, row.shift_upper, 30), period)
        axes.fill_between(arc, row.strength_lower, row.strength_upper, color=colour, alpha=0.3, lw=0)
    axes.set_yticks([0.5, 1])
    legend(figure, axes)


def _strengths(figure: Figure, groups: pd.DataFrame) -> None:
    axes, rows = figure.subplots(), np.arange(len(groups))
    axes.axvline(1, color=GREY, ls=":")
    axes.hlines(rows, groups["strength_lower"], groups["strength_upper"], color=COLOURS[0])
    axes.scatter(groups["strength"], rows, color=COLOURS[0])
    axes.set_yticks(rows, [short(name) for name in groups["group"]])
    axes.set(xlabel="Strength against the reference", xlim=(-0.05, None), ylim=(len(rows) - 0.5, -0.5))


def _labels(figure: Figure, estimates: pd.DataFrame, period: float) -> None:
    axes, table = figure.subplots(), estimates.dropna(subset="difference")
    read_as = (table["labelled"] + table["difference"]).to_numpy()
    axes.plot([0, period], [0, period], color=GREY, ls=":")
    dots_by_label(axes, table["labelled"].to_numpy(), read_as, table["group"].to_numpy(str), samples=table["sample"])
    odd = np.flatnonzero(table["flags"].str.contains("time_disagrees"))
    axes.scatter(table["labelled"].iloc[odd], read_as[odd], s=110, facecolors="none", edgecolors="black")
    for row in odd[:8]:
        place = (table["labelled"].iloc[row], read_as[row])
        axes.annotate(short(table["sample"].iloc[row], 14), place, xytext=(7, 5), textcoords="offset points", size=8)
    axes.set(xlabel="Labelled time (h)", ylabel="Time read from the features (h)")
    legend(figure, axes)


def _timed_sections(tables: dict[str, pd.DataFrame], curves: Curves, period: float) -> list[Section]:
    caption = "The features that differ most between the groups, or else the strongest."
    plots = curves.measured.curve_plots("curves", caption, curves.plotted)
    caption = "Each sample's label against its reading by the others. Ringed samples contradict their labels."
    labels = Plot("labels", caption, partial(_labels, estimates=tables["estimates"], period=period))
    text = "The share of difference is a gene's part in its group's distance from the reference."
    sections = [
        Section("Curves and labels", plots=[*plots, labels]),
        Section("The genes", text, table=tables["genes"].set_axis(curves.of_rows), draws=True),
    ]
    if "tissues" in tables:
        sections.insert(0, Section("Each tissue", table=tables["tissues"], in_terminal=len(tables["tissues"]) <= 24))
    return sections


def _curves(study: Study, genes: pd.DataFrame, shown: list[int]) -> Curves:
    """Those that were asked for come first, in the largest tissue; then those that carry most of the differences."""
    tissues = study.labels("tissue")
    largest = tissues[np.bincount(study.tissues)[study.tissues].argmax()]
    asked = pd.DataFrame({"column": shown, "tissue": largest, "title": study.features[shown]})
    listed = genes.assign(tissue=genes.get("tissue", largest), title=genes.get("symbol", genes["feature"]))
    by_weight = listed.sort_values(["share_of_difference", "amplitude"], ascending=False)
    both = pd.concat([asked, by_weight]) if shown else by_weight
    series = both.drop_duplicates(["column", "tissue"]).set_index(["column", "tissue"])["title"]
    columns, own_tissues = (series.index.get_level_values(level).to_numpy() for level in (0, 1))

    rows = ~np.isnan(study.times)
    values = np.where(tissues[rows, None] == own_tissues, study.values[np.ix_(rows, columns)], np.nan)
    titles = pd.Index([f"{title} {tissue}".strip() for title, tissue in zip(series, own_tissues, strict=True)])
    groups = np.array(study.group_names or ["all"])[study.groups[rows]]
    measured = Measurements(values, study.samples[rows], titles, study.times[rows], study.period, groups)
    of_rows = series.index.get_indexer(pd.MultiIndex.from_frame(listed[["column", "tissue"]]))
    return Curves(measured, of_rows, list(range(min(max(9, len(shown)), len(series)))))


def _readings(figure: Figure, estimates: pd.DataFrame, period: float) -> None:
    axes, table = figure.subplots(), estimates.dropna(subset=["time", "labelled"])
    ahead = table["time"] - table["labelled"]
    usual = circle.to_time(circle.to_point(ahead.to_numpy(), period).mean(axis=0), period)
    strips(axes, circle.difference(usual, ahead.to_numpy(), period), table["group"].to_numpy(str), table["sample"])
    axes.set(xlabel="Delay against the study's mean (h)", xlim=(-period / 2, period / 2))


def _few_times_page(tables: dict[str, pd.DataFrame], facts: AssessmentFacts) -> Page:
    groups, estimates = tables["groups"], tables["estimates"]
    others = groups[1:].sort_values("p_shift")
    sentences = [
        f"The clock runs {_timing(row, facts.period)}"
        if pd.notna(row["shift"])
        else f"{row['group']} has too few subjects to be compared"
        for _, row in others.iterrows()
    ]
    if others["p_shift"].iloc[0] < _SHOWN_P:
        sentences[0] += ", unless it has stopped"
    findings = [f"{sentence}." for sentence in sentences[1:]] + [
        f"Groups are compared with {facts.reference}, with {facts.level:.0%} intervals. A later clock is delayed.",
        "With so few collection times, genes that only differ in level can look like a shift. The interval allows for "
        "that, unless they differ in just the pattern of another hour."
        " In blood, adjust for cell counts if you can.",
        "A stopped clock looks like one at another hour. To tell them apart, sample at three times or more.",
        f"Collection times are taken to count from {facts.labels_from}. Another zero can distort the shift.",
        _measured(facts),
    ]
    caption = "Each sample's reading, against its collection time."
    plot = Plot("readings", caption, partial(_readings, estimates=estimates, period=facts.period))
    table = groups.filter(regex="group|shift|samples|subjects")
    sections = [Section("The groups", plots=[plot], table=table, in_terminal=True), flagged_section(estimates)]
    return Page("assessment of the clock", sentences[0], findings, [*sections, samples_section(estimates)], _FEW_TIMES)


def assessment_page(assessed: AssessedStudy, study: Study, shown: list[int]) -> Page:
    """The page of assess. `shown` holds the places of features that the user asked to see."""
    tables, facts = assessed.tables, assessed.facts
    if facts.few_times:
        return _few_times_page(tables, facts)
    curves = _curves(study, tables["genes"].assign(column=assessed.gene_places), shown) if facts.timed else None
    groups, estimates = tables["groups"], tables["estimates"]
    sentences = [_sentence(row, facts, place == 0) for place, (_, row) in enumerate(groups.iterrows())]
    # The headline is the plainest difference.
    unsound = len(groups) == 1 or groups["clock"][0] != "running"
    lead = 0 if unsound else 1 + int(groups[["p_shift", "p_strength"]][1:].min(axis=1).fillna(1).argmin())
    findings = [f"{sentence}." for place, sentence in enumerate(sentences) if place != lead]
    if len(groups) > 1:
        findings.append(
            f"Groups are compared with {facts.reference}, with {facts.level:.0%} intervals."
            + " Only the tissues and times that a group shares with it count." * (curves is not None)
            + " Each p is for one comparison alone." * (len(groups) > 2)
        )
    findings.append(_measured(facts))
    if curves is None:
        findings.append(
            "There are no times, so this shows how far the genes vary together as a running clock makes them. A group "
            "that was sampled at one hour would look weak too."
        )
    plots = []
    if len(groups) > 1 and groups["shift"].isna().any():  # or else the clock face shows them all
        plots.append(
            Plot(
                "strengths",
                "Each group's strength, with its interval.",
                partial(_strengths, groups=groups),
                (4.6, 1.4 + 0.3 * len(groups)),
            )
        )
    if groups["shift"].notna().sum() > 1:
        caption = "Each hand's length is a group's strength, and its angle the shift. Earlier is to the left."
        plots.append(Plot("shifts", caption, partial(_face, groups=groups, period=facts.period), (4.6, 4.6)))
    if len(groups) == 1:  # its strength of 1 and shift of 0 would look like findings
        groups = groups.drop(columns=groups.filter(regex="strength|shift").columns)
    sections = [Section("The groups", plots=plots, table=groups, in_terminal=True)]
    sections += [] if curves is None else _timed_sections(tables, curves, facts.period)
    return Page(
        "assessment of the clock",
        sentences[lead],
        findings,
        [*sections, flagged_section(estimates), samples_section(estimates)],
        _UNTIMED if curves is None else _TIMED,
        (citations.CLOCK_CORRELATION,) if curves is None else (),
        "plain" if groups["clock"][0] == "running" else "caution",
        None if curves is None else curves.measured,
    )
