"""Ridge regression of reported time on smooth terms of the genes, tuned by leave-one-out error."""

from dataclasses import dataclass

import msgspec
import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.methods.refinement.course import Course
from tissuetime.methods.refinement.settings import SETTINGS


class Basis(msgspec.Struct, frozen=True):
    """The terms of the regression: an intercept, each gene, and two kinds of radial basis function."""

    largest_score: float = 4.0  # z-scores are clipped here, so that one wild well cannot set the time
    bump_centres: tuple[float, ...] = (-1.2, 0, 1.2)  # along each gene: low, middling and high
    first_landmark: int = 2  # landmarks are points on the course, at every few places of its grid
    landmark_step: int = 5

    def __post_init__(self) -> None:
        if not (self.largest_score > 0 and self.first_landmark >= 0 and self.landmark_step >= 1):
            raise ValueError("the basis is out of range")

    def design(self, course: Course, scores: Array) -> Array:
        """The design matrix, from z-scores with no gaps. Shapes: (samples, genes) in, (samples, terms) out."""
        samples, genes = scores.shape
        scores = np.clip(scores, -self.largest_score, self.largest_score)
        bumps = np.exp(-((scores[:, :, None] - np.array(self.bump_centres)) ** 2) / 2).reshape(samples, -1)
        landmarks = course.curves[self.first_landmark :: self.landmark_step]
        squared_distances = (scores**2).sum(axis=1)[:, None] - 2 * scores @ landmarks.T + (landmarks**2).sum(axis=1)
        nearness = np.exp(-squared_distances / genes)
        return np.asarray(np.c_[np.ones(samples), scores / np.sqrt(genes), bumps / np.sqrt(genes), nearness])


@dataclass(frozen=True)
class RidgeFit:
    """A ridge regression's weights, with its leave-one-out predictions and their mean squared error."""

    weights: Array  # (terms,)
    left_out: Array  # (samples,): each one's prediction from the others
    mean_squared_error: float  # of those


def ridge(design: Array, genes: int, reported: Array) -> RidgeFit:
    """The fit with the least leave-one-out error, over the penalties and the weights of the smooth terms."""
    means = design.mean(axis=0)
    centred = reported - reported.mean()
    fits = []
    for smooth_weight in SETTINGS.smooth_weights:
        term_scales = np.r_[0, np.ones(genes), np.full(design.shape[1] - genes - 1, smooth_weight)]
        left, singular, right = np.linalg.svd((design - means) * term_scales, full_matrices=False)
        projection = left.T @ centred
        for penalty in SETTINGS.penalties:
            shrinkage = singular**2 / (singular**2 + penalty)
            leverage = 1 / len(reported) + left**2 @ shrinkage
            errors = (centred - left @ (shrinkage * projection)) / (1 - leverage)
            weights = term_scales * (right.T @ (singular / (singular**2 + penalty) * projection))
            weights[0] = reported.mean() - means @ weights
            fits.append(RidgeFit(weights, reported - errors, float(np.mean(errors**2))))
    return min(fits, key=lambda fit: fit.mean_squared_error)
