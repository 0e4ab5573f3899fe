"""q-values that use what the features show together: how many are rhythmic, at what levels, and when they peak."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.moderation import running_mean
from tissuetime.core.statistics import false_discovery_rate

_FEWEST_FEATURES = 200
_FEWEST_CALLS, _LEAST_CALLED_SHARE = 20, 0.005  # by plain Benjamini-Hochberg, before anything is learnt
_NULL_ABOVE = 0.5
# Correlated features can make the share with no rhythm seem far smaller than it is, so little is staked on it.
_LEAST_NULL_SHARE, _MOST_NULL_SHARE = 0.7, 0.97
_DIRECTIONS = 24
_FAVOURED_WEIGHT, _MOST_FAVOUR = 0.8, 10.0
_STRONGEST = 7.0  # powers of ten in p; a rhythm clearer than this is no likelier to differ


def adaptive_q(p: Array, level: Array, direction: Array) -> tuple[Array, bool]:
    """The group Benjamini-Hochberg method (Hu, Zhao and Zhou 2010), and whether it was used in place of the plain one.

    `direction` is the peak in cycles, on axes along which a feature with no rhythm points anywhere, whatever its p.
    Where the plain method finds little, it stands: chance structure then has no way to feed on itself.
    """
    plain, tested = false_discovery_rate(p), ~np.isnan(p)
    count = int(tested.sum())
    if count < _FEWEST_FEATURES or (plain < 0.05).sum() < max(_FEWEST_CALLS, _LEAST_CALLED_SHARE * count):
        return plain, False
    own, level = p[tested], level[tested]
    null_by_level = running_mean(level, (own > _NULL_ABOVE) / (1 - _NULL_ABOVE), level, bins=min(8, 1 + count // 1000))
    null_by_level = np.clip(null_by_level + 2 / np.sqrt(count), _LEAST_NULL_SHARE, _MOST_NULL_SHARE)
    odds = (1 - null_by_level) / null_by_level * _crowding(direction[tested], own)
    null_share = 1 / (1 + odds)
    weighted = np.full(len(p), np.nan)
    weighted[tested] = own / odds * (1 - null_share).mean()
    # A feature is never called on the others' evidence alone.
    return np.maximum(false_discovery_rate(weighted), p), True


def _crowding(direction: Array, p: Array) -> Array:
    """The density of rhythmic features' peaks at each feature's own, over that of an even spread."""
    bins = (direction * _DIRECTIONS).astype(int) % _DIRECTIONS
    likely = p < 0.05
    by_chance = (p > _NULL_ABOVE).sum() / (1 - _NULL_ABOVE) * 0.05 / _DIRECTIONS
    grid = np.arange(_DIRECTIONS)
    kernel = np.exp(-(circle.distance(grid[:, None], grid, _DIRECTIONS) ** 2) / 2)
    excess = np.maximum(kernel @ np.bincount(bins[likely], minlength=_DIRECTIONS) / kernel.sum(axis=1) - by_chance, 0)
    excess += 0.1 * excess.mean() + 5
    return np.asarray((excess / excess.mean())[bins])


def favouring_q(p: Array, shared_p: Array) -> Array:
    """Weighted Benjamini-Hochberg. Most of the weight follows the strength of the rhythm in the groups together.

    Under no difference, that shared rhythm's test is independent of the difference's, so the rate still holds.
    """
    tested = ~np.isnan(p)
    strength = np.clip(-np.log10(np.nan_to_num(shared_p, nan=1.0) + 1e-300) - 1, 0, _STRONGEST)
    if not strength[tested].any():
        return false_discovery_rate(p)
    weights = 1 - _FAVOURED_WEIGHT + _FAVOURED_WEIGHT * np.minimum(strength / strength[tested].mean(), _MOST_FAVOUR)
    return np.maximum(false_discovery_rate(p / weights * weights[tested].mean()), p)
