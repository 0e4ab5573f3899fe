"""Timing new samples with a saved model of time on a line."""

from dataclasses import dataclass, replace
from typing import Literal

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, canonical_order, chunks, observed_mean, observed_sd, ratio
from tissuetime.core.errors import require
from tissuetime.core.posterior import normalise
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.methods.refinement import assay, default, endotime
from tissuetime.methods.refinement.course import Course
from tissuetime.methods.refinement.estimates import estimates
from tissuetime.methods.refinement.model import Timeline

FEWEST_TO_MAP = 10
_FEWEST_TOGETHER = 3
_FAR = 5  # log2 units: more than labs differ by on one assay
_FLAGGED_CHANCE = 1 / 3  # the chance of another assay at which a sample is flagged

Learning = Literal["none", "auto", "always"]


@dataclass(frozen=True)
class Samples:
    """New samples to be timed: their log2 values (samples, genes), and any reported times."""

    values: Array
    reported: Array  # NaN where there is none
    mapped: Array  # those that have been through `mapped_onto`
    cohort_chance: float = 0.0  # of another assay, by all of them together

    def rows(self, keep: slice) -> "Samples":
        """A slice of the samples, which keeps the whole cohort's chance of another assay."""
        return replace(self, values=self.values[keep], reported=self.reported[keep], mapped=self.mapped[keep])


def calibrated(model: Timeline, samples: Samples, learning: Learning) -> tuple[Timeline, Samples, int]:
    """The model with this lab's offsets, if they differ and can be learnt; and how many samples taught them."""
    rows = np.flatnonzero(~samples.mapped & _can_be_timed(model, samples.values))
    reported = rows[~np.isnan(samples.reported[rows])]
    require(
        learning != "always" or len(reported) >= assay.FEWEST_TO_LEARN,
        f"{spell('calibrate', 'timed')} needs {assay.FEWEST_TO_LEARN} samples with a {spell('reported_time')}, on the "
        f"model's kind of assay, and there are {len(reported)}.",
        option="calibrate",
    )
    if learning == "none":
        return model, samples, 0
    usual_chance = assay.Assay().other_chance
    model = _with_chance(model, max(model.assay.other_chance, usual_chance))  # a model of format 1 has none
    if len(rows) < _FEWEST_TOGETHER:
        return model, samples, 0
    refiner, rows = model.refiner, rows[canonical_order(samples.values[rows])]
    chance = assay.chance_together(refiner, model.assay, default.scores_of(refiner, samples.values[rows]))
    if len(reported) < assay.FEWEST_TO_LEARN or (chance < 0.5 and learning == "auto"):
        return model, replace(samples, cohort_chance=chance), 0

    rows = rows[~np.isnan(samples.reported[rows])]
    scores = (samples.values[rows] - refiner.means) / refiner.sds
    offsets = assay.learnt_offsets(refiner, model.assay, scores, samples.reported[rows])
    model = msgspec.structs.replace(model, refiner=assay.with_offsets(refiner, offsets), is_calibrated=True)
    return _with_chance(model, usual_chance), samples, len(rows)


def _with_chance(model: Timeline, other_chance: float) -> Timeline:
    return msgspec.structs.replace(model, assay=msgspec.structs.replace(model.assay, other_chance=other_chance))


def predict(model: Timeline, samples: Samples, level: float) -> pd.DataFrame:
    """The table of estimates for new samples: each one's time, interval, flags and call."""
    parts = chunks(len(samples.values), 10_000)
    return pd.concat([_predict_part(model, samples.rows(part), level) for part in parts], ignore_index=True)


def _can_be_timed(model: Timeline, values: Array) -> Array:
    return np.asarray((~np.isnan(values)).sum(axis=1) >= model.fewest_features)


def _predict_part(model: Timeline, samples: Samples, level: float) -> pd.DataFrame:
    refiner, grid = model.refiner, model.refiner.course.grid
    scores = default.scores_of(refiner, samples.values)
    # A mapped cohort's own mean time is unknown, and may be as far off as any one training sample.
    own = default.predict(refiner, scores, samples.reported, samples.mapped * (np.ptp(grid) / 6) ** 2)
    chance = np.maximum(assay.chance_alone(refiner, model.assay, scores), samples.cohort_chance) * ~samples.mapped
    refined = _mixed(own, *_on_other_assay(model, scores, samples.reported), chance)

    time, asynchrony, asynchronous = refined.time, refined.asynchrony, refined.asynchronous
    if model.profiles is not None:
        time, asynchrony, _ = endotime.predict(model.profiles, _for_endotime(model, samples.values))
        asynchronous = asynchrony > model.profiles.threshold
    time = np.where(_can_be_timed(model, samples.values), time, np.nan)
    edge = (time < grid[0] + 0.1 * np.ptp(grid)) | (time > grid[-1] - 0.1 * np.ptp(grid))
    raised = {
        "unlike_training": refined.asynchronous,  # genes that disagree cannot be told from another lab's offsets
        "assay_unknown": (chance > _FLAGGED_CHANCE) & ~np.isnan(time),
        "asynchronous": asynchronous,
        "at_range_edge": edge,
        "uninformative_genes": np.full(len(time), not refiner.informative),
        "mapped_by_cohort": samples.mapped,
    }
    return estimates(model, samples.values, samples.reported, refined, time, asynchrony, level, raised)


