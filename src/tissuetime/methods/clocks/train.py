"""Fitting a clock, and learning on held-out subjects and studies how far to trust it."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.errors import require
from tissuetime.core.parallel import one_blas_thread, parallel_map
from tissuetime.methods.clocks import held_out
from tissuetime.methods.clocks.fitting import fit, remembers_platforms
from tissuetime.methods.clocks.held_out import FEWEST_SAMPLES, FEWEST_TIMES, HoldOut, Units
from tissuetime.methods.clocks.method import ClockMethod, FitOptions
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.training import folds
from tissuetime.methods.clocks.validation import Fold, Validation
from tissuetime.study.study import Study

_LARGE, _FOLDS_IF_LARGE = 200_000, 5  # values


@dataclass(frozen=True)
class Trained:
    """A fitted clock, with its cross-validated estimates for the training samples."""

    model: Clock
    columns: Array  # where the model's features stand in the training matrix
    units: Units  # that were held out
    held_out: pd.DataFrame  # each sample timed alone, by a model whose curves and intervals never saw its unit
    in_cohorts: pd.DataFrame | None  # likewise as one of its study's cohort, where studies were held out


def train(
    method: ClockMethod, training: Study, features: list[str], options: FitOptions, hold_out: HoldOut = "auto"
) -> Trained:
    """Fit a clock on all samples, and calibrate its intervals by cross-validation."""
    _check(training)
    subjects = held_out.independent_units(training)
    units = held_out.chosen_units(training, hold_out, subjects)
    require(units.codes.max() > 0, "Validation holds out whole subjects or studies, so it needs at least two.")
    count = _FOLDS_IF_LARGE if training.values.size > _LARGE else method.folds

    tests = {units.name: folds(units.codes, count, options.seed)}
    if units.name != "studies":
        of_studies = folds(training.studies, count, options.seed)
        tests["studies"] = [test for test in of_studies if held_out.can_learn(training, ~test)]
    if subjects.codes.max() > 0 and (remembers_platforms(training) or not tests["studies"]):
        tests.setdefault(subjects.name, folds(subjects.codes, count, options.seed))

    def fit_without(test: Array | None) -> tuple[Clock, Array]:
        rows = np.ones(len(training.times), bool) if test is None else ~test
        return fit(method, training, rows, features, replace(options, jobs=1, quick=test is not None))

    every_test = [(name, test) for name, masks in tests.items() for test in masks]
    (model, columns), *others = parallel_map(
        fit_without, [None, *(test for _, test in every_test)], options.jobs, "Fitting and validating"
    )
    by_name: dict[str, list[Fold]] = {name: [] for name in tests}
    for (name, test), (clock, used) in zip(every_test, others, strict=True):
        by_name[name].append(Fold(clock, np.flatnonzero(test), training.take(test, used)))

    familiar = by_name.get(subjects.name) or ([] if by_name["studies"] else by_name[units.name])
    validation = Validation(training, familiar, by_name["studies"])
    with one_blas_thread():
        model = msgspec.structs.replace(model, trust=validation.trust())
        tested = [(fold, validation.trust(without=fold.rows)) for fold in by_name[units.name]]
        alone = pd.concat([fold.estimates(trust) for fold, trust in tested]).sort_index()
        in_cohorts = None
        if units.name == "studies":
            in_cohorts = pd.concat([fold.estimates(trust, in_cohorts=True) for fold, trust in tested]).sort_index()
    return Trained(model, columns, units, alone, in_cohorts)


def _check(training: Study) -> None:
    count, times = len(training.times), training.phases
    require(count >= FEWEST_SAMPLES, f"A clock needs at least {FEWEST_SAMPLES} timed samples, and there are {count}.")
    require(
        times.max() + 1 >= FEWEST_TIMES,
        f"A clock needs samples from at least {FEWEST_TIMES} times of the cycle, and these are from {times.max() + 1}.",
    )
    require(
        any(len(np.unique(times[rows])) > 1 for rows in groups_of(training.strata)),
        "Each study, batch or tissue is from a single time, so its offsets cannot be told from a rhythm. A clock needs "
        "some that hold several times.",
    )
