"""The times that a model predicted, for a test of rhythm, with the safeguards that an ordering's times have."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.errors import require
from tissuetime.core.record import Notice, Run
from tissuetime.core.spelling import spell
from tissuetime.methods.ordering.leakage import Leaders, inflation_beside
from tissuetime.methods.ordering.prepare import adjust, prepare, usable_features
from tissuetime.study.describe import leave_out
from tissuetime.study.estimated_times import SETS_TIMES, Estimated, with_estimates
from tissuetime.study.genes import GeneNames
from tissuetime.study.inferred_times import FeatureTimes, InferredTimes, with_period
from tissuetime.study.scale import require_sign
from tissuetime.study.study import Study

_FEWEST_GENES, _MOST_UNSEEN = 3, 0.75
_LARGEST_GAP = 1 / 3  # of the cycle
_OWN_ERROR = 0.5  # of an interval's variance; the rest is the whole lab's shift, which cannot leak


def on_predictions(
    run: Run, study: Study, estimated: Estimated, names: GeneNames, period: float | None, independent: bool
) -> InferredTimes:
    """The model's own genes are not tested, and the others' tests allow for the noise that they share with those."""
    require(estimated.period, f"The times in {estimated.source} are not on a cycle, so no rhythm can be tested.")
    require_sign(study.description.scale, study.source)
    study = with_estimates(run, study, estimated)
    unseen = estimated.flagged(study.samples, "no_rhythm_seen")
    if why := _unsupported(study, unseen):
        untestable, caveat = (
            np.full(len(study.features), "the times are unsupported"),
            f"Nothing is called rhythmic: {why}.",
        )
        return InferredTimes(study, FeatureTimes.of(study), untestable, "unsupported", estimated.time_zero, caveat)
    study = leave_out(run, study, unseen, "being of a group in which the clock was not seen to run")
    if estimated.flagged(study.samples, "unlike_training", "other_species").mean() > 0.5:
        run.decide(Notice("Most samples do not suit the model that timed them, so the peak times may be well off."))

    sets_times = estimated.sets_times(study, names) & (not independent)
    require(
        independent or sets_times.sum() >= _FEWEST_GENES,
        f"{study.source}: the genes that set the times are not among its features. If they were renamed, give "
        f"{spell('id_map')}. If these are other measurements of the samples, add {spell('independent', True)}.",
        option="independent",
    )
    inflation = None if independent else _inflation(study, sets_times, estimated.errors(study.samples))
    run.decide(f"Times are from {estimated.source}, and count from {estimated.time_zero}.")
    times, untestable = FeatureTimes.of(study, inflation), np.where(sets_times, SETS_TIMES, "")
    return InferredTimes(with_period(study, period), times, untestable, "supported", estimated.time_zero, by_model=True)


def _unsupported(study: Study, unseen: Array) -> str:
    if unseen.mean() > _MOST_UNSEEN:
        return "the clock was not seen to run, so the times mean nothing"
    if (gap := circle.largest_gap(study.times[~unseen], study.period)) > _LARGEST_GAP * study.period:
        return (
            f"the times leave {gap:.0f} h of the cycle empty, so any difference between samples could pass for a rhythm"
        )
    return ""


def _inflation(study: Study, sets_times: Array, errors: Array) -> Array | None:
    covariates, usable = study.design().level.columns, usable_features(study.values)
    if not len(genes := np.intersect1d(usable, np.flatnonzero(sets_times))):
        return None
    adjusted, angles = adjust(study.values, covariates, usable), study.times / study.period * TURN
    # The narrower the part of the day that was sampled, the more of the times' spread is their error.
    spread = circle.to_point(angles, TURN).var(axis=0).sum()
    noise_share = min(_OWN_ERROR * float(np.mean((errors / study.period * TURN) ** 2)) / max(spread, 1e-9), 1)
    leaders = Leaders(angles, np.nan_to_num(adjusted.of(genes)), noise_share)
    return inflation_beside(leaders, prepare(adjusted, usable).scores, adjusted, covariates)
