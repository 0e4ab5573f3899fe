"""Hidden factors: what moves many features together without being in the design, such as cell mix or a bad sample.

They are the leading principal components of control features, as in RUV-2 (Gagnon-Bartsch and Speed 2012). The
controls are those in which a first test found nothing. If there is nothing to find, that is every feature. The factors
then owe nothing to the term that is tested, so a test that is adjusted for them keeps its F distribution.
"""

from dataclasses import replace

import numpy as np

from tissuetime.core.arrays import Array, principal_components, ratio, spread_by_level
from tissuetime.modelling.design import Design
from tissuetime.modelling.linear import LinearModel
from tissuetime.modelling.moderation import shrunk_variance, variance_prior

_FEWEST_CONTROLS = 100
_DOF_FOR_EACH_FACTOR, _MOST_FACTORS = 4, 4
_ABOVE_NOISE = 1.5  # times the largest eigenvalue that independent noise would give


def hidden_factors(model: LinearModel, null: Design, controls: Array) -> Array:
    """Shape: (samples, factors). `null` is the design without the term that is tested, and `controls` a mask."""
    matrix, places = model.design.matrix(model.usual_cycles), spread_by_level(model.values, controls)
    dof = len(matrix) - np.linalg.matrix_rank(matrix)
    most = min(dof // _DOF_FOR_EACH_FACTOR, _MOST_FACTORS)
    if len(places) < _FEWEST_CONTROLS or most < 1:
        return np.empty((len(matrix), 0))

    residuals, null_dof = replace(model.take_features(places), design=null, weights=None).residuals()
    residuals = np.nan_to_num(residuals, copy=False)
    variance = ratio((residuals**2).sum(axis=0), null_dof)
    prior = variance_prior(variance, null_dof, model.means[places])
    scores = residuals / np.sqrt(shrunk_variance(variance, null_dof, prior))
    sizes = _group_sds(scores, matrix, model.variance_groups)[:, None]
    scores, matrix = scores / sizes, matrix / sizes

    # They are counted in what the whole design leaves, so that many weak rhythms do not count as a factor.
    leftover = scores - matrix @ (np.linalg.pinv(matrix, 1e-8) @ scores)
    strengths = principal_components(leftover, most)[1] ** 2
    noise = (np.sum(leftover**2) - strengths.sum()) / (dof - most)
    largest_by_chance = noise * (1 + np.sqrt(dof / len(places))) ** 2  # the Marchenko-Pastur edge
    count = int((strengths > _ABOVE_NOISE * largest_by_chance).sum())
    return np.asarray(sizes * principal_components(scores, most)[0][:, :count])


def _group_sds(scores: Array, matrix: Array, groups: Array | None) -> Array:
    """For each sample. The samples of a noisier group would pass for factors, and adjusting would hide its noise."""
    if groups is None:
        return np.ones(len(scores))
    inverse = np.linalg.pinv(matrix, 1e-8)
    squares, leverages = ((scores - matrix @ (inverse @ scores)) ** 2).mean(axis=1), (matrix * inverse.T).sum(axis=1)
    variances = ratio(np.bincount(groups, squares), np.bincount(groups, 1 - leverages), 1.0)
    return np.asarray(np.sqrt(np.where(variances > 1e-6, variances, 1))[groups])
