"""Features against time: their curves by group, and their plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means, groups_of, observed_sd
from tissuetime.modelling.bases import harmonic_design, smooth_design
from tissuetime.modelling.least_squares import least_squares
from tissuetime.report.drawing import COLOURS, dots_by_label, legend, panels, panels_size, short
from tissuetime.report.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE_POINTS = 61


@dataclass(frozen=True)
class Measurements:
    """Features' values with the samples' times and groups, from which a report fits and plots curves."""

    values: Array  # (samples, features), log2
    samples: pd.Index
    names: pd.Index  # the features' titles
    times: Array
    period: float | None  # None on a line
    groups: Array | None = None
    harmonics: int = 1
    periods: Array | None = None  # each feature's own, where those were searched for
    axis: str = "Time (h)"

    @cached_property
    def labels(self) -> Array:
        """Each sample's group, or empty text where there are no groups. Shape: (samples,)."""
        return np.full(len(self.times), "") if self.groups is None else self.groups

    @cached_property
    def basis(self) -> Array:
        """(points, terms): the curves' terms from one end of the axis to the other."""
        along = np.linspace(0, 1, CURVE_POINTS)
        if self.period is None:
            return smooth_design(self.times.min() + along * np.ptp(self.times), self.times)
        return harmonic_design(along, 1, self.harmonics)

    def periods_of(self, places: Array) -> Array:
        """These features' periods, rounded to three digits so that features can share a fit. Zero on a line."""
        usual = self.period or 0.0
        if self.periods is None:
            return np.full(len(places), usual)
        return np.array([float(f"{period:.3g}") for period in np.nan_to_num(self.periods[places], nan=usual)])

    def curves(self, places: Array) -> Array:
        """(features, groups, terms): least-squares weights of `basis`, or NaN where a group has too few times."""
        members, periods = groups_of(codes(self.labels)), self.periods_of(places)
        weights = np.full((len(places), len(members), self.basis.shape[1]), np.nan)
        for alike in groups_of(codes(periods)):
            period = periods[alike[0]]
            design = (
                harmonic_design(self.times, period, self.harmonics) if period else smooth_design(self.times, self.times)
            )
            for group, rows in enumerate(members):
                fit = least_squares(design[rows], self.values[np.ix_(rows, places[alike])])
                weights[alike, group] = np.where(fit.rank == design.shape[1], fit.coefficients, np.nan).T
        return weights

    def curve_plots(self, name: str, caption: str, places: Sequence[int]) -> list[Plot]:
        """One plot of these features, or none if there are none."""
        if not len(places):
            return []
        return [Plot(name, caption, partial(_curves, measured=self, places=np.array(places)), panels_size(len(places)))]

    def heat_map(self, caption: str, places: Array) -> Plot:
        """A heat map of features against samples in time order. `places` are already sorted by peak time."""
        return Plot("heat_map", caption, partial(_heat_map, measured=self, places=places), (4.6, 4.4))


def _curves(figure: Figure, measured: Measurements, places: Array) -> None:
    """Each feature against time, folded on its period, with a curve for each group."""
    grid = panels(figure, len(places), share_x=measured.periods is None)
    for axes, place, period, weights in zip(
        grid, places, measured.periods_of(places), measured.curves(places), strict=True
    ):
        times = circle.wrap(measured.times, period)
        dots_by_label(axes, times, measured.values[:, place], measured.labels, samples=measured.samples)
        for group, curve in enumerate(weights @ measured.basis.T):
            axes.plot(np.linspace(0, period, CURVE_POINTS), curve, color=COLOURS[group % len(COLOURS)])
        axes.set(
            title=short(measured.names[place]), xticks=[float(f"{tick:.3g}") for tick in np.linspace(0, period, 5)]
        )
    figure.supylabel("log2 value", size=10)
    figure.axes[-1].set_xlabel(measured.axis)
    if measured.groups is not None:
        legend(figure, figure.axes[0])


def _heat_map(figure: Figure, measured: Measurements, places: Array) -> None:
    """Features against samples in time order, one block for each group."""
    assert measured.period is not None
    values, labels = measured.values[:, places], measured.labels
    names, spread = np.unique(labels), observed_sd(values) + 1e-12
    blocks = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(blocks, names, strict=True):
        phase = circle.wrap(measured.times[labels == name], measured.period)
        order = np.argsort(phase, kind="stable")
        bins = codes(np.arange(len(order)) * min(len(order), 200) // len(order))
        block = values[labels == name][order]
        scores = (group_means(block, bins) - group_means(block, 0 * bins)) / spread
        image = axes.imshow(scores.T, aspect="auto", cmap="RdBu_r", vmin=-2, vmax=2, interpolation="nearest")
        ticks = np.linspace(0, bins.max(), 5 if len(names) == 1 else 3).round().astype(int)
        axes.set_xticks(ticks, [f"{phase[order][np.searchsorted(bins, tick)]:.0f}" for tick in ticks])
        axes.set(title=short(name, 14), yticks=[])
    blocks[0].set_ylabel(f"{values.shape[1]} features, by peak time")
    figure.supxlabel("Samples in time order (h)", size=10)
    figure.colorbar(image, ax=blocks, label="SDs from the mean", shrink=0.7)
