"""Whether a loop of samples is closed."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components, standardised
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design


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
