"""The default ordering: try many rings, and keep the one that features peaking all round the cycle follow best.

A batch or an age trend can make many features agree, but only along one direction. A cycle has near-perfect
sinusoids at every phase. So each candidate is scored by its best few features in each sector of peak times, and
those features then place the samples more finely.

Angles are in radians. `scores` are centred features of unit length, with shape (samples, features).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.curves import harmonic_design
from tissuetime.core.posterior import circle_grid, mean_point, normalise
from tissuetime.ordering.prepare import Prepared
from tissuetime.ordering.rings import leading_components, orthonormal, ring_evidence, ring_planes, widest_view
from tissuetime.ordering.settings import SETTINGS

_GRID_DESIGN = harmonic_design(circle_grid(TURN, 48), TURN, 2).astype(np.float32)  # (grid, terms)
_RIDGE = np.diag([0, 0.01, 0.01, SETTINGS.harmonic_ridge, SETTINGS.harmonic_ridge]).astype(np.float32)
_SECTOR_BIT = 28  # in a 32-bit sort key, the sector stands above this bit


@dataclass(frozen=True)
class Found:
    angles: Array  # (samples,)
    score: float
    selected: Array  # the features that follow the angles best, as places in the pool


@dataclass(frozen=True)
class Selection:
    """Each candidate's best features. Shapes: (candidates, sectors, rank within the sector)."""

    features: Array  # places in the pool
    fits: Array  # see `goodness_of_fit`; zero where the sector has no feature of that rank

    def of(self, candidate: int) -> Array:
        return np.asarray(self.features[candidate][self.fits[candidate] > 0])


def goodness_of_fit(r2: Array) -> Array:
    """-log(1 - R^2), which is in proportion to the log likelihood ratio."""
    return np.asarray(-np.log(1 - SETTINGS.best_r2 * np.minimum(r2, 1)))


