"""Reading one tissue by its clock genes' known peaks, where so many labels are wrong that they teach no template."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, groups_of, standardised
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment.strata import SHIFTS
from tissuetime.methods.ordering.markers import Markers, pattern_shares
from tissuetime.modelling.phase.curves import Curves, Projection
from tissuetime.study.study import Study

_CLEAR_PATTERN = 0.3  # of the clock genes' variance, for them to overrule most of the labels
_AGREEMENT = 2 / 24  # of the cycle
_MOST_SAMPLES = 1000


def read_by_peaks(tissue: Study, peaks: Array) -> tuple[Projection, Array] | None:
    """The samples' statistics, and a mask of the largest set whose labels agree with them. Its labels set the zero.

    The features are the clock genes. None if they do not plainly vary as a clock's do.
    """
    deviations = tissue.values - group_means(tissue.values, tissue.strata)[tissue.strata]
    markers = Markers.of(np.arange(len(peaks)), peaks, deviations, False, None)
    if (
        pattern_shares(markers.rows(np.arange(len(tissue))[:: -(-len(tissue) // _MOST_SAMPLES)])).lower
        <= _CLEAR_PATTERN
    ):
        return None
    ahead = (markers.angles() - tissue.angles) / TURN
    agrees = np.zeros(len(tissue), bool)
    for rows in groups_of(tissue.strata):  # each group may have a shift of its own
        near = circle.distance(ahead[rows, None], SHIFTS, 1) < _AGREEMENT
        agrees[rows] = near[:, near.sum(axis=0).argmax()]
    if not agrees.any():
        return None
    zero = TURN * circle.median(ahead[agrees], 1)
    curves = Curves(circle.to_point(peaks - zero, TURN).T, np.ones(len(peaks)))
    return curves.project(standardised(deviations)), agrees
