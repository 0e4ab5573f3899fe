"""One fit of a clock, gene choice and tuning included, with no measure of trust yet."""

from typing import Any

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, varies
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.methods.clocks.between_labs import learnt_prior
from tissuetime.methods.clocks.method import ClockMethod, FitOptions
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.profile_fit import fit_profile
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.clocks.training import feature_blocks, without_group_offsets
from tissuetime.methods.clocks.variation import fit_across_groups
from tissuetime.modelling.phase.priors import Variation
from tissuetime.modelling.phase.profile import MOST_FEATURES
from tissuetime.study.study import Study

FEWEST_FEATURES = 3


def remembers_platforms(training: Study) -> bool:
    """Whether the training groups are few enough for the model to keep each one's offsets.

    A few groups are platforms that may come again. Many are a sample of those that there are.
    """
    return bool(training.strata.max() < SETTINGS.most_platforms)


def fit(
    method: ClockMethod, training: Study, rows: Array, features: list[str], options: FitOptions
) -> tuple[Clock, Array]:
    """The clock that these rows give, and the columns that it uses."""
    kept = _usable(training, rows)
    require(
        len(kept) >= FEWEST_FEATURES,
        f"Only {len(kept)} features vary and are measured in half the samples; a clock needs {FEWEST_FEATURES}.",
    )
    if method.shortlist is not None:
        kept = method.shortlist(training, rows, kept, options)
    training = training.take(rows, kept)
    levelled, offsets = without_group_offsets(training)
    fitted = method.fit(levelled, options)
    size = len(fitted.panel)
    require(
        size <= MOST_FEATURES,
        f"A clock takes at most {MOST_FEATURES:,} genes, not {size:,}. Use {spell('features')} auto.",
        option="features",
    )

    needed = np.r_[fitted.panel, fitted.others]
    platforms = np.zeros((1, len(needed)))  # the average one is the best guess for a platform never seen
    if len(offsets) == 1:
        profile, variation = fit_profile(training.take(features=fitted.panel)), Variation()
    else:
        profile, effects = fit_across_groups(training.take(features=fitted.panel))
        profile, variation = learnt_prior(profile, effects, remembers_platforms(training))
        if remembers_platforms(training):
            offsets = offsets[:, needed]
            if fitted.predictor is None:  # these are adjusted for each group's amplitude and shift
                offsets = effects.offsets
            platforms = np.vstack([platforms, np.nan_to_num(offsets)])
    predictor: Any = fitted.predictor
    clock = Clock(
        method=method.name,
        period=training.period,
        features=[features[column] for column in kept[needed]],
        profile=profile,
        offsets=platforms,
        predictor=predictor,
        variation=variation,
        unsampled=_unsampled(training),
        least_count=SETTINGS.least_count if predictor is None else 0.0,
        tuning=fitted.tuning,
    )
    return clock, kept[needed]


def _usable(training: Study, rows: Array) -> Array:
    """The features that vary and were measured in half of the samples."""
    blocks = feature_blocks(training, rows, np.arange(training.values.shape[1]))
    usable = [((~np.isnan(block.values)).mean(axis=0) >= 0.5) & varies(block.values) for block in blocks]
    return np.flatnonzero(np.concatenate(usable))


def _unsampled(training: Study) -> tuple[float, float] | None:
    """The start and length of the longest stretch with no sample, if it is too long for the curves to bridge."""
    times = np.unique(circle.wrap(training.times, training.period))
    gaps = np.diff(times, append=times[0] + training.period)
    if gaps.max() <= SETTINGS.largest_gap * training.period * (1 + 1e-9):
        return None
    return float(times[gaps.argmax()]), float(gaps.max())
