"""What every clock does with its timed samples before it learns, and folds that keep each subject together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, codes, groups_of, observed_mean
from tissuetime.modelling.least_squares import least_squares
from tissuetime.study.study import Study

_VALUES_AT_ONCE = 1_000_000


def feature_blocks(training: Study, rows: Array, columns: Array) -> Iterator[Study]:
    """Some samples and features, a few features at a time, so that a large matrix is never copied whole."""
    return (training.take(rows, columns[some]) for some in chunks(len(columns), _VALUES_AT_ONCE // len(rows)))


def filled_values(training: Study) -> Array:
    """The values with each gap filled by its feature's mean, for methods that cannot take gaps."""
    gaps = np.isnan(training.values)
    return (
        np.where(gaps, np.nan_to_num(observed_mean(training.values)), training.values)
        if gaps.any()
        else training.values
    )


def without_group_offsets(training: Study) -> tuple[Study, Array]:
    """The values at the strata's average level, and each stratum's offsets from it: NaN for a gene that it lacks."""
    strata, values = training.strata, training.values
    if strata.max() == 0:
        return training, np.zeros((1, values.shape[1]))
    waves = circle.to_point(training.times, training.period)
    coefficients = least_squares(waves, values, strata).coefficients
    levels = np.vstack([observed_mean(values[rows] - waves[rows] @ coefficients) for rows in groups_of(strata)])
    offsets = levels - observed_mean(levels)
    return replace(training, values=values - offsets[strata]), offsets


def folds(units: Array, count: int, seed: int) -> list[Array]:
    """Masks of the samples to hold out, with every unit wholly inside one."""
    units = codes(units)
    fold_of_unit = np.random.default_rng(seed).permutation(units.max() + 1) % count
    return [fold_of_unit[units] == fold for fold in range(fold_of_unit.max() + 1)]
