"""Timed samples to learn from, and folds that keep each subject together."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import Array, codes, observed_mean
from tissuetime.core.curves import harmonic_design, indicators, least_squares


@dataclass(frozen=True)
class Training:
    values: Array  # log2
    times: Array
    subjects: Array
    studies: Array
    period: float

    def rows(self, keep: Array) -> "Training":
        return Training(
            self.values[keep], self.times[keep], codes(self.subjects[keep]), codes(self.studies[keep]), self.period
        )

    def columns(self, keep: Array) -> "Training":
        return replace(self, values=self.values[:, keep])

    def filled(self) -> Array:
        """The values with each gap filled by its feature's mean, for methods that cannot take gaps."""
        gaps = np.isnan(self.values)
        return np.where(gaps, np.nan_to_num(observed_mean(self.values)), self.values) if gaps.any() else self.values

    def without_study_offsets(self) -> tuple["Training", Array]:
        """The values on the studies' average platform, and each study's offsets from it."""
        count = self.studies.max() + 1
        if count == 1:
            return self, np.zeros((1, self.values.shape[1]))
        design = np.c_[harmonic_design(self.times, self.period), indicators(self.studies)]
        offsets = np.vstack([np.zeros(self.values.shape[1]), least_squares(design, self.values).coefficients[3:]])
        offsets -= offsets.mean(axis=0)
        return replace(self, values=self.values - offsets[self.studies]), offsets


def folds(units: Array, count: int, seed: int) -> list[Array]:
    """Masks of the samples to hold out, with every unit wholly inside one."""
    units = codes(units)
    fold_of_unit = np.random.default_rng(seed).permutation(units.max() + 1) % count
    return [fold_of_unit[units] == fold for fold in range(fold_of_unit.max() + 1)]
