"""predict with a clock: calibrate, time the draws, and read melatonin onsets."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import pandas as pd

from tissuetime.clocks import calibration, melatonin
from tissuetime.clocks.draws import Draws
from tissuetime.clocks.model import Clock
from tissuetime.clocks.predict import ALONE, Labels, predict
from tissuetime.core.arrays import Array
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.preparation import draws
from tissuetime.preparation.columns import column_labels, column_times, column_units, has_column, time_column
from tissuetime.report import calibration as report

if TYPE_CHECKING:
    from tissuetime.api.predict import PredictOptions


@dataclass(frozen=True)
class Timed:
    tables: dict[str, pd.DataFrame]
    clock: Clock  # with the offsets that were learnt
    learnt: bool
    remarks: list[str]


def with_clock(options: PredictOptions, run: Run, clock: Clock, data: Dataset) -> Timed:
    batches = column_labels(data, options.batch) if options.batch else None
    labels = Labels.named(len(data.samples), _tissues(run, clock, data, options.tissue), batches)
    found = _calibration(options, clock, data, labels)
    cohorts = found.table()
    run.facts["calibration"] = found.name
    if len(cohorts):
        card = report.calibrated_card(clock.card, Path(data.source).name)
        clock = msgspec.structs.replace(found.model, card=card)

    def timed(together: Draws | None) -> pd.DataFrame:
        return predict(found.model, data.values, together, options.level, options.jobs, found.lab_of, labels)

    estimates = timed(_draws(options, run, clock, data))
    tables = {"estimates": estimates}
    if clock.target != "melatonin" or clock.period != melatonin.DAY:
        require(
            not (options.clock_time or options.expected_onset),
            "--clock-time and --expected-onset need a model of melatonin phase, such as blood or one trained with "
            "--target melatonin.",
        )
    elif (hours := draws.clock_times(run, data, options.clock_time, options.collected)) is not None:
        tables["estimates"] = estimates.join(melatonin.draw_onsets(estimates, hours))
        if options.subject or options.expected_onset:
            elapsed = draws.elapsed_hours(data, options.collected, options.clock_time)
            visits = draws.visits(data, options.subject, options.visit, elapsed, clock.period)
            if options.subject and not options.collected and not clock.record.needs_draws:
                run.decide(
                    "For each onset, a subject's draws are timed together by the gaps between their clock times."
                )
                estimates = timed(Draws(visits.codes, hours if elapsed is None else elapsed))
            tables = _with_onsets(tables, options, data, estimates, hours, visits)
    else:
        require(not options.expected_onset, "--expected-onset needs each draw's clock time. Give --clock-time.")

    tables["estimates"]["calibration"] = ways = found.ways()
    if len(cohorts):
        tables["cohorts"] = cohorts
    if len(clock.labs) > 1:
        tables["estimates"]["cohort"] = pd.Series(found.lab_of + 1, dtype="Int64").mask(found.lab_of == ALONE)
    tissue_would_help = len(clock.variation.tissues) > 1 and not options.tissue
    return Timed(tables, clock, bool(len(cohorts)), report.remarks(ways, cohorts, found.declined, tissue_would_help))


def _tissues(run: Run, clock: Clock, data: Dataset, tissue: str | None) -> Array | None:
    """From a column, or one name for the whole file."""
    if tissue is None:
        return None
    known = listing([own.names[0] for own in clock.variation.tissues], 40)
    if known and not has_column(data, tissue):
        require(
            clock.tissue(tissue),
            f"--tissue '{tissue}' is neither a sheet's column nor one of the model's tissues: {known}.",
        )
        return np.full(len(data.samples), tissue)
    tissues = column_labels(data, tissue)
    if known and (new := [name for name in pd.unique(tissues) if name and not clock.tissue(name)]):
        run.decide(f"Timed as any new tissue would be: {listing(new)}. The model knows {known}.")
    return tissues


def _calibration(options: PredictOptions, clock: Clock, data: Dataset, labels: Labels) -> calibration.Calibration:
    if options.calibrate == "timed":
        times = column_times(data, time_column(data, options.time), clock.period).values
        return calibration.from_timed(clock, data.values, times, labels)
    if options.calibrate == "cohort":
        return calibration.from_cohort(clock, data.values, labels)
    saved = calibration.from_saved(clock, data.values, labels)
    if options.calibrate == "none" or clock.predictor is not None:
        return saved
    return calibration.from_cohort(clock, data.values, labels, saved)


def _draws(options: PredictOptions, run: Run, clock: Clock, data: Dataset) -> Draws | None:
    subjects = column_units(data, options.subject)
    if clock.record.needs_draws:
        require(np.bincount(subjects).max() > 1, f"{data.source}: this model needs {clock.needs}.")
    elif not options.collected:
        if options.subject:
            run.decide("Each sample is timed apart from its subject's others: using them together needs --collected.")
        return None
    collected = draws.collection_times(run, data, options.collected, subjects, clock.period)
    if clock.record.needs_draws and not options.visit:  # such a method compares a subject's draws, whenever they were
        return Draws(subjects, collected)
    visits = draws.visits(data, options.subject, options.visit, collected, clock.period)
    if visits.codes.max() > subjects.max():
        run.decide("A subject's visits are timed apart. Draws over a cycle and a half apart are from separate visits.")
    return Draws(visits.codes, collected)


def _with_onsets(
    tables: dict[str, pd.DataFrame],
    options: PredictOptions,
    data: Dataset,
    estimates: pd.DataFrame,
    hours: Array,
    visits: draws.Visits,
) -> dict[str, pd.DataFrame]:
    expected = draws.expected_onsets(data, options.expected_onset)
    subjects = visits.table.join(melatonin.visit_onsets(estimates, hours, visits.codes, expected, options.level))
    tables = {"subjects": subjects, **tables}
    if options.time and options.calibrate != "timed":
        truth = melatonin.mean_hours(hours - column_times(data, options.time, melatonin.DAY).values, visits.codes)
        tables["onset_accuracy"] = melatonin.onset_accuracy(subjects, truth)
    return tables
