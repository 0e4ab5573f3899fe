"""Timing a file's samples with a clock, each by the reader that suits it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, chunks, codes, groups_of
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.reader import Reader, can_be_timed
from tissuetime.modelling.phase.draws import Draws

ALONE = -1  # in place of a lab
_CHUNK = 4000


@dataclass(frozen=True)
class Labels:
    """Each sample's tissue and batch, with "" where none is named."""

    codes: Array  # for each sample, its place in `names`
    names: list[tuple[str, str]]

    @classmethod
    def named(cls, count: int, tissues: Array | None = None, batches: Array | None = None) -> "Labels":
        """The labels of `count` samples, from their tissues' and batches' names where those are given."""
        if tissues is None and batches is None:
            return cls(np.zeros(count, np.int8), [("", "")])
        columns = [np.full(count, "") if labels is None else labels for labels in (tissues, batches)]
        places, names = pd.MultiIndex.from_arrays(columns).factorize()
        return cls(places, list(names))

    def rows(self, keep: Array) -> "Labels":
        """The labels of the chosen samples."""
        return Labels(self.codes[keep], self.names)

    def of(self, sample: int) -> tuple[str, str]:
        """The tissue and batch of the sample in this row."""
        return self.names[int(self.codes[sample])]


def _batches(model: Clock, draws: Draws | None, lab_of: Array, labels: Labels) -> Iterator[tuple[Reader, Array]]:
    """The samples in pieces that one reader can time at once. A subject's draws stay in one piece."""
    tissue_of = codes([tissue if model.tissue(tissue) else "" for tissue, _ in labels.names])[labels.codes]
    for rows in groups_of(np.where(lab_of == ALONE, ALONE - tissue_of, lab_of)):
        first = rows[0]
        reader = Reader(model, None if lab_of[first] == ALONE else model.labs[lab_of[first]], labels.of(first)[0])
        if draws is None:
            yield from ((reader, rows[part]) for part in chunks(len(rows), _CHUNK))
        else:
            rows = rows[np.argsort(draws.subjects[rows], kind="stable")]
            subjects = draws.subjects[rows]
            starts = np.unique(np.searchsorted(subjects, subjects[_CHUNK::_CHUNK]))
            yield from ((reader, part) for part in np.split(rows, starts[starts > 0]))


def predict(
    model: Clock,
    values: Array,
    draws: Draws | None = None,
    level: float = 0.9,
    jobs: int | None = 1,
    lab_of: Array | None = None,
    labels: Labels | None = None,
) -> pd.DataFrame:
    """One row for each sample. `values` are log2, with a column for each of the model's features.

    `lab_of` gives each sample's place among the model's labs; without it, all are timed alone. A sample alone
    that is unlike the training data is timed by the clock that the model has borrowed, if it has one.
    """
    lab_of = np.full(len(values), ALONE) if lab_of is None else lab_of
    labels = labels or Labels.named(len(values))
    if model.borrowed is None:
        return _by_own_genes(model, values, draws, level, jobs, lab_of, labels)
    clock_genes = values[:, model.columns_of(model.borrowed)]
    is_unlike = (lab_of == ALONE) & (Reader(model).relative_misfit(values) > 1)
    borrowed = is_unlike & can_be_timed(model.borrowed, clock_genes)
    tables = []
    for clock, genes, rows in ((model, values, ~borrowed), (model.borrowed, clock_genes, borrowed)):
        if rows.any():
            own_draws = draws and draws.rows(rows)
            table = _by_own_genes(clock, genes[rows], own_draws, level, jobs, lab_of[rows], labels.rows(rows))
            tables.append(table.set_axis(np.flatnonzero(rows)))
    return pd.concat(tables).sort_index().assign(borrowed=borrowed)


def _by_own_genes(
    model: Clock, values: Array, draws: Draws | None, level: float, jobs: int | None, lab_of: Array, labels: Labels
) -> pd.DataFrame:
    pieces = list(_batches(model, draws, lab_of, labels))
    # Each task carries its own rows only, since it may be sent to another machine.
    tasks = ((reader, values[rows], draws and draws.rows(rows)) for reader, rows in pieces)
    tables = parallel_map(
        lambda task: task[0].table(task[1], task[2], level), tasks, jobs, "Timing samples", len(pieces)
    )
    order = np.concatenate([rows for _, rows in pieces])
    places = np.argsort(order)
    # Column by column, so that an archive's estimates are never held three times over.
    columns = {name: pd.concat([table.pop(name) for table in tables]).array[places] for name in list(tables[0])}
    return pd.DataFrame(columns, copy=False)
