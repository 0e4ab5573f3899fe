"""The ordering found again on parts of the data: for its stability, and for honest tests of rhythm."""

from dataclasses import replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.ordering.case import Case, markers_of
from tissuetime.methods.ordering.cohort import FOLDS, Cohort
from tissuetime.methods.ordering.cycle import Cycle, disagreement, find
from tissuetime.methods.ordering.prepare import prepare
from tissuetime.methods.ordering.settings import SETTINGS

_FEWEST_FEATURES = 3


def resampled_moves(cohort: Cohort, case: Case, cycle: Cycle, seed: int, jobs: int | None) -> Array:
    """How far each sample moves when the search starts afresh on two thirds of the features and 90% of the samples.

    A cycle that came from markers starts without one fold of them.
    """
    count, features = case.data.centred.shape

    def moves(number: int) -> Array:
        rng = np.random.default_rng([seed, number, 1])
        rows = np.sort(rng.permutation(count)[: max(round(0.9 * count), min(count, 12))])
        columns = np.sort(rng.permutation(features)[: max(2 * features // 3, min(features, _FEWEST_FEATURES))])
        markers = None
        if cycle.from_markers and case.markers is not None:
            fewer = markers_of(cohort, case.residuals, case.markers.columns, number % FOLDS)
            markers = fewer if fewer is not None and fewer.span_a_plane else case.markers
        found = find(case.data.features(columns).rows(rows), markers and markers.rows(rows))
        moved = np.full(count, np.nan)
        moved[rows] = TURN / 4
        if found is not None:
            turn = circle.align(found.angles, cycle.angles[rows], TURN)
            moved[rows] = circle.difference(turn(found.angles), cycle.angles[rows], TURN)
        return moved

    return np.array(parallel_map(moves, range(20 if count <= 1000 else 6), jobs, "Resampling"))


def crossfit(cohort: Cohort, case: Case, cycle: Cycle, jobs: int | None) -> Array:
    """For each fold, the cycle found afresh without its features, then turned to match the whole."""
    data = case.data

    def without(fold: int) -> Array:
        kept = cohort.folds[data.columns] != fold
        if kept.sum() >= _FEWEST_FEATURES:
            rest = data.features(kept)
            if not data.present.all():  # gaps were filled with the fold's help
                rest = prepare(case.residuals, data.columns[kept], data.design)
                rest = replace(rest, independent_share=data.independent_share)
            markers = case.markers and markers_of(cohort, case.residuals, case.markers.columns, fold)
            starts = [markers] if cycle.from_markers else [None, markers] if markers else [None]
            for found in (find(rest, start) for start in starts):
                if found is not None and disagreement(found.angles, cycle.angles) < SETTINGS.agreement:
                    return circle.align(found.angles, cycle.angles, TURN)(found.angles)
        return np.full(len(cycle.angles), np.nan)

    return np.array(parallel_map(without, range(FOLDS), jobs, "Ordering without each fold")).T
