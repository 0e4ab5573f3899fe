"""The blind search: try many rings, and keep the one that features peaking all round the cycle follow best.

A batch or an age trend can make many features agree, but only along one direction. A cycle has near-perfect
sinusoids at every phase. So each candidate is scored by its best few features in each sector of peak times. The more
samples there are, the more the ring's own shape counts, which finds a cycle that is weaker than a batch in every
feature.

Angles are in radians. `scores` are centred features of unit length, with shape (samples, features).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.methods.ordering.placement import fit_curves, selected
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.rings import leading_components, orthonormal, ring_evidence, ring_planes, unevenness
from tissuetime.methods.ordering.selection import Selection, select_features
from tissuetime.methods.ordering.settings import SETTINGS


@dataclass(frozen=True)
class Found:
    """The best candidate ring of a search: the samples' angles, their points in its plane, and its score."""

    angles: Array  # (samples,)
    plane: Array  # (2, samples), whitened
    features: Array  # the places of those that draw the plane
    merit: float


def search(data: Prepared) -> Found | None:
    """The best ring among the leading components, or None where the data have fewer than two dimensions."""
    if (components := leading_components(data)).shape[1] < 2:
        return None
    return best_of(data.scores, ring_planes(components[None])[0])


def best_of(scores: Array, points: Array) -> Found:
    """Refit each candidate plane, and keep the best. `points` is (candidates, 2, samples)."""
    angles = np.arctan2(points[:, 1], points[:, 0])
    intercept = np.full((len(scores), 1), len(scores) ** -0.5, np.float32)
    for _ in range(SETTINGS.rounds):
        angles = fit_curves(scores, intercept, angles).angles()
    selection = select_features(scores, angles)
    planes = _fitted_planes(scores, selection)

    # A mean of logs, so that every sector must have good features.
    fit = np.log(_goodness_of_fit(selection.r2).mean(axis=2) + SETTINGS.fit_floor).mean(axis=1)
    ring = SETTINGS.start_weight * ring_evidence(points) + (1 - SETTINGS.start_weight) * ring_evidence(planes)
    ring -= SETTINGS.heaps_weight * unevenness(angles)
    merit = fit - SETTINGS.crowd_weight * _crowd_fit(selection) + ring * len(scores) / SETTINGS.shape_samples
    best = int(merit.argmax())
    return Found(angles[best].astype(float), planes[best].astype(float), selection.of(best), float(merit[best]))


def _goodness_of_fit(r2: Array) -> Array:
    """In proportion to the log likelihood ratio of a sinusoid, with the noise's floor."""
    return np.asarray(-np.log(1 - r2 / (1 + SETTINGS.noise_floor)))


def _fitted_planes(scores: Array, selection: Selection) -> Array:
    """The samples in the plane of the selected features' cosines, whitened. Shape: (candidates, 2, samples)."""
    loadings = np.take_along_axis(selection.loadings, selection.places[:, None], axis=2) * selection.is_real[:, None]
    solver = np.linalg.inv(loadings @ loadings.mT + np.float32(1e-6) * np.eye(2, dtype=np.float32)) @ loadings
    return np.asarray(orthonormal(solver @ selected(scores, selection)) * np.float32(np.sqrt(len(scores))))


def _crowd_fit(selection: Selection) -> Array:
    """The log of the mean fit of a candidate's many best features."""
    r2 = selection.loadings[:, 0] ** 2 + selection.loadings[:, 1] ** 2
    crowd = min(SETTINGS.crowd, r2.shape[1])
    return np.asarray(np.log(_goodness_of_fit(np.partition(r2, -crowd)[:, -crowd:]).mean(axis=1) + 1e-6))
