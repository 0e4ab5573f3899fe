"""Samples that are one sample measured again, as their values show."""

import numpy as np

from tissuetime.core.arrays import Array, codes, groups_of, spread_by_level, standardised
from tissuetime.modelling.linear import LinearModel
from tissuetime.study.study import Study, crossed

_FEWEST_FEATURES, _MANY_FEATURES = 10, 100
_HABIT = 0.6  # of the samples
_SURE, _LEAST = 0.9, 0.35  # correlations of residuals
_MOST_COMPARED = 500


def repeated_measurements(study: Study) -> Array:
    """A code for each sample, shared by those that look like one sample measured again. All must have a time."""
    occasions = crossed(study.strata, study.time_points)
    if occasions.max() + 1 == len(study):
        return np.arange(len(study))
    values = study.values[:, spread_by_level(study.values, most=2000)]
    # A panel may be all strong rhythms, whose asymmetry would make the samples of each time alike.
    harmonics = 2 if values.shape[1] < _MANY_FEATURES and study.phases.max() + 1 >= 5 else 1
    model = LinearModel(values, study.design(harmonics), study.times / study.period)
    residuals = np.nan_to_num(model.residuals()[0])
    if not residuals.size:
        return np.arange(len(study))
    # A sample's own level would make it like every other that is as high.
    return replicates(standardised(residuals - residuals.mean(axis=1, keepdims=True)), occasions)


def linked(first: Array, second: Array) -> Array:
    """The finest grouping in which samples that share either code stay together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    start = first.max() + 1
    links = coo_array((np.ones(len(first)), (first, start + second)), shape=(start + second.max() + 1,) * 2)
    return codes(connected_components(links, directed=False)[1][first])


def replicates(residuals: Array, occasions: Array) -> Array:
    """A code for each sample, shared by those of one occasion whose residuals are much the same.

    `residuals` are in SDs. It is enough to be more alike than samples of different occasions are.
    """
    alone = np.arange(len(occasions))
    if residuals.shape[1] < _FEWEST_FEATURES:
        return alone
    directions = residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-12)
    some = slice(None, None, -(-len(alone) // _MOST_COMPARED))
    apart = (directions[some] @ directions[some].T)[occasions[some, None] != occasions[some]]
    if len(apart):
        # The more samples an occasion has, the more chances each has to be like another.
        by_chance = min(
            0.01 if residuals.shape[1] >= _MANY_FEATURES else 0.05, 0.1 / max(np.bincount(occasions).max() - 1, 1)
        )
        limit = float(np.clip(np.quantile(apart, 1 - by_chance) + 0.1, _LEAST, _SURE))
        found = _alike(directions, occasions, limit)
        # Any study has a pair or two that happen to be alike. A habit of measuring twice shows in most samples.
        if (np.bincount(found)[found] > 1).mean() > _HABIT:
            return found
    return _alike(directions, occasions, _SURE)


def _alike(directions: Array, occasions: Array, limit: float) -> Array:
    first = np.arange(len(occasions))
    for rows in groups_of(occasions):
        alike = (directions[rows] @ directions[rows].T > limit) | np.eye(len(rows), dtype=bool)
        first[rows] = rows[alike.argmax(axis=1)]
    while (first[first] != first).any():
        first = first[first]
    return codes(first)
