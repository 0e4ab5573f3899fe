"""Marker genes of known peak order, and the evidence that they follow a clock."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.circle import TURN

_SHUFFLES, _RESAMPLES = 1999, 200


@dataclass(frozen=True)
class Markers:
    """The features whose peak times are known, with their values in each sample."""

    columns: Array  # places among the features
    peaks: Array  # radians
    scores: Array  # (samples, markers): less the covariates, at unit length
    trusted: bool = False  # the user's own set the origin without a test
    reading: Array | None = None  # (samples, 2): where a bundled model puts each sample, if one fits

    @classmethod
    def of(cls, columns: Array, peaks: Array, residuals: Array, trusted: bool, reading: Array | None) -> "Markers":
        """The markers in these columns of `residuals` (samples, features), with gaps at zero and at unit length."""
        values = np.nan_to_num(residuals[:, columns])
        return cls(columns, peaks, ratio(values, np.linalg.norm(values, axis=0), 0.0), trusted, reading)

    def rows(self, keep: Array) -> "Markers":
        """The markers in the chosen samples, centred and scaled again."""
        reading = None if self.reading is None else self.reading[keep]
        centred = self.scores[keep] - self.scores[keep].mean(axis=0)
        return replace(self, scores=ratio(centred, np.linalg.norm(centred, axis=0), 0.0), reading=reading)

    @property
    def span_a_plane(self) -> bool:
        """Whether the markers' peaks differ enough to fix an angle."""
        return span_a_plane(self.peaks)

    def angles(self) -> Array:
        """Each sample's angle, from the model's reading or else by least squares on the markers' known peaks."""
        if self.reading is not None:
            return circle.to_time(self.reading, TURN)
        return circle.to_time(self.scores @ np.linalg.pinv(circle.to_point(self.peaks, TURN)).T, TURN)


def span_a_plane(peaks: Array) -> bool:
    """Whether these peaks can fix an angle. Ones together, or half a cycle apart, cannot tell morning from evening."""
    return len(peaks) >= 2 and circle.concentration(2 * peaks, TURN) < 0.95


def pattern_p(markers: Markers) -> float:
    """Whether the markers correlate as their peak order implies: a test that permutes the peaks among them."""
    correlations = markers.scores.T @ markers.scores
    off_diagonal = ~np.eye(len(markers.peaks), dtype=bool)
    correlations = (correlations - correlations[off_diagonal].mean()) * off_diagonal
    shuffled = np.random.default_rng(0).permuted(np.tile(markers.peaks, (_SHUFFLES, 1)), axis=1)
    points = circle.to_point(np.vstack([markers.peaks, shuffled]), TURN)
    match = (correlations @ points * points).sum(axis=(1, 2))
    return float(np.mean(match >= match[0] - 1e-12))


@dataclass(frozen=True)
class Shares:
    """Of a marker's variance, the part that it shares with the others as a clock would make it."""

    mean: float
    lower: float  # one-sided 95% bounds, by resampling the samples
    weaker_axis_lower: float  # for markers that peak along the axis of the plane on which samples differ least


def pattern_shares(markers: Markers) -> Shares:
    """Estimate the share of the markers' variance that follows their peak order, with bootstrap lower bounds.

    Two markers whose peaks point along u and v correlate by u' S v, plus a constant for whatever lifts all of them.
    S is fitted to all pairs. Round a whole cycle it is the share times the identity. At one time of day, or where the
    clock has stopped, the genes may still move together, but along one axis only.
    """
    first, second = np.triu_indices(len(markers.peaks), 1)
    points = circle.to_point(markers.peaks, TURN)
    (x, y), (other_x, other_y) = points[first].T, points[second].T
    design = np.c_[x * other_x, x * other_y + y * other_x, y * other_y, np.ones(len(x))]
    weights = np.zeros((3, len(points), len(points)))
    weights[:, first, second] = np.linalg.pinv(design)[:3]

    scores, count = markers.scores, len(markers.scores)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    entries = np.array([np.tensordot(weights, _correlations(scores, times)) for times in (np.ones(count), *draws)])
    shares = entries[:, [[0, 1], [1, 2]]]  # (1 + resamples, 2, 2)

    mean = np.trace(shares, axis1=1, axis2=2) / 2
    weaker_axis = np.linalg.eigh(shares[0])[1][:, 0]
    weaker = shares @ weaker_axis @ weaker_axis
    return Shares(float(mean[0]), float(np.quantile(mean[1:], 0.05)), float(np.quantile(weaker[1:], 0.05)))


def _correlations(scores: Array, times_drawn: Array) -> Array:
    centred = (scores - np.average(scores, axis=0, weights=times_drawn)) * np.sqrt(times_drawn)[:, None]
    scaled = ratio(centred, np.linalg.norm(centred, axis=0), 0.0)
    return np.asarray(scaled.T @ scaled)
