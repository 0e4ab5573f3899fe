"""Planes, among the leading components, in which the samples lie near a ring."""

from itertools import combinations

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, principal_components
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.settings import SETTINGS

NOISE_SHARES = (0.005, 0.6)  # the least and the most; a noisier ring cannot be told from a cloud


def leading_components(data: Prepared) -> Array:
    """Of the values as they are: z-scores would hide a strong cycle among faint ones. Each has variance 1."""
    samples = len(data.centred)
    most = int(np.clip(samples // 3, 2, SETTINGS.most_components))
    components = principal_components(data.centred, most)[0]
    return np.asarray(components * np.sqrt(samples), np.float32)


def orthonormal(pair: Array) -> Array:
    """The nearest orthonormal pair to each (..., 2, k) pair of vectors, in closed form."""
    gram = np.einsum("...ik,...jk->...ij", pair, pair)
    xx, yy, xy = gram[..., :1, :1], gram[..., 1:, 1:], gram[..., :1, 1:]
    trace = xx + yy
    root = np.sqrt(np.maximum(xx * yy - xy**2, 0)) + 1e-6 * trace + 1e-15
    inverse_root = ((trace + root) * np.eye(2, dtype=pair.dtype) - gram) / (root * np.sqrt(trace + 2 * root))
    return np.asarray(inverse_root @ pair)


def ring_planes(components: Array) -> list[Array]:
    """For each of a stack of component matrices, the samples' points on its distinct rings, as (rings, 2, samples).

    From every pair of components: push the samples onto the unit circle, take the plane nearest to that, repeat.
    """
    stack, samples, count = components.shape
    starts = np.eye(count, dtype=np.float32)[list(combinations(range(count), 2))]
    planes = np.tile(starts, (stack, 1, 1, 1))
    for _ in range(SETTINGS.ring_rounds):
        points = (planes.reshape(stack, -1, count) @ components.mT).reshape(stack, -1, 2, samples)
        directions = points / np.sqrt(points[:, :, :1] ** 2 + points[:, :, 1:] ** 2 + 1e-12)
        planes = orthonormal((directions.reshape(stack, -1, samples) @ components).reshape(planes.shape))

    axes = points.reshape(stack, -1, samples)
    squared_cosines = (axes @ axes.mT / samples) ** 2
    overlap = sum(squared_cosines[:, row::2, column::2] for row in range(2) for column in range(2)) / 2
    distinct = np.tril(overlap > SETTINGS.same_plane, -1).sum(axis=2) == 0
    return [found[keep] for found, keep in zip(points, distinct, strict=True)]


def ring_log_likelihood(radius: Array, noise_share: Array) -> Array:
    """The log density of whitened points at this distance from the centre of a noisy ring: a Rice distribution."""
    ring_radius = np.sqrt(2 * (1 - noise_share))
    log_bessel = np.log(special.i0e(radius * ring_radius / noise_share))
    return np.asarray(log_bessel - np.log(noise_share) - (radius - ring_radius) ** 2 / (2 * noise_share))


def ring_evidence(points: Array) -> Array:
    """Per sample, the log likelihood of a noisy ring over that of a normal cloud.

    `points` are whitened, (planes, 2, samples). With a share s of noise, their radius has E r^4 = 8 - 4 (1 - s)^2.
    """
    squares = points[:, 0] ** 2 + points[:, 1] ** 2
    fourth_moment = (squares**2).mean(axis=1, keepdims=True)
    noise_share = np.clip(1 - np.sqrt(np.maximum(2 - fourth_moment / 4, 0)), *NOISE_SHARES)
    log_cloud = -squares / 2
    return np.asarray((ring_log_likelihood(np.sqrt(squares), noise_share) - log_cloud).mean(axis=1))


def unevenness(angles: Array) -> Array:
    """Per sample, the log likelihood that angles fall in up to four heaps rather than evenly (Rayleigh).

    Shape: (candidates, samples) in, (candidates,) out.
    """
    multiples = angles[:, None] * np.arange(1, 5, dtype=angles.dtype)[:, None]
    return np.asarray((np.cos(multiples).mean(axis=2) ** 2 + np.sin(multiples).mean(axis=2) ** 2).sum(axis=1))
