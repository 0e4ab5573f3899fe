"""The amplitude and peak of fitted waves, and the intervals of their peaks."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.posterior import circle_grid
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.estimates import ContrastEstimate


@dataclass(frozen=True)
class Shape:
    """Each feature's amplitude and peak, with their gradients in the coefficients."""

    amplitude: Array  # half the way from trough to peak
    amplitude_gradient: Array
    peak: Array  # in cycles
    peak_gradient: Array


def shape(coefficients: Array) -> Shape:
    """From the cosine and sine of each harmonic. Shape: (features, 2 * harmonics) in."""
    harmonics = coefficients.shape[1] // 2
    if harmonics == 1:
        amplitude = np.hypot(*coefficients.T)
        direction = ratio(coefficients, amplitude[:, None], 0.0)
        turning = ratio(direction[:, ::-1] * [-1, 1], circle.TURN * amplitude[:, None], 1e9)
        return Shape(amplitude, direction, circle.to_time(coefficients, 1), turning)
    peak, trough = _highest(coefficients), _highest(-coefficients)
    at_peak, at_trough = (harmonic_design(cycles, 1, harmonics)[:, 1:] for cycles in (peak, trough))
    slopes, curvature = _derivatives(coefficients, peak)
    gradient = (at_peak - at_trough) / 2
    return Shape((coefficients * gradient).sum(axis=1), gradient, peak, ratio(-slopes, curvature[:, None], 1e9))


def _derivatives(coefficients: Array, cycles: Array) -> tuple[Array, Array]:
    """Each term's slope at these places, and the whole curve's second derivative."""
    harmonics = coefficients.shape[1] // 2
    speeds, terms = 2 * np.pi * np.arange(1, harmonics + 1).repeat(2), harmonic_design(cycles, 1, harmonics)[:, 1:]
    slopes = (terms.reshape(len(terms), -1, 2)[..., ::-1] * [-1, 1]).reshape(terms.shape) * speeds
    return slopes, -(coefficients * terms) @ speeds**2


def _highest(coefficients: Array) -> Array:
    grid = circle_grid(1)
    cycles = grid[
        np.nan_to_num(coefficients @ harmonic_design(grid, 1, coefficients.shape[1] // 2)[:, 1:].T).argmax(axis=1)
    ]
    for _ in range(2):  # Newton's steps
        slopes, curvature = _derivatives(coefficients, cycles)
        cycles = cycles - np.clip(ratio((slopes * coefficients).sum(axis=1), curvature, 0.0), -grid[1], grid[1])
    return circle.wrap(cycles, 1)


def relative_amplitude(amplitude: Array) -> Array:
    """(peak - trough) / (peak + trough) on the linear scale, from an amplitude in log2. It needs no baseline."""
    return np.asarray(np.tanh(np.log(2) * amplitude))


def p_above(wave: ContrastEstimate, least: float) -> Array:
    """The p-value of the hypothesis that the amplitude is at most `least`, as TREAT tests a fold change.

    A squared amplitude over its variance is a noncentral chi-square. It is turned into the central one that is as rare,
    which the F distribution then judges, since the variance is an estimate.
    """
    if not least:
        return wave.p_value()
    from scipy.stats import ncx2

    found, rows = shape(wave.value), wave.value.shape[1]
    variance = wave.standard_error(found.amplitude_gradient) ** 2
    observed, noncentrality = (np.minimum(ratio(size**2, variance), 1e7) for size in (found.amplitude, least))
    tail = np.maximum(ncx2.sf(observed, rows, noncentrality), 1e-300)
    return wave.tail(np.minimum(special.chdtri(rows, tail), wave.chi_square()))


def peak_half_width(wave: ContrastEstimate, found: Shape, level: float) -> Array:
    """Half of Fieller's interval for the peak, in cycles. It is 0.5 where there may be no peak."""
    quantile = wave.t_quantile(level)
    sine = quantile * circle.TURN * wave.standard_error(found.peak_gradient)
    half_width = np.where(sine >= 1, 0.5, np.arcsin(np.minimum(sine, 1)) / circle.TURN)
    if wave.value.shape[1] == 2:
        return half_width
    return np.asarray(np.maximum(half_width, _furthest_possible_peak(wave, found.peak, quantile)))


def _furthest_possible_peak(wave: ContrastEstimate, peak: Array, quantile: Array) -> Array:
    """How far off another time may be at which the curve could be both level and at its highest.

    With several harmonics, noise can make a sharp bump on a broad top, and the curvature there is then no guide.
    """

    def could_be_zero(gradient: Array) -> Array:
        return np.asarray(np.abs((wave.value * gradient).sum(axis=1)) < quantile * wave.standard_error(gradient))

    harmonics, furthest = wave.value.shape[1] // 2, np.zeros(len(peak))
    at_peak = harmonic_design(peak, 1, harmonics)[:, 1:]
    for step in np.linspace(-0.5, 0.5, 97):
        slopes = _derivatives(wave.value, peak + step)[0]
        drop = at_peak - harmonic_design(peak + step, 1, harmonics)[:, 1:]
        furthest = np.where(could_be_zero(slopes) & could_be_zero(drop), np.maximum(furthest, abs(step)), furthest)
    return furthest
