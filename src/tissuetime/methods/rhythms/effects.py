"""The size of a difference between conditions, in amplitude, peak, level and period, with its interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.modelling import waves
from tissuetime.modelling.estimates import ContrastEstimate


@dataclass(frozen=True)
class Effect:
    """One difference for every feature, with the distances from it to its bounds."""

    value: Array
    below: Array
    above: Array
    p: Array

    @classmethod
    def of(cls, estimate: ContrastEstimate, value: Array, gradient: Array, level: float) -> Self:
        """Of a function of a contrast's rows, by the delta method."""
        half_width = estimate.t_quantile(level) * estimate.standard_error(gradient)
        return cls(value, half_width, half_width, estimate.t_test(value, gradient))

    @classmethod
    def of_one_row(cls, estimate: ContrastEstimate, level: float) -> Self:
        """Of a contrast that has one row."""
        return cls.of(estimate, estimate.value[:, 0], np.ones_like(estimate.value), level)

    @classmethod
    def between(cls, own: Array, reference: Array, level: float) -> Self:
        """From two independent estimates, each as rows of value, lower and upper. Their intervals may be lopsided.

        This is the method of variance estimates recovery (Zou and Donner 2008).
        """
        value = own[0] - reference[0]
        below = np.hypot(own[0] - own[1], reference[2] - reference[0])
        above = np.hypot(own[2] - own[0], reference[0] - reference[1])
        z_score = ratio(np.abs(value), np.where(value > 0, below, above)) * special.ndtri((1 + level) / 2)
        return cls(value, below, above, 2 * special.ndtr(-z_score))

    def given_rhythms(self, weakest_p: Array, level: float, widest: Array | float) -> Self:
        """Where some condition may have no rhythm at all, its peak or period may differ by anything."""
        below, above = (
            np.where(weakest_p > 1 - level, widest, np.minimum(side, widest)) for side in (self.below, self.above)
        )
        return type(self)(self.value, below, above, np.maximum(self.p, weakest_p))

    def times(self, factor: Array | float) -> Self:
        """In another unit."""
        return type(self)(self.value * factor, self.below * factor, self.above * factor, self.p)

    def columns(self, name: str) -> dict[str, Array]:
        """NAME_difference, with its _lower, _upper and _p."""
        ends = {"": self.value, "_lower": self.value - self.below, "_upper": self.value + self.above, "_p": self.p}
        return {f"{name}_difference{ending}": column for ending, column in ends.items()}


@dataclass(frozen=True)
class SignedWaves:
    """Some conditions' waves, each in turn, with the weights by which they are summed."""

    estimate: ContrastEstimate
    signs: Array

    @cached_property
    def parts(self) -> list[ContrastEstimate]:
        """Each condition's wave."""
        size = self.estimate.value.shape[1] // len(self.signs)
        return [self.estimate.part(slice(size * place, size * (place + 1))) for place in range(len(self.signs))]

    @cached_property
    def shapes(self) -> list[waves.Shape]:
        """Each condition's amplitude and peak."""
        return [waves.shape(part.value) for part in self.parts]

    def amplitude(self, level: float) -> Effect:
        """The sum of the amplitudes."""
        total = self.signs @ np.array([shape.amplitude for shape in self.shapes])
        gradients = [sign * shape.amplitude_gradient for sign, shape in zip(self.signs, self.shapes, strict=True)]
        return Effect.of(self.estimate, total, np.hstack(gradients), level)

    def peak(self, level: float) -> Effect:
        """The sum of the peaks, in cycles, the short way round."""
        total = circle.difference(self.signs @ np.array([shape.peak for shape in self.shapes]), 0, 1)
        gradients = [sign * shape.peak_gradient for sign, shape in zip(self.signs, self.shapes, strict=True)]
        weakest_p = np.max([part.p_value() for part in self.parts], axis=0)
        return Effect.of(self.estimate, total, np.hstack(gradients), level).given_rhythms(weakest_p, level, 0.5)


def effects(
    conditions: SignedWaves, cells: SignedWaves, levels: ContrastEstimate, level: float, periods: Array | float
) -> pd.DataFrame:
    """The differences in amplitude, peak and mesor.

    A mean of waves that peak apart is smaller than they are, so the amplitudes are those of the cells.
    """
    columns = cells.amplitude(level).columns("amplitude") | conditions.peak(level).times(periods).columns("peak")
    columns |= Effect.of_one_row(levels, level).columns("mesor")
    larger = np.max([shape.amplitude for shape in cells.shapes], axis=0)
    return pd.DataFrame(columns | {"larger_amplitude": larger, "period": periods})


def bounded(table: pd.DataFrame, name: str, stem: str | None = None) -> Array:
    """A column and its bounds as three rows. The bounds' names start with `stem`, if that is not the column's name."""
    return np.asarray(table[[name, f"{stem or name}_lower", f"{stem or name}_upper"]].to_numpy(float).T)


def period_effect(
    own: pd.DataFrame, reference: pd.DataFrame, level: float, period_range: tuple[float, float]
) -> Effect:
    """Between two groups that each had their own search. A bound at the end of the range says nothing beyond it."""
    sides = [bounded(table, "period") for table in (own, reference)]
    for side in sides:
        side[1, np.isclose(side[1], period_range[0])] = -np.inf
        side[2, np.isclose(side[2], period_range[1])] = np.inf
    weakest_p = np.maximum(own["p"].to_numpy(), reference["p"].to_numpy())
    return Effect.between(sides[0], sides[1], level).given_rhythms(weakest_p, level, np.inf)
