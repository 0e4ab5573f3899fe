"""From a posterior over time to an estimate and its interval, with the one step of calibration that all verbs share.

The posterior knows only of noise in the features. A whole clock may also run early or late, in one subject or in a
whole study, and no agreement between features would show that. So the true time is taken to be the clock's time plus a
wrapped normal error. Its SD, the phase SD, is all that is calibrated. Times are in cycles.
"""

import numpy as np
from scipy import fft

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.intervals import Arcs
from tissuetime.core.posterior import mean_point

_TRIAL_SDS = np.r_[0, np.geomspace(1 / 240, 1 / 2, 45)]


def mean_time(posterior: Array) -> Array:
    """The direction of each posterior's mean. Shape: (..., grid) in, (...) out."""
    return circle.to_time(mean_point(posterior), 1)


def with_phase_error(posterior: Array, phase_sd: Array | float) -> Array:
    """Each posterior convolved with a wrapped normal distribution. `phase_sd` is one for all, or one for each."""
    points = posterior.shape[-1]
    frequencies = circle.TURN * np.arange(points // 2 + 1)
    damping = np.exp(-0.5 * np.multiply.outer(phase_sd, frequencies) ** 2).astype(posterior.dtype)
    return np.asarray(fft.irfft(fft.rfft(posterior) * damping, points))


def half_widths(posterior: Array, times: Array, phase_sd: Array | float, level: float) -> Array:
    """Half the width of the arc about each of `times` that holds the true time with probability `level`."""
    return Arcs(with_phase_error(posterior, phase_sd), times, 1).half_width(level)


def covering_levels(posterior: Array, times: Array, truth: Array, factor: float = 1.0) -> Array:
    """The least level at which each interval holds the truth, for a range of phase SDs. Shape: (SDs, samples).

    These samples take `factor` times each SD.
    """
    errors = circle.distance(times, truth, 1)
    return np.array([Arcs(with_phase_error(posterior, factor * sd), times, 1).mass(errors) for sd in _TRIAL_SDS])


def least_phase_sd(covering: Array, weights: Array, level: float) -> float:
    """The least phase SD at which held-out samples are covered as often as is claimed, from their `covering_levels`.

    As in conformal prediction, few samples must be covered a little more often.
    """
    wanted = min(level * (1 + 1 / len(weights)), 1.0)
    coverage = (covering <= level) @ weights / weights.sum()
    return float(_TRIAL_SDS[np.argmax(coverage >= min(wanted, coverage.max()) - 1e-9)])
