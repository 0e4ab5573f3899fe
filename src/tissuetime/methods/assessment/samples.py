"""Each sample's time, as the other samples read it and as a trained clock does."""

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.circle import TURN
from tissuetime.core.flags import with_flag
from tissuetime.core.intervals import estimate_table, guess_half_width, is_wide, normal_half_width
from tissuetime.methods.assessment.labels import LabelCheck
from tissuetime.methods.assessment.panel import Panel
from tissuetime.methods.assessment.timed import RUNNING, can_be_fitted
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.predict import Labels, predict
from tissuetime.methods.ordering import clock_genes, shape
from tissuetime.study.study import Study

_LEAST_CLEAR = 1.0  # a cell's amplitude over its scatter, below which its readings are noise


def by_model(measured: Panel, values: Array, study: Study, level: float) -> tuple[Clock, pd.DataFrame] | None:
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
    return model, predict(found.model, own, level=level, lab_of=found.lab_of, labels=cells)


def untimed_table(estimates: pd.DataFrame | None, study: Study, states: Array) -> pd.DataFrame:
    """The estimates of an untimed study, flagged in groups whose clock was not seen to run, where they mean little."""
    if estimates is None:
        nothing = np.full(len(study.groups), np.nan)
        return estimate_table(nothing, nothing, nothing, {}, group=study.groups)
    unflagged = ~estimates["flags"].str.contains("no_rhythm_seen").to_numpy(bool)
    flags = with_flag(estimates["flags"], "no_rhythm_seen", (states[study.groups] != RUNNING) & unflagged)
    return estimates.assign(flags=flags, group=study.groups)


def timed_table(checked: LabelCheck, study: Study, names: pd.Index, period: float, level: float) -> pd.DataFrame:
    """Each sample's time as its features give it, beside its label.

    Times are on the reference group's clock, so a group that runs ahead reads later than its labels.
    """
    points, hours, size = checked.readings.points, period / TURN, np.abs(checked.amplitude)
    time = np.where(np.isnan(checked.readings.agreement), np.nan, circle.wrap(np.angle(points) * hours, period))
    sd = shape.circular_sd(np.minimum(np.abs(points), size) * size / checked.scatter**2)
    half = np.minimum(normal_half_width(sd * hours, level), guess_half_width(period, level))
    could_show_one = np.zeros(len(time), bool)
    for rows in groups_of(study.strata):
        could_show_one[rows] = can_be_fitted(study.angles[rows][~np.isnan(study.angles[rows])])
    raised = {
        "too_few_features": np.isnan(time),
        "time_disagrees": checked.disagrees,
        "no_rhythm_seen": (size < _LEAST_CLEAR * checked.scatter) & could_show_one,
        "wide_interval": is_wide(half, period) & ~np.isnan(time),
    }
    labelled = circle.wrap(study.angles * hours, period)
    return estimate_table(
        time,
        time - half,
        time + half,
        raised,
        group=study.groups,
        labelled=labelled,
        difference=circle.difference(time, labelled, period),
        agreement=checked.readings.agreement,
        swap_with=np.where(checked.partner >= 0, names.to_numpy(object)[checked.partner], ""),
    )
