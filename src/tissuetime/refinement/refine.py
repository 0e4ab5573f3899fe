"""Refining a cohort by either method, and timing new samples with the result."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, canonical_order, chunks, observed_mean, observed_sd, ratio, varies
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing, require
from tissuetime.core.intervals import estimate_table, normal_half_width
from tissuetime.core.parallel import one_blas_thread
from tissuetime.refinement import default, endotime
from tissuetime.refinement.methods import DEFAULT, RefinementMethod
from tissuetime.refinement.model import Timeline

MOST_FEATURES, FEWEST_TO_MAP = 200, 10
_FAR = 5  # log2 units: more than labs differ by on one assay


@dataclass(frozen=True)
class Cohort:
    values: Array  # log2
    features: list[str]
    reported: Array  # NaN where there is none
    batches: Array

    def genes(self, keep: list[int]) -> "Cohort":
        return replace(self, values=self.values[:, keep], features=[self.features[place] for place in keep])


@dataclass(frozen=True)
class Options:
    method: RefinementMethod = DEFAULT
    noise: float | None = None
    refit: bool = False  # fit again without the asynchronous samples
    level: float = 0.9
    seed: int = 0


@dataclass(frozen=True)
class Outcome:
    model: Timeline
    table: pd.DataFrame
    corrected: Array  # the values as the method's curves see them: for the default, less their batch offsets
    iterations: int | None = None
    converged: bool = True

    @property
    def facts(self) -> dict[str, object]:
        refiner, profiles = self.model.refiner, self.model.profiles
        return {
            "reported_noise_sd": refiner.noise,
            "genes_informative": refiner.informative,
            "noise_unclear": refiner.doubt > 0.03,
            "iterations": self.iterations,
            "converged": self.converged,
            "asynchrony_limit": profiles.threshold if profiles else refiner.asynchrony_limit,
        }


def refine(cohort: Cohort, options: Options) -> Outcome:
    # In an order set by the values alone, the seeded jitter falls on the same samples however the file was sorted.
    rows = canonical_order(np.c_[cohort.values, cohort.reported])
    ordered = Cohort(cohort.values[rows], cohort.features, cohort.reported[rows], cohort.batches[rows])
    measured = (~np.isnan(ordered.values)).mean(axis=1)
    usable = ~np.isnan(ordered.reported) & (measured >= options.method.least_measured)
    with one_blas_thread():
        outcome = _fit(ordered, options, usable)
        if options.refit:
            outcome = _fit(
                ordered, options, usable & ~outcome.table["flags"].str.contains("asynchronous").to_numpy(bool), usable
            )
    back = np.argsort(rows)
    return replace(outcome, table=outcome.table.iloc[back].reset_index(drop=True), corrected=outcome.corrected[back])


def _fit(cohort: Cohort, options: Options, learn_from: Array, first_used: Array | None = None) -> Outcome:
    _check(cohort, options, learn_from)
    refiner, refined, corrected = default.refine(
        cohort.values, cohort.reported, cohort.batches, options.noise, learn_from
    )
    set_aside = np.zeros(len(learn_from), bool) if first_used is None else first_used & ~learn_from
    raised = {
        "no_reported_time": np.isnan(cohort.reported),
        "uninformative_genes": np.full(len(learn_from), not refiner.informative),
    }
    method = options.method
    if method.fit is None:
        model = Timeline(method.name, cohort.features, refiner)
        table = _table(
            cohort.values,
            refined,
            refined.time,
            refined.asynchrony,
            options.level,
            raised | {"asynchronous": refined.asynchronous | set_aside},
        )
        return Outcome(model, table, corrected)
    fitted = method.fit(
        cohort.values[learn_from], cohort.reported[learn_from], cohort.batches[learn_from], options.seed
    )
    time, asynchrony = np.empty((2, len(learn_from)))
    time[learn_from], asynchrony[learn_from] = fitted.time, fitted.asynchrony
    time[~learn_from], asynchrony[~learn_from] = endotime.predict(fitted.profiles, cohort.values[~learn_from])
    raised["asynchronous"] = asynchrony > fitted.profiles.threshold if first_used is None else set_aside
    raised["not_converged"] = np.full(len(time), not fitted.converged)
    table = _table(cohort.values, refined, time, asynchrony, options.level, raised)
    return Outcome(
        Timeline(method.name, cohort.features, refiner, fitted.profiles),
        table,
        cohort.values,
        fitted.iterations,
        fitted.converged,
    )


def _check(cohort: Cohort, options: Options, learn_from: Array) -> None:
    count, method = int(learn_from.sum()), options.method
    genes = "every gene" if method.least_measured == 1 else "half the genes"
    require(
        count >= method.fewest_samples,
        f"This method needs {method.fewest_samples} samples with a reported time and {genes}, and there are {count}. "
        "For fewer, use predict with a saved model.",
    )
    require(count <= method.most_samples, f"This method takes at most {method.most_samples:,} samples.")
    require(len(cohort.features) >= method.fewest_genes, f"This method needs at least {method.fewest_genes} genes.")
    require(
        len(np.unique(cohort.reported[learn_from])) >= 3,
        "The reported times must take at least three values, or the genes' course cannot be learnt.",
    )
    flat = np.array(cohort.features)[~varies(cohort.values[learn_from])]
    require(
        not len(flat),
        f"These genes do not vary among the samples with a reported time: {listing(flat)}. Choose others with --genes.",
    )


def _table(
    values: Array, refined: default.Refined, time: Array, asynchrony: Array, level: float, raised: dict[str, Array]
) -> pd.DataFrame:
    """The interval is the default's, stretched where needed to hold a published method's estimate."""
    half, absent = normal_half_width(refined.sd, level), np.isnan(values)
    raised = {
        "too_few_features": absent.all(axis=1) | np.isnan(time),
        "missing_features": absent.any(axis=1) & ~absent.all(axis=1) & ~np.isnan(time),
    } | raised
    lower, upper = np.minimum(refined.time - half, time), np.maximum(refined.time + half, time)
    return estimate_table(time, lower, upper, raised, asynchrony=asynchrony)


def predict(model: Timeline, values: Array, level: float, mapped: Array) -> pd.DataFrame:
    """`mapped` marks the samples that have been through `mapped_onto`."""
    return pd.concat(
        [_predict_part(model, values[part], level, mapped[part]) for part in chunks(len(values), 10_000)],
        ignore_index=True,
    )


def _predict_part(model: Timeline, values: Array, level: float, mapped: Array) -> pd.DataFrame:
    refined, grid = default.predict(model.refiner, values), model.refiner.course.grid
    # A mapped cohort's own mean time is unknown, and may be as far off as any one training sample.
    refined = replace(refined, sd=np.hypot(refined.sd, mapped * np.ptp(grid) / 6))
    time, asynchrony, asynchronous = refined.time, refined.asynchrony, refined.asynchronous
    if model.profiles is not None:
        time, asynchrony = endotime.predict(model.profiles, values)
        asynchronous = asynchrony > model.profiles.threshold
    time = np.where((~np.isnan(values)).sum(axis=1) >= model.fewest_features, time, np.nan)
    # In a new sample, genes that disagree cannot be told from offsets of another lab.
    edge = (time < grid[0] + 0.1 * np.ptp(grid)) | (time > grid[-1] - 0.1 * np.ptp(grid))
    raised = {
        "unlike_training": refined.asynchronous,
        "asynchronous": asynchronous,
        "at_range_edge": edge,
        "uninformative_genes": np.full(len(time), not model.refiner.informative),
    }
    return _table(values, refined, time, asynchrony, level, raised | {"mapped_by_cohort": mapped})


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
            "values set --scale ct; for a cohort from another platform, set --scale and --calibrate cohort.",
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
        curves = endotime.gene_curves(model.profiles, values, model.profiles.wide)[nearest].transpose(1, 2, 0)
        return grid, ratio(curves, curves.max(axis=2, keepdims=True), 0.0)
    scores = ((default.on_own_platform(model.refiner, values) - model.refiner.means) / model.refiner.sds)[:, :, None]
    logs = -0.5 * (scores - course.curves.T) ** 2 / np.diag(course.covariance)[:, None]
    return course.grid, np.nan_to_num(np.exp(logs - logs.max(axis=2, keepdims=True)))
