"""Measures that tell a closed, hollow loop from batches, trends and clouds."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, standardised
from tissuetime.core.circle import TURN
from tissuetime.core.curves import harmonic_design, least_squares
from tissuetime.ordering.rings import orthonormal, ring_evidence
from tissuetime.ordering.search import goodness_of_fit, select_features


def largest_step(values: Array, angles: Array) -> float:
    """The largest squared distance between neighbouring stretches of the ordering, over the mean for opposite ones.

    Round a cycle this is small. Across the gap between two batches, or the ends of a trend, it is about 1.
    """
    count, order = len(angles), np.argsort(circle.wrap(angles, TURN))
    length = max(count // 8, 1)
    gram = values[order] @ values[order].T
    member = ((np.arange(count) - np.arange(count)[:, None]) % count < length) / length
    products = member @ gram @ member.T
    own = np.diag(products)
    if length > 1:  # leave out each sample's product with itself, which is mostly noise
        own = (own * length - member @ np.diag(gram)) / (length - 1)
    start = np.arange(count)
    near, far = (
        own + own[other] - 2 * products[start, other]
        for other in ((start + step) % count for step in (length, count // 2))
    )
    return float(near.max() / max(far.mean(), 1e-12))


def rival_shares(scores: Array, angles: Array) -> tuple[float, float]:
    """How well the best features follow two rivals of the cycle, against the cycle itself.

    Among batches, two turns per cycle fit as well as one. Along a trend, a ramp from one end to the other does.
    """

    def best(fits: Array) -> Array:
        return np.asarray(np.sort(fits, axis=-1)[..., -count:].mean(axis=-1))

    fits = select_features(scores, np.array([angles, 2 * angles])).fits.reshape(2, -1)
    count = max(int(np.count_nonzero(fits[0])) // 2, 1)
    cuts = np.sort(circle.wrap(angles, TURN))[:: max(1, len(angles) // 50)]
    ramps = standardised(circle.wrap(angles[:, None] - cuts + 1e-9, TURN)) / np.sqrt(len(angles))
    own, twice = best(fits) + 1e-12
    return float(twice / own), float(best(goodness_of_fit((ramps.T @ scores) ** 2)).max() / own)


def hollowness(values: Array, angles: Array) -> float:
    """The evidence, per sample, that the samples lie on a ring and not in a filled cloud."""
    return float(ring_evidence(plane(values, angles).T[None])[0])


def plane(values: Array, angles: Array) -> Array:
    """The samples in the plane of the fitted cosines, whitened, so that a perfect ring has radius root 2."""
    waves = circle.to_point(angles, TURN)
    loadings = np.linalg.lstsq(waves - waves.mean(axis=0), values, rcond=None)[0]
    return np.asarray(orthonormal((values @ np.linalg.pinv(loadings)).T).T * np.sqrt(len(values)))


def dependence(values: Array, angles: Array) -> float:
    """The share of the values' variance that smooth curves of the angle explain, beyond chance."""
    fit = least_squares(harmonic_design(angles, TURN, 3), values)
    total = (values**2).sum() / (len(values) - 1)
    return float(1 - fit.residual_squares.sum() / max(fit.residual_dof[0], 1) / max(total, 1e-12))
