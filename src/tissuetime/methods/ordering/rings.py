"""Planes, among the leading components, in which the samples lie near a ring."""

from itertools import combinations

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, principal_components
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design

_NOISE_SHARES = np.array([0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6], np.float32)[:, None, None]


def leading_components(data: Prepared) -> list[Array]:
    """Three views, since no one scaling shows every study's cycle: the top features, all, and z-scores.

    The z-scores are searched more deeply, for a cycle that lies behind stronger factors.
    """
    samples = len(data.centred)
    few, more = np.clip(data.independent // 3, 2, [6, 10]).tolist()
    views = [(data.centred[:, : SETTINGS.narrow_pool], few), (data.scores(), more)]
    if data.centred.shape[1] > 2 * SETTINGS.narrow_pool:
        views.append((data.centred, few))
    found = [principal_components(view, most)[0] for view, most in views]
    return [(components * np.sqrt(samples)).astype(np.float32) for components in found if components.shape[1] >= 2]


def orthonormal(pair: Array) -> Array:
    """The nearest orthonormal pair to each (..., 2, k) pair of vectors, in closed form."""
    x, y = pair[..., 0, :], pair[..., 1, :]
    xx, yy, xy = (np.einsum("...k,...k->...", a, b)[..., None] for a, b in ((x, x), (y, y), (x, y)))
    root = np.sqrt(np.maximum(xx * yy - xy**2, 0)) + 1e-6 * (xx + yy) + 1e-15
    turned = np.stack([(yy + root) * x - xy * y, (xx + root) * y - xy * x], axis=-2)
    return np.asarray(turned / (root * np.sqrt(xx + yy + 2 * root))[..., None])


def ring_planes(components: Array) -> list[Array]:
    """For each of a stack of component matrices, the distinct rings found, as planes x 2 x samples.

    From every pair of components: push the samples onto the unit circle, take the plane nearest to that, repeat.
    """
    stack, samples, count = components.shape
    starts = np.eye(count, dtype=np.float32)[list(combinations(range(count), 2))]
    planes, across = np.broadcast_to(starts, (stack, *starts.shape)), components.transpose(0, 2, 1)
    for _ in range(SETTINGS.ring_rounds):
        points = (planes.reshape(stack, -1, count) @ across).reshape(stack, -1, 2, samples)
        directions = points / np.sqrt(points[:, :, :1] ** 2 + points[:, :, 1:] ** 2 + 1e-12)
        planes = orthonormal((directions.reshape(stack, -1, samples) @ components).reshape(planes.shape))
    flat = planes.reshape(stack, -1, count)
    overlap = ((flat @ flat.transpose(0, 2, 1)) ** 2).reshape(stack, len(starts), 2, -1, 2).sum(axis=(2, 4)) / 2
    distinct = ~np.tril(overlap > SETTINGS.same_plane, -1).any(axis=2)
    return [found[keep] for found, keep in zip(points, distinct, strict=True)]


def ring_log_likelihood(radius: Array, noise_share: Array) -> Array:
    """The log density of whitened points at this distance from the centre of a noisy ring: a Rice distribution."""
    ring_radius = np.sqrt(2 * (1 - noise_share))
    log_bessel = np.log(special.i0e(radius * ring_radius / noise_share))
    return np.asarray(log_bessel - np.log(noise_share) - (radius - ring_radius) ** 2 / (2 * noise_share))


def ring_evidence(points: Array) -> Array:
    """Per sample, the log likelihood of a noisy ring over that of a normal cloud, at the noise that fits best.

    `points` are whitened, (planes, 2, samples).
    """
    radius = np.sqrt(points[:, 0] ** 2 + points[:, 1] ** 2)
    log_cloud = -(radius**2) / 2
    return np.asarray((ring_log_likelihood(radius, _NOISE_SHARES) - log_cloud).mean(axis=-1).max(axis=0))


def unevenness(angles: Array) -> Array:
    """Per sample, the log likelihood that angles fall in up to four heaps rather than evenly (Rayleigh).

    Shape: (candidates, samples) in, (candidates,) out.
    """
    waves = harmonic_design(angles, TURN, 4)[..., 1:]
    return np.asarray((waves.mean(axis=1) ** 2).sum(axis=1))
