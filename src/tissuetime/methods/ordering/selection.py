"""The features that follow a set of angles best, with peaks all round the cycle.

Angles are in radians. `scores` are centred features of unit length, with shape (samples, features).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.rings import orthonormal
from tissuetime.methods.ordering.settings import SETTINGS

_SECTOR_BIT = 28  # in a 32-bit sort key, the sector stands above this bit


@dataclass(frozen=True)
class Selection:
    """Each candidate's best features. Shapes: (candidates, sectors, rank within the sector)."""

    features: Array  # places in the pool
    fits: Array  # see `goodness_of_fit`; zero where the sector has no feature of that rank
    loadings: Array  # (candidates, 2, features): of the whole pool, on an orthonormal cosine and sine

    def of(self, candidate: int) -> Array:
        """The places in the pool of the features that were selected for one candidate."""
        return np.asarray(self.features[candidate][self.fits[candidate] > 0])


def goodness_of_fit(r2: Array) -> Array:
    """-log(1 - R^2), which is in proportion to the log likelihood ratio."""
    return np.asarray(-np.log(1 - SETTINGS.best_r2 * np.minimum(r2, 1)))


def select_features(scores: Array, angles: Array, per_sector: int = SETTINGS.per_sector) -> Selection:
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
    fifth_of_a_sector = features // (5 * SETTINGS.sectors)
    rank = np.arange(max(min(fifth_of_a_sector, SETTINGS.per_sector), 2) * per_sector // SETTINGS.per_sector)
    chosen = order[candidate[..., None], np.minimum(starts + rank, features - 1)]
    fits = goodness_of_fit(r2[candidate[..., None], chosen])
    return Selection(chosen, fits * (rank < sizes), loadings)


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
