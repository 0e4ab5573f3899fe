"""overlap: which features several runs of rhythms have in common."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import pandas as pd

from tissuetime.api.options import EARLIER, Term, Which
from tissuetime.api.result import Result
from tissuetime.api.verb import verb
from tissuetime.core.errors import listing, require
from tissuetime.core.options import Option, Options
from tissuetime.core.record import Notice, Run
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms import changes
from tissuetime.methods.rhythms.parts import Peaks
from tissuetime.report.overlap import OverlapFacts, overlap_page
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.feature_lists import FeatureList, ListChoice, read_list
from tissuetime.study.run_lists import on_shared_ids, run_names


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
    term: Term = None
    names: Annotated[Sequence[str], Option("A name for each run. By default, its folder's or its data's.")] = ()

    def check(self) -> None:
        """Refuse names that do not fit the runs."""
        require(
            len(set(self.names)) == len(self.names) and len(self.names) in (0, len(self.results)),
            f"{spell('names')} takes another name for each of the {len(self.results)} runs.",
            option="names",
        )


class Overlap(Result):
    """The result of `overlap`."""

    by_feature = ("membership",)


@verb(OverlapOptions)
def overlap(options: OverlapOptions, run: Run) -> Overlap:
    """A result whose tables count the features in each combination of lists, name them, and compare their peaks."""
    which = "different" if options.term and options.which == "rhythmic" else options.which
    choice = ListChoice(which, term=options.term, by_group=True)
    found = [read_list(run, source, choice) for source in options.results]
    runs = dict(zip(options.names or run_names(found), found, strict=True))
    left_out = {name: each.caveat or "No feature was tested" for name, each in runs.items() if each.table.empty}
    lists = {
        " ".join(filter(None, [name, *labels])): table
        for name, each in runs.items()
        for labels, table in each.table.groupby(["part", "group"], sort=False)
    }
    reasons = "".join(f" {name} has none. {reason}." for name, reason in left_out.items())
    require(
        len(lists) >= 2, f"overlap needs two lists with tested features: several runs, or one with groups.{reasons}"
    )
    lists, by_gene = on_shared_ids(lists)
    features = next(iter(lists.values()))["feature"]
    require(len(features), f"No feature was tested in all of {listing(lists)}. Do they use the same kind of id?")
    if by_gene:
        run.decide("The runs' ids differ, so features are matched as genes, and have the ids of the first.")

    members = pd.DataFrame({f"in {name}": table["listed"] for name, table in lists.items()})
    tables = {"overlap": changes.overlap(members), "membership": pd.concat([features, members], axis=1)}
    if (peaks := _peaks(run, lists, [each for name, each in runs.items() if name not in left_out])) is not None:
        tables["membership"] = tables["membership"].join(peaks.by_feature().drop(columns=["tested_in", "rhythmic_in"]))
        tables["pairs"] = peaks.by_pair()
    tables["membership"] = tables["membership"][members.any(axis=1)].reset_index(drop=True)
    naive = [name for name, each in runs.items() if each.is_naive]
    facts = OverlapFacts(str(choice), list(lists), len(features), left_out, naive)
    return Overlap(run, tables, partial(overlap_page, tables, facts), answer=facts)


def _peaks(run: Run, lists: dict[str, pd.DataFrame], runs: list[FeatureList]) -> Peaks | None:
    """None unless the lists are of rhythms, of one period, on times that can be compared."""
    periods = {each.facts.period or 24 for each in runs}
    if len(periods) > 1:
        run.decide(Notice(f"The runs tested different periods ({listing(f'{own:g} h' for own in sorted(periods))})."))
    if len(periods) > 1 or not all("peak_time" in table for table in lists.values()):
        return None
    if len(runs) > 1 and any(each.facts.ordering_verdict for each in runs):
        run.decide(Notice("Some times were inferred, so a lag that all features share may only be that of time zero."))
    level = min(each.facts.options.get("level") or 0.9 for each in runs)
    return Peaks(
        {name: table.rename(columns={"listed": "rhythmic"}) for name, table in lists.items()}, periods.pop(), level
    )
