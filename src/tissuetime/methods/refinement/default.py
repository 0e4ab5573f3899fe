"""The default refinement: a regression of reported time on the genes, blended with the report.

`booked` and `estimated` hold what differs between the two ways in which a report can be wrong.
`values` are log2 and `scores` are their z-scores, both of shape (samples, genes).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, observed_mean, observed_sd
from tissuetime.core.posterior import normalise
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.methods.refinement import booked, estimated
from tissuetime.methods.refinement.batches import batch_offsets, distinct_platforms
from tissuetime.methods.refinement.course import Course, fit_course
from tissuetime.methods.refinement.refiner import Refiner, Widening
from tissuetime.methods.refinement.regression import Basis, RidgeFit, ridge
from tissuetime.methods.refinement.settings import SETTINGS


@dataclass(frozen=True)
class Reports:
    """How the reported times are assumed to differ from the true ones."""

    booked: bool  # fixed beforehand, and not estimates
    noise: float | None  # the SD between true and reported times, if it was stated
    usual_noise: float  # which is assumed of booked days that differ too little to show it


@dataclass(frozen=True)
class Refined:
    """Each sample's refined time and its SD, how far its genes disagree, and whether that is past the limit."""

    time: Array
    sd: Array
    asynchrony: Array
    asynchronous: Array


@dataclass(frozen=True)
class _OnCourse:
    """What the course says of each sample from its genes alone."""

    filled: Array  # the scores, with each missing well's expected value
    posterior_variance: Array  # of its time
    misfit: Array  # at the time that fits best, scaled so that the median is the same for any number of genes
    genes: Array  # how many were measured


def refine(
    values: Array, reported: Array, batches: Array, learn_from: Array, reports: Reports
) -> tuple[Refiner, Refined, Array]:
    """The model, every sample's time, and the batch-corrected values. Only the `learn_from` samples shape the model."""
    raw_sds = observed_sd(values[learn_from])
    offsets = batch_offsets(values / raw_sds, np.where(learn_from, reported, np.nan), batches) * raw_sds
    values = values - offsets[batches]
    means, sds = observed_mean(values[learn_from]), observed_sd(values[learn_from])
    scores = (values - means) / sds
    own_scores, days = scores[learn_from], reported[learn_from]

    rough = _rough_fit(own_scores, days)
    informative = bool(1 - rough.mean_squared_error / days.var() > 0.01 + 3 / len(days))  # more than chance explains
    if not reports.booked:
        split = estimated.split(own_scores, days, rough, reports.noise)
    elif informative:
        split = booked.split(own_scores, days, rough, reports.noise, reports.usual_noise)
    else:
        split = booked.uninformed(days, reports.noise or max(reports.usual_noise, float(days.std())))
    course = fit_course(own_scores, days, split.noise, reports.booked)[0]
    on_course = _on_course(course, own_scores)
    fit = ridge(Basis().design(course, on_course.filled), values.shape[1], days)
    booking = booked.matched_to(split.booking, fit, days) if split.booking and informative else split.booking
    typical_misfit, asynchrony_limit = _misfit_limits(on_course.misfit, values.shape[1])

    refiner = Refiner(
        means=means,
        sds=sds,
        course=course,
        platforms=distinct_platforms(offsets[np.bincount(batches) >= SETTINGS.smallest_platform] / sds, course),
        weights=fit.weights,
        gene_variance=split.gene_variance,
        caution=split.caution,
        typical_spread=max(float(on_course.posterior_variance.mean()), 1e-30),
        noise=split.noise,
        doubt=split.share_variance if informative or reports.noise is not None else 1 / 3,
        informative=informative,
        typical_misfit=typical_misfit,
        asynchrony_limit=asynchrony_limit,
        booking=booking,
    )
    left_out = np.full(len(values), np.nan)
    left_out[learn_from] = fit.left_out
    return refiner, _timed(refiner, scores, reported, left_out), values


def _on_course(course: Course, scores: Array) -> _OnCourse:
    log_joint, squared_distances = course.log_joint(scores)
    posterior = normalise(log_joint)[0]
    variance = course.moments(posterior)[1]
    genes = (~np.isnan(scores)).sum(axis=1)
    dof = genes - 1  # one is spent on the time
    misfit = squared_distances.min(axis=1) / np.maximum(dof, 1) / reduced_chi_square(dof, 0.5)
    return _OnCourse(course.completed(scores, posterior)[0], variance, np.where(dof > 0, misfit, np.nan), genes)


