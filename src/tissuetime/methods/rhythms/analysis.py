"""A whole study's tables: rhythms in all samples together, then in each group, and their differences."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.methods.rhythms import changes
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.differences import compare_groups
from tissuetime.methods.rhythms.methods import RhythmMethod
from tissuetime.methods.rhythms.model import StudyModel
from tissuetime.methods.rhythms.tables import RhythmTable
from tissuetime.study.diagnostics.sampling import sampling_warnings
from tissuetime.study.groups import too_often_missing
from tissuetime.study.inferred_times import FeatureTimes, InferredTimes
from tissuetime.study.roles import FEWEST_IN_GROUP
from tissuetime.study.study import Study

_FEWEST_READS, _IN_SAMPLES = 10, 3


@dataclass(frozen=True)
class Analysis:
    """Tables of features are indexed by each feature's place in the study."""

    rhythms: pd.DataFrame
    sample_weights: Array  # the share of each sample that hidden factors leave
    steps: list[str]  # what was done, for the methods paragraph
    warnings: list[str]
    has_random_subjects: bool
    by_group: dict[str, pd.DataFrame] = field(default_factory=dict)
    comparisons: dict[str, pd.DataFrame] = field(default_factory=dict)  # for each group but the reference
    differences: pd.DataFrame | None = None  # those comparisons as one table


def untestable_features(
    run: Run, study: Study, inferred: InferredTimes | None, method: RhythmMethod, most_missing: float
) -> Array:
    """For each feature, why it must not be tested, or ""."""
    reasons = np.full(len(study.features), "", object) if inferred is None else inferred.untestable.astype(object)
    if method.adjusts:
        reasons[_too_few_reads(study)] = "too few reads"
    reasons[too_often_missing(run, study, most_missing)] = "missing too often"
    return reasons


def _too_few_reads(study: Study) -> Array:
    """Counts that hardly any sample has enough of. A shallow study is held to a lower bar."""
    if study.depths is None:
        return np.zeros(len(study.features), bool)
    high = np.sort(np.nan_to_num(study.values), axis=0)[-min(_IN_SAMPLES, len(study))]
    typical = np.median(high[high > 0]) if high.any() else 0.0
    return np.asarray(high < min(np.log2(_FEWEST_READS + 1), typical))


def analyse(
    study: Study, inferred: FeatureTimes | None, untestable: Array, method: RhythmMethod, criteria: Criteria
) -> Analysis:
    """`untestable` says for each feature why it must not be tested, or is empty."""
    _check_group_sizes(study)
    fitter = _Fitter(inferred, untestable, method, criteria)
    modelled, pooled = fitter.rhythms(study)
    factors = 0 if pooled.factors is None else pooled.factors.shape[1]
    analysis = Analysis(
        fitter.for_all_features(pooled.rows, study),
        sample_weights=np.ones(len(study)) if pooled.factors is None else 1 - (pooled.factors**2).sum(axis=1),
        steps=modelled.steps + _factors_sentence(factors, "A rhythm's"),
        warnings=method.check(study, criteria) + modelled.warnings,
        has_random_subjects=modelled.model.is_cluster_robust and (method.adjusts or study.has("group")),
    )
    if not study.has("group"):
        return replace(analysis, warnings=sampling_warnings(study.times, study.period) + analysis.warnings)

    parts = {name: study.take(study.groups == code).without("group") for code, name in enumerate(study.group_names)}
    by_group = {name: fitter.for_all_features(fitter.rhythms(part)[1].rows, part) for name, part in parts.items()}
    # Groups are compared at the period that they share.
    periods = pooled.rows["period"].to_numpy() if "period_lower" in pooled.rows else study.period
    found = compare_groups(replace(pooled.model, design=modelled.model.design), study.groups, criteria.level, periods)

    comparisons = {}
    reference, *others = study.group_names
    for name, table in zip(others, found.tables, strict=True):
        table = fitter.for_all_features(table.assign(period=periods), study)
        comparisons[name] = changes.classed(table, by_group[reference], by_group[name], analysis.rhythms, criteria)
    warnings = [f"{name}: {warning}" for name, part in parts.items() for warning in _group_warnings(part)]
    return replace(
        analysis,
        steps=analysis.steps + _factors_sentence(found.factors.shape[1], "A difference's"),
        warnings=warnings + _level_warnings(comparisons, study) + analysis.warnings,
        by_group=by_group,
        comparisons=comparisons,
        differences=changes.differences(comparisons, analysis.rhythms, criteria.difference_q),
    )


