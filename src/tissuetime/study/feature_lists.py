"""A list of features, and its background, from the results of rhythms."""

import re
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.io.dataset import Dataset
from tissuetime.io.tables.cells import simplified
from tissuetime.study.earlier import EarlierFacts, EarlierSource, EarlierTable, open_earlier, whole_run

ListName: TypeAlias = Literal[
    "rhythmic", "lost", "gained", "changed", "different", "phase", "amplitude", "same", "undecided", "level",
    "control-only", "case-only",
]  # fmt: skip


@dataclass(frozen=True)
class ListChoice:
    """Which list is wanted."""

    which: ListName
    group: str | None = None  # its own list of rhythms, or its comparison
    term: str | None = None  # of a formula
    pattern: str | None = None
    by_group: bool = False  # each group's own rhythms are wanted, and not those of all together

    def __str__(self) -> str:
        """The list as an adjective."""
        if self.pattern:
            return f"'{self.pattern}'"
        return {"phase": "phase-changed", "amplitude": "amplitude-changed", "level": "level-changed"}.get(
            self.which, self.which
        )


@dataclass(frozen=True)
class FeatureList:
    """The tested features of a run of rhythms, and which of them are on a list."""

    table: pd.DataFrame  # feature, symbol, listed, p, group, part, and for a list of rhythms their peaks
    source: str
    facts: EarlierFacts
    results: EarlierSource
    is_naive: bool

    @property
    def caveat(self) -> str:
        """What every headline that rests on this list must start with, or nothing."""
        unsupported = self.facts.ordering_verdict not in (None, "", "supported")
        if self.is_naive:
            return (
                "From a naive count" + " on an unsupported ordering" * unsupported + ", which is not evidence of rhythm"
            )
        return "The ordering is unsupported" * unsupported


def read_list(run: Run, results: EarlierSource, choice: ListChoice) -> FeatureList:
    """With the rows of every part, where parts were analysed alone."""
    if choice.which in ("control-only", "case-only"):
        return _only_in_one(run, results, choice)
    table = open_earlier(run, results, "levels", *_tables_for(choice))
    rows, listed, p = _chosen(run, results, table, choice)
    frame = pd.DataFrame(
        {
            "feature": table.text("feature"),
            "symbol": table.text("human_symbol", "symbol", required=False),
            "listed": listed,
            "p": p,
            "group": table.text("group", required=False) if table.facts.by != "group" else "",
            "part": table.text(table.facts.by) if table.facts.by else "",
        }
    )
    if table.find("peak_time") and not table.find("period_lower"):
        frame = frame.assign(
            **{name: table.numbers(name, np.nan) for name in ("peak_time", "peak_lower", "peak_upper")}
        )
    is_naive = table.facts.naive or "naive" in table.text("test", required=False)[:1]
    return FeatureList(frame[rows].dropna(subset="p"), table.name, table.facts, whole_run(results), is_naive)


def _tables_for(choice: ListChoice) -> tuple[str, ...]:
    if choice.pattern:
        return ("patterns",)
    if choice.which == "rhythmic" and not choice.term:
        return ("rhythms_by_group", "rhythms") if choice.by_group else ("rhythms",)
    return ("terms",) if choice.term else ("differences", "terms", "rhythms")


def _chosen(run: Run, results: EarlierSource, table: EarlierTable, choice: ListChoice) -> tuple[Array, Array, Array]:
    """A mask of the rows that are meant, a mask of those on the list, and p-values by which to rank them."""
    every, fdr = np.ones(len(table.cells), bool), table.facts.options.get("fdr") or 0.05
    if table.facts.verb == "correct":
        return _of_correction(table, choice, fdr)
    if choice.pattern:
        return every, _is_named(table, "pattern", choice.pattern), 1 - table.numbers("probability")
    if table.find("term"):
        return _of_term(run, results, table, choice, fdr)
    if choice.which == "rhythmic":
        return every, table.truths("rhythmic"), table.numbers("p", otherwise=0.0)
    require(
        table.find("change"), f"{table.name}: this list needs the results of {spell_verb('rhythms', 'group')}.", "which"
    )

    ending = _ending(table, choice)
    p = table.numbers(f"p{ending}", otherwise=0.0)
    if choice.which == "level":
        return every, table.numbers(f"mesor_difference_q{ending}") < fdr, p
    if choice.which in ("phase", "amplitude"):
        return every, np.asarray(table.text(f"changed_in{ending}").str.contains(choice.which)), p
    wanted = ["lost", "gained", "changed"] if choice.which == "different" else [choice.which]
    return every, np.asarray(table.text(f"change{ending}").isin(wanted)), p


def _of_correction(table: EarlierTable, choice: ListChoice, fdr: float) -> tuple[Array, Array, Array]:
    message = f"{table.name}: {spell_verb('correct')} compares levels, so add {spell('which', 'level')}."
    require(choice.which == "level" and not choice.pattern, message, "which")
    groups = table.text("group", required=False)
    rows = np.asarray(groups.str.casefold().isin(["", (choice.group or "").casefold()]))
    require(rows.any(), f"Choose a comparison with {spell('group')}: {listing(groups.unique())}.", "group")
    return rows, table.numbers("q") < fdr, table.numbers("p")


