"""The default refinement: what the genes predict, blended with the reported time by their precisions.

Reported times are noisy but unbiased, so a regression of them on the genes estimates the true time, and cannot drift
to whatever else the genes share. Its residual variance is the genes' error plus the reports' noise. The hidden-time
model in `course` is used only to split that variance, and where it cannot, the reports keep most of the weight.

`values` are log2 and `scores` are their z-scores, both of shape (samples, genes).
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from tissuetime.core.arrays import Array, observed_mean, observed_sd
from tissuetime.core.posterior import normalise
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.refinement.batches import batch_offsets, distinct_platforms
from tissuetime.refinement.course import Course, fit_course
from tissuetime.refinement.regression import Basis, ridge
from tissuetime.refinement.settings import SETTINGS


class Widening(msgspec.Struct, frozen=True):
    """How a sample's own fit bears on its variance."""

    spread_share: float = 0.25  # of the variance, which follows the width of the sample's posterior on the course
    tolerated_misfit: float = 1.5  # times the typical misfit; beyond it, the variance grows in proportion
    doubt_weight: float = 0.75  # of the doubt about the genes' share, in a blended time's variance
    asynchrony_tail: float = 1e-4  # the share of normal samples that may be called asynchronous

    def __post_init__(self) -> None:
        shares = (self.spread_share, self.doubt_weight, self.asynchrony_tail)
        if not (all(0 <= share <= 1 for share in shares) and self.tolerated_misfit > 0):
            raise ValueError("the widening is out of range")


class Refiner(msgspec.Struct, frozen=True):
    means: Array
    sds: Array
    course: Course
    platforms: Array  # the offsets of batches that stand far apart, such as those with other primers
    weights: Array  # of the basis's terms
    gene_variance: float  # of a time from the genes alone, for a typical sample
    caution: float  # intervals take that variance to be this many times larger
    typical_spread: float  # the course's posterior variance for such a sample
    noise: float  # SD of the reported times
    doubt: float  # variance of the genes' share, which widens intervals where the noise is poorly known
    informative: bool  # the genes predict the reports better than chance would
    typical_misfit: float
    asynchrony_limit: float
    basis: Basis = Basis()
    widening: Widening = Widening()

    def __post_init__(self) -> None:
        genes = len(self.course.covariance)
        terms = self.basis.design(self.course, np.zeros((1, genes))).shape[1:]
        if not (
            self.means.shape == self.sds.shape == self.platforms.shape[1:] == (genes,) and self.weights.shape == terms
        ):
            raise ValueError("the refiner's arrays do not agree in shape")
        positive = (self.gene_variance, self.caution, self.typical_spread, self.typical_misfit, self.asynchrony_limit)
        if not (all(0 < number < 1e30 for number in positive) and 0 <= self.noise < 1e15 and 0 <= self.doubt <= 1):
            raise ValueError("the refiner's variances are out of range")


@dataclass(frozen=True)
class Refined:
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


@dataclass(frozen=True)
class _VarianceSplit:
    genes_share: float  # of the regression's residual variance
    noise: float  # the SD of the reports, which make up the rest
    doubt: float = 0.0
    caution: float = 1.0


def refine(
    values: Array, reported: Array, batches: Array, noise: float | None, learn_from: Array
) -> tuple[Refiner, Refined, Array]:
    """The model, every sample's time, and the batch-corrected values. Only the `learn_from` samples shape the model."""
    raw_sds = observed_sd(values[learn_from])
    offsets = batch_offsets(values / raw_sds, np.where(learn_from, reported, np.nan), batches) * raw_sds
    values = values - offsets[batches]
    means, sds = observed_mean(values[learn_from]), observed_sd(values[learn_from])
    scores = (values - means) / sds
    own_scores, days = scores[learn_from], reported[learn_from]

    residual = _residual_variance(own_scores, days)
    informative = bool(1 - residual / days.var() > 0.01 + 3 / len(days))  # more than chance would explain
    split = _estimated_split(own_scores, days, residual) if noise is None else _stated_split(noise, residual, len(days))
    course = fit_course(own_scores, days, split.noise)[0]
    on_course = _on_course(course, own_scores)
    fit = ridge(Basis().design(course, on_course.filled), values.shape[1], days)
    typical_misfit, asynchrony_limit = _misfit_limits(on_course.misfit, values.shape[1])

    refiner = Refiner(
        means=means,
        sds=sds,
        course=course,
        platforms=distinct_platforms(offsets[np.bincount(batches) >= SETTINGS.smallest_platform] / sds, course),
        weights=fit.weights,
        gene_variance=split.genes_share * residual,
        caution=split.caution,
        typical_spread=max(float(on_course.posterior_variance.mean()), 1e-30),
        noise=split.noise,
        doubt=split.doubt if informative or noise is not None else 1 / 3,
        informative=informative,
        typical_misfit=typical_misfit,
        asynchrony_limit=asynchrony_limit,
    )
    left_out = np.full(len(values), np.nan)
    left_out[learn_from] = fit.left_out
    return refiner, _timed(refiner, scores, reported, left_out), values