def _rough_fit(scores: Array, days: Array) -> RidgeFit:
    """Before the noise is known. A rough course is enough to fill gaps and set the landmarks."""
    course = fit_course(scores, days, days.std() / 2)[0]
    return ridge(Basis().design(course, _on_course(course, scores).filled), scores.shape[1], days)


def _misfit_limits(misfit: Array, genes: int) -> tuple[float, float]:
    """The cohort's median misfit; and the limit of asynchrony, from normal noise or the cohort's own longer tail."""
    logs = np.log(np.maximum(misfit[~np.isnan(misfit)], 1e-9))
    median, upper = np.quantile(logs if len(logs) else [0], [0.5, 0.85])
    by_cohort = np.exp(SETTINGS.asynchrony_multiple * (upper - median))
    by_theory = reduced_chi_square(genes - 1, Widening().asynchrony_tail) / reduced_chi_square(genes - 1, 0.5)
    return float(np.exp(median)), float(np.sqrt(max(by_cohort, by_theory)))


def on_own_platform(refiner: Refiner, values: Array) -> Array:
    """Each sample less the offsets of the platform that it fits best."""
    if len(refiner.platforms) == 1:
        return np.asarray(values - refiner.platforms[0] * refiner.sds)
    scores = (values - refiner.means) / refiner.sds
    log_evidence = [normalise(refiner.course.log_joint(scores - offset)[0])[1] for offset in refiner.platforms]
    return np.asarray(values - refiner.platforms[np.argmax(log_evidence, axis=0)] * refiner.sds)


def scores_of(refiner: Refiner, values: Array) -> Array:
    """The values as z-scores on the training data's scale, less their platform's offsets. Shape: (samples, genes)."""
    return np.asarray((on_own_platform(refiner, values) - refiner.means) / refiner.sds)


def predict(refiner: Refiner, scores: Array, reported: Array, extra_variance: Array) -> Refined:
    """Refine the times of new samples. `extra_variance` is added to that of their genes' own times."""
    return _timed(refiner, scores, reported, np.full(len(scores), np.nan), extra_variance)


def _timed(
    refiner: Refiner, scores: Array, reported: Array, left_out: Array, extra_variance: Array | float = 0
) -> Refined:
    """`left_out` holds a training sample's prediction from the others, and NaN for a new sample."""
    on_course, panel = _on_course(refiner.course, scores), scores.shape[1]
    is_new = np.isnan(left_out)
    predicted = refiner.basis.design(refiner.course, on_course.filled) @ refiner.weights
    from_genes = np.where(is_new, predicted, left_out)

    asynchrony = np.sqrt(on_course.misfit / refiner.typical_misfit)
    tail = refiner.widening.asynchrony_tail
    loosening = reduced_chi_square(on_course.genes - 1, tail) / reduced_chi_square(panel - 1, tail)
    asynchronous = asynchrony > refiner.asynchrony_limit * np.sqrt(loosening)
    # A new sample has had no batch correction, so even mild disagreement may be another lab's offsets.
    gene_variance = _gene_variance(refiner, on_course, np.where(asynchronous | is_new, asynchrony, 0)) + extra_variance
    if refiner.booking is None:
        time, variance = estimated.blend(refiner, from_genes, gene_variance, reported)
    else:
        time, variance = booked.blend(refiner, refiner.booking, scores, from_genes, gene_variance, reported)

    no_genes = on_course.genes == 0
    time, variance = (
        np.where(no_genes, reported, time),
        np.where(no_genes, np.maximum(variance, refiner.noise**2), variance),
    )
    return Refined(time, np.sqrt(variance + refiner.origin_variance), asynchrony, asynchronous)


def _gene_variance(refiner: Refiner, on_course: _OnCourse, asynchrony: Array) -> Array:
    """Of each sample's time from its genes. Flat curves, missing wells and disagreeing genes all add to it."""
    share = refiner.widening.spread_share
    variance = refiner.gene_variance * (1 - share + share * on_course.posterior_variance / refiner.typical_spread)
    has_gaps = on_course.genes < len(refiner.means)
    variance += has_gaps * np.maximum(on_course.posterior_variance - refiner.typical_spread, 0)
    variance *= np.fmax(asynchrony**2 / refiner.widening.tolerated_misfit, 1)
    uniform = np.ptp(refiner.course.grid) ** 2 / 12  # that of knowing nothing
    return np.asarray(np.minimum(variance, uniform))
