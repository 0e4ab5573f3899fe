"""Features' curves over the cycle, and what samples say about time under them.

With curves h(t) . W and normal noise of precision P, the log likelihood of a sample x is, but for a constant,

    amplitude * h(t) . u  -  amplitude^2 / 2 * h(t)' J h(t),    u = W P x,    J = W P W'

where h(t) holds the cosine and sine of each harmonic. So a sample's scores u and the information J are all that is
needed, for its own time and for the amplitude and shift of its group.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, missing_patterns
from tissuetime.core.posterior import CIRCLE_POINTS, circle_grid
from tissuetime.modelling.bases import harmonic_design

HARMONICS = 2


def waves_at(cycles: Array) -> Array:
    """The cosine and sine of each harmonic at these times, on a last axis."""
    return harmonic_design(cycles, 1, HARMONICS)[..., 1:]


@dataclass(frozen=True)
class Curves:
    """Each feature's curve about its mesor, and the covariance of samples about the curves."""

    waves: Array  # (waves, features): the coefficients of `waves_at`
    covariance: Array  # (features, features)

    def project(self, deviations: Array) -> "Projection":
        """The scores of samples (samples, features), given as deviations from the mesors. Gaps are integrated out."""
        count = len(self.waves)
        scores, information = np.zeros((len(deviations), count)), np.zeros((len(deviations), count, count))
        for rows, present in missing_patterns(deviations):
            weights = np.linalg.solve(self.covariance[np.ix_(present, present)], self.waves[:, present].T)
            scores[rows] = deviations[np.ix_(rows, present)] @ weights
            information[rows] = self.waves[:, present] @ weights
        return Projection(scores, information)


@dataclass(frozen=True)
class Projection:
    """The sufficient statistics of samples under some curves."""

    scores: Array  # (..., samples, waves)
    information: Array  # (..., samples or 1, waves, waves)

    def log_likelihood(self, amplitude: float = 1.0, points: int = CIRCLE_POINTS) -> Array:
        """Of each time on a grid, over that of no rhythm. Shape: (..., samples, points)."""
        grid = waves_at(circle_grid(1, points)).astype(self.scores.dtype)
        squares = ((grid @ self.information) * grid).sum(axis=-1)
        return np.asarray(amplitude * self.scores @ grid.T - amplitude**2 / 2 * squares)

    def at_times(self, cycles: Array, shifts: Array) -> "GroupLikelihood":
        """The likelihood of the amplitude and shift of a group whose times are known, and whose offsets are not."""
        waves = waves_at(cycles + shifts[:, None])  # (shifts, samples, waves)
        waves -= waves.mean(axis=1, keepdims=True)  # the offsets take up the mean
        weighted = (waves[..., None, :] @ self.information)[..., 0, :]
        return GroupLikelihood(np.einsum("siw,iw->s", waves, self.scores), np.einsum("siw,siw->s", weighted, waves))


@dataclass(frozen=True)
class GroupLikelihood:
    """At each shift, the log likelihood of an amplitude a is a * agreement - a^2 * information / 2."""

    agreement: Array  # (shifts,)
    information: Array  # (shifts,)

    def of(self, amplitude: Array | float) -> Array:
        """The log likelihood of this amplitude at each shift, over that of no rhythm."""
        return np.asarray(amplitude * self.agreement - amplitude**2 * self.information / 2)
