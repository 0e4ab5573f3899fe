"""Timed samples to learn from, and folds that keep each subject together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, codes, groups_of, observed_mean
from tissuetime.core.curves import least_squares

_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Training:
    values: Array  # log2
    times: Array
    subjects: Array
    studies: Array
    period: float
    tissues: Array | None = None  # names
    batches: Array | None = None  # codes from a sheet's column that nobody named, which only validation heeds

    @property
    def groups(self) -> Array:
        """A code for each tissue of each study."""
        if self.tissues is None:
            return self.studies
        return codes(self.studies * len(self.tissues) + codes(self.tissues))

    def part(self, rows: Array, columns: Array) -> "Training":
        """`rows` is a mask, and `columns` are places."""
        whole = rows.all() and np.array_equal(columns, np.arange(self.values.shape[1]))
        values = self.values if whole else self.values[np.ix_(rows, columns)]
        tissues = None if self.tissues is None else self.tissues[rows]
        subjects, studies = codes(self.subjects[rows]), codes(self.studies[rows])
        return Training(values, self.times[rows], subjects, studies, self.period, tissues)

    def rows(self, keep: Array) -> "Training":
        return self.part(keep, np.arange(self.values.shape[1]))

    def blocks(self, rows: Array, columns: Array) -> Iterator["Training"]:
        """That part a few columns at a time, so that a large matrix is never copied whole."""
        return (self.part(rows, columns[some]) for some in chunks(len(columns), _VALUES_AT_ONCE // len(rows)))

    def columns(self, keep: Array) -> "Training":
        return replace(self, values=self.values[:, keep])

    def filled(self) -> Array:
        """The values with each gap filled by its feature's mean, for methods that cannot take gaps."""
        gaps = np.isnan(self.values)
        return np.where(gaps, np.nan_to_num(observed_mean(self.values)), self.values) if gaps.any() else self.values

    def without_group_offsets(self) -> tuple["Training", Array]:
        """The values at the groups' average level, and each group's offsets from it: NaN for a gene that it lacks."""
        groups = self.groups
        if groups.max() == 0:
            return self, np.zeros((1, self.values.shape[1]))
        waves = circle.to_point(self.times, self.period)
        coefficients = least_squares(waves, self.values, groups).coefficients
        levels = np.vstack(
            [observed_mean(self.values[rows] - waves[rows] @ coefficients) for rows in groups_of(groups)]
        )
        offsets = levels - observed_mean(levels)
        return replace(self, values=self.values - offsets[groups]), offsets


def folds(units: Array, count: int, seed: int) -> list[Array]:
    """Masks of the samples to hold out, with every unit wholly inside one."""
    units = codes(units)
    fold_of_unit = np.random.default_rng(seed).permutation(units.max() + 1) % count
    return [fold_of_unit[units] == fold for fold in range(fold_of_unit.max() + 1)]
