"""Finding tissues, batches or genotypes that a cohort mixes, where nobody named them."""

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means, group_sums
from tissuetime.core.posterior import circle_grid, mean_point
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.modelling.phase import contrasts
from tissuetime.modelling.phase.profile import Profile

_FEWEST_CONTRASTS, _FIRST_SIZE, _MOST_GROUPS = 2, 3, 60
_HEAP_HALF_WIDTH = 1.5 / 24  # of the cycle
_HEAP_OVER_NEXT, _HEAP_P = 2.0, 0.05
_ROUND_THE_CYCLE = 0.5  # the concentration of times from 14 h of the day


def unnamed_groups(profile: Profile, values: Array) -> Array:
    """A group code for each sample, from contrasts that time cannot move, so that a time of day is no group.

    Ward's method cuts them into many small clusters, and any two that are not plainly apart are joined again.
    """
    present, centred = contrasts.completed(profile, values)
    axes, offset_variances = contrasts.time_free(profile, present)
    if len(offset_variances) < _FEWEST_CONTRASTS or len(values) < 2 * _FIRST_SIZE:
        return np.zeros(len(values), int)
    points = centred @ axes
    # Without a learnt covariance, the cohort's own distance from the training data shows how large offsets are.
    if profile.mixture.familiar_platform == 0:
        offset_variances = offset_variances * max(np.mean(points.mean(axis=0) ** 2 / offset_variances), 1e-6)
    # Two groups so far apart would leave some samples a good way from the mean.
    if ((points - points.mean(axis=0)) ** 2).mean(axis=1).max() < SETTINGS.split_over_noise / 4:
        return np.zeros(len(values), int)
    from scipy.cluster import hierarchy

    count = min(len(values) // _FIRST_SIZE, _MOST_GROUPS)
    group = codes(hierarchy.fcluster(hierarchy.ward(points), count, "maxclust"))
    while group.max() > 0:
        separation = _separations(points, group, offset_variances)
        first, second = np.unravel_index(separation.argmin(), separation.shape)
        if separation[first, second] > 1:
            break
        group = codes(np.where(group == second, first, group))
    return group


def _separations(points: Array, group: Array, offset_variances: Array) -> Array:
    """For each pair of groups, the lesser of its two measures of distance over their limits."""
    sizes, means = np.bincount(group), group_means(points, group)
    squares = group_sums(((points - means[group]) ** 2).mean(axis=1), group)
    # Each group's scatter is pulled towards the pooled one, and never taken to be less than the training noise.
    pooled = squares.sum() / max(len(points) - len(sizes), 1)
    scatter = np.maximum((squares + 3 * pooled) / (sizes + 2), 1)
    pair_scatter = (scatter[:, None] + scatter) / 2
    chance = pair_scatter * (1 / sizes[:, None] + 1 / sizes)
    gaps = (means[:, None] - means) ** 2
    over_noise = (gaps.mean(axis=2) - 2 * chance) / pair_scatter / SETTINGS.split_over_noise
    over_offsets = ((gaps - chance[..., None]) / offset_variances).mean(axis=2) / SETTINGS.split_over_offsets
    separation = np.minimum(over_noise, over_offsets)
    np.fill_diagonal(separation, np.inf)
    return np.asarray(separation)


def heaped(posterior: Array) -> Array:
    """A mask of the samples that heap up at one time while the others go round the cycle; none if there is no heap.

    Knock-outs among their controls look like that. `posterior` is over each sample's time, (samples, grid).
    """
    grid = circle_grid(1)
    apart = circle.distance(grid[:, None], grid, 1)
    in_window = posterior @ (apart <= _HEAP_HALF_WIDTH)
    counts = in_window.sum(axis=0)
    peak = counts.argmax()
    most, next_most = counts[peak], counts[apart[peak] > 2 * _HEAP_HALF_WIDTH].max()
    heap = in_window[:, peak] > 0.5
    # A design of two or three times has several heaps, and a few samples can make one by chance.
    by_chance = special.betainc(most, next_most + 1, 0.5)  # the binomial tail
    if most < _HEAP_OVER_NEXT * next_most or by_chance > _HEAP_P or heap.all():
        return np.zeros(len(posterior), bool)
    others_go_round = np.linalg.norm(mean_point(posterior[~heap]).mean(axis=0)) < _ROUND_THE_CYCLE
    return np.asarray(heap & others_go_round)
