"""A whole comparison of levels: the model, its tests with and without time, and whether the two can be separated."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, spread_by_level
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.methods.correction.levels import Corrected, TimeTerms, corrected
from tissuetime.methods.rhythms import hypotheses
from tissuetime.methods.rhythms.criteria import Criteria, Rule
from tissuetime.methods.rhythms.model import plain_model, with_count_weights
from tissuetime.methods.rhythms.significance import Significance, with_hidden_factors
from tissuetime.methods.rhythms.tables import reasons
from tissuetime.modelling.design import Terms
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.linear import LinearModel
from tissuetime.study.diagnostics.confounders import LEAST_SHARE, share_following
from tissuetime.study.diagnostics.time_and_group import TimeGap, time_gap
from tissuetime.study.groups import Pair
from tissuetime.study.inferred_times import FeatureTimes
from tissuetime.study.study import Study

_NO_SHARED_TIMES, _FEW_SHARED_TIMES = 0.8, 0.4  # of membership's variance, explained by time
_DOF_FOR_TWO_HARMONICS = 14
_SMALL_ERROR = 0.5  # in a gap, on the unit circle
_EQUAL_SIZES = 1.15  # between two such groups, a pooled variance is right even if their variances differ


@dataclass(frozen=True)
class SampleTimes:
    """What is known of the study's times, beside their values."""

    are_estimated: bool
    sets_times: Array  # a mask of the features that they were estimated from
    versions: FeatureTimes | None = None  # of an ordering
    unvarying: tuple[str, ...] = ()  # the groups in which the clock was not seen to run
    cohorts_differ: bool = False  # the groups were calibrated apart, so their times have no common zero

    def take_features(self, places: Array) -> "SampleTimes":
        """For some of the features."""
        return replace(
            self, sets_times=self.sets_times[places], versions=self.versions and self.versions.take_features(places)
        )


@dataclass(frozen=True)
class PairTest:
    """One group against its reference, for every feature."""

    pair: Pair
    gap: TimeGap
    is_separable: bool
    difference: ContrastEstimate
    p: Array
    ignoring_time: ContrastEstimate
    reason: Array  # why there is no p, or ""
    gap_borne_out: float  # the share of the times' gap that the other features show too; NaN for known times


@dataclass(frozen=True)
class LevelAnalysis:
    """The tests of every pair, and what was taken out."""

    tests: list[PairTest]
    model: LinearModel
    found: Corrected
    factors: Array  # the hidden ones, (samples, factors)
    rhythms_differ: float  # the share of features whose wave differs between the groups
    steps: list[str]


def analyse(study: Study, pairs: list[Pair], times: SampleTimes) -> LevelAnalysis:
    """The study has a time for every sample, and only the features that may be fitted."""
    labels = study.labels("group")
    gaps = [time_gap(study, study.times, labels == pair.group, labels == pair.reference) for pair in pairs]
    model, steps = _model(_without_noise(study, times.unvarying), times)
    design, teach = study.design(), ~times.sets_times
    of_levels = np.vstack([each.level_contrast(design) for each in hypotheses.of_pairs(study, pairs)])
    of_levels = of_levels[:, : len(design.level.names)]

    blind = replace(model, design=model.design.without_rhythm(), cycles=model.usual_cycles, version=None)
    blind_fit = blind.fit(*of_levels[:, None])
    found = corrected(model, of_levels, times.are_estimated, teach)

    def p_values(own: Corrected) -> Array:
        return np.where(teach, [each.p_value() for each in own.differences], np.nan)

    def test(adjusted: LinearModel) -> Array:
        return p_values(corrected(adjusted, of_levels, times.are_estimated, teach))

    significance = Significance(p_values(found), np.empty((len(study), 0)))
    # A gap that is far wrong leaves a residual like the groups, which would pass for a factor.
    if max(np.linalg.norm(error) for error in found.gap_errors) < _SMALL_ERROR:
        null = replace(model.design, level=_without_groups(model.design.level))
        significance = with_hidden_factors(model, null, significance.p, test)
    shows_rhythms = np.mean(false_discovery_rate(found.rhythm_p[teach]) < 0.05) >= LEAST_SHARE if teach.any() else False
    tests = []
    for place, (pair, gap) in enumerate(zip(pairs, gaps, strict=True)):
        reason = reasons(blind, blind_fit, place)
        if is_separable := _is_separable(gap, bool(shows_rhythms), times, study):
            reason[(reason == "") & np.isnan(found.differences[place].value[:, 0])] = "measured at too few times"
        tests.append(
            PairTest(
                pair,
                gap,
                is_separable,
                found.differences[place],
                np.where(reason == "", significance.p[place], np.nan),
                blind_fit.estimates[place],
                reason,
                _borne_out(found, place) if times.are_estimated else np.nan,
            )
        )
    return LevelAnalysis(tests, model, found, significance.factors, _share_differing(model, study, times), steps)


