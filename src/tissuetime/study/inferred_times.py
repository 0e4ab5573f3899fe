"""The times that an earlier ordering inferred, for a test of rhythm."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means
from tissuetime.core.errors import require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.study.describe import leave_out
from tissuetime.study.earlier import EarlierFacts, EarlierSource, EarlierTable, estimates_in, open_earlier, whole_run
from tissuetime.study.scale import require_sign
from tissuetime.study.study import Study


@dataclass(frozen=True)
class FeatureTimes:
    """Each feature is tested on times that were inferred without it, so there are several versions of them."""

    times: pd.DataFrame  # (samples, versions), by sample id; the first version is the whole ordering's
    version: Array  # each feature's
    inflation: Array | None = None  # of each feature's variance, by the noise that it shares with those times

    @classmethod
    def of(cls, study: Study, inflation: Array | None = None) -> Self:
        """Where all features have the study's own times."""
        return cls(pd.DataFrame(study.times, study.samples), np.zeros(len(study.features), int), inflation)

    def of_samples(self, samples: pd.Index) -> Array:
        """Shape: (samples, versions)."""
        return np.asarray(self.times.loc[samples].to_numpy())

    def take_features(self, places: Array) -> Self:
        """The times of some features."""
        inflation = None if self.inflation is None else self.inflation[places]
        return replace(self, version=self.version[places], inflation=inflation)


@dataclass(frozen=True)
class InferredTimes:
    """A study on the times that an ordering or a model gave."""

    study: Study
    of_features: FeatureTimes
    untestable: Array  # for each feature, why it must not be tested, or ""
    verdict: str
    time_zero: str
    caveat: str = ""  # what the reader must know before any count
    by_model: bool = False


def on_ordering(
    run: Run, study: Study, ordering: EarlierSource, period: float | None, naive: bool, independent: bool
) -> InferredTimes:
    """The ordered samples, with their times and the ordering's covariates. `period` is the ordering's unless given."""
    table = open_earlier(run, ordering, "estimates")
    study, facts = _ordered_samples(run, study, table, period), table.facts
    if not naive and facts.verdict == "supported":
        return _cross_fitted(run, study, whole_run(ordering), facts, independent)

    whole, verdict, zero = FeatureTimes.of(study), facts.verdict, facts.time_zero
    if naive:
        caveat = (
            f"This is the naive count, as in the PROTECT paper, on an ordering that is {facts.verdict}. Each feature "
            "is tested against phases that it helped to fit, which calls most features rhythmic even on a false "
            "ordering. It is not evidence of rhythm."
        )
        return InferredTimes(study, whole, np.full(len(study.features), ""), verdict, zero, caveat)
    caveat = f"Nothing is called rhythmic, because the ordering is unsupported: {facts.reason}."
    return InferredTimes(
        study, whole, np.full(len(study.features), "the ordering is unsupported"), verdict, zero, caveat
    )


def _ordered_samples(run: Run, study: Study, table: EarlierTable, period: float | None) -> Study:
    facts = table.facts
    require(
        facts.verb == "order", f"{table.name}: give the results of {spell_verb('order')} or {spell_verb('predict')}."
    )
    assert facts.period is not None
    if facts.scale_sign_known:  # or else its origin is arbitrary, and half a cycle is no matter
        require_sign(study.description.scale, study.source)
    times = estimates_in(table).set_index("sample")["time"].reindex(study.samples).to_numpy()
    require(not np.isnan(times).all(), f"{table.name}: it has none of the samples of {study.source}.")
    study = with_period(replace(study.with_times(times), period=facts.period), period)
    return leave_out(run, study, np.isnan(times), "having no inferred time")


def with_period(study: Study, period: float | None) -> Study:
    """The study has the cycle on which its times were inferred. Another period must divide that."""
    turns = study.period / (period or study.period)
    require(
        abs(turns - round(turns)) < 1e-9 and turns >= 1,
        f"The times' cycle is {study.period:g} h, so only that period or a whole fraction of it can be tested.",
        option="period",
    )
    return replace(study, period=period or study.period)


def _cross_fitted(
    run: Run, study: Study, ordering: EarlierSource, facts: EarlierFacts, independent: bool
) -> InferredTimes:
    crossfit, features = (open_earlier(run, ordering, name) for name in ("crossfit", "features"))
    rows = crossfit.text("sample").get_indexer(study.samples)

    def columns_from(start: str) -> list[Array]:
        return [crossfit.numbers(column)[rows] for column in crossfit.columns if column.startswith(start)]

    folds = np.column_stack(columns_from("without_fold_"))
    version = np.nan_to_num(_by_feature(features, "fold", study), nan=-1).astype(int) + 1
    require(
        independent or 2 * np.count_nonzero(version) > min(len(version), len(features.cells)),
        f"{study.source}: few of its features have the ids that were ordered on. If they were renamed, order them "
        "again under the new names. If they are other measurements of these samples, add "
        f"{spell('independent', True)}.",
        option="independent",
    )
    run.decide("Each feature is tested against phases found without it and a tenth of the others.", facts.time_zero)
    if facts.phases_from_default:
        run.decide("Those phases come from the default method, which this ordering was shown to follow.")

    for covariate in columns_from("covariate_"):
        study = study.with_covariate(covariate)
        run.decide("The test is adjusted for whatever the ordering was adjusted for.")

    times = np.c_[study.times, np.nan_to_num(folds)]
    if crossfit.find("unit") and (units := codes(crossfit.numbers("unit")[rows])).max() + 1 < len(study):
        run.decide("The ordering found repeated measurements. Each set is at its mean time.")
        assert facts.period is not None
        times = _mean_times(times, units, facts.period)
        study = study.with_times(times[:, 0])
        study = study if study.has("subject") else study.with_labels("subject", units)

    inflation = None
    if features.find("inflation"):  # the first release wrote none
        inflation = np.nan_to_num(
            _by_feature(features, "inflation", study), nan=np.median(features.numbers("inflation"))
        )
    failed = np.r_[False, np.isnan(folds).any(axis=0)]
    untestable = np.where(failed[version], "the cycle is not found without this feature's fold", "")
    versions = FeatureTimes(pd.DataFrame(times, study.samples), version, inflation)
    return InferredTimes(study, versions, untestable, facts.verdict, facts.time_zero)


def _mean_times(times: Array, units: Array, period: float) -> Array:
    points = circle.to_point(times, period)
    means = group_means(points.reshape(len(times), -1), units)[units]
    return circle.to_time(means.reshape(points.shape), period)


def _by_feature(features: EarlierTable, column: str, study: Study) -> Array:
    """NaN for a feature that was not ordered on."""
    numbers = pd.Series(features.numbers(column), features.text("feature").str.casefold())
    return np.asarray(numbers[~numbers.index.duplicated()].reindex(study.features.str.casefold()).to_numpy())
