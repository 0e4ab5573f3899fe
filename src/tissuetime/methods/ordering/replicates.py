"""Samples that count once: technical replicates, or draws of one subject that the ordering has kept together.

Such samples are alike in what the cycle leaves unexplained, and also share a phase. Separate animals from one time of
day share only the phase, and a subject's draws round the day share only the rest.
"""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, ratio
from tissuetime.core.circle import TURN
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.study.diagnostics.replicates import linked

_FEWEST_FEATURES, _FEWEST_UNITS = 10, 4
_SAME_PHASE = 1 / 16  # of a turn; a sample's likest neighbour is this near by chance one time in eight
_NEAR_COPY = 0.8
_HABIT = 0.5  # of the samples. Any study has a pair or two that happen to be alike


def units(scores: Array, angles: Array) -> Array:
    """A code for each sample. Likest neighbours are joined for as long as most of them share a phase."""
    unit = np.arange(len(scores))
    if scores.shape[1] < _FEWEST_FEATURES:
        return unit
    # On a few phases, a second harmonic leaves nothing to compare. Without it, only near copies can be told from
    # samples on one lopsided curve.
    for harmonics, least_correlation in ((1, _NEAR_COPY), (2, 0.0)):
        residuals = residuals_of(harmonic_design(angles, TURN, harmonics), scores).astype(np.float32)
        unit = _joined(unit, residuals, angles, least_correlation)
    return unit


def _joined(unit: Array, residuals: Array, angles: Array, least_correlation: float) -> Array:
    while unit.max() + 1 >= 2 * _FEWEST_UNITS:
        means = group_means(residuals, unit)
        directions = ratio(means, np.linalg.norm(means, axis=1, keepdims=True), 0.0)
        correlations = directions @ directions.T
        np.fill_diagonal(correlations, -1)
        likest, own = correlations.argmax(axis=1), np.arange(len(means))
        phases = circle.to_time(group_means(circle.to_point(angles, TURN), unit), TURN)
        together = circle.distance(phases, phases[likest], TURN) < _SAME_PHASE * TURN
        together &= correlations[own, likest] > least_correlation
        if together.mean() <= _HABIT:
            break
        # Each unit is listed twice, once with itself and once with its neighbour.
        joined = linked(np.r_[own, own], np.r_[own, np.where(together, likest, own)])
        unit = joined[unit]
    return unit
