"""How far each sample's angle may be off: its posterior under the phase model, in the cycle's plane.

There the phase model has two features, the cosine and the sine, and no second harmonic. Their noise is measured
across the ring, where fitting cannot have hidden it, and not from the residuals of features chosen for their fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, groups_of, ratio
from tissuetime.core.circle import TURN
from tissuetime.core.intervals import is_wide
from tissuetime.core.posterior import normalise
from tissuetime.methods.ordering.case import Case
from tissuetime.methods.ordering.cycle import Cycle
from tissuetime.methods.ordering.rings import NOISE_SHARES
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.methods.ordering.verdict import Judged
from tissuetime.modelling.phase.curves import Projection
from tissuetime.modelling.phase.intervals import half_widths


def noise_share(plane: Array, least: float) -> float:
    """The share of the samples' variance in the plane that is noise, with `least` as its floor.

    Noise moves a sample across the ring as far as along it. Only the first can be seen, and it shows the noise's size.
    """
    across = np.linalg.norm(plane, axis=1) - np.sqrt(2)
    return float(np.clip(max(np.mean(across**2), least), *NOISE_SHARES))


def centre_variances(cycle: Cycle, covariates: Array, tissues: Array, closure: float) -> Array:
    """For each sample, the variance of the ring's centre along one axis. `covariates` is an orthonormal basis.

    The values were centred, so the centre is off by the mean place of the samples that were centred together. An
    ordering stretches samples into a gap, so the less closed the loop, the larger that is taken to be.
    """
    off_centre = np.linalg.norm(covariates @ (covariates.T @ circle.to_point(cycle.angles, TURN)), axis=1)
    hidden = SETTINGS.open_loop * SETTINGS.least_closure / max(closure, SETTINGS.least_closure)
    leverage = (covariates**2).sum(axis=1)
    spare = np.maximum(np.bincount(tissues)[tissues] - 2, 0)  # a tissue's level and spread use up two samples
    by_chance = np.maximum(leverage, ratio(1, spare, np.inf))
    return np.asarray(np.maximum(off_centre, hidden) ** 2 + by_chance)


@dataclass(frozen=True)
class PlaneModel:
    """Each sample's distance from the centre, with the ring and the noise that it is judged against."""

    radius: Array
    ring_radius: Array
    variance: Array

    def posterior(self, errors: Array) -> Array:
        """Of each sample's error, if its point is `errors` radians from its reported angle. Shape: (samples, grid)."""
        points = self.radius[:, None] * circle.to_point(errors, TURN)
        scores = points * (self.ring_radius / self.variance)[:, None]
        information = (self.ring_radius**2 / self.variance)[:, None, None] * np.eye(2)
        projection = Projection(scores.astype(np.float32), information.astype(np.float32))
        timed, log_total = normalise(projection.log_likelihood())
        # A sample deep in the hole of a clean ring is not a noisy point of it. It has no rhythm to be timed by.
        untimed = special.expit(np.log(SETTINGS.odds_of_no_rhythm * timed.shape[1]) - log_total)[:, None]
        return np.asarray((1 - untimed) * timed + untimed / timed.shape[1])

    def near_centre(self) -> Array:
        """The samples whose place in the plane, by itself, leaves half of the cycle open at the usual level."""
        no_error = np.zeros(len(self.radius))
        return is_wide(half_widths(self.posterior(no_error), no_error, 0.0, 0.9), 1)


def plane_model(case: Case, judged: Judged) -> PlaneModel:
    """Each tissue has its own noise, so that a poor one does not borrow the others' thin ring."""
    cycle, tissues = judged.cycle, case.cohort.tissues
    noise = np.array([noise_share(cycle.plane[rows], judged.least_noise) for rows in groups_of(tissues)])[tissues]
    centre = centre_variances(cycle, case.data.covariates, tissues, judged.verdict.evidence.get("closure", 0.0))
    return PlaneModel(np.linalg.norm(cycle.plane, axis=1), np.sqrt(2 * (1 - noise)), noise + centre)


def mixed_posterior(model: PlaneModel, judged: Judged, folds: Array, reported: Array) -> Array:
    """Of the error in each `reported` angle, over all orderings. The folds and the whole weigh as much as one rival."""
    repeats = [judged.cycle.angles, *folds[~np.isnan(folds).any(axis=1)]]
    own = sum(model.posterior(angles - reported) for angles in repeats) / len(repeats)
    rivals = sum(model.posterior(angles - reported) for angles in judged.rivals)
    return np.asarray((own + rivals) / (1 + len(judged.rivals)))