def _ending(table: EarlierTable, choice: ListChoice) -> str:
    """Of one comparison's columns, where there are several. A group stands for the one pair that it leads."""
    names = [column.removeprefix("change_") for column in table.columns if column.startswith("change_")]
    if not names or (not choice.group and choice.which not in ("level", "phase", "amplitude")):
        return ""
    wanted = (choice.group or "").casefold()
    found = [name for name in names if name.casefold() == wanted]
    found = found or [name for name in names if name.casefold().startswith(f"{wanted}_vs_")]
    require(len(found) == 1, f"Name one of the comparisons with {spell('group')}: {listing(names, 12)}.", "group")
    return f"_{found[0]}"


def _of_term(
    run: Run, results: EarlierSource, table: EarlierTable, choice: ListChoice, fdr: float
) -> tuple[Array, Array, Array]:
    terms = table.text("term").unique()
    require(choice.term or len(terms) == 1, f"Name a term with {spell('term')}: {listing(terms, 12)}.", "term")
    require(
        choice.which in ("rhythmic", "different", "changed", "level", "phase", "amplitude"),
        f"A term has the lists different, level, phase and amplitude. Others need {spell_verb('rhythms', 'contrast')}.",
        option="which",
    )
    rows, start = _is_named(table, "term", choice.term or terms[0]), "level_" * (choice.which == "level")
    listed = table.numbers(f"{start}q") < fdr
    if choice.which in ("phase", "amplitude"):
        effects = open_earlier(run, whole_run(results), "effects")
        changed = _is_named(effects, "term", choice.term or terms[0]) & effects.text("changed_in").str.contains(
            choice.which
        )
        listed &= _row_keys(table).isin(_row_keys(effects)[changed])
    return rows, listed, table.numbers(f"{start}p")


def _row_keys(table: EarlierTable) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([table.text(name) for name in ("feature", table.facts.by) if name])


def _is_named(table: EarlierTable, column: str, wanted: str) -> Array:
    """Which rows have this term or pattern, whatever its case and spaces, and the order of its names."""

    def key(label: str) -> set[frozenset[str]]:
        return {frozenset(map(simplified, re.split("[=:]", part))) for part in label.split("|")}

    labels = table.text(column)
    distinct = [label for label in labels.unique() if label]
    found = [wanted] if wanted in distinct else [label for label in distinct if key(label) == key(wanted)]
    require(len(found) == 1, f"{spell(column)} '{wanted}' is not one of {listing(distinct, 12)}.", column)
    return np.asarray(labels == found[0])


def rows_of_part(table: EarlierTable, part: str | None) -> tuple[Array, EarlierFacts]:
    """A mask of one part's rows, and that part's facts. Where there are no parts, those of the whole."""
    if (name := named_part(table.facts, part)) is None:
        return np.ones(len(table.cells), bool), table.facts
    return np.asarray(table.text(table.facts.by) == name), table.facts.parts[name]


def named_part(facts: EarlierFacts, part: str | None) -> str | None:
    """A part's name as the results spell it. Results that have parts need one, and others take none."""
    if not facts.parts:
        require(not part, f"{spell('part')} is for the results of {spell_verb('rhythms', 'by')}.", "part")
        return None
    found = [name for name in facts.parts if name.casefold() == (part or "").casefold()]
    require(found, f"Each part was analysed alone. Name one with {spell('part')}: {listing(facts.parts, 12)}.", "part")
    return found[0]


def _only_in_one(run: Run, results: EarlierSource, choice: ListChoice) -> FeatureList:
    """The PROTECT paper's lists: called rhythmic on one side of a comparison and not on the other."""
    found, group = read_list(run, results, ListChoice("rhythmic", by_group=True)), choice.group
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
    inside, outside = sides if choice.which == "control-only" else sides[::-1]
    keys, outside_keys = (pd.MultiIndex.from_frame(side[["part", "feature"]]) for side in (inside, outside))
    run.decide("This list compares two lists of calls, so it also holds features that only just missed one cut.")
    listed = inside["listed"] & ~keys.isin(outside_keys[outside["listed"].to_numpy()])
    return replace(found, table=inside.assign(listed=listed, group="")[keys.isin(outside_keys)])


def of_group(found: FeatureList, group: str) -> pd.DataFrame:
    """The rows of one group's own list."""
    own = found.table[found.table["group"].str.casefold() == group.casefold()]
    require(
        len(own) or found.caveat,
        f"{found.source}: no tested feature in a group '{group}'. Its groups are "
        f"{listing(filter(None, found.table['group'].unique())) or 'none'}.",
    )
    return own


def tested_values(
    run: Run, data: Dataset, features: pd.Series, found: FeatureList, group: str | None, part: str | None
) -> Array:
    """These features' values, on the samples that were tested, or on those of one group and part."""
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
        chosen = rows_of_part(tested, part)[0]
        if group:
            chosen &= tested.text("group", required=False).str.casefold() == group.casefold().partition("_vs_")[0]
        rows = np.asarray(data.samples.isin(tested.text("sample")[chosen]))
    where = f" in {group}" if group else ""
    require(
        rows.sum() >= 4,
        f"{data.source}: a network needs at least 4 samples, and {rows.sum()} of those tested{where} are here.",
    )
    return np.asarray(data.values[np.ix_(rows, first[places])])
