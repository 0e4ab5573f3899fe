"""Plots that several reports use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means, observed_sd
from tissuetime.core.curves import harmonic_design, least_squares

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], COLOURS[-1]
_MARKERS = "o^sDvP"
_MOST_POINTS = 20_000


def short(name: object, length: int = 22) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= length else text[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def feature_names(table: pd.DataFrame) -> pd.Series:
    """Each feature's symbol where it has one, or else its id."""
    return table["symbol"].where(table["symbol"] != "", table["feature"]) if "symbol" in table else table["feature"]


def dots(axes: Axes, x: Any, y: Any, **style: Any) -> Any:
    """A scatter that stays light and legible at any number of points."""
    step = -(-len(x) // _MOST_POINTS) or 1
    if "c" in style:
        style["c"] = np.asarray(style["c"])[::step]
    style = {"s": float(np.clip(3000 / max(len(x), 1), 3, 26)), "alpha": 0.75, "linewidths": 0} | style
    return axes.scatter(np.asarray(x)[::step], np.asarray(y)[::step], rasterized=len(x) > 600, **style)


def dots_by_label(axes: Axes, x: Array, y: Array, labels: Array, names: Sequence[str] | None = None) -> None:
    for place, name in enumerate(np.unique(labels) if names is None else names):
        if (chosen := labels == name).any():
            style = {"color": COLOURS[place % len(COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}
            dots(
                axes,
                x[chosen],
                y[chosen],
                label=short(name or "(none)").replace("_", "\u200b_", 1),
                s=float(np.clip(3000 / len(x), 3, 26)),
                **style,
            )


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        figure.legend(
            handles, labels, loc="outside lower center", ncols=min(len(labels), 2 + (max(map(len, labels)) < 14))
        )


def dial(figure: Figure, period: float, *place: int) -> Any:
    """Polar axes that read as a clock does."""
    axes: Any = figure.add_subplot(*(place or (1, 1, 1)), projection="polar")
    axes.set_theta_zero_location("N")
    axes.set_theta_direction(-1)
    axes.set_xticks(np.arange(8) * np.pi / 4, [f"{period * step / 8:.3g}" for step in range(8)])
    axes.grid(alpha=0.3)
    return axes


def clock_face(figure: Figure, estimates: pd.DataFrame, period: float, doubtful: Array) -> None:
    """Each sample as a dot with its interval as an arc; the surest samples are outermost."""
    axes = dial(figure, period)
    table = estimates.assign(doubtful=doubtful, width=estimates["upper"] - estimates["lower"]).dropna(subset="time")
    table = table.iloc[:: -(-len(table) // 5000) or 1].sort_values("width")
    radius = np.linspace(1, 0.35 if len(table) > 8 else 1 - 0.08 * len(table), len(table))
    colours = np.where(table["doubtful"], ORANGE, BLUE)
    for row in range(0, len(table), -(-len(table) // 60) or 1):
        arc = circle.to_angle(np.linspace(table["lower"].iloc[row], table["upper"].iloc[row], 40), period)
        axes.plot(arc, np.full(40, radius[row]), color=colours[row], alpha=0.25 if len(table) > 12 else 0.6, lw=1.2)
    labels = np.where(table["doubtful"], "doubtful", "estimate")
    dots_by_label(axes, circle.to_angle(table["time"], period), radius, labels, ["estimate", "doubtful"])
    axes.set(yticks=[], ylim=(0, 1.06))
    legend(figure, axes)


def error_curves(figure: Figure, errors: Mapping[str, Array], period: float | None) -> None:
    axes, shares = figure.subplots(), np.linspace(0, 1, 201)
    for place, (name, error) in enumerate(errors.items()):
        axes.plot(np.nanquantile(error, shares), shares, label=short(name), ls=("-", "--", "-.")[place % 3])
    if period:
        axes.plot([0, period / 2], [0, 1], color=GREY, ls=":", label="guessing")
    axes.set(xlabel="Error (h)" if period else "Error", ylabel="Share of samples within it", ylim=(0, 1.02))
    legend(figure, axes)


def panels(figure: Figure, count: int, share_x: bool = True) -> list[Axes]:
    columns = min(count, 2)
    grid = list(figure.subplots(-(-count // columns), columns, sharex=share_x, squeeze=False).ravel())
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def panels_size(count: int) -> tuple[float, float]:
    return 4.6, 0.9 + 1.45 * -(-count // 2)


def feature_curves(
    figure: Figure,
    values: pd.DataFrame,
    times: Array,
    period: float,
    groups: Array | None = None,
    harmonics: int = 1,
    own_periods: Array | None = None,
) -> None:
    """Each column of `values` against time, folded on its period, with a curve for each group."""
    labels = np.full(len(times), "") if groups is None else groups
    periods = np.full(values.shape[1], period) if own_periods is None else np.nan_to_num(own_periods, nan=period)
    for axes, (name, column), cycle in zip(
        panels(figure, len(periods), own_periods is None), values.items(), periods, strict=True
    ):
        dots_by_label(axes, circle.wrap(times, cycle), column.to_numpy(), labels)
        grid = np.linspace(0, cycle, 60)
        for place, label in enumerate(np.unique(labels)):
            design = harmonic_design(times[labels == label], cycle, harmonics)
            fit = least_squares(design, column.to_numpy()[labels == label, None])
            if fit.rank[0] == design.shape[1]:
                curve = harmonic_design(grid, cycle, harmonics) @ fit.coefficients
                axes.plot(grid, curve, color=COLOURS[place % len(COLOURS)])
        axes.set(title=short(name), xticks=[float(f"{tick:.3g}") for tick in np.linspace(0, cycle, 5)])
    figure.supylabel("log2 value", size=10)
    figure.axes[-1].set_xlabel("Time (h)")
    if groups is not None:
        legend(figure, figure.axes[0])


def heat_map(figure: Figure, values: Array, times: Array, period: float, groups: Array | None = None) -> None:
    """Features (already sorted by peak time) against samples in time order, one block for each group."""
    labels = np.full(len(times), "") if groups is None else groups
    names = np.unique(labels)
    blocks = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(blocks, names, strict=True):
        phase = circle.wrap(times[labels == name], period)
        order = np.argsort(phase, kind="stable")
        bins = codes(np.arange(len(order)) * min(len(order), 200) // len(order))
        block = values[labels == name][order]
        scores = (group_means(block, bins) - group_means(block, 0 * bins)) / _spread(values)
        image = axes.imshow(scores.T, aspect="auto", cmap="RdBu_r", vmin=-2, vmax=2, interpolation="nearest")
        ticks = np.linspace(0, bins.max(), 5 if len(names) == 1 else 3).round().astype(int)
        axes.set_xticks(ticks, [f"{phase[order][np.searchsorted(bins, tick)]:.0f}" for tick in ticks])
        axes.set(title=short(name, 14), yticks=[])
    blocks[0].set_ylabel(f"{values.shape[1]} features, by peak time")
    figure.supxlabel("Samples in time order (h)", size=10)
    figure.colorbar(image, ax=blocks, label="SDs from the mean", shrink=0.7)


def _spread(values: Array) -> Array:
    return np.asarray(observed_sd(values) + 1e-12)
