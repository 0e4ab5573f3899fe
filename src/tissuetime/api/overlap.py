"""overlap: which features several runs of rhythms have in common."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import pandas as pd

from tissuetime.api.options import EARLIER, Which
from tissuetime.api.result import Result
from tissuetime.api.verb import verb
from tissuetime.core.errors import require
from tissuetime.core.options import Option, Options
from tissuetime.core.record import Run
from tissuetime.methods.rhythms import changes
from tissuetime.report.overlap import overlap_page
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.feature_lists import read_list


@dataclass(frozen=True, eq=False)
class OverlapOptions(Options):
    """The options of `overlap`."""

    results: Annotated[
        Sequence[EarlierSource],
        Option(
            "The results of several runs of rhythms, such as one for each brain region.",
            typed_as=Path,
            python_type=EARLIER,
            recorded=False,
            results_with="rhythms.csv",
        ),
    ]
    _: KW_ONLY
    which: Which = "rhythmic"


class Overlap(Result):
    """The result of `overlap`."""

    by_feature = ("membership",)


@verb(OverlapOptions)
def overlap(options: OverlapOptions, run: Run) -> Overlap:
    """A result whose tables count the features in each combination of lists, and say which lists hold each."""
    lists = {}
    folders = [Path(source).resolve().name if isinstance(source, str | Path) else "" for source in options.results]
    for number, (source, folder) in enumerate(zip(options.results, folders, strict=True), 1):
        name = folder if folder and folders.count(folder) == 1 else f"run {number}"
        for group, table in read_list(run, source, options.which, by_group=True).table.groupby("group", sort=False):
            lists[f"in {name} {group}".strip()] = table.groupby("feature")["listed"].any()
    require(len(lists) >= 2, "overlap needs at least two lists with tested features: several runs, or one with groups.")
    members = pd.concat(lists, axis=1, join="inner")
    require(len(members), "No feature was tested in every run. Do they use the same kind of id?")
    tables = {"overlap": changes.overlap(members), "membership": members[members.any(axis=1)].reset_index()}
    return Overlap(run, tables, partial(overlap_page, tables, options.which, len(members)))
