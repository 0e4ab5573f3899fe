"""rhythms: which features are rhythmic, and how groups differ."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd

from tissuetime.api.options import Computing, Level, Match, Matrix, MaxMissing, SheetSource, Show
from tissuetime.api.result import Result
from tissuetime.api.verb import verb
from tissuetime.core.errors import about, require
from tissuetime.core.options import POSITIVE, Option, Range
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.io.options import Reading
from tissuetime.methods.assessment.wrong_labels import wrong_labels
from tissuetime.methods.rhythms.analysis import analyse, require_a_test, untestable_features
from tissuetime.methods.rhythms.criteria import RULES, Criteria
from tissuetime.methods.rhythms.facts import rhythm_facts
from tissuetime.methods.rhythms.methods import METHODS
from tissuetime.methods.rhythms.results import result_tables
from tissuetime.report.rhythms import rhythms_page
from tissuetime.study.describe import describe, require_labels, timed_samples
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.genes import find_features
from tissuetime.study.groups import note_pooled_groups, note_pooled_tissues, with_reference
from tissuetime.study.inferred_times import InferredTimes, on_ordering
from tissuetime.study.pipeline import Preparation
from tissuetime.study.roles import RoleOptions, RoleUse
from tissuetime.study.study import Study
from tissuetime.study.time_course import TIME_COURSE, averaged, time_course

_ORDERED = RoleUse(("subject", "tissue"), ("group", "batch", "covariate"))


@dataclass(frozen=True, eq=False)
class RhythmsOptions(RoleOptions, Computing, Reading):
    """The options of `rhythms`."""

    data: Matrix
    _: KW_ONLY
    samples: SheetSource = None
    ordering: Annotated[
        EarlierSource | None,
        Option(
            "The results of a run of order, to use its inferred times.",
            typed_as=Path,
            python_type="result or path",
            results_with="features.csv",
        ),
    ] = None
    match: Match = ()
    max_missing: MaxMissing = 1.0
    period: Annotated[float | None, Option("The period to test, in hours: 24, or the ordering's.", POSITIVE)] = None
    method: Annotated[str, Option("The test of rhythm.", methods=METHODS)] = "default"
    period_range: Annotated[
        tuple[float, float] | None,
        Option("Find each feature's own period, between this shortest and longest.", POSITIVE),
    ] = None
    harmonics: Annotated[int, Option("Fit this many harmonics, for lopsided waves.", Range(1, 5))] = 1
    normalise: Annotated[
        Literal["auto", "none"],
        Option(
            "With auto, each sample's total signal is taken out of a wide table. Counts are always normalised for "
            "depth."
        ),
    ] = "auto"
    rule: Annotated[
        Literal["fdr", "protect", "protect-12h"],
        Option("What counts as rhythmic: q alone, or the PROTECT paper's thresholds for 24 or 12 h."),
    ] = "fdr"
    fdr: Annotated[
        float | None,
        Option("The q below which a rhythm or a difference is called: 0.05, or the rule's.", Range(0, 1, open=True)),
    ] = None
    naive: Annotated[
        bool,
        Option("Test features against phases that they helped to fit, as the PROTECT paper did. This invents rhythms."),
    ] = False
    independent: Annotated[
        bool, Option("State that these are other measurements of the samples than those that were ordered on.")
    ] = False
    show: Show = ()
    level: Level = 0.9

    def check(self) -> None:
        """Refuse options that contradict each other."""
        require(
            self.time is None or self.ordering is None,
            f"Give {spell('time')} or {spell('ordering')}, not both.",
            option="time",
        )
        require(
            self.ordering is not None or not self.naive,
            f"{spell('naive', True)} is for {spell('ordering')}.",
            option="naive",
        )
        shortest, longest = self.period_range or (1, 1)
        require(
            shortest <= longest <= 4 * shortest,
            f"{spell('period_range')} takes the shortest period and then the longest, at most four times that.",
            option="period_range",
        )

    @property
    def stated_period(self) -> float | None:
        """The period that an option gives or implies."""
        implied = sum(self.period_range) / 2 if self.period_range else None
        return self.period or RULES[self.rule].period or implied

    def criteria(self, period: float) -> Criteria:
        """What is tested, and what counts as a rhythm."""
        rule = replace(RULES[self.rule], q=self.fdr or RULES[self.rule].q)
        return Criteria(rule, period, self.fdr or 0.05, self.level, self.period_range, self.harmonics)


class Rhythms(Result):
    """The result of `rhythms`."""

    by_feature = ("rhythms", "differences")

    @property
    def rhythms(self) -> pd.DataFrame:
        """One row for each feature; with groups, for all groups together."""
        return self.tables["rhythms"]

    @property
    def differences(self) -> pd.DataFrame | None:
        """How each feature's rhythm differs between the groups; None without groups."""
        return self.tables.get("differences")


@verb(RhythmsOptions)
def rhythms(options: RhythmsOptions, run: Run) -> Rhythms:
    """A result with `rhythms`, and with groups `differences`."""
    preparation, method = Preparation.of(run, options, options.samples), METHODS[options.method]
    study, inferred = _study(options, run, preparation)
    shown = find_features(study, options.show, preparation.names, "show")
    criteria = options.criteria(study.period)

    course = time_course(run, study, options.normalise == "auto", method.adjusts)
    untestable = untestable_features(run, course.study, inferred, method, options.max_missing)
    own_times = None if inferred is None else inferred.of_features
    analysis = analyse(averaged(run, course.study, course.units), own_times, untestable, method, criteria)
    if inferred is None or not inferred.caveat:
        require_a_test(analysis, course.study)

    tables = result_tables(analysis, course, preparation.names, options.naive)
    wrong = None
    if inferred is None and not criteria.periods:
        tables["tested_samples"]["time_disagrees"], wrong = wrong_labels(course.study, preparation.names)
    facts = rhythm_facts(analysis, course, inferred, criteria, options.naive)
    page = partial(rhythms_page, tables, facts, course.study, shown, method, inferred.caveat if inferred else "")
    return Rhythms(run, tables, page, answer=facts, description=course.study.description, wrong_labels=wrong)


def _study(options: RhythmsOptions, run: Run, preparation: Preparation) -> tuple[Study, InferredTimes | None]:
    """The samples that are tested, on their known or inferred times."""
    data = preparation.log2_matrix(run, options.data, use="test", needs_sign=options.ordering is None)
    study = describe(
        run, data, options, _ORDERED if options.ordering is not None else TIME_COURSE, options.stated_period or 24
    )
    require_labels(study, "tissue")
    note_pooled_groups(run, study)
    note_pooled_tissues(run, study)
    if options.ordering is None:
        return with_reference(run, timed_samples(run, study), options.reference, options.match), None
    with about("ordering"):
        inferred = on_ordering(run, study, options.ordering, options.stated_period, options.naive, options.independent)
    return with_reference(run, inferred.study, options.reference, options.match), inferred
