"""Whether new samples were measured as a model's own were, and another lab's offsets if not.

Other primers or another reference gene move each gene by a constant. The part of that which lies along the genes'
course looks just like time. Only the rest can be seen, and it gives the chance that the assay differs. Reported days
pin the part along the course too, on the assumption that a cohort is on time on average.
"""

from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import special

from tissuetime.core.arrays import Array
from tissuetime.core.posterior import normalise
from tissuetime.methods.refinement import default
from tissuetime.methods.refinement.course import Course
from tissuetime.methods.refinement.refiner import Refiner

FEWEST_TO_LEARN = 10
_MOST_COMPARED, _ROUNDS = 500, 8
_UNMEASURED = 1e6  # the variance that stands for a missing well


class Assay(msgspec.Struct, frozen=True):
    """The prior on the offsets between assays and between plates. Sizes are SDs in log2 of each gene's own offset."""

    other_chance: float = 0.15  # before a sample is seen, that its assay is not the model's
    lab_offset: float = 1.5  # the EndoTime paper's data sets differ by about this much
    plate_offset: float = 0.4  # and its plates by this
    shared_variance: float = 2.0  # of one more offset that all genes share, as from the reference gene, over their own

    def __post_init__(self) -> None:
        sizes_in_range = 0 <= self.plate_offset <= self.lab_offset < 1e6 and 0 <= self.shared_variance < 1e6
        if not (0 <= self.other_chance <= 1 and sizes_in_range and self.lab_offset > 0):
            raise ValueError("the assay is out of range")

    def covariance(self, refiner: Refiner, size: float) -> Array:
        """The covariance of offsets of this size, in the genes' SDs. Shape: (genes, genes)."""
        in_log2 = size**2 * (np.eye(len(refiner.sds)) + self.shared_variance)
        return np.asarray(in_log2 / np.outer(refiner.sds, refiner.sds))

    def course(self, refiner: Refiner, size: float) -> Course:
        """The refiner's course, with its covariance widened for a sample with unknown offsets of this size."""
        covariance = refiner.course.covariance + self.covariance(refiner, size)
        return msgspec.structs.replace(refiner.course, covariance=covariance)


@dataclass(frozen=True)
class Offsets:
    """Another lab's estimated offset for each gene, and the variance that their error adds to every time."""

    scores: Array  # of each gene, in its SDs
    time_variance: float  # that their error leaves in every time


def _on_course_at(course: Course, times: Array) -> tuple[Array, Array]:
    """The curves and their slopes. Shapes: (samples, genes)."""
    slopes = np.gradient(course.curves, course.grid, axis=0)
    nearest = np.abs(times[:, None] - course.grid).argmin(axis=1)
    return course.curves[nearest] + (times - course.grid[nearest])[:, None] * slopes[nearest], slopes[nearest]


def _information(course: Course, scores: Array, times: Array, centres: Array, variance: float) -> tuple[Array, Array]:
    """What each sample says of the offsets, if its time is normal about its centre. The curves are taken as straight
    about `times`. Shapes: (samples, genes, genes) and (samples, genes).
    """
    curves, slopes = _on_course_at(course, times)
    covariances = course.covariance + variance * slopes[:, :, None] * slopes[:, None, :]
    covariances += _UNMEASURED * np.isnan(scores)[:, :, None] * np.eye(scores.shape[1])
    precisions = np.linalg.inv(covariances)
    residuals = np.nan_to_num(scores - curves - slopes * (centres - times)[:, None])
    return precisions, np.einsum("sij,sj->si", precisions, residuals)


def _log_evidence(precision: Array, moment: Array, covariance: Array) -> Array:
    """For normal offsets of this covariance, against none."""
    widened = np.eye(len(covariance)) + precision @ covariance
    mean = np.linalg.solve(widened, moment[..., None])[..., 0] @ covariance
    return np.asarray(((moment * mean).sum(axis=-1) - np.linalg.slogdet(widened)[1]) / 2)


def chance_alone(refiner: Refiner, assay: Assay, scores: Array) -> Array:
    """The posterior probability that each sample, judged by itself, was measured by another assay."""
    plates, labs = (
        normalise(assay.course(refiner, size).log_joint(scores)[0])[1]
        for size in (assay.plate_offset, assay.lab_offset)
    )
    return np.asarray(special.expit(special.logit(assay.other_chance) + labs - plates))


def chance_together(refiner: Refiner, assay: Assay, scores: Array) -> float:
    """The posterior probability that a whole cohort was measured by another assay.

    Its times are left free, so that being early or late does not count.
    """
    course, scores = refiner.course, scores[:: -(-len(scores) // _MOST_COMPARED)]
    times = course.moments(normalise(course.log_joint(scores)[0])[0])[0]
    precisions, moments = _information(course, scores, times, times, np.ptp(course.grid) ** 2)
    plates, labs = (
        _log_evidence(precisions.sum(axis=0), moments.sum(axis=0), assay.covariance(refiner, size))
        for size in (assay.plate_offset, assay.lab_offset)
    )
    return float(special.expit(special.logit(max(assay.other_chance, 0.5)) + labs - plates))


def learnt_offsets(refiner: Refiner, assay: Assay, scores: Array, reported: Array) -> Offsets:
    """Estimate a lab's offsets by Gauss-Newton, from samples that all have a reported time."""
    some = slice(None, None, -(-len(scores) // _MOST_COMPARED))
    course, scores, reported = refiner.course, scores[some], reported[some]
    # A lab's own offsets may be far larger than is usual, and its cohort is left to show that.
    prior_precision = np.linalg.inv(assay.covariance(refiner, 3 * assay.lab_offset))
    times = reported
    for _ in range(_ROUNDS):
        precisions, moments = _information(course, scores, times, reported, refiner.noise**2)
        offsets = np.linalg.solve(precisions.sum(axis=0) + prior_precision, moments.sum(axis=0))
        times = course.about_booked(scores - offsets, reported, refiner.noise)[0]
    for _ in range(_ROUNDS):  # the curves are not straight, so what is left of the mean shift is taken out along them
        refined = default.predict(refiner, scores - offsets, reported, np.zeros(len(scores)))
        offsets += np.mean(refined.time - reported) * _on_course_at(course, refined.time)[1].mean(axis=0)
    return Offsets(offsets, (refiner.noise**2 + refiner.gene_variance) / len(scores))


def with_offsets(refiner: Refiner, offsets: Offsets) -> Refiner:
    """The refiner for one lab alone, with these offsets in place of its training platforms'."""
    origin_variance = refiner.origin_variance + offsets.time_variance
    return msgspec.structs.replace(refiner, platforms=offsets.scores[None], origin_variance=origin_variance)
