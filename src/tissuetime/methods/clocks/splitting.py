"""Finding tissues, batches or genotypes that a cohort mixes, where nobody named them."""

import numpy as np

from tissuetime.core.arrays import Array, codes, group_means, group_sums
from tissuetime.modelling.phase import contrasts
from tissuetime.modelling.phase.cohort import CohortSettings
from tissuetime.modelling.phase.profile import Profile

_FEWEST_CONTRASTS, _FIRST_SIZE, _MOST_GROUPS = 2, 3, 60


def unnamed_groups(profile: Profile, settings: CohortSettings, values: Array) -> Array:
    """A group code for each sample, from contrasts that time cannot move, so that a time of day is no group.

    Ward's method cuts them into many small clusters, and any two that are not plainly apart are joined again.
    """
    present, centred = contrasts.completed(profile, values)
    axes, offset_variances = contrasts.time_free(profile, present)
    if len(offset_variances) < _FEWEST_CONTRASTS or len(values) < 2 * _FIRST_SIZE:
        return np.zeros(len(values), int)
    points = centred @ axes
    # Without a learnt covariance, the cohort's own distance from the training data shows how large offsets are.
    if profile.ladder.familiar_platform == 0:
        offset_variances = offset_variances * max(np.mean(points.mean(axis=0) ** 2 / offset_variances), 1e-6)
    # Two groups so far apart would leave some samples a good way from the mean.
    if ((points - points.mean(axis=0)) ** 2).mean(axis=1).max() < settings.split_over_noise / 4:
        return np.zeros(len(values), int)
    from scipy.cluster import hierarchy

    count = min(len(values) // _FIRST_SIZE, _MOST_GROUPS)
    group = codes(hierarchy.fcluster(hierarchy.ward(points), count, "maxclust"))
    while group.max() > 0:
        separation = _separations(points, group, offset_variances, settings)
        first, second = np.unravel_index(separation.argmin(), separation.shape)
        if separation[first, second] > 1:
            break
        group = codes(np.where(group == second, first, group))
    return group


def _separations(points: Array, group: Array, offset_variances: Array, settings: CohortSettings) -> Array:
    """For each pair of groups, the lesser of its two measures of distance over their limits."""
    sizes, means = np.bincount(group), group_means(points, group)
    squares = group_sums(((points - means[group]) ** 2).mean(axis=1), group)
    # Each group's scatter is pulled towards the pooled one, and never taken to be less than the training noise.
    pooled = squares.sum() / max(len(points) - len(sizes), 1)
    scatter = np.maximum((squares + 3 * pooled) / (sizes + 2), 1)
    pair_scatter = (scatter[:, None] + scatter) / 2
    chance = pair_scatter * (1 / sizes[:, None] + 1 / sizes)
    gaps = (means[:, None] - means) ** 2
    over_noise = (gaps.mean(axis=2) - 2 * chance) / pair_scatter / settings.split_over_noise
    over_offsets = ((gaps - chance[..., None]) / offset_variances).mean(axis=2) / settings.split_over_offsets
    separation = np.minimum(over_noise, over_offsets)
    np.fill_diagonal(separation, np.inf)
    return np.asarray(separation)
