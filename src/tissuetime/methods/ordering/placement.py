"""One round of the phase model: curves from the samples' angles, and then angles from the curves.

Angles are in radians. `scores` are features of unit length, adjusted for the covariates, with shape (samples,
features). Every step works on many candidate orderings at once, which are the first axis of each array.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.posterior import mean_point, normalise
from tissuetime.methods.ordering.selection import Selection, select_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.phase.curves import Projection

_GRID_POINTS = 48


@dataclass(frozen=True)
class FittedCurves:
    """The curves of each candidate's selected features, as z-scores."""

    waves: Array  # (candidates, samples, waves): the cosine and sine of two harmonics at the samples' angles
    coefficients: Array  # (candidates, waves, features); zero where a sector had too few features
    residuals: Array  # (candidates, samples, features)

    @property
    def noise(self) -> Array:
        """Each feature's variance about its curve. Shape: (candidates, 1, features)."""
        squares = np.einsum("csf,csf->cf", self.residuals, self.residuals)
        return np.asarray(squares[:, None] / self.residuals.shape[1] + SETTINGS.noise_floor)

    def angles(self, shared_noise: float = 0.0) -> Array:
        """Each sample's posterior mean angle. `shared_noise` is the weight of the features' measured covariances."""
        if shared_noise:
            covariance = shrunk_covariance(self.residuals / np.sqrt(self.residuals.shape[1]), shared_noise)
            weights = np.linalg.solve(covariance, self.coefficients.mT)
        else:
            weights = (self.coefficients / self.noise).mT
        information = self.coefficients @ weights
        projection = Projection(self.waves @ information + self.residuals @ weights, information[:, None])
        points = mean_point(normalise(projection.log_likelihood(points=_GRID_POINTS))[0])
        return np.asarray(np.arctan2(points[..., 1], points[..., 0]), np.float32)

    def points(self) -> Array:
        """The samples' places on the unit ring, moved by what their residuals add in its plane.

        The centre is that of the curves, so samples from part of the cycle lie on an arc. Features are weighed apart
        here: their measured covariance would explain away the very scatter that the intervals are read from.
        """
        cosines = self.coefficients[:, :2]
        weights = (cosines / self.noise).mT
        return np.asarray(self.waves[..., :2] + self.residuals @ weights @ np.linalg.pinv(cosines @ weights))


def shrunk_covariance(residuals: Array, shared_noise: float) -> Array:
    """The covariance of features' noise, shrunk towards its diagonal. `residuals` are on the scale of unit length."""
    covariance = residuals.mT @ residuals
    diagonal = np.eye(covariance.shape[-1], dtype=covariance.dtype)
    return np.asarray(shared_noise * covariance + diagonal * ((1 - shared_noise) * covariance + SETTINGS.noise_floor))


def fit_curves(scores: Array, covariates: Array, angles: Array) -> FittedCurves:
    """Select features for each row of `angles`, and fit their curves. `covariates` is an orthonormal basis."""
    selection = select_features(scores, angles)
    z_scores = selected(scores, selection).mT * np.float32(np.sqrt(len(scores)))
    waves = np.stack([np.cos(angles), np.sin(angles), np.cos(2 * angles), np.sin(2 * angles)], axis=2)
    # The covariates took a part of each curve with them, as a subject's mean does if it was sampled by day only.
    left_of_waves = waves - covariates @ (covariates.T @ waves)
    ridge = np.diag(np.repeat([0.01, SETTINGS.harmonic_ridge], 2).astype(np.float32))
    coefficients = np.linalg.inv(left_of_waves.mT @ left_of_waves + ridge) @ (left_of_waves.mT @ z_scores)
    return FittedCurves(waves, coefficients, z_scores - left_of_waves @ coefficients)


def selected(scores: Array, selection: Selection) -> Array:
    """The scores of each candidate's features, and zeros in the empty places. Shape: (candidates, places, samples)."""
    return np.asarray(scores.T[selection.places] * selection.is_real[..., None])
