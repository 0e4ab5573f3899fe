"""A list of features, and its background, from the results of rhythms."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.study.earlier import EarlierFacts, EarlierSource, EarlierTable, open_earlier, whole_run

ListName: TypeAlias = Literal[
    "rhythmic", "lost", "gained", "changed", "different", "same", "undecided", "level", "control-only", "case-only"
]


@dataclass(frozen=True)
class FeatureList:
    """The tested features of a run of rhythms, and which of them are on a list."""

    table: pd.DataFrame  # feature, symbol, listed, p and group, for the features that were tested
    source: str
    facts: EarlierFacts
    results: EarlierSource


def read_list(
    run: Run, results: EarlierSource, which: ListName, by_group: bool = False, group: str | None = None
) -> FeatureList:
    """With three or more groups, `group` picks its comparison with the reference."""
    if which in ("control-only", "case-only"):
        return _only_in_one(run, results, which == "control-only", group)
    names = ("differences",) if which != "rhythmic" else ("rhythms_by_group", "rhythms") if by_group else ("rhythms",)
    table = open_earlier(run, results, *names)
    ending = f"_{group}" if group and which != "rhythmic" and table.find(f"change_{group}") else ""
    frame = pd.DataFrame(
        {
            "feature": table.text("feature"),
            "symbol": table.text("human_symbol", "symbol", required=False),
            "listed": _listed(table, which, ending),
            "p": table.numbers(f"p{ending}", otherwise=0.0),
            "group": table.text("group", required=False),
        }
    )
    if table.facts.naive:
        run.decide(
            f"{table.name} holds naive counts, which are not evidence of rhythm; so neither is what follows from them."
        )
    return FeatureList(frame.dropna(subset="p"), table.name, table.facts, whole_run(results))


def _listed(table: EarlierTable, which: ListName, ending: str) -> Array:
    if which == "rhythmic":
        return table.truths("rhythmic")
    if which == "level":
        require(
            ending or len(table.facts.groups or ()) <= 2,
            f"With three or more groups, {spell('which', 'level')} needs {spell('group')}.",
            option="group",
        )
        return np.asarray(table.numbers(f"mesor_difference_q{ending}") < (table.facts.options.get("fdr") or 0.05))
    wanted = ["lost", "gained", "changed"] if which == "different" else [which]
    return np.asarray(table.text(f"change{ending}").isin(wanted))


def _only_in_one(run: Run, results: EarlierSource, in_reference: bool, group: str | None) -> FeatureList:
    """The PROTECT paper's lists: called rhythmic on one side of a comparison and not on the other."""
    found = read_list(run, results, "rhythmic", by_group=True)
    names = list(dict.fromkeys(found.table["group"]))
    require(
        len(names) > 1, f"{found.source}: this list needs the results of rhythms with {spell('group')}.", option="group"
    )
    require(
        len(names) == 2 or (group and group.casefold() != names[0].casefold()),
        f"Name the group to set against {names[0]} with {spell('group')}.",
        option="group",
    )
    sides = [of_group(found, name) for name in (names[0], names[1] if len(names) == 2 else str(group))]
    inside, outside = sides if in_reference else sides[::-1]
    table = inside[inside["feature"].isin(outside["feature"])]
    run.decide("This list compares two lists of calls, so it also holds features that only just missed one cut.")
    listed = table["listed"] & ~table["feature"].isin(outside["feature"][outside["listed"]])
    return replace(found, table=table.assign(listed=listed, group=""))


def of_group(found: FeatureList, group: str) -> pd.DataFrame:
    """The rows of one group's own list."""
    own = found.table[found.table["group"].str.casefold() == group.casefold()]
    require(
        len(own),
        f"{found.source}: no tested feature in a group '{group}'. Its groups are "
        f"{listing(filter(None, found.table['group'].unique())) or 'none'}.",
    )
    return own


def tested_values(run: Run, data: Dataset, features: pd.Series, found: FeatureList, group: str | None) -> Array:
    """These features' values, on the samples that were tested, or on those of one group."""
    first = np.flatnonzero(~data.features.duplicated())
    places = data.features[first].get_indexer(features)
    require(
        (places >= 0).all(),
        f"{data.source}: it lacks {listing(features[places < 0])}. Give the matrix that rhythms read, with the same "
        "options.",
    )
    rows = np.ones(len(data.samples), bool)
    if "tested_samples.csv" in found.facts.files:
        tested = open_earlier(run, found.results, "tested_samples")
        chosen = (
            np.asarray(tested.text("group", required=False).str.casefold() == group.casefold())
            if group
            else slice(None)
        )
        rows = np.asarray(data.samples.isin(tested.text("sample")[chosen]))
    where = f" in {group}" if group else ""
    require(
        rows.sum() >= 4,
        f"{data.source}: a network needs at least 4 samples, and {rows.sum()} of those tested{where} are here.",
    )
    return np.asarray(data.values[np.ix_(rows, first[places])])