def _without_noise(study: Study, unvarying: tuple[str, ...]) -> Study:
    """Where a group's clock is not seen to run, the scatter of its times is noise. All take the group's mean."""
    times, labels = study.times.copy(), study.labels("group")
    for name in unvarying:
        mean = circle.to_point(times[labels == name], study.period).mean(axis=0)
        times[labels == name] = circle.to_time(mean, study.period)
    return study.with_times(times) if len(unvarying) < len(study.group_names) else study.with_times(0 * times)


def _model(study: Study, times: SampleTimes) -> tuple[LinearModel, list[str]]:
    """With one rhythm for all groups, of two harmonics if the samples can bear them."""
    model = plain_model(study, times.versions, Criteria(Rule(), study.period, harmonics=2)).model
    model = replace(model, design=model.design.with_shared_rhythm(), rhythm_inflation=None)
    if len(TimeTerms.of(model).axes) < 4 or len(study) - model.design.size < _DOF_FOR_TWO_HARMONICS:
        model = replace(model, design=replace(model.design, harmonics=1))
    model, steps = with_count_weights(model, study)
    sizes = np.bincount(study.groups)
    can_pool = len(sizes) == 2 and sizes.max() <= _EQUAL_SIZES * sizes.min()
    own_variances = None if can_pool or model.subjects is not None else study.groups
    steps += ["Each group kept its own variance."] * (own_variances is not None)
    return replace(model, is_moderated=True, variance_groups=own_variances), steps


def _without_groups(level: Terms) -> Terms:
    kept = ~level.of_term("group")
    return Terms(level.columns[:, kept], tuple(name for name in level.names if name != "group"))


def _is_separable(gap: TimeGap, shows_rhythms: bool, times: SampleTimes, study: Study) -> bool:
    """Time can be taken out only as far as each feature's rhythm is seen within the groups."""
    if len(times.unvarying) == len(study.group_names):
        return not times.cohorts_differ and not gap.is_confounded
    if gap.r2 > _NO_SHARED_TIMES and gap.p < 0.05:
        return False
    # Errors in estimated times make two single hours seem to overlap.
    return shows_rhythms or not (times.are_estimated and gap.is_confounded and gap.r2 > _FEW_SHARED_TIMES)


def _borne_out(found: Corrected, place: int) -> float:
    """The regression, over the features, of what the mended gap explains on what the times' own gap would."""
    by_times, by_features = found.gaps[place] @ found.waves, (found.gaps[place] + found.gap_errors[place]) @ found.waves
    return float(by_times @ by_features / (by_times @ by_times)) if by_times.any() else np.nan


def _share_differing(model: LinearModel, study: Study, times: SampleTimes) -> float:
    if not len(some := spread_by_level(model.values, ~times.sets_times, most=1000)):
        return 0.0
    points = circle.to_point(model.usual_cycles, 1)
    by_group = np.hstack([points * (study.groups == code)[:, None] for code in range(1, len(study.group_names))])
    return share_following(replace(model.take_features(some), cycles=model.usual_cycles, version=None), by_group)
