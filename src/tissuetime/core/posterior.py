"""Posteriors over a grid of times, one row per sample."""

from functools import lru_cache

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


def blur(posterior: Array, spread: float, period: float) -> Array:
    """Add normal error of SD `spread` to a posterior on the circle. From 0 to -1, sharpen it by a power of 1 to 2."""
    if spread <= 0:
        sharpened = np.maximum(posterior, 1e-12) ** (1 - spread)
        return np.asarray(sharpened / sharpened.sum(axis=1, keepdims=True))
    return np.asarray(posterior @ _blur_kernel(spread, period, posterior.shape[-1]).astype(posterior.dtype))


@lru_cache(128)  # calibration tries the same blurs on every fold
def _blur_kernel(spread: float, period: float, points: int) -> Array:
    grid = circle_grid(period, points)
    kernel = normalise(-0.5 * (circle.distance(grid[:, None], grid, period) / spread) ** 2)[0]
    return np.asarray(np.maximum(kernel, 1e-10))


def wrapped_normal(centre: Array, sd: Array, period: float) -> Array:
    """Wrapped normal distributions on the grid, one for each centre and SD. Shape: (samples, grid)."""
    gaps = circle.difference(circle_grid(period), centre[:, None], period)
    density = sum(np.exp(-0.5 * ((gaps + turn * period) / sd[:, None]) ** 2) for turn in range(-3, 4)) + 1e-300
    return np.asarray(density / np.sum(density, axis=1, keepdims=True))
