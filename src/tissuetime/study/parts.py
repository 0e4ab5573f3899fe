"""Running an analysis on each part of a study alone, such as each tissue."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from tissuetime.core.errors import InputError, about, listing, require
from tissuetime.core.parallel import parallel_map
from tissuetime.core.record import Notice, Run, said_once
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.study.sheet import Sheet

MOST_PARTS = 100
Found = TypeVar("Found")


def each_part(
    run: Run, data: Dataset, column: str, analyse: Callable[[Run, Dataset], Found], jobs: int | None
) -> tuple[dict[str, Found], dict[str, str]]:
    """What was found in each part, and why any part could not be analysed. It takes two parts that can be."""
    with about("by"):
        labels = Sheet.of(data).labels(column)
    names = np.unique(labels[labels != ""]).tolist()
    require(
        2 <= len(names) <= MOST_PARTS,
        f"{spell('by')} needs 2 to {MOST_PARTS} parts, and '{column}' has {len(names):,}.",
        "by",
    )
    if len(blank := data.samples[labels == ""]):
        run.decide(f"Left out for having no '{column}': {len(blank):,} samples ({listing(blank)}).")

    parts = (data.take_samples(labels == name) for name in names)
    outcomes = dict(
        zip(names, parallel_map(partial(_tried, analyse, run), parts, jobs, f"Each {column}", len(names)), strict=True)
    )
    errors = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, InputError)}
    found = {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, InputError)}
    if len(found) < 2:
        name, first = next(iter(errors.items()))
        raise InputError(f"In {name}: {first}", first.option) from first
    run.decide(*(Notice(f"{name} is left out. {error}") for name, error in errors.items()))
    run.decide(*said_once({name: own.decisions for name, (_, own) in found.items()}))
    run.reads(*next(iter(found.values()))[1].inputs)  # every part reads the same
    return {name: answer for name, (answer, _) in found.items()}, {name: str(error) for name, error in errors.items()}


def _tried(analyse: Callable[[Run, Dataset], Found], run: Run, part: Dataset) -> tuple[Found, Run] | InputError:
    own = Run(run.verb, run.options)
    try:
        return analyse(own, part), own
    except InputError as error:
        return error
