"""Whether a group's features follow its labelled times at all: a rotation test (Langsrud 2005).

The cosine and sine of the times are set against random directions among the occasions. That keeps every correlation
between the features, so samples that lie on a ring of their own do not make shuffled labels look right.
"""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import (
    Array,
    canonical_order,
    chunks,
    codes_by_appearance,
    groups_of,
    unit_length,
)
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment.design import adjusted, levels_of, most_variable, occasions_of
from tissuetime.study.study import Study

_ROTATIONS = 1999
_MOST_FEATURES, _CHOSEN = 1000, 60
_MOST_SAMPLES = 2000  # in a tissue; more could only show a rhythm too faint to matter
_AT_ONCE = 250


def rhythm_p(study: Study, choose: bool) -> float:
    """Of the features' summed log likelihood ratios for a cosine. With `choose`, of each tissue's best features."""
    if choose:
        study = study.take(features=most_variable(study.values)[:_MOST_FEATURES])
    # Occasions are numbered by their values, so that the order of the file does not change the draws.
    order = canonical_order(np.nan_to_num(study.values))
    occasions = codes_by_appearance(occasions_of(study), order)
    directions = np.random.default_rng(0).standard_normal((occasions.max() + 1, 1 + _ROTATIONS, 2), np.float32)
    directions[occasions, 0] = circle.to_point(study.angles, TURN)

    statistic = np.zeros(1 + _ROTATIONS)
    for members in groups_of(study.tissues[order]):
        rows = order[members][:: -(-len(members) // _MOST_SAMPLES)]
        tissue = study.take(rows)
        levels = levels_of(tissue)
        scores = unit_length(np.nan_to_num(adjusted(tissue, tissue.values, levels)))
        for part in chunks(len(statistic), _AT_ONCE):
            planes = adjusted(tissue, directions[occasions[rows], part].reshape(len(rows), -1), levels)
            evidence = -np.log1p(-0.999 * _explained(planes.reshape(len(rows), -1, 2), scores))
            count = min(_CHOSEN, evidence.shape[1]) if choose else evidence.shape[1]
            best = np.partition(evidence, -count)[:, -count:]
            statistic[part] += len(rows) * best.sum(axis=1)
    return float(np.mean(statistic >= statistic[0] * (1 - 1e-9)))


def _explained(planes: Array, scores: Array) -> Array:
    """R^2. Shapes: (samples, planes, 2) and (samples, features) in, (planes, features) out."""
    if len(scores) < 3:
        return np.zeros((planes.shape[1], scores.shape[1]))
    axes, sizes, _ = np.linalg.svd(planes.transpose(1, 0, 2), full_matrices=False)
    axes = axes * (sizes[:, None] > 1e-5)
    loadings = (axes.mT.reshape(-1, len(scores)) @ scores).reshape(len(axes), 2, -1)
    return np.asarray(np.minimum((loadings**2).sum(axis=1), 1))
