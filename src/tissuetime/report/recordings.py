"""The parts of a page of rhythms that show dense recordings."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.errors import listing
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms.facts import RhythmFacts
from tissuetime.methods.rhythms.periods import EDGE
from tissuetime.methods.rhythms.recordings import dish_codes
from tissuetime.methods.rhythms.traces import binned
from tissuetime.modelling.damped import fitted_trace
from tissuetime.report.drawing import COLOURS, GREY, dots, panels, panels_size, short
from tissuetime.report.page import Section, counted
from tissuetime.report.plot import Plot
from tissuetime.study.groups import Pair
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


def _sentence(row: pd.Series, is_one_feature: bool) -> str:
    """Of one population, or of one trace."""
    name = row["feature"]
    if "group" in row:
        name = row["group"] if is_one_feature else f"{name} in {row['group']}"
    among = f"{row['rhythmic_subjects']} of {row['subjects']} traces" if row.get("subjects", 1) > 1 else ""
    if not row["rhythmic"]:
        return f"{name}: a rhythm is shown in {among}." if among else f"{name}: no rhythm is shown."
    if row["reason"] == EDGE:
        return f"{name}: the period is not known, since it may lie beyond the range."
    fading = "no damping is seen" if row["damping_lower"] <= 0 else f"half-life {_with_interval(row, 'half_life', 0)}"
    return f"{name}: period {_with_interval(row, 'period', 2)}{among and ', in ' + among}; {fading}."


def _comparisons(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> list[tuple[Pair, pd.Series]]:
    """Each pair with its one row, where one thing was measured."""
    if not facts.pairs:
        return []
    rows = tables.get("comparisons", tables["differences"]).iterrows()
    return [(pair, row) for pair, (_, row) in zip(facts.pairs, rows, strict=True)]


def headline(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> str:
    """Where one thing was measured, in however many dishes."""
    if not facts.pairs and not facts.terms:
        return _sentence(tables["rhythms"].iloc[0], True).removesuffix(".")
    if not facts.pairs:
        terms = listing(term for term, counts in facts.terms.items() if counts["rhythm"])
        return f"The rhythm changes with {terms}" if terms else "No term is shown to change the rhythm"
    differing = [
        f"{pair.group} against {pair.reference} ({row['changed_in'] or row['change']})"
        for pair, row in _comparisons(facts, tables)
        if row["change"] in ("lost", "gained", "changed")
    ]
    return f"The rhythm differs in {', '.join(differing)}" if differing else "No difference in rhythm is shown"


def findings(facts: RhythmFacts, tables: dict[str, pd.DataFrame]) -> list[str]:
    """Each population's period and half-life, and each difference in period, where those are few."""
    table = tables.get("rhythms_by_group", tables["rhythms"])
    table, is_one_feature, found = table[table["p"].notna()], len(tables["rhythms"]) == 1, []
    if len(table) > _MOST_SENTENCES:
        half_life = table["half_life"][table["rhythmic"]].median()
        found += [f"The rhythms' median half-life is {half_life:.0f} h."] * bool(np.isfinite(half_life))
    elif facts.groups or facts.terms or not is_one_feature:
        found += [_sentence(row, is_one_feature) for _, row in table.iterrows()]
    for pair, row in _comparisons(facts, tables) if is_one_feature else ():
        if np.isfinite(row["period_difference_lower"]):
            found.append(
                f"The period of {pair.group} less that of {pair.reference} is "
                f"{_with_interval(row, 'period_difference', 2)}, p = {row['period_difference_p']:.2g}."
            )

    starts = tables.get("rhythms_by_subject", tables["rhythms"])["fitted_from"]
    if disturbed := int((starts >= starts.min() + facts.period - 1e-9).sum()):
        found.append(f"In {counted(disturbed, 'trace')} the first cycle is unlike the rest, and was left out.")
    if "rhythms_by_subject" not in tables and len(table) > 2:
        found.append(f"If the features are dishes of one measure, {spell('dishes', True)} analyses them together.")
    elif "rhythms_by_subject" in tables and not facts.groups and not facts.terms:
        found.append(
            f"All traces are taken as one population. To compare groups, give {spell('samples')} a sheet with a row "
            f"for each, and {spell('group')}."
        )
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
