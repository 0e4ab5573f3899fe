"""Every feature's points and curves, packed small enough for a report to draw any of them on demand."""

from typing import Any

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, codes
from tissuetime.report.drawing import COLOURS
from tissuetime.report.measurements import Measurements
from tissuetime.report.tables import packed

_MOST_BYTES = 3_000_000
_FEWEST_POINTS, _MOST_POINTS = 48, 2000
_STEPS = 254  # a point is one byte, which is finer than the plot's pixels; the last value stands for a gap


def lookup_content(measured: Measurements, wanted: Array) -> dict[str, Any]:
    """The features' values and fitted curves, packed as JSON content for the report's script to draw.

    `wanted` are the features' indices, the most interesting first: past the size limit, the last are left out.
    """
    group_names, groups = np.unique(measured.labels, return_inverse=True)
    wanted = pd.unique(wanted)
    other_bytes = 4 * (len(group_names) * measured.basis.shape[1] + 4)
    points = int(np.clip(_MOST_BYTES // len(wanted) - other_bytes, _FEWEST_POINTS, _MOST_POINTS))
    rows = _spread_evenly(measured, points)
    places = wanted[: _MOST_BYTES // (len(rows) + other_bytes)]

    ends, steps = np.empty((len(places), 2)), np.empty((len(places), len(rows)), np.uint8)
    for part in chunks(len(places), 1_000_000 // len(rows)):
        ends[part], steps[part] = _in_steps(measured.values[np.ix_(rows, places[part])].T)
    return {
        "places": packed(places, "<u4"),
        "ends": packed(ends, "<f4"),
        "steps": packed(steps, "u1"),
        "weights": packed(measured.curves(places), "<f4"),
        "periods": packed(measured.periods_of(places), "<f4"),
        "basis": measured.basis.round(4).tolist(),
        "span": [measured.times.min(), measured.times.max()],
        "times": measured.times[rows].round(3).tolist(),
        "samples": [str(name)[:80] for name in measured.samples[rows]],
        "groups": groups[rows].tolist(),
        "group_names": group_names.tolist(),
        "all_samples": len(measured.samples),
        "axis": measured.axis,
        "colours": COLOURS,
    }


def _spread_evenly(measured: Measurements, count: int) -> Array:
    """At most `count` samples, from all through each group's times."""
    times = circle.wrap(measured.times, measured.period) if measured.period else measured.times
    order = np.lexsort([times, codes(measured.labels)])
    return np.asarray(order[np.linspace(0, len(order) - 1, min(count, len(order))).round().astype(int)])


def _in_steps(values: Array) -> tuple[Array, Array]:
    """Each row's least and greatest value, and its values as steps between them."""
    least, greatest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    shares = (values - least[:, None]) / np.maximum(greatest - least, 1e-12)[:, None]
    return np.c_[least, greatest], np.nan_to_num(np.rint(shares * _STEPS), nan=_STEPS + 1)
