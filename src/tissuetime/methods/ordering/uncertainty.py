"""How far each sample's angle may be off."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, groups_of, principal_components
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering import shape
from tissuetime.methods.ordering.cohort import Cohort
from tissuetime.methods.ordering.cycle import Cycle
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.methods.ordering.verdict import Judged
from tissuetime.modelling.least_squares import least_squares

_FEWEST_FOR_ELLIPSE, _ELLIPSE_FEATURES = 10, 100


@dataclass(frozen=True)
class AngleUncertainty:
    """The SD of each sample's angle, and a mask of the samples too near the ring's centre to be timed."""

    sd: Array  # radians
    near_centre: Array
    noise_share: float  # of the plane's variance, over all samples


def angle_uncertainty(cohort: Cohort, judged: Judged, resampling_shift: Array) -> AngleUncertainty:
    """Combine each angle's errors from noise, resampling, stretching, tissues' levels and uneven sampling."""
    plane = judged.cycle.plane
    noise_share = shape.noise_share(plane, judged.least_noise)
    concentrations = np.empty(len(plane))
    for rows in groups_of(cohort.tissues):  # a tissue that follows the curves poorly must not borrow the others' ring
        concentrations[rows] = shape.concentrations(plane[rows], shape.noise_share(plane[rows], noise_share))
    parts = (
        shape.circular_sd(concentrations),
        SETTINGS.shift_to_sd * resampling_shift,
        SETTINGS.warp * TURN,
        judged.stretch,
        _from_tissues_levels(cohort, judged),
        0.0 if cohort.reading is not None and judged.by_markers else _from_uneven_sampling(judged.cycle),
    )
    return AngleUncertainty(
        np.sqrt(sum(np.square(part) for part in parts)), concentrations < SETTINGS.near_centre, noise_share
    )


def _from_tissues_levels(cohort: Cohort, judged: Judged) -> Array | float:
    """A tissue's level is its own samples' mean. That is far off if they are few, or from part of the day."""
    tissues = cohort.tissues
    if tissues.max() == 0:
        return 0.0
    variances = (SETTINGS.few_in_tissue / np.bincount(tissues)) ** 2
    if cohort.reading is not None and judged.by_markers:
        apart = circle.distance(judged.cycle.angles, circle.to_time(cohort.reading.points[:, 0], TURN), TURN)
        variances += group_means(apart[:, None] ** 2, tissues)[:, 0]
    return np.asarray(np.sqrt(variances)[tissues])


def _from_uneven_sampling(cycle: Cycle) -> float:
    """Angles are seen from the samples' mean, which is off the ring's centre if one part of the day has more of them.

    The centre is that of a fitted ellipse, and only as much of its distance counts as noise does not explain.
    """
    if len(cycle.angles) < _FEWEST_FOR_ELLIPSE:
        return 0.0
    # The cycle's own plane is drawn from its curves, which have taken up the distortion. This one is the features'.
    loadings = cycle.scores.T @ circle.to_point(cycle.angles, TURN)
    best = np.argsort(-np.linalg.norm(loadings, axis=1))[:_ELLIPSE_FEATURES]
    axes = principal_components(cycle.scores[:, best] @ loadings[best])[0]
    if axes.shape[1] < 2:
        return 0.0
    x, y = axes.T
    squares = x**2 + y**2
    fit = least_squares(np.c_[2 * x, 2 * y, np.ones(len(x)), x**2 - y**2, x * y], squares[:, None])
    centre = fit.coefficients[:2, 0]
    noise = np.trace(fit.unscaled_covariance[0, :2, :2]) * fit.residual_squares[0] / fit.residual_dof[0]
    # Seen from a share d of the radius off centre, angles are out by d times the sine of their direction.
    return float(np.sqrt(min(max(centre @ centre - 2 * noise, 0) / squares.mean(), 1) / 2))
