"""The loop's shape: whether it is closed, and how far each sample is from its empty middle."""

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components, standardised
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.rings import ring_log_likelihood
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design

_NOISE_SHARES = np.geomspace(0.002, 0.6, 40)[:, None]  # a noisier ring cannot be told from that last one
_ALLOWED_DROP = 1.35  # in log likelihood: a one-sided 95% bound


def closure(scores: Array, angles: Array) -> float:
    """How badly the data tell the two sides of the loop's weakest point apart, from 0 to about 0.28.

    Cut the loop, and draw half a cosine along it, from 1 on one side of the cut to -1 on the other. Along a line, an
    arc or a row of batches, the leading components hold that curve. Round a cycle nothing jumps, so they cannot.
    This is the share of its variance that they leave, at the cut where that is least.
    """
    order = np.argsort(circle.wrap(angles, TURN))
    scores, angles, count = scores[order].astype(float), circle.wrap(angles[order], TURN), len(order)
    # Features count by how smoothly they run along the loop, whether or not they come back to where they began.
    roughness = ((scores - np.roll(scores, 1, axis=0)) ** 2).sum(axis=0) / 2
    components, sizes = principal_components(scores / np.sqrt(roughness + 0.02), int(np.clip(count // 4, 3, 8)))
    waves = np.linalg.qr(harmonic_design(angles, TURN))[0][:, 1:]
    cycle_variance = (sizes**2 @ (components.T @ waves) ** 2).mean()
    weights = sizes**2 / (sizes**2 + SETTINGS.faint_component * cycle_variance)

    cuts = (angles + np.r_[angles[-1] - TURN, angles[:-1]]) / 2
    half_cosines = standardised(np.cos(circle.wrap(angles[:, None] - cuts, TURN) / 2)) / np.sqrt(count)
    return float((1 - weights @ (components.T @ half_cosines) ** 2).min())


def noise_share(plane: Array, least: float) -> float:
    """The share of the samples' variance in the plane that is noise, with `least` as its floor.

    Noise moves a sample across the ring as far as along it. Only the first can be seen, and it shows the noise's size.
    The plane was fitted to look like a ring, so the largest share that the data allow is taken.
    """
    log_likelihood = ring_log_likelihood(np.linalg.norm(plane, axis=1), _NOISE_SHARES).sum(axis=1)
    allowed = _NOISE_SHARES[log_likelihood > log_likelihood.max() - _ALLOWED_DROP]
    return float(np.clip(least, allowed.max(), _NOISE_SHARES.max()))


def concentrations(plane: Array, noise: float) -> Array:
    """For each sample, the von Mises concentration of its true angle about its place in the plane."""
    radius, ring_radius = np.linalg.norm(plane, axis=1), np.sqrt(2 * (1 - noise))
    # A sample deep in the hole of a clean ring is not a noisy point of it. It has no rhythm to be timed by.
    return np.where(radius < ring_radius / 3, 0.0, radius * ring_radius / noise)


def circular_sd(concentration: Array) -> Array:
    """The circular SD of a von Mises distribution with this concentration, in radians."""
    mean_length = special.i1e(concentration) / special.i0e(concentration)
    return np.asarray(np.sqrt(-2 * np.log(np.maximum(mean_length, 1e-6))))