@dataclass(frozen=True)
class _Fitter:
    """Fits the features that may be tested, in a study or any of its groups."""

    inferred: FeatureTimes | None
    untestable: Array
    method: RhythmMethod
    criteria: Criteria

    @property
    def places(self) -> Array:
        """If none may be tested, one is fitted all the same, to give the tables their columns."""
        testable = np.flatnonzero(self.untestable == "")
        return testable if len(testable) else np.zeros(1, int)

    def rhythms(self, study: Study) -> tuple[StudyModel, RhythmTable]:
        inferred = self.inferred and self.inferred.take_features(self.places)
        modelled = self.method.model(study.take(features=self.places), inferred, self.criteria)
        shared = replace(modelled.model, design=modelled.model.design.without_rhythm_term("group"))
        return modelled, self.method.table(shared, self.criteria)

    def for_all_features(self, table: pd.DataFrame, study: Study) -> pd.DataFrame:
        is_tested = self.untestable == ""
        if is_tested.all():
            return table
        whole = table.set_axis(self.places)[is_tested[self.places]].reindex(range(len(is_tested)))
        whole["reason"] = whole["reason"].where(is_tested, self.untestable)
        if "rhythmic" in whole:
            whole = whole.assign(rhythmic=whole["rhythmic"].eq(True), n=(~np.isnan(study.values)).sum(axis=0))
        return whole.fillna({"origin": ""})


def _check_group_sizes(study: Study) -> None:
    small = [name for code, name in enumerate(study.group_names) if (study.groups == code).sum() < FEWEST_IN_GROUP]
    column = study.description.column_of("group")
    require(
        not small,
        f"A rhythm needs {FEWEST_IN_GROUP} samples, and these groups have fewer: {listing(small)}. Correct their "
        f"labels, or leave them out with {spell('only', f'{column}!={small[0]}' if small else None)}.",
        option="group",
    )


def require_a_test(analysis: Analysis, study: Study) -> None:
    """A run that can test nothing is no answer, so it stops and says why."""
    if analysis.rhythms["p"].isna().all():
        what, tables = "No feature can be tested for a rhythm", [analysis.rhythms]
    elif analysis.comparisons and all(table["p"].isna().all() for table in analysis.comparisons.values()):
        what, tables = "No feature's rhythm can be compared between the groups", list(analysis.comparisons.values())
    else:
        return
    reason = pd.concat([table["reason"] for table in tables]).mode()[0]
    terms = study.description.adjusted_for
    adjusted = f" The model is adjusted for {listing(terms)}." if terms else ""
    raise InputError(" ".join([f"{study.source}: {what}: {reason}.{adjusted}", *analysis.warnings[:2]]))


def _factors_sentence(count: int, tested: str) -> list[str]:
    return [
        f"{tested} p-value combines the tests with and without adjustment for hidden factors by Simes' method; "
        f"these were the leading principal components ({count}) of the features that the first test did not call."
    ] * bool(count)


def _group_warnings(part: Study) -> list[str]:
    one_subject = "It has one subject, so a difference between groups may only be one between individuals."
    return sampling_warnings(part.times, part.period) + [one_subject] * bool(part.subjects.max() == 0)


def _level_warnings(comparisons: dict[str, pd.DataFrame], study: Study) -> list[str]:
    lost = [name for name, table in comparisons.items() if table["p"].count() and not table["mesor_difference"].count()]
    columns = listing(study.description.adjusted_for)
    warning = (
        f"The level of {listing(lost)} cannot be compared: it is confounded with what is adjusted for ({columns})."
    )
    return [warning] * bool(lost)