def select_features(scores: Array, angles: Array) -> Selection:
    """The features that a sinusoid fits best, in each sector of peak time. `angles` is (candidates, samples)."""
    candidates, (samples, features) = len(angles), scores.shape
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    basis = orthonormal(waves - waves.mean(axis=2, keepdims=True))
    loadings = (basis.reshape(-1, samples) @ scores).reshape(candidates, 2, features)
    r2 = np.minimum(loadings[:, 0] ** 2 + loadings[:, 1] ** 2, 1)
    sector = _sectors(loadings, r2)

    order = _by_sector_then_fit(sector, r2)
    candidate = np.arange(candidates)[:, None]
    cell = (candidate * SETTINGS.sectors + sector).ravel()
    sizes = np.bincount(cell, minlength=candidates * SETTINGS.sectors).reshape(candidates, SETTINGS.sectors, 1)
    starts = sizes.cumsum(axis=1) - sizes
    rank = np.arange(int(np.clip(features // 30, 2, SETTINGS.per_sector)))
    chosen = order[candidate[..., None], np.minimum(starts + rank, features - 1)]
    fits = goodness_of_fit(r2[candidate[..., None], chosen])
    return Selection(chosen, fits * (rank < sizes))


def _sectors(loadings: Array, r2: Array) -> Array:
    """Each feature's sector of peak time. Shapes: (candidates, 2, features) in, (candidates, features) out."""
    axial = 2 * np.arctan2(loadings[:, 1], loadings[:, 0])  # doubled, so that opposite peaks share a sector
    # The first sector is centred on the best features' mean direction, so that no origin is special.
    weights = r2**4
    mean_direction = np.arctan2((weights * np.sin(axial)).sum(axis=1), (weights * np.cos(axial)).sum(axis=1))
    axial -= mean_direction[:, None]
    return np.asarray(np.rint(axial * (SETTINGS.sectors / TURN)).astype(np.int32) % SETTINGS.sectors)


def _by_sector_then_fit(sector: Array, r2: Array) -> Array:
    """As `np.lexsort([-r2, sector])` along each row, but several times faster: both keys are packed into one number."""
    features = r2.shape[1]
    place_bits = features.bit_length()
    fit_steps = (1 << (_SECTOR_BIT - place_bits)) - 1
    keys = sector << _SECTOR_BIT
    keys |= ((1 - r2) * fit_steps).astype(np.int32) << place_bits
    keys |= np.arange(features, dtype=np.int32)
    keys.sort(axis=1)
    return np.asarray(keys & ((1 << place_bits) - 1))


def refitted_angles(scores: Array, angles: Array) -> Array:
    """Fit two-harmonic curves to the selected features, then take each sample's posterior mean angle on them.

    Shape: (candidates, samples) in and out.
    """
    selection, candidates = select_features(scores, angles), len(angles)
    z_scores = scores.T[selection.features.reshape(candidates, -1)] * np.float32(np.sqrt(len(scores)))
    design = harmonic_design(angles, TURN, 2).astype(np.float32)  # (candidates, samples, terms)
    coefficients = z_scores @ design @ np.linalg.inv(design.mT @ design + _RIDGE)  # (candidates, selected, terms)
    noise = ((z_scores - coefficients @ design.mT) ** 2).mean(axis=2) + SETTINGS.noise_floor
    precision = (selection.fits.reshape(candidates, -1) > 0) / noise

    # The normal log likelihood of each angle on the grid, less the part that is the same for all.
    weighted = coefficients * precision[..., None]
    linear = z_scores.mT @ weighted @ _GRID_DESIGN.T  # (candidates, samples, grid)
    quadratic = ((_GRID_DESIGN @ (coefficients.mT @ weighted)) * _GRID_DESIGN).sum(axis=2)
    log_likelihood = linear - quadratic[:, None] / 2

    typical_range = np.ptp(log_likelihood, axis=2).mean(axis=1)
    tempering = np.minimum(1, SETTINGS.widest_log_likelihood / (typical_range + 1e-9))
    posterior = normalise(log_likelihood * tempering[:, None, None])[0]
    return circle.to_time(mean_point(posterior), TURN)


def best_of(scores: Array, points: Array) -> Found:
    """Refit each candidate plane, and keep the best. `points` is (candidates, 2, samples)."""
    angles = np.arctan2(points[:, 1], points[:, 0])
    for _ in range(SETTINGS.rounds):
        angles = refitted_angles(scores, angles)
    selection = select_features(scores, angles)
    # A mean of logs, so that every sector must have good features.
    fit = np.log(selection.fits.mean(axis=2) + SETTINGS.fit_floor).mean(axis=1)
    merit = fit + SETTINGS.ring_weight * ring_evidence(points)
    best = int(merit.argmax())
    return Found(angles[best].astype(float), float(merit[best]), selection.of(best))


def search(data: Prepared) -> Found | None:
    """None where the data have fewer than two dimensions."""
    planes = [ring_planes(components[None])[0] for components in leading_components(data)]
    return best_of(data.scores(), np.concatenate(planes)) if planes else None


def behind_other_factors(data: Prepared) -> tuple[Prepared, Found, float] | None:
    """The best ring by its shape alone, refitted once the other leading components are removed; and its evidence.

    This finds a cycle that is weaker than a batch in every feature, which the sectors' scores would pass over.
    """
    components = widest_view(data)
    if components.shape[1] < 3:
        return None
    points = ring_planes(components[None])[0]
    evidence = ring_evidence(points)
    gaps = np.array([circle.largest_gap(np.arctan2(y, x), TURN) for x, y in points])
    closed = gaps <= _widest_even_gap(len(components))
    best = int(np.lexsort([-evidence, ~closed])[0])
    other_directions = np.linalg.svd(points[best] @ components).Vh[2:]
    cleared = data.without(components @ other_directions.T)
    return cleared, best_of(cleared.scores(), points[best : best + 1]), float(evidence[best])


def _widest_even_gap(samples: int) -> float:
    """Wider than the gaps between six time points, or between samples drawn at random."""
    return TURN * max(0.18, 1.5 * float(np.log(samples)) / samples)
