"""Fixing an ordering's origin and direction: by a feature's peak, by known times, or by another group."""

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.modelling.cosinor import cosinor

_MOST_INDEPENDENT = 30  # features; more would be counting their shared noise
_RAYLEIGH_LIMIT = 4.6  # p = 0.01


def by_anchor(values: Array, angles: Array) -> tuple[circle.Alignment, float]:
    """The turn that puts one feature's peak at zero, and the standard error of that peak."""
    fit = cosinor(values[:, None], angles, TURN)
    require(
        not np.isnan(fit.peak_time[0]),
        f"{spell('anchor')}: that feature is constant or has too few values. Choose another.",
        option="anchor",
    )
    return circle.Alignment(1, -float(fit.peak_time[0]), TURN), float(fit.peak_se[0])


def by_known_times(
    angles: Array, known: Array, sd: Array, keep_direction: bool
) -> tuple[circle.Alignment, float, bool]:
    """The turn that best fits the known angles, its standard error, and whether they settle the direction."""
    timed = ~np.isnan(known)
    require(timed.any(), f"{spell('time')}: none of the ordered samples has a known time.", option="time")
    (best_error, best), (other_error, other) = circle.alignments(angles[timed], known[timed], TURN)
    noise = max(float(np.median(sd[timed])), best_error)
    settled = (other_error - best_error) * timed.sum() > 3 * noise
    turn = best if settled or not keep_direction or best.direction == 1 else other
    return turn, 1.25 * noise / float(np.sqrt(timed.sum())), bool(settled or keep_direction)


def by_shared_rhythms(
    first: Array, first_angles: Array, second: Array, second_angles: Array
) -> tuple[circle.Alignment, bool]:
    """The turn that best brings the second group's peaks onto the first's, and whether they then agree at all."""
    fits = cosinor(first, first_angles, TURN), cosinor(second, second_angles, TURN)
    weights = np.nan_to_num(fits[0].r2 * fits[1].r2) ** 2
    gaps = {
        way: weights @ circle.to_point(np.nan_to_num(fits[0].peak_time - way * fits[1].peak_time), TURN)
        for way in (1, -1)
    }
    way = max(gaps, key=lambda way: float(np.linalg.norm(gaps[way])))
    concentration = np.linalg.norm(gaps[way]) / (weights.sum() + 1e-300)
    features = min(weights.sum() ** 2 / (weights @ weights + 1e-300), _MOST_INDEPENDENT)
    agree = bool(features * concentration**2 > _RAYLEIGH_LIMIT)
    return circle.Alignment(way, float(circle.to_time(gaps[way], TURN)), TURN), agree