def _for_endotime(model: Timeline, values: Array) -> Array:
    """Its profiles were fitted with the training platforms' offsets in them."""
    return default.on_own_platform(model.refiner, values) if model.is_calibrated else values


def _on_other_assay(model: Timeline, scores: Array, reported: Array) -> tuple[Array, Array]:
    """Each sample's time if its genes have unknown offsets, and the variance that those add."""

    def moments(course: Course) -> tuple[Array, Array]:
        time, variance = course.moments(normalise(course.log_joint(scores)[0])[0])
        known = ~np.isnan(reported)
        time[known], variance[known] = course.about_booked(scores[known], reported[known], model.refiner.noise)
        return time, variance

    time, variance = moments(model.assay.course(model.refiner, model.assay.lab_offset))
    return time, np.maximum(variance - moments(model.refiner.course)[1], 0)


def _mixed(own: default.Refined, other_time: Array, added_variance: Array, chance: Array) -> default.Refined:
    """One normal distribution with the mixture's mean and variance."""
    gap = other_time - own.time
    variance = own.sd**2 + chance * added_variance + chance * (1 - chance) * gap**2
    return replace(own, time=own.time + chance * gap, sd=np.sqrt(variance))


def mapped_onto(model: Timeline, values: Array) -> Array:
    """Another platform's cohort, with each gene given the training data's mean and SD."""
    require(
        (~np.isnan(values)).any(axis=1).sum() >= FEWEST_TO_MAP,
        "Values from another platform, such as RNA-seq, are mapped onto this model by each gene's mean and SD. That "
        "needs a cohort of "
        f"at least {FEWEST_TO_MAP} samples spread over the model's time range: one sample would only be centred on "
        "itself.",
    )
    return np.asarray(
        ratio(values - observed_mean(values), observed_sd(values)) * model.refiner.sds + model.refiner.means
    )


def on_models_platform(model: Timeline, data: Dataset, mapped: Array) -> tuple[Array, Array]:
    """The values, with those of another platform mapped onto the model's; and which those were.

    `mapped` marks the samples that are known to need it. Logs far from a qPCR model's level need it too, and anything
    else that far off is a mistake.
    """
    scale = data.scale or model.scale
    gap = abs(float(observed_mean(observed_mean(data.values[~mapped]) - model.refiner.means)))
    if gap > max(_FAR, 3 * model.refiner.sds.mean()):
        require(
            model.scale.is_cycles and not scale.is_cycles,
            f"{data.source}: read as {scale.name}, the values lie {gap:.0f} log2 units from the model's. For raw Ct "
            f"values set {spell('scale', 'ct')}; for a cohort from another platform, set {spell('scale')} and "
            f"{spell('calibrate', 'cohort')}.",
            option="scale",
        )
        mapped = np.ones(len(mapped), bool)
    if not mapped.any():
        return data.values, mapped
    values = data.values.copy()
    values[mapped] = mapped_onto(model, values[mapped])
    return values, mapped


def gene_likelihoods(model: Timeline, values: Array) -> tuple[Array, Array]:
    """Times, and each gene's own likelihood over them as samples x genes x times, peaking at 1."""
    course = model.refiner.course
    if model.profiles is not None:
        grid = np.linspace(model.profiles.days[0], model.profiles.days[-1], 40)
        nearest = np.minimum(np.searchsorted(model.profiles.days, grid), len(model.profiles.days) - 1)
        wide = model.profiles.wide
        windows = endotime.Windows(wide.size, wide.means[nearest], wide.sds[nearest])
        curves = endotime.gene_curves(model.profiles, _for_endotime(model, values), windows).transpose(1, 2, 0)
        return grid, ratio(curves, curves.max(axis=2, keepdims=True), 0.0)
    scores = default.scores_of(model.refiner, values)[:, :, None]
    logs = -0.5 * (scores - course.curves.T) ** 2 / np.diag(course.covariance)[:, None]
    return course.grid, np.nan_to_num(np.exp(logs - logs.max(axis=2, keepdims=True)))


def gene_curves(model: Timeline, values: Array) -> tuple[Array, Array, Array, Array]:
    """In log2: the times, each gene's curve over them (times, genes) and its SD, and the values less their offsets."""
    refiner, course = model.refiner, model.refiner.course
    well_known = course.well_known
    curves = course.curves[well_known] * refiner.sds + refiner.means
    sds = np.sqrt(np.diag(course.covariance)) * refiner.sds
    return course.grid[well_known], curves, sds, default.on_own_platform(refiner, values)
