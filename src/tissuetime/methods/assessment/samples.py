"""Each sample's time, as the other samples read it and as a trained clock does."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.flags import with_flag
from tissuetime.core.intervals import estimate_table, is_wide
from tissuetime.methods.assessment.labels import LabelCheck
from tissuetime.methods.assessment.panel import Panel
from tissuetime.methods.assessment.timed import RUNNING, TOO_FEW
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.predict import Labels, predict
from tissuetime.methods.ordering import clock_genes
from tissuetime.modelling.phase.intervals import covering_levels, half_widths, least_phase_sd, mean_time
from tissuetime.study.study import Study

_MOST_CALIBRATED = 2000  # samples


@dataclass(frozen=True)
class ModelReading:
    """The samples as a trained clock reads them."""

    clock: Clock
    genes: Array  # (samples, its features)
    estimates: pd.DataFrame


def by_model(measured: Panel, values: Array, study: Study, level: float) -> ModelReading | None:
    """The clock that fits, if any does, and its estimates. Each tissue of each group is a cohort."""
    known = measured.known
    if known is None or not known.models:
        return None
    name = "own"
    if name not in known.models:
        folds = np.zeros(values.shape[1], int)
        reading = clock_genes.read(known, values, np.ones((len(values), 1)), np.zeros(len(values), int), folds, 0)
        if reading is None:
            return None
        name = reading.model
    model, columns = known.models[name]
    if model.record.needs_draws:
        return None
    own = np.where(columns >= 0, values[:, columns], np.nan)
    cells = (
        Labels.named(len(own), batches=study.strata.astype(str)) if study.strata.max() < calibration.MOST_LABS else None
    )
    found = calibration.from_cohort(model, own, cells or Labels.named(len(own)))
    # Whether a clock runs is said once, for each group.
    labs = [msgspec.structs.replace(lab, may_be_stopped=False) for lab in found.model.labs]
    calibrated = msgspec.structs.replace(found.model, labs=labs)
    return ModelReading(model, own, predict(calibrated, own, level=level, lab_of=found.lab_of, labels=cells))


def untimed_table(estimates: pd.DataFrame | None, study: Study, states: Array) -> pd.DataFrame:
    """The estimates of an untimed study, flagged in groups whose clock was not seen to run, where they mean little."""
    if estimates is None:
        nothing = np.full(len(study.groups), np.nan)
        return estimate_table(nothing, nothing, nothing, {}, group=study.groups)
    flags = with_flag(estimates["flags"], "no_rhythm_seen", states[study.groups] != RUNNING)
    return estimates.assign(flags=flags, group=study.groups)


def timed_table(checked: LabelCheck, study: Study, states: Array, level: float) -> pd.DataFrame:
    """Each sample's time as its features give it, beside its label.

    Times are on the reference group's clock, so a group that runs ahead reads later than its labels. `states`
    holds the verdict on each sample's group.
    """
    period, is_read = study.period, ~np.isnan(checked.readings.agreement)
    cycles = mean_time(checked.posterior)
    half = period * half_widths(checked.posterior, cycles, _phase_sd(checked, study, cycles, level), level)
    time = np.where(is_read, cycles * period, np.nan)
    raised = {
        "too_few_features": ~is_read,
        "time_disagrees": checked.disagrees,
        "no_rhythm_seen": ~np.isin(states, [RUNNING, TOO_FEW]),
        "wide_interval": is_wide(half, period) & is_read,
    }
    labelled = circle.wrap(study.times, period)
    return estimate_table(
        time,
        time - half,
        time + half,
        raised,
        group=study.groups,
        labelled=labelled,
        difference=circle.difference(time, labelled, period),
        agreement=checked.readings.agreement,
        swap_with=np.where(checked.partner >= 0, study.samples.to_numpy(object)[checked.partner], ""),
    )


def _phase_sd(checked: LabelCheck, study: Study, cycles: Array, level: float) -> float:
    """Each sample was read without its label, so the labels that stand can calibrate the intervals."""
    truth = (study.angles + np.angle(checked.strata.amplitude)) / TURN
    rows = np.flatnonzero(~np.isnan(truth + checked.readings.agreement) & ~checked.disagrees)
    if not len(rows):
        return 0.0
    rows = rows[np.argsort(cycles[rows])][:: -(-len(rows) // _MOST_CALIBRATED)]
    covering = covering_levels(checked.posterior[rows], cycles[rows], truth[rows])
    return least_phase_sd(covering, np.ones(len(rows)), level)
