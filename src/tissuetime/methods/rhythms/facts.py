"""What a run of rhythms found, beside its tables."""

from dataclasses import dataclass, field, replace

import pandas as pd

from tissuetime.core import circle
from tissuetime.methods.rhythms.analysis import Analysis
from tissuetime.methods.rhythms.changes import CHANGES, SAME_AMPLITUDE, SAME_PEAK
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.study.diagnostics.confounders import Confounder
from tissuetime.study.diagnostics.total_signal import rhythmic_signal
from tissuetime.study.inferred_times import InferredTimes
from tissuetime.study.time_course import TimeCourse

_FEWEST_SHARED = 10  # features


@dataclass(frozen=True, kw_only=True)
class RhythmFacts:
    """As summary.json holds them. Those of groups are empty where there are none."""

    period: float
    period_range: tuple[float, float] | None
    harmonics: int
    time_zero: str
    ordering_verdict: str | None  # where times were inferred
    naive: bool
    rule: str
    rhythmic: int
    adjusted_for: list[str]
    confounders: list[Confounder]
    subjects_repeat: bool
    random_rhythms: bool  # subjects may have rhythms of their own
    steps: list[str]
    loading: list[str]  # a sentence, if the total signal follows time
    warnings: list[str]
    groups: list[str] = field(default_factory=list)
    changes: dict[str, int] = field(default_factory=dict)  # the count of each class
    comparisons: dict[str, dict[str, int]] = field(default_factory=dict)  # the same for each group
    peak_shifts: dict[str, tuple[int, float]] = field(default_factory=dict)
    same_within: dict[str, float] = field(default_factory=dict)


def rhythm_facts(
    analysis: Analysis, course: TimeCourse, inferred: InferredTimes | None, criteria: Criteria, naive: bool
) -> RhythmFacts:
    """The facts of one analysis."""
    study, described = course.study, course.study.description
    signal = None if course.total_signal is None else rhythmic_signal(course.total_signal, study.times, study.period)
    facts = RhythmFacts(
        period=study.period,
        period_range=criteria.periods,
        harmonics=criteria.harmonics,
        time_zero=inferred.ordering.time_zero if inferred else f"zero in the column '{described.column_of('time')}'",
        ordering_verdict=inferred.ordering.verdict if inferred else None,
        naive=naive,
        rule=str(criteria.rule),
        rhythmic=int(analysis.rhythms["rhythmic"].sum()),
        adjusted_for=described.adjusted_for,
        confounders=course.confounders,
        subjects_repeat=bool(study.subjects.max() < course.units.max()),
        random_rhythms=analysis.has_random_subjects,
        steps=analysis.steps,
        loading=[] if signal is None else [str(signal)],
        warnings=course.warnings + analysis.warnings,
    )
    if analysis.differences is None:
        return facts
    return replace(
        facts,
        groups=study.group_names,
        changes=_count_changes(analysis.differences),
        comparisons=_count_comparisons(analysis, criteria.difference_q),
        peak_shifts=_peak_shifts(analysis, study.period),
        same_within={"hours": SAME_PEAK * study.period, "share_of_amplitude": SAME_AMPLITUDE},
    )


def _count_changes(table: pd.DataFrame) -> dict[str, int]:
    """The number of features in each class."""
    counts = table["change"].value_counts()
    return {change: int(counts.get(change, 0)) for change in CHANGES}


def _count_comparisons(analysis: Analysis, fdr: float) -> dict[str, dict[str, int]]:
    """For each group against the reference, the count of each class and of differences in level."""
    counts = {name: _count_changes(table) for name, table in analysis.comparisons.items()}
    for name, table in analysis.comparisons.items():
        if table["mesor_difference_q"].count():
            counts[name]["level differs"] = int((table["mesor_difference_q"] < fdr).sum())
    return counts


def _peak_shifts(analysis: Analysis, period: float) -> dict[str, tuple[int, float]]:
    """For each other group: how many features are rhythmic in it and the reference, and their median shift in peak."""
    (_, reference), *others = analysis.by_group.items()
    shifts = {}
    for name, table in others:
        if (both := reference["rhythmic"] & table["rhythmic"]).sum() >= _FEWEST_SHARED:
            middle = circle.median((table["peak_time"] - reference["peak_time"])[both].to_numpy(), period)
            shifts[name] = int(both.sum()), float(circle.difference(middle, 0, period))
    return shifts
