"""The page of plan."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from tissuetime.core.spelling import spell
from tissuetime.methods.planning.power import FEWEST_GOOD_TIMES, SHARE_DIFFERING
from tissuetime.report.drawing import GREY, legend
from tissuetime.report.page import Page, Section, counted
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TRUSTED_GROWTH = 4  # times the pilot's samples


@dataclass(frozen=True, kw_only=True)
class PlanFacts:
    """As summary.json holds them. Each design is a row of the table, or None if none has the wanted power."""

    wanted_power: float
    alpha: float | None
    fdr: float | None
    amplitude: float | None
    noise: float | None
    shift: float
    amplitude_ratio: float
    pilot_samples: int | None
    pilot_rhythmic: int | None
    subjects_repeat: bool
    for_rhythm: dict[str, float] | None
    for_difference: dict[str, float] | None


def _design(row: dict[str, float] | None, table: pd.DataFrame) -> str:
    if row is None:
        return f"more than {table['samples'].max():,} samples"
    return f"{row['samples']:,} samples ({row['times']} times with {counted(int(row['replicates']), 'replicate')})"


def _findings(table: pd.DataFrame, facts: PlanFacts) -> list[str]:
    changes = [f"a shift of {abs(facts.shift):g} h"] * bool(facts.shift)
    changes += [f"a ratio of {facts.amplitude_ratio:g} in amplitude"] * (facts.amplitude_ratio != 1)
    some = f", if {SHARE_DIFFERING:.0%} of the rhythms have it," if facts.fdr else ""
    threshold = f"q below {facts.fdr:g}" if facts.fdr else f"p below {facts.alpha:g}"
    findings = [
        f"To find {' with '.join(changes)} between two groups{some} each group needs "
        f"{_design(facts.for_difference, table)}. {spell('shift')} and {spell('amplitude_ratio')} set that difference.",
        f"Features are called at {threshold}. Times are evenly spaced round the cycle. Only the number "
        f"of samples sets the power, but under {FEWEST_GOOD_TIMES} times a rhythm's shape cannot be checked.",
    ]
    if facts.amplitude:
        many = f"Among thousands of features, a far lower {spell('alpha')} is needed, such as 0.001."
        return [*findings, many] if facts.alpha == 0.05 else findings
    assert facts.pilot_samples is not None
    findings.append(
        "The pilot's rhythms are corrected for the winner's curse. Expected counts are rough, and more so beyond "
        f"{_TRUSTED_GROWTH * facts.pilot_samples:,} samples, since the pilot says little of the weakest rhythms."
    )
    if facts.subjects_repeat:
        findings.append(
            "The pilot's subjects gave several samples each. The plan holds if you add subjects, and not draws."
        )
    return findings


def _curves(figure: Figure, table: pd.DataFrame, wanted: float) -> None:
    axes, by_size = figure.subplots(), table.drop_duplicates("samples").sort_values("samples")
    axes.plot(by_size["samples"], by_size["power"], label="a rhythm")
    axes.plot(by_size["samples"], by_size["difference_power"], ls="--", label="a difference")
    axes.axhline(wanted, color=GREY, ls=":")
    ticks = [6, 12, 24, 48, 96, 240, 600]
    axes.set(xscale="log", xlabel="Samples in each group", ylabel="Power", ylim=(0, 1.02))
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    legend(figure, axes)


def plan_page(table: pd.DataFrame, facts: PlanFacts) -> Page:
    """The page of plan: the smallest design that has the wanted power, and the power of the others."""
    if facts.amplitude:
        target = f"an amplitude of {facts.amplitude:g} in noise of {facts.noise:.2g}"
        source = ""
    else:
        target = f"the pilot's {counted(facts.pilot_rhythmic or 0, 'rhythm')} again"
        source = (
            f" The distribution of noncentralities was estimated from the p-values of a pilot of {facts.pilot_samples} "
            "samples by maximum likelihood, and power was averaged over the posteriors of the features that it called."
        )
    plot = Plot(
        "power", "Power against the number of samples.", partial(_curves, table=table, wanted=facts.wanted_power)
    )
    usual = table[(table["times"] == FEWEST_GOOD_TIMES) & table["replicates"].isin([1, 2, 3, 4, 6, 8, 12, 20])]
    return Page(
        "plan",
        f"Finding {target} with {facts.wanted_power:.0%} power takes {_design(facts.for_rhythm, table)}",
        _findings(table, facts),
        [Section("Some designs", plots=[plot], table=usual, in_terminal=True), Section("All designs", table=table)],
        "Power was computed from the noncentral F distribution of the cosinor test, for evenly spaced times." + source,
    )
