"""Each gene's curve over the cycle, and how samples scatter round the curves.

    x = level + mesor + curve(t) + subject + noise,    subject ~ N(0, between),    noise ~ Student-t(0, within)

The level is free in every sample, so only differences between genes count.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.posterior import CIRCLE_POINTS, circle_grid
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.phase.curves import HARMONICS

MOST_FEATURES = 1000
_TERMS = 1 + 2 * HARMONICS
_MOST_COMPONENTS = 200


def _are_weights(weights: Sequence[float] | Array, count: int) -> bool:
    return bool(0 < len(weights) == count <= _MOST_COMPONENTS and np.min(weights) > 0 and np.max(weights) < 1e9)


class MixtureGrid(msgspec.Struct, frozen=True):
    """How much noisier a new sample may be, and how large its unknown offsets. `likelihood` averages over both."""

    noises: tuple[float, ...] = (0.8, 1.6, 4.0)  # times the training noise: as clean, somewhat worse, and poor
    further_noises: tuple[float, ...] = (10.0, 100.0)  # which several draws can show, since they share their offsets
    # Times the offsets' covariance: from the same assay to one with nothing in common.
    platforms: tuple[float, ...] = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 256, 2000)
    platform_weights: tuple[float, ...] = (1,) * 12
    # Differences between training subjects include their batches, which a new study does not share.
    subject_share: float = 0.55
    stretch: float = 0.05  # platforms also differ in their range: arrays compress what sequencing spreads out
    usual_platform: float = 0.25  # the size that is assumed where only one is used, as in filling gaps
    familiar_platform: float = 0.0  # the size against which a sample's misfit is measured

    def __post_init__(self) -> None:
        sizes = (*self.platforms, self.subject_share, self.stretch, self.usual_platform, self.familiar_platform)
        noises = (*self.noises, *self.further_noises)
        in_range = all(0 <= size < 1e9 for size in sizes) and all(1e-6 < noise < 1e9 for noise in noises)
        counted = 0 < len(self.noises) <= _MOST_COMPONENTS and _are_weights(self.platform_weights, len(self.platforms))
        if not (in_range and counted):
            raise ValueError("the mixture components are out of range")


class Scenarios(msgspec.Struct, frozen=True):
    """What a new sample's lab and tissue may be like: the amplitude of the whole clock, and each gene's offset."""

    weights: Array  # (scenarios,)
    amplitudes: Array  # (scenarios,); 1 is that of the curves, and 0 a stopped clock
    offsets: Array  # (scenarios, genes)
    mean_times: Array | None = None  # (scenarios, 2): the mean cosine and sine of a cohort's times; None for any time

    def __post_init__(self) -> None:
        count = len(self.offsets)
        if not (self.offsets.ndim == 2 and self.amplitudes.shape == (count,) and _are_weights(self.weights, count)):
            raise ValueError("the scenarios' arrays do not agree in shape")
        if self.mean_times is not None and not (self.mean_times.shape == (count, 2) and self._lengths.max() < 1):
            raise ValueError("the scenarios' times are out of range")

    @property
    def _lengths(self) -> Array:
        return np.asarray(np.linalg.norm(np.asarray(self.mean_times), axis=1, keepdims=True))

    def log_time_priors(self) -> Array:
        """In each scenario, the von Mises prior on a sample's time, over a flat one. Shape: (scenarios, grid)."""
        if self.mean_times is None:
            return np.zeros((len(self.weights), CIRCLE_POINTS))
        # The concentration that gives this mean length, by the approximation of Banerjee et al. (2005).
        gain = (2 - self._lengths**2) / (1 - self._lengths**2)
        cosines = self.mean_times @ circle.to_point(circle_grid(1), 1).T
        return np.asarray(gain * cosines - np.log(np.i0(gain * self._lengths)))

    @classmethod
    def of_amplitudes(cls, amplitudes: Sequence[float], weights: Sequence[float], genes: int) -> "Scenarios":
        """Scenarios that differ only in amplitude, with every gene's offset at zero."""
        return cls(np.array(weights, float), np.array(amplitudes, float), np.zeros((len(weights), genes)))

    @property
    def mean_offset(self) -> Array:
        """Each gene's offset, averaged over the scenarios by their weights. Shape: (genes,)."""
        return np.asarray(np.average(self.offsets, axis=0, weights=self.weights))


class Profile(msgspec.Struct, frozen=True):
    """Each gene's harmonic curve, the covariances within and between subjects, and the priors for a new sample."""

    coefficients: Array  # (terms, genes): the mesor, then the cosine and sine of each harmonic
    within: Array  # (genes, genes)
    between: Array  # (genes, genes)
    scenarios: Scenarios
    mixture: MixtureGrid = MixtureGrid()
    offset_covariance: Array | None = None  # (genes, genes), where it was learnt

    def __post_init__(self) -> None:
        genes = self.coefficients.shape[-1]
        squares = (self.within, self.between, self.within if self.offset_covariance is None else self.offset_covariance)
        shaped = self.coefficients.shape == (_TERMS, genes) and self.scenarios.offsets.shape[1] == genes
        if not (shaped and all(square.shape == (genes, genes) for square in squares)):
            raise ValueError("the profile's arrays do not agree in shape")
        for covariance in (self.within, self.covariance, self.platform_covariance):
            np.linalg.cholesky(covariance)

    @property
    def mesor(self) -> Array:
        """Each gene's mean level over the cycle. Shape: (genes,)."""
        return np.asarray(self.coefficients[0])

    @property
    def waves(self) -> Array:
        """The cosine and sine coefficients of each harmonic. Shape: (2 * harmonics, genes)."""
        return self.coefficients[1:]

    @property
    def covariance(self) -> Array:
        """The covariance of a new subject's sample about the curves: within plus between. Shape: (genes, genes)."""
        return np.asarray(self.within + self.between)

    @property
    def platform_covariance(self) -> Array:
        """The covariance of another lab's offsets. Shape: (genes, genes).

        Unless it was learnt, it is an independent offset for each gene, and a stretch of the range of levels.
        """
        if self.offset_covariance is not None:
            return self.offset_covariance
        levels = self.mesor - self.mesor.mean()
        stretch = self.mixture.stretch * np.outer(levels, levels) / (levels.var() + 1)
        return np.asarray(np.median(np.diag(self.covariance)) * (np.eye(len(levels)) + stretch))

    @property
    def offsets_over_noise(self) -> float:
        """A typical gene's variance under `platform_covariance`, over that of its noise."""
        return float(np.median(np.diag(self.platform_covariance)) / np.median(np.diag(self.covariance)))

    def curves(self, time: Array, period: float) -> Array:
        """Each gene's expected value at these times, mesor included. Shape: (times, genes)."""
        return np.asarray(harmonic_design(time, period, HARMONICS) @ self.coefficients)

    def take(self, genes: Array) -> "Profile":
        """The profile of the genes in these places."""
        square = np.ix_(genes, genes)
        return Profile(
            self.coefficients[:, genes],
            self.within[square],
            self.between[square],
            msgspec.structs.replace(self.scenarios, offsets=self.scenarios.offsets[:, genes]),
            self.mixture,
            self.platform_covariance[square],
        )

    def shifted(self, cycles: float) -> "Profile":
        """The profile of a clock that is ahead by this share of a cycle."""
        grid = np.linspace(0, 1, _TERMS, endpoint=False)
        coefficients = np.linalg.solve(harmonic_design(grid, 1, HARMONICS), self.curves(grid + cycles, 1))
        return msgspec.structs.replace(self, coefficients=coefficients)
