"""The features that follow a set of angles best, with peaks all round the cycle.

Angles are in radians. `scores` are centred features of unit length, with shape (samples, features).
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.methods.ordering.rings import orthonormal
from tissuetime.methods.ordering.settings import SETTINGS

_SECTOR_BIT = 28  # in a 32-bit sort key, the sector stands above this bit


@dataclass(frozen=True)
class Selection:
    """Each candidate's best features. Shapes: (candidates, sectors, rank within the sector)."""

    features: Array  # places in the pool
    r2: Array  # of a sinusoid; zero where the sector has no feature of that rank
    loadings: Array  # (candidates, 2, features): of the whole pool, on an orthonormal cosine and sine

    @property
    def places(self) -> Array:
        """Each candidate's features in one row."""
        return self.features.reshape(len(self.features), -1)

    @property
    def is_real(self) -> Array:
        """Which of `places` hold a feature."""
        return np.asarray(self.r2.reshape(len(self.r2), -1) > 0)

    def of(self, candidate: int) -> Array:
        """The places in the pool of the features that were selected for one candidate."""
        return np.asarray(self.features[candidate][self.r2[candidate] > 0])


def select_features(scores: Array, angles: Array) -> Selection:
    """The features that a sinusoid fits best, in each sector of peak time. `angles` is (candidates, samples)."""
    candidates, (samples, features) = len(angles), scores.shape
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32, copy=False)
    basis = orthonormal(waves - waves.mean(axis=2, keepdims=True))
    loadings = (basis.reshape(-1, samples) @ scores).reshape(candidates, 2, features)
    r2 = np.minimum(loadings[:, 0] ** 2 + loadings[:, 1] ** 2, 1)
    sector = _sectors(loadings)

    candidate = np.arange(candidates)[:, None]
    cell = (candidate * SETTINGS.sectors + sector).ravel()
    sizes = np.bincount(cell, minlength=candidates * SETTINGS.sectors).reshape(candidates, SETTINGS.sectors, 1)
    starts, rank = sizes.cumsum(axis=1) - sizes, np.arange(SETTINGS.per_sector)
    chosen = _by_sector_then_fit(sector, r2)[candidate[..., None], np.minimum(starts + rank, features - 1)]
    return Selection(chosen, r2[candidate[..., None], chosen] * (rank < sizes), loadings)


def _sectors(loadings: Array) -> Array:
    """Each feature's sector of peak time. Shapes: (candidates, 2, features) in, (candidates, features) out.

    Opposite peaks have one slope, and so share a sector. Comparing slopes is far quicker than taking their angles.
    """
    slopes = loadings[:, 1] / (loadings[:, 0] + np.float32(1e-20))
    edges = np.tan((np.arange(SETTINGS.sectors) + 0.5) * np.pi / SETTINGS.sectors).astype(np.float32)
    passed = (slopes > edges[:, None, None]).sum(axis=0, dtype=np.int8)
    return np.asarray(passed * (passed < SETTINGS.sectors))  # the steepest slopes of either sign meet


def _by_sector_then_fit(sector: Array, r2: Array) -> Array:
    """As `np.lexsort([-r2, sector])` along each row, but several times faster: both keys are packed into one number."""
    features = r2.shape[1]
    place_bits = features.bit_length()
    fit_steps = (1 << (_SECTOR_BIT - place_bits)) - 1
    keys = sector.astype(np.int32) << _SECTOR_BIT
    keys |= ((1 - r2) * fit_steps).astype(np.int32) << place_bits
    keys |= np.arange(features, dtype=np.int32)
    keys.sort(axis=1)
    return np.asarray(keys & ((1 << place_bits) - 1))
