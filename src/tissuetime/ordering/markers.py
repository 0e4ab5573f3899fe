"""Marker genes of known peak order, which fix the direction and origin of an ordering."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.circle import TURN

# Hours after the peak of BMAL1's transcript, on a 24 h cycle.
CLOCK_GENES = {
    "BMAL1": 0.0, "CLOCK": 0.5, "NPAS2": 1.0, "NR1D1": 8.0, "DBP": 11.0, "NR1D2": 11.0, "CIART": 11.5, "PER3": 12.0,
    "PER1": 12.5, "TEF": 13.0, "CRY2": 13.0, "HLF": 14.0, "PER2": 15.5, "CRY1": 20.0, "RORC": 20.0, "NFIL3": 23.0,
}  # fmt: skip
FEWEST_CLOCK_GENES = 6


def clock_gene_peaks(period: float) -> dict[str, float]:
    """In hours; none unless the cycle is circadian."""
    return {gene: hours * period / 24 for gene, hours in CLOCK_GENES.items()} if 20 <= period <= 28 else {}


@dataclass(frozen=True)
class Markers:
    columns: Array
    peaks: Array  # radians
    trusted: bool = False  # the user's own are used without a test

    def among(self, columns: Array) -> "Markers":
        kept = np.isin(self.columns, columns)
        return Markers(self.columns[kept], self.peaks[kept], self.trusted)

    @property
    def span_a_plane(self) -> bool:
        """Markers that all peak together, or half a cycle apart, cannot tell morning from evening."""
        return len(self.peaks) >= 2 and circle.concentration(2 * self.peaks, TURN) < 0.95

    def scores(self, residuals: Array) -> Array:
        values = np.nan_to_num(residuals[:, self.columns])
        return ratio(values, np.linalg.norm(values, axis=0), 0.0)

    def points(self, residuals: Array) -> Array:
        """Each sample's (cosine, sine), by least squares on the markers' known peaks."""
        return np.asarray(self.scores(residuals) @ np.linalg.pinv(circle.to_point(self.peaks, TURN)).T)

    def pattern_p(self, residuals: Array) -> float:
        """Whether the markers correlate as their peak order implies: a test that permutes the peaks among them."""
        scores = self.scores(residuals)
        correlations = scores.T @ scores
        off_diagonal = ~np.eye(len(self.peaks), dtype=bool)
        correlations = (correlations - correlations[off_diagonal].mean()) * off_diagonal
        shuffled = np.random.default_rng(0).permuted(np.tile(self.peaks, (1999, 1)), axis=1)
        points = circle.to_point(np.vstack([self.peaks, shuffled]), TURN)
        match = (correlations @ points * points).sum(axis=(1, 2))
        return float(np.mean(match >= match[0] - 1e-12))
