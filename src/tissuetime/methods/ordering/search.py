"""The default ordering: try many rings, and keep the one that features peaking all round the cycle follow best.

A batch or an age trend can make many features agree, but only along one direction. A cycle has near-perfect
sinusoids at every phase. So each candidate is scored by its best few features in each sector of peak times, and
those features then place the samples more finely. The more samples there are, the more the ring's own shape counts,
which finds a cycle that is weaker than a batch in every feature.

Angles are in radians. `scores` are centred features of unit length, with shape (samples, features).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks
from tissuetime.core.circle import TURN
from tissuetime.core.posterior import circle_grid, mean_point, normalise
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.rings import leading_components, orthonormal, ring_evidence, ring_planes, unevenness
from tissuetime.methods.ordering.selection import Selection, goodness_of_fit, select_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design

_POINTS_AT_ONCE = 100_000  # samples times candidates; each takes about a kilobyte
GRID_DESIGN = harmonic_design(circle_grid(TURN, 48), TURN, 2).astype(np.float32)  # (grid, terms)
RIDGE = np.diag([0, 0.01, 0.01, SETTINGS.harmonic_ridge, SETTINGS.harmonic_ridge]).astype(np.float32)


@dataclass(frozen=True)
class Found:
    """The best candidate ring of a search: the samples' angles, their points in its plane, and its score."""

    angles: Array  # (samples,)
    plane: Array  # (2, samples), whitened
    merit: float


def refitted_angles(scores: Array, angles: Array) -> Array:
    """Fit two-harmonic curves to the selected features, then take each sample's posterior mean angle on them.

    Shape: (candidates, samples) in and out.
    """
    selection, candidates = select_features(scores, angles), len(angles)
    z_scores = scores.T[selection.features.reshape(candidates, -1)] * np.float32(np.sqrt(len(scores)))
    design = harmonic_design(angles, TURN, 2).astype(np.float32)  # (candidates, samples, terms)
    coefficients = z_scores @ design @ np.linalg.inv(design.mT @ design + RIDGE)  # (candidates, selected, terms)
    noise = ((z_scores - coefficients @ design.mT) ** 2).mean(axis=2) + SETTINGS.noise_floor
    precision = (selection.fits.reshape(candidates, -1) > 0) / noise

    # The normal log likelihood of each angle on the grid, less the part that is the same for all.
    weighted = coefficients * precision[..., None]
    linear = z_scores.mT @ weighted @ GRID_DESIGN.T  # (candidates, samples, grid)
    quadratic = ((GRID_DESIGN @ (coefficients.mT @ weighted)) * GRID_DESIGN).sum(axis=2)
    return mean_angles(linear - quadratic[:, None] / 2)


def mean_angles(log_likelihood: Array) -> Array:
    """Each sample's posterior mean angle, after tempering. Shape: (..., samples, grid) in, (..., samples) out."""
    typical_range = np.ptp(log_likelihood, axis=-1, keepdims=True).mean(axis=-2, keepdims=True)
    tempering = np.minimum(1, SETTINGS.widest_log_likelihood / (typical_range + 1e-9))
    return circle.to_time(mean_point(normalise(log_likelihood * tempering)[0]), TURN)


def best_of(scores: Array, points: Array, independent: int) -> Found:
    """Refit each candidate plane, and keep the best. `points` is (candidates, 2, samples)."""
    parts = chunks(len(points), max(_POINTS_AT_ONCE // len(scores), 1))
    return max((_best_among(scores, points[part], independent) for part in parts), key=lambda found: found.merit)


def _best_among(scores: Array, points: Array, independent: int) -> Found:
    angles = np.arctan2(points[:, 1], points[:, 0])
    for _ in range(SETTINGS.rounds):
        angles = refitted_angles(scores, angles)
    selection = select_features(scores, angles)
    planes = _fitted_planes(scores, selection)

    # A mean of logs, so that every sector must have good features.
    fit = np.log(selection.fits.mean(axis=2) + SETTINGS.fit_floor).mean(axis=1)
    ring = SETTINGS.start_weight * ring_evidence(points) + (1 - SETTINGS.start_weight) * ring_evidence(planes)
    ring -= SETTINGS.heaps_weight * unevenness(angles)
    merit = fit - SETTINGS.crowd_weight * _crowd_fit(selection) + ring * independent / SETTINGS.shape_samples
    best = int(merit.argmax())
    return Found(angles[best].astype(float), planes[best].astype(float), float(merit[best]))


def _fitted_planes(scores: Array, selection: Selection) -> Array:
    """The samples in the plane of the selected features' cosines, whitened. Shape: (candidates, 2, samples)."""
    candidates = len(selection.features)
    places = selection.features.reshape(candidates, -1)
    used = selection.fits.reshape(candidates, 1, -1) > 0
    loadings = np.take_along_axis(selection.loadings, places[:, None], axis=2) * used
    solver = np.linalg.inv(loadings @ loadings.mT + np.float32(1e-6) * np.eye(2, dtype=np.float32)) @ loadings
    return np.asarray(orthonormal(solver @ scores.T[places]) * np.float32(np.sqrt(len(scores))))


def _crowd_fit(selection: Selection) -> Array:
    """The log of the mean fit of a candidate's many best features."""
    r2 = (selection.loadings**2).sum(axis=1)
    crowd = min(SETTINGS.crowd, r2.shape[1])
    return np.asarray(np.log(goodness_of_fit(np.partition(r2, -crowd)[:, -crowd:]).mean(axis=1) + 1e-6))


def search(data: Prepared) -> Found | None:
    """The best ring among the leading components, or None where the data have fewer than two dimensions."""
    planes = [ring_planes(components[None])[0] for components in leading_components(data)]
    return best_of(data.scores(), np.concatenate(planes), data.independent) if planes else None
