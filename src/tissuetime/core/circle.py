"""Arithmetic on a cycle of a given period."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tissuetime.core.arrays import Array

TURN = 2 * np.pi  # the period of an angle in radians


def wrap(time: ArrayLike, period: float) -> Array:
    """Times in [0, period). The remainder of a tiny negative number rounds up to the period itself."""
    wrapped = np.mod(time, period)
    return np.where(wrapped >= period, 0.0, wrapped)


def difference(a: ArrayLike, b: ArrayLike, period: float | None) -> Array:
    """`a - b` the short way round; on a line (no period) the plain difference."""
    plain = np.asarray(np.subtract(a, b))
    return plain if period is None else wrap(plain + period / 2, period) - period / 2


def distance(a: ArrayLike, b: ArrayLike, period: float | None) -> Array:
    """The absolute difference between times, the short way round the cycle; on a line if there is no period."""
    return np.asarray(np.abs(difference(a, b, period)))


def to_angle(time: ArrayLike, period: float) -> Array:
    """Times as angles in radians, with one period as a full turn. They are not wrapped."""
    return np.asarray(np.asarray(time, float) * (2 * np.pi / period))


def to_point(time: ArrayLike, period: float) -> Array:
    """The cosine and sine of each time, on a last axis."""
    angle = to_angle(time, period)
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def to_time(point: Array, period: float) -> Array:
    """The time in whose direction each (cosine, sine) pair points."""
    return wrap(np.arctan2(point[..., 1], point[..., 0]) * period / (2 * np.pi), period)


def concentration(time: ArrayLike, period: float) -> float:
    """The mean resultant length: 0 for times spread evenly round the cycle, and 1 for times all alike."""
    return float(np.linalg.norm(to_point(time, period).mean(axis=0)))


def median(time: Array, period: float) -> float:
    """The time with the least total distance to all the others. Running sums make it n log n."""
    ordered = np.sort(wrap(time, period))
    count = len(ordered)
    twice = np.r_[ordered, ordered + period]
    running = np.r_[0, np.cumsum(twice)]
    start = np.arange(count)
    split = np.minimum(np.searchsorted(twice, ordered + period / 2), start + count)
    ahead = running[split] - running[start] - (split - start) * ordered
    behind = (start + count - split) * (ordered + period) - (running[start + count] - running[split])
    return float(ordered[np.argmin(ahead + behind)])


def largest_gap(time: Array, period: float) -> float:
    """The longest stretch of the cycle with no sample in it."""
    ordered = np.sort(wrap(time, period))
    return float(np.diff(np.r_[ordered, ordered[0] + period]).max())


@dataclass(frozen=True)
class Alignment:
    """A reflection (direction -1) and then a rotation."""

    direction: int
    shift: float
    period: float

    def __call__(self, time: ArrayLike) -> Array:
        return wrap(self.direction * np.asarray(time) + self.shift, self.period)


def alignments(estimate: Array, truth: Array, period: float) -> list[tuple[float, Alignment]]:
    """The best rotation for each direction with its mean error, the better first."""
    both = [Alignment(way, median(truth - way * estimate, period), period) for way in (1, -1)]
    return sorted(((float(distance(turn(estimate), truth, period).mean()), turn) for turn in both), key=lambda x: x[0])


def align(estimate: Array, truth: Array, period: float) -> Alignment:
    """The rotation and reflection with the least mean error."""
    return alignments(estimate, truth, period)[0][1]


def clock_face(hours: float) -> str:
    """Hours as a 24 h time of day, to the nearest minute: 25.5 gives "01:30"."""
    minutes = round(hours * 60) % (24 * 60)
    return f"{minutes // 60:02}:{minutes % 60:02}"
