"""The three ways in which the default finds a cycle."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.ordering.markers import Markers
from tissuetime.ordering.prepare import Prepared
from tissuetime.ordering.search import behind_other_factors, refitted_angles, search, select_features

Way = Literal["sinusoids", "ring", "markers"]


@dataclass(frozen=True)
class Cycle:
    way: Way
    angles: Array
    scores: Array  # the features that it was sought in, at unit length
    selected: Array  # which of those follow it best
    merit: float

    @property
    def values(self) -> Array:
        return self.scores[:, self.selected]


def find(way: Way, data: Prepared, markers: Markers | None = None, residuals: Array | None = None) -> Cycle | None:
    """None where the data do not allow that way."""
    if way == "sinusoids":
        found = search(data)
        return None if found is None else Cycle(way, found.angles, data.scores(), found.selected, found.score)
    if way == "ring":
        if (hidden := behind_other_factors(data)) is None:
            return None
        cleared, found, evidence = hidden
        return Cycle(way, found.angles, cleared.scores(), found.selected, evidence)
    if markers is None or residuals is None or not markers.span_a_plane:
        return None
    own = markers.scores(residuals).astype(np.float32)
    everything = np.c_[own, data.scores()[:, ~np.isin(data.columns[: data.scores().shape[1]], markers.columns)]]
    angles = circle.to_time(markers.points(residuals), TURN)[None]
    for scores in (own, own, everything):
        angles = refitted_angles(scores, angles)
    return Cycle(way, angles[0].astype(float), everything, select_features(everything, angles).of(0), 0.0)


def disagreement(first: Array, second: Array) -> float:
    """The mean distance between two orderings after the best alignment, in turns."""
    return circle.alignments(first, second, TURN)[0][0] / TURN
