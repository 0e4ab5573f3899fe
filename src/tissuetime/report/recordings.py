"""The parts of a page of rhythms that show dense recordings."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms.facts import RhythmFacts
from tissuetime.methods.rhythms.recordings import dish_codes
from tissuetime.methods.rhythms.traces import binned
from tissuetime.modelling.damped import fitted_trace
from tissuetime.report.drawing import COLOURS, GREY, dots, panels, panels_size, short
from tissuetime.report.page import Section, counted
from tissuetime.report.plot import Plot
from tissuetime.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TRACES, _MOST_SENTENCES = 9, 6
_FIRST = ["feature", "subject", "group", "rhythmic", "period", "half_life", "amplitude", "peak_time", "q"]


def _with_interval(row: pd.Series, name: str, digits: int) -> str:
    value, lower, upper = (f"{row[column]:.{digits}f}" for column in (name, f"{name}_lower", f"{name}_upper"))
    if lower == "nan":
        return f"{value} h"
    return f"{value} h ({lower} or more)" if upper == "inf" else f"{value} h ({lower} to {upper})"


def _sentence(name: str, row: pd.Series) -> str:
    among = ""
    if row.get("subjects", 1) > 1:
        among = f", in {row['rhythmic_subjects']:.0f} of {counted(int(row['subjects']), 'trace')}"
    if not row["rhythmic"]:
        return (
            f"{name}: no rhythm is shown in most traces{among and ' (it is' + among[1:] + ')'}."
            if among
            else f"{name}: no rhythm is shown."
        )
    fading = "no damping is seen" if row["damping_lower"] <= 0 else f"half-life {_with_interval(row, 'half_life', 0)}"
    return f"{name}: period {_with_interval(row, 'period', 2)}{among}; {fading}."


def findings(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> list[str]:
    """Each population's period and half-life, and each difference in period, where those are few."""
    table = tables.get("rhythms_by_group", tables["rhythms"])
    table, found = table[table["p"].notna()], []
    is_one_feature = len(tables["rhythms"]) == 1
    if len(table) <= _MOST_SENTENCES:
        for _, row in table.iterrows():
            names = [row["feature"]] * (not is_one_feature or "group" not in row) + (
                [row["group"]] if "group" in row else []
            )
            found.append(_sentence(" in ".join(names), row))
    elif facts.rhythmic and np.isfinite(half_life := table["half_life"][table["rhythmic"]].median()):
        found.append(f"The rhythms' median half-life is {half_life:.0f} h.")
    each = tables.get("rhythms_by_subject", tables["rhythms"])
    if disturbed := int((each["fitted_from"] >= each["fitted_from"].min() + facts.period - 1e-9).sum()):
        found.append(
            f"In {counted(disturbed, 'trace')} the first cycle is unlike the rest, and was left out of the fit."
        )
    if is_one_feature:
        for pair, (_, row) in zip(
            facts.pairs, tables.get("comparisons", tables.get("differences", table[:0])).iterrows(), strict=True
        ):
            if np.isfinite(row["period_difference_lower"]):
                found.append(
                    f"The period of {pair.group} less that of {pair.reference} is "
                    f"{_with_interval(row, 'period_difference', 2)}, p = {row['period_difference_p']:.2g}."
                )
    elif "rhythms_by_subject" not in tables and len(table) > 2:
        found.append(f"If the features are dishes of one measure, {spell('dishes', True)} analyses them together.")
    return found


def sections(facts: RhythmFacts, tables: dict[str, pd.DataFrame], study: Study, shown: list[int]) -> list[Section]:
    """The populations' table, then each trace's, with the traces and their fits."""
    each = tables.get("rhythms_by_subject", tables["rhythms"])
    found = []
    if "rhythms_by_subject" in tables:
        text = "Means over the traces, with intervals from their scatter. Synchrony is 1 if all peak together."
        found.append(Section("Populations", text, table=_in_order(tables.get("rhythms_by_group", tables["rhythms"]))))

    numbered = each.assign(dish=np.arange(len(each)) // len(study.features)).reset_index(names="place")
    numbered = numbered[numbered["p"].notna() & (numbered["place"].isin(shown) if shown else True)]
    chosen = numbered.iloc[
        np.unique(np.linspace(0, len(numbered) - 1, min(_MOST_TRACES, len(numbered))).round().astype(int))
    ]
    caption = f"{len(chosen)} of {counted(len(numbered), 'trace')}, with the fitted baseline and wave."
    plots = [
        Plot("traces", caption, partial(_traces, chosen=chosen, study=study, facts=facts), panels_size(len(chosen)))
    ] * bool(len(chosen))
    if each["rhythmic"].sum() > 2:
        plots.append(
            Plot(
                "periods",
                "Each rhythmic trace's period.",
                partial(_periods, table=each[each["rhythmic"]], groups=facts.groups),
            )
        )
    text = (
        "Amplitudes are those at the start of the recording. An infinite half-life means that the wave does not fade."
    )
    return [*found, Section("Each trace", text, plots, _in_order(each))]


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    return table[[*table.columns.intersection(_FIRST, sort=False), *table.columns.difference(_FIRST, sort=False)]]


def _traces(figure: Figure, chosen: pd.DataFrame, study: Study, facts: RhythmFacts) -> None:
    members: list[Array] = groups_of(dish_codes(study))
    for axes, (_, row) in zip(panels(figure, len(chosen)), chosen.iterrows(), strict=True):
        rows = members[row["dish"]]
        times, values = binned(study.times[rows], study.values[rows][:, [row["place"]]], facts.period)
        dots(axes, times, values[:, 0], s=4, color=GREY)
        is_fitted = ~np.isnan(values[:, 0]) & (times >= row["fitted_from"] - 1e-9)
        times, values = times[is_fitted], values[is_fitted, 0]
        if row["rhythmic"]:
            cycles, damping = (times - times[0]) / facts.period, row["damping"] * facts.period / 24
            curve = fitted_trace(cycles, values, facts.period / row["period"], damping, facts.harmonics)
            axes.plot(times, curve, color=COLOURS[study.groups[rows[0]] % len(COLOURS)], lw=1.2)
        names = [row.get("subject") or row.get("group"), row["feature"] if len(study.features) > 1 else None]
        axes.set_title(short(" ".join(filter(None, names)) or row["feature"], 18), size=9)
    figure.supylabel("log2 value", size=10)
    figure.supxlabel("Time (h)", size=10)


def _periods(figure: Figure, table: pd.DataFrame, groups: list[str]) -> None:
    axes = figure.subplots()
    for place, name in enumerate(groups or [""]):
        own = table[table["group"] == name] if groups else table
        names = own["subject"] if "subject" in own else own["feature"]
        dots(
            axes,
            place + np.linspace(-0.2, 0.2, len(own) + 2)[1:-1],
            own["period"],
            names,
            color=COLOURS[place % len(COLOURS)],
        )
    axes.set_xticks(range(len(groups)), [short(name, 14) for name in groups], rotation=45 * (len(groups) > 3))
    axes.set(ylabel="Period (h)", xlim=(-0.6, max(len(groups), 1) - 0.4))
