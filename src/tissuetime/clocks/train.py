"""Fitting a clock, and learning on held-out subjects how far to trust it."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tissuetime.clocks.likelihood import Likelihood
from tissuetime.clocks.method import ClockMethod, FitOptions
from tissuetime.clocks.model import Clock, Trust
from tissuetime.clocks.predict import Draws, Timing, can_be_timed, predict, time_samples
from tissuetime.clocks.profile import MOST_FEATURES, fit_profile
from tissuetime.clocks.selection import usable
from tissuetime.clocks.settings import SETTINGS
from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes
from tissuetime.core.errors import require
from tissuetime.core.intervals import spread_for_coverage
from tissuetime.core.parallel import parallel_map
from tissuetime.core.posterior import mean_point
from tissuetime.core.training import Training, folds

FEWEST_SAMPLES, FEWEST_FEATURES = 8, 3
_LARGE, _FOLDS_IF_LARGE = 200_000, 5  # values


@dataclass(frozen=True)
class Trained:
    model: Clock
    columns: Array  # where the model's features stand in the training matrix
    held_out: pd.DataFrame  # each training sample, timed by a model that never saw its subject or study


@dataclass(frozen=True)
class _Fold:
    clock: Clock  # fitted without these samples
    rows: Array
    values: Array  # of the clock's features


def fit(method: ClockMethod, training: Training, features: list[str], options: FitOptions) -> tuple[Clock, Array]:
    """One fit, gene choice and tuning included, with no measure of trust yet; and the columns that it uses."""
    kept = usable(training.values, 0.5)
    require(
        len(kept) >= FEWEST_FEATURES,
        f"Only {len(kept)} features vary and are measured in half the samples; a clock needs {FEWEST_FEATURES}.",
    )
    training, offsets = (training.columns(kept) if len(kept) < len(features) else training).without_study_offsets()
    fitted = method.fit(training, options)
    size = len(fitted.panel)
    require(size <= MOST_FEATURES, f"A clock takes at most {MOST_FEATURES:,} genes, not {size:,}. Use --features auto.")
    needed = np.r_[fitted.panel, fitted.others]
    if len(offsets) > 1:  # the average platform is the best guess for one never seen
        offsets = np.vstack([np.zeros(offsets.shape[1]), offsets])
    predictor: Any = fitted.predictor
    names = [features[column] for column in kept[needed]]
    profile = fit_profile(training.columns(fitted.panel))
    clock = Clock(method.name, training.period, names, profile, offsets[:, needed], predictor, tuning=fitted.tuning)
    return clock, kept[needed]


def _check(training: Training, units: Array) -> None:
    count, times = len(training.times), len(np.unique(circle.wrap(training.times, training.period).round(6)))
    require(count >= FEWEST_SAMPLES, f"A clock needs at least {FEWEST_SAMPLES} timed samples, and there are {count}.")
    require(times >= 3, f"A clock needs samples from at least 3 times of the cycle, and these are from {times}.")
    require(len(np.unique(units)) >= 2, "Validation holds out whole subjects or studies, so it needs at least two.")


def train(
    method: ClockMethod, training: Training, features: list[str], options: FitOptions, units: Array | None = None
) -> Trained:
    """`units` are what each fold holds out whole: subjects, unless given."""
    units = training.subjects if units is None else units
    _check(training, units)
    held_out = folds(units, _FOLDS_IF_LARGE if training.values.size > _LARGE else method.folds, options.seed)

    def fit_without(test: Array | None) -> tuple[Clock, Array]:
        if test is None:
            return fit(method, training, features, replace(options, jobs=1))
        return fit(method, training.rows(~test), features, replace(options, jobs=1, quick=True))

    (model, columns), *others = parallel_map(fit_without, [None, *held_out], options.jobs, "Fitting and validating")
    tests = [
        _Fold(clock, np.flatnonzero(test), training.values[np.ix_(test, used)])
        for (clock, used), test in zip(others, held_out, strict=True)
    ]
    trust = _trust(training, tests, len(np.unique(units)))
    tables = []
    for test in tests:
        clock = msgspec.structs.replace(test.clock, trust=trust)
        tables.append(predict(clock, test.values, draws_for(clock, training.subjects[test.rows])).set_axis(test.rows))
    return Trained(msgspec.structs.replace(model, trust=trust), columns, pd.concat(tables).sort_index())


def draws_for(clock: Clock, subjects: Array) -> Draws | None:
    """Validation times each sample alone, unless the method cannot."""
    return Draws(codes(subjects)) if clock.record.needs_draws else None


def _trust(training: Training, tests: list[_Fold], units: int) -> Trust:
    alone: list[Timing] = []
    truths, joint_errors, period = [], [], training.period
    for test in tests:
        timed = can_be_timed(test.clock, test.values)
        if not timed.any():
            continue
        rows, values, likelihood = test.rows[timed], test.values[timed], Likelihood(test.clock.profile)
        alone.append(time_samples(test.clock, values, draws_for(test.clock, training.subjects[rows]), likelihood))
        truths.append(training.times[rows])
        draws = Draws(training.subjects, training.times).rows(rows)
        together = time_samples(test.clock, values, draws, likelihood)
        by_profile = circle.to_time(mean_point(together.posterior), period)
        joint_errors.append(circle.distance(by_profile, truths[-1], period)[together.joint])
    require(alone, "No held-out sample had enough measured features to be timed.")
    time = np.concatenate([part.time for part in alone])
    posterior = np.concatenate([part.posterior for part in alone])
    misfit = np.concatenate([part.misfit for part in alone])
    truth, given, joint_error = np.concatenate(truths), ~np.isnan(time), np.concatenate(joint_errors)
    require(given.any(), f"No held-out sample could be timed: the method needs {tests[0].clock.needs}.")

    levels = Trust().levels
    spreads = [
        spread_for_coverage(posterior[given], time[given], truth[given], period, level, units) for level in levels
    ]
    if len(joint_error) < len(truth) / 2:  # no repeated draws to learn from: take half the error to be the subject's
        joint_error = circle.distance(time, truth, period)[given] / np.sqrt(2)
    limit = max(
        SETTINGS.misfit_over_median * np.median(misfit), SETTINGS.misfit_over_rare * np.quantile(misfit, 0.95), 1.0
    )
    return Trust(levels, tuple(spreads), float(np.sqrt(np.mean(joint_error**2))), float(limit))
