"""Plots that several reports use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
BLUE, ORANGE, GREY = COLOURS[0], COLOURS[1], COLOURS[-1]
_MARKERS = "o^sDvP"
_MOST_POINTS, _MOST_NAMED = 20_000, 5000
_NAMES: WeakKeyDictionary[Any, Array] = WeakKeyDictionary()  # of each scatter's dots


def short(name: object, length: int = 22) -> str:
    """A name as a plot's label: unprintable characters become spaces, and a long one is cut with an ellipsis."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= length else text[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def feature_names(table: pd.DataFrame) -> pd.Series:
    """Each feature's symbol where it has one, or else its id."""
    return table["symbol"].where(table["symbol"] != "", table["feature"]) if "symbol" in table else table["feature"]


def dots(axes: Axes, x: Any, y: Any, samples: Any = None, **style: Any) -> Any:
    """A scatter that stays light and legible at any number of points. Pointing at one gives its name in `samples`."""
    step = -(-len(x) // _MOST_POINTS) or 1
    if "c" in style:
        style["c"] = np.asarray(style["c"])[::step]
    style = {"s": float(np.clip(3000 / max(len(x), 1), 3, 26)), "alpha": 0.75, "linewidths": 0} | style
    drawn = axes.scatter(np.asarray(x)[::step], np.asarray(y)[::step], rasterized=len(x) > 600, **style)
    if samples is not None:
        _NAMES[drawn] = np.asarray(samples)[::step]
    return drawn


def named_points(figure: Figure) -> list[tuple[str, float, float]]:
    """Each named dot of a laid-out figure, with its place from the top left as shares of the width and height."""
    scatters = [drawn for axes in figure.axes for drawn in axes.collections if drawn in _NAMES]
    if sum(len(_NAMES[drawn]) for drawn in scatters) > _MOST_NAMED:
        return []
    points = []
    for drawn in scatters:
        to_shares = drawn.get_offset_transform() - figure.transFigure
        places = to_shares.transform(np.ma.filled(drawn.get_offsets(), np.nan))
        points += [
            (short(name, 80), round(across, 3), round(1 - up, 3))
            for name, (across, up) in zip(_NAMES[drawn], places.tolist(), strict=True)
            if np.isfinite(across + up)
        ]
    return points


def dots_by_label(
    axes: Axes, x: Array, y: Array, labels: Array, names: Sequence[str] | None = None, *, samples: Any
) -> None:
    """Draw a scatter plot with a colour and marker for each label, in the order of `names` if given."""
    for place, name in enumerate(np.unique(labels) if names is None else names):
        if (chosen := labels == name).any():
            style = {"color": COLOURS[place % len(COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}
            dots(
                axes,
                x[chosen],
                y[chosen],
                np.asarray(samples)[chosen],
                label=short(name or "(none)").replace("_", "\u200b_", 1),
                s=float(np.clip(3000 / len(x), 3, 26)),
                **style,
            )


def legend(figure: Figure, axes: Axes) -> None:
    """Put the legend of these axes below the figure, if anything on them has a label."""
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


def clock_face(figure: Figure, estimates: pd.DataFrame, period: float, unreliable: Array) -> None:
    """Each sample as a dot with its interval as an arc; the surest samples are outermost."""
    axes = dial(figure, period)
    table = estimates.assign(unreliable=unreliable, width=estimates["upper"] - estimates["lower"]).dropna(subset="time")
    table = table.iloc[:: -(-len(table) // 5000) or 1].sort_values("width")
    radius = np.linspace(1, 0.35 if len(table) > 8 else 1 - 0.08 * len(table), len(table))
    colours = np.where(table["unreliable"], ORANGE, BLUE)
    for row in range(0, len(table), -(-len(table) // 60) or 1):
        arc = circle.to_angle(np.linspace(table["lower"].iloc[row], table["upper"].iloc[row], 40), period)
        axes.plot(arc, np.full(40, radius[row]), color=colours[row], alpha=0.25 if len(table) > 12 else 0.6, lw=1.2)
    labels = np.where(table["unreliable"], "unreliable", "estimate")
    dots_by_label(
        axes,
        circle.to_angle(table["time"], period),
        radius,
        labels,
        ["estimate", "unreliable"],
        samples=table["sample"],
    )
    axes.set(yticks=[], ylim=(0, 1.06))
    legend(figure, axes)


def error_curves(figure: Figure, errors: Mapping[str, Array], period: float | None) -> None:
    """Draw the cumulative distribution of each set of absolute errors, and on a cycle that of guessing."""
    axes, shares = figure.subplots(), np.linspace(0, 1, 201)
    for place, (name, error) in enumerate(errors.items()):
        axes.plot(np.nanquantile(error, shares), shares, label=short(name), ls=("-", "--", "-.")[place % 3])
    if period:
        axes.plot([0, period / 2], [0, 1], color=GREY, ls=":", label="guessing")
    axes.set(xlabel="Error (h)" if period else "Error", ylabel="Share of samples within it", ylim=(0, 1.02))
    legend(figure, axes)


def _panels_across(count: int) -> int:
    return 1 if count == 1 else 2 if count <= 4 else 3


def panels(figure: Figure, count: int, share_x: bool = True) -> list[Axes]:
    """Add `count` axes to a figure, in a grid of up to three columns, and return them row by row."""
    columns = _panels_across(count)
    grid = list(figure.subplots(-(-count // columns), columns, sharex=share_x, squeeze=False).ravel())
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def panels_size(count: int) -> tuple[float, float]:
    """The width and height, in inches, of a figure that holds `count` panels."""
    columns = _panels_across(count)
    return 4.6 if columns < 3 else 5.6, max(0.9 + 1.45 * -(-count // columns), 3.4)


def strips(axes: Axes, values: Array, groups: Array, samples: pd.Series) -> None:
    """A row of dots for each group, spread a little so that equal values all show."""
    names = np.unique(groups)
    for place, name in enumerate(names):
        own = groups == name
        spread = place + np.linspace(-0.25, 0.25, own.sum() + 2)[1:-1]
        dots(axes, values[own], spread, samples[own], color=COLOURS[place % len(COLOURS)])
    axes.set_yticks(range(len(names)), [short(name, 16) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
