"""The ordering found again without each fold of the features: for its intervals, and for honest tests of rhythm."""

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.ordering.case import Case
from tissuetime.methods.ordering.cohort import FOLDS
from tissuetime.methods.ordering.cycle import aligned, blind, from_markers
from tissuetime.methods.ordering.verdict import Judged


def without_each_fold(case: Case, judged: Judged, jobs: int | None) -> Array:
    """Each fold's ordering, found afresh in the same way and turned to match the whole. Shape: (folds, samples).

    A fold's row is NaN where the other features allow no cycle.
    """
    cycle, folds = judged.cycle, case.cohort.folds[case.data.columns]

    def without(fold: int) -> Array:
        rest, found = case.data.features(folds != fold), None
        if not cycle.from_markers:
            found = blind(rest, judged.independent.tested) if len(rest.columns) > 2 else None
        elif (markers := case.markers(fold)) is not None:
            found = from_markers(rest, markers)
        return np.full(len(cycle.angles), np.nan) if found is None else aligned(found.angles, cycle.angles)

    return np.array(parallel_map(without, range(FOLDS), jobs, "Ordering without each fold"))
