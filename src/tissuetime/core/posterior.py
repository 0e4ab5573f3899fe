"""Posteriors over a grid of times, one row per sample."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array

CIRCLE_POINTS = 120


def circle_grid(period: float, points: int = CIRCLE_POINTS) -> Array:
    """Evenly spaced times from 0 up to, but not including, the period. Shape: (points,)."""
    return np.arange(points) * (period / points)


def normalise(log_density: Array, floor: float = -60) -> tuple[Array, Array]:
    """Rows that sum to 1, and the log of what they summed to."""
    top = log_density.max(axis=-1, keepdims=True)
    # The floor keeps clear of subnormal numbers, on which arithmetic is very slow.
    density = np.exp(np.maximum(log_density - top, floor))
    total = density.sum(axis=-1, keepdims=True)
    density /= total
    return density, (top + np.log(total))[..., 0]


def mean_point(posterior: Array) -> Array:
    """The posterior mean of (cosine, sine): its direction is the estimate, its length the certainty."""
    return np.asarray(posterior @ circle.to_point(circle_grid(1, posterior.shape[-1]), 1))


def wrapped_normal(centre: Array, sd: Array, period: float) -> Array:
    """Wrapped normal distributions on the grid, one for each centre and SD. Shape: (samples, grid)."""
    gaps = circle.difference(circle_grid(period), centre[:, None], period)
    density = sum(np.exp(-0.5 * ((gaps + turn * period) / sd[:, None]) ** 2) for turn in range(-3, 4)) + 1e-300
    return np.asarray(density / np.sum(density, axis=1, keepdims=True))
