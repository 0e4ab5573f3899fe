"""Features' curves over the cycle, and what samples say about time under them.

With curves h(t) . W and normal noise of precision P, the log likelihood of a sample x is, but for a constant,

    amplitude * h(t) . u  -  amplitude^2 / 2 * h(t)' J h(t),    u = W P x,    J = W P W'

where h(t) holds the cosine and sine of each harmonic. So a sample's scores u and the information J are all that is
needed, for its own time and for the amplitude and shift of its group.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, group_means, group_sums
from tissuetime.core.posterior import CIRCLE_POINTS, circle_grid
from tissuetime.modelling.bases import harmonic_design

HARMONICS = 2


def waves_at(cycles: Array, harmonics: int = HARMONICS) -> Array:
    """The cosine and sine of each harmonic at these times, on a last axis."""
    return harmonic_design(cycles, 1, harmonics)[..., 1:]


@dataclass(frozen=True)
class Curves:
    """Each feature's curve about its mesor, and the variance of independent noise about it."""

    waves: Array  # (waves, features): the coefficients of `waves_at`
    variances: Array  # (features,)

    def project(self, deviations: Array) -> "Projection":
        """The scores of samples (samples, features), given as deviations from the mesors. Gaps are integrated out."""
        count = len(self.waves)
        weighted = self.waves / self.variances
        products = (weighted[:, None] * self.waves).reshape(count**2, -1)
        information = (~np.isnan(deviations) @ products.T).reshape(-1, count, count)
        return Projection(np.nan_to_num(deviations) @ weighted.T, information)


@dataclass(frozen=True)
class Projection:
    """The sufficient statistics of samples under some curves."""

    scores: Array  # (..., samples, waves)
    information: Array  # (..., samples or 1, waves, waves)

    @property
    def harmonics(self) -> int:
        """How many the curves have."""
        return int(self.scores.shape[-1] // 2)

    def take(self, rows: Array) -> "Projection":
        """Of these samples, each of which has its own information."""
        return Projection(self.scores[rows], self.information[rows])

    def over(self, noise: Array) -> "Projection":
        """With each sample's noise variance multiplied by this."""
        return Projection(self.scores / noise[:, None], self.information / noise[:, None, None])

    def best_fit(self) -> Array:
        """Each sample's log likelihood where its cosines and sines are free: the most that any time could have."""
        waves = np.linalg.pinv(self.information, 1e-6, hermitian=True) @ self.scores[..., None]
        return np.asarray((waves[..., 0] * self.scores).sum(axis=-1) / 2)

    def log_likelihood(self, amplitude: Array | float = 1.0, points: int = CIRCLE_POINTS) -> Array:
        """Of each time on a grid, over that of no rhythm. Shape: (..., samples, points)."""
        grid = waves_at(circle_grid(1, points), self.harmonics).astype(self.scores.dtype)
        squares = ((grid @ self.information) * grid).sum(axis=-1)
        return np.asarray(amplitude * self.scores @ grid.T - amplitude**2 / 2 * squares)

    def at_times(self, cycles: Array, shifts: Array, levels: Array | None = None) -> "GroupLikelihood":
        """The likelihood of the amplitude and shift of a group whose times are known, and whose offsets are not.

        Samples with one code in `levels` share their offsets. Without it, all do.
        """
        levels = np.zeros(len(cycles), int) if levels is None else levels
        waves = waves_at(cycles[:, None] + shifts, self.harmonics)  # (samples, shifts, waves)
        waves -= group_means(waves.reshape(len(cycles), -1), levels)[levels].reshape(waves.shape)
        scores = self.scores - group_means(self.scores, levels)[levels]
        agreement = np.einsum("isw,iw->is", waves, scores)
        return GroupLikelihood(shifts, agreement, np.einsum("isw,isw->is", waves @ self.information, waves))


@dataclass(frozen=True)
class GroupLikelihood:
    """At each shift, the log likelihood of an amplitude a is a * agreement - a^2 * information / 2.

    Both have a row for each sample, and add up over them.
    """

    shifts: Array  # evenly spaced, and positive for a clock that is ahead of its times
    agreement: Array  # (samples, shifts)
    information: Array  # (samples, shifts)

    def totals(self) -> tuple[Array, Array]:
        """The whole group's agreement and information."""
        return self.agreement.sum(axis=0), self.information.sum(axis=0)

    def of(self, amplitude: Array | float) -> Array:
        """The log likelihood of this amplitude at each shift, over that of no rhythm."""
        agreement, information = self.totals()
        return np.asarray(amplitude * agreement - amplitude**2 * information / 2)

    def best(self) -> complex:
        """The likeliest amplitude and shift, as one complex number. The shifts must go round the cycle."""
        agreement, information = self.totals()
        return complex(self._maxima(agreement[None], information[None])[0])

    def best_without(self, blocks: Array, count: int) -> Array:
        """The same without each of `count` blocks of samples in turn, for a jackknife."""
        left = []
        for by_sample in (self.agreement, self.information):
            sums = np.zeros((count, len(self.shifts)))
            sums[: blocks.max() + 1] = group_sums(by_sample, blocks)
            left.append(by_sample.sum(axis=0) - sums)
        return self._maxima(*left)

    def _maxima(self, agreement: Array, information: Array) -> Array:
        """Each row's maximum is placed between the shifts by a parabola."""
        information = np.maximum(information, 1e-12)
        z_scores = agreement / np.sqrt(information)
        near = (z_scores.argmax(axis=1)[:, None] + [-1, 0, 1]) % len(self.shifts)
        before, top, after = np.take_along_axis(z_scores, near, 1).T
        step = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-300)
        weights = np.c_[step * (step - 1) / 2, 1 - step**2, step * (step + 1) / 2]
        amplitude = (np.take_along_axis(agreement / information, near, 1) * weights).sum(axis=1)
        shift = self.shifts[near[:, 1]] + step / len(self.shifts)
        return np.asarray(amplitude * np.exp(2j * np.pi * shift))
