"""Batches or groups whose reported times disagree with the rest.

Such a group's genes are those of other samples reported some days later or earlier. Its labels may be off, or its
tissue; the data cannot say which, nor which side is right.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, principal_components, standardised
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.study.diagnostics.columns import SheetColumn

_FEWEST, _MOST_LABELS, _MOST_SAMPLES = 6, 50, 2000
_TRIALS = np.linspace(-2, 2, 33)  # in SDs of the reported times
_LEAST_GAP = 0.5  # the same
_LEAST_GAIN = 8.0  # in log likelihood: p is under 0.0001 for each label that is tried
_LIKE_TIME = 0.8  # of what a free offset for each gene would gain. A plate's own offsets gain far less as a gap in time
_MAJORITY = 2 / 3


@dataclass(frozen=True)
class Disagreement:
    """A batch or group whose genes put it `gap` ahead of other samples with the same reported time."""

    column: str
    label: str
    gap: float  # how far its tissue is ahead of other samples' with the same reported time
    members: Array  # a mask
    gain: float

    @property
    def share(self) -> float:
        """The share of all samples that are in the group."""
        return float(self.members.mean())

    @property
    def chance_right(self) -> float:
        """The probability that this group's labels are the right ones. The larger side is much likelier to be."""
        return self.share**2 / (self.share**2 + (1 - self.share) ** 2)

    @property
    def corrections(self) -> Array:
        """What to add to each reported time, so that both sides count from one origin."""
        return np.asarray(self.gap * (self.members - self.chance_right))

    @property
    def origin_variance(self) -> float:
        """The variance added to every time by not knowing which side's labels are right."""
        return self.gap**2 * self.chance_right * (1 - self.chance_right)

    @property
    def flagged(self) -> Array:
        """A mask of the samples to flag: the smaller side, or both if they are of about one size."""
        return np.asarray(self.members | (1 - self.share < _MAJORITY))


def disagreement(values: Array, reported: Array, usable: Array, columns: list[SheetColumn]) -> Disagreement | None:
    """The label, among the columns', whose samples' reported times disagree most plainly with the rest; or None."""
    rows = np.flatnonzero(usable)[:: -(-int(usable.sum()) // _MOST_SAMPLES)]
    scores, days = panel_scores(values[rows]), standardised(reported[rows])
    found = []
    for column in columns:
        labels, counts = np.unique(column.labels[rows], return_counts=True)
        tried = (labels != "") & (counts >= _FEWEST) & (counts <= len(rows) / 2)
        for label in labels[tried] if len(labels) <= _MOST_LABELS else ():
            gap, gain = _gap(scores, days, column.labels[rows] == label)
            if abs(gap) >= _LEAST_GAP and gain > _LEAST_GAIN:
                gap *= float(reported[rows].std())
                found.append(Disagreement(column.name, str(label), gap, column.labels == label, gain))
    return max(found, key=lambda one: one.gain, default=None)


def panel_scores(values: Array) -> Array:
    """The genes' z-scores, or their leading components: the likelihood needs many more samples than genes."""
    scores, most = standardised(values), len(values) // 6
    return scores if scores.shape[1] <= most else standardised(principal_components(np.nan_to_num(scores), most)[0])


def _gap(scores: Array, days: Array, members: Array) -> tuple[float, float]:
    """The shift of the members' days that fits best, and its gain. Both are zero unless it is like one in time."""
    plain = np.vander(days, 4)
    before = _log_likelihood(plain, scores)
    by_offsets = _log_likelihood(np.c_[plain, members], scores) - before
    if by_offsets < _LEAST_GAIN / 2:
        return 0.0, 0.0
    gains = np.array([_log_likelihood(np.vander(days + gap * members, 4), scores) for gap in _TRIALS]) - before
    # Offsets have a parameter for each gene, and gain half a unit for each by chance.
    is_like_time = gains.max() > _LIKE_TIME * (by_offsets - (scores.shape[1] - 1) / 2)
    return (float(_TRIALS[gains.argmax()]), float(gains.max())) if is_like_time else (0.0, 0.0)


def _log_likelihood(design: Array, scores: Array) -> float:
    residuals = np.nan_to_num(residuals_of(design, scores))
    scatter = residuals.T @ residuals
    return float(-len(design) / 2 * np.linalg.slogdet(scatter + 1e-6 * np.trace(scatter) * np.eye(len(scatter)))[1])