def _on_course(course: Course, scores: Array) -> _OnCourse:
    log_joint, squared_distances = course.log_joint(scores)
    posterior = normalise(log_joint)[0]
    mean = posterior @ course.grid
    variance = (posterior * (course.grid - mean[:, None]) ** 2).sum(axis=1)
    genes = (~np.isnan(scores)).sum(axis=1)
    dof = genes - 1  # one is spent on the time
    misfit = squared_distances.min(axis=1) / np.maximum(dof, 1) / reduced_chi_square(dof, 0.5)
    return _OnCourse(course.completed(scores, posterior)[0], variance, np.where(dof > 0, misfit, np.nan), genes)


def _residual_variance(scores: Array, days: Array) -> float:
    """Of the reports about what the genes predict. A rough course is enough to fill gaps and set the landmarks."""
    course = fit_course(scores, days, days.std() / 2)[0]
    design = Basis().design(course, _on_course(course, scores).filled)
    residual = ridge(design, scores.shape[1], days).mean_squared_error
    return float(np.clip(residual, 1e-6 * days.var(), days.var()))


def _stated_split(noise: float, residual: float, samples: int) -> _VarianceSplit:
    """The residual is itself an estimate, so the genes' part of it is never taken to be nothing."""
    return _VarianceSplit(max(1 - noise**2 / residual, float(np.sqrt(2 / samples))), noise)


def _estimated_split(scores: Array, days: Array, residual: float) -> _VarianceSplit:
    """The posterior mean of the genes' share, from the hidden-time model's likelihood at each of several."""
    some = slice(None, None, -(-len(days) // SETTINGS.most_for_split))
    shares = np.array(SETTINGS.gene_shares)
    log_likelihoods = [fit_course(scores[some], days[some], np.sqrt(residual * (1 - share)))[1] for share in shares]
    posterior = normalise(np.array(log_likelihoods) / SETTINGS.tempering)[0]
    share = float(posterior @ shares)
    # Above a half the data cannot show that the reports are good, only that the genes are no better.
    doubt = float(posterior @ (shares - share) ** 2) + max(share - 0.5, 0) ** 2 / 2
    # Genes that explain little of the reports are not believed to know the time exactly, whatever they share.
    caution = max(1.0, float(residual / days.var() / 2 / share))
    return _VarianceSplit(share, float(np.sqrt(residual * (1 - share))), doubt, caution)


def _misfit_limits(misfit: Array, genes: int) -> tuple[float, float]:
    """The cohort's median misfit; and the limit of asynchrony, from normal noise or the cohort's own longer tail."""
    logs = np.log(np.maximum(misfit[~np.isnan(misfit)], 1e-9))
    median, upper = np.quantile(logs if len(logs) else [0], [0.5, 0.85])
    by_cohort = np.exp(SETTINGS.asynchrony_reach * (upper - median))
    by_theory = reduced_chi_square(genes - 1, Widening().asynchrony_tail) / reduced_chi_square(genes - 1, 0.5)
    return float(np.exp(median)), float(np.sqrt(max(by_cohort, by_theory)))


def on_own_platform(refiner: Refiner, values: Array) -> Array:
    """Each sample less the offsets of the platform that it fits best."""
    if len(refiner.platforms) == 1:
        return values
    scores = (values - refiner.means) / refiner.sds
    log_evidence = [normalise(refiner.course.log_joint(scores - offset)[0])[1] for offset in refiner.platforms]
    return np.asarray(values - refiner.platforms[np.argmax(log_evidence, axis=0)] * refiner.sds)


def predict(refiner: Refiner, values: Array) -> Refined:
    scores = (on_own_platform(refiner, values) - refiner.means) / refiner.sds
    nothing = np.full(len(values), np.nan)
    return _timed(refiner, scores, reported=nothing, left_out=nothing)


def _timed(refiner: Refiner, scores: Array, reported: Array, left_out: Array) -> Refined:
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
    variance = _gene_variance(refiner, on_course, np.where(asynchronous | is_new, asynchrony, 0))

    report_weight = np.where(on_course.genes == 0, 1, variance / (variance + refiner.noise**2))
    gap, has_report = reported - from_genes, ~np.isnan(reported)
    without_report = np.where(on_course.genes == 0, np.nan, from_genes)
    time = np.where(has_report, from_genes + report_weight * gap, without_report)

    residual = refiner.gene_variance + refiner.noise**2
    cautious = variance * refiner.caution
    blended = (1 - report_weight) ** 2 * cautious + report_weight**2 * refiner.noise**2
    blended += refiner.widening.doubt_weight * refiner.doubt * (gap**2 + residual)
    alone = cautious + np.sqrt(refiner.doubt) * residual / 2
    return Refined(time, np.sqrt(np.where(has_report, blended, alone)), asynchrony, asynchronous)


def _gene_variance(refiner: Refiner, on_course: _OnCourse, asynchrony: Array) -> Array:
    """Of each sample's time from its genes. Flat curves, missing wells and disagreeing genes all add to it."""
    share = refiner.widening.spread_share
    variance = refiner.gene_variance * (1 - share + share * on_course.posterior_variance / refiner.typical_spread)
    has_gaps = on_course.genes < len(refiner.means)
    variance += has_gaps * np.maximum(on_course.posterior_variance - refiner.typical_spread, 0)
    variance *= np.fmax(asynchrony**2 / refiner.widening.tolerated_misfit, 1)
    uniform = np.ptp(refiner.course.grid) ** 2 / 12  # that of knowing nothing
    return np.asarray(np.minimum(variance, uniform))
