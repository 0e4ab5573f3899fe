"""What a fitted wave says: whether it is there, and its amplitude and peak, each with its variance."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio, small_inverses
from tissuetime.core.curves import harmonic_design
from tissuetime.core.posterior import circle_grid
from tissuetime.rhythmicity.linear import Doubt


def wald(estimates: Array, doubt: Doubt) -> tuple[Array, Array]:
    """That all of each feature's estimates are zero: half of chi-square, and p."""
    terms, usable = estimates.shape[1], ~np.isnan(estimates[:, 0] + doubt.covariance[:, 0, 0]) & (doubt.dof > 0)
    covariance = doubt.covariance[usable]
    covariance = covariance + 1e-12 * np.einsum("fii->f", covariance)[:, None, None] * np.eye(terms)
    squares = np.full(len(estimates), np.nan)
    squares[usable] = np.einsum("fi,fij,fj->f", estimates[usable], small_inverses(covariance), estimates[usable])
    left = np.maximum(doubt.dof - (terms - 1) * doubt.by_subject, 0.5)  # Hotelling's
    return squares / 2, special.betainc(left / 2, terms / 2, doubt.dof / (doubt.dof + np.maximum(squares, 0)))


def p_of_terms(estimates: Array, doubt: Doubt, terms: slice) -> Array:
    """The same test of some of the estimates: one group's wave, or one harmonic."""
    return wald(estimates[:, terms], replace(doubt, covariance=doubt.covariance[:, terms, terms]))[1]


def t_quantile(dof: Array, level: float) -> Array:
    """Of a two-sided interval. It is costly and smooth, so it is read from a table."""
    grid = np.geomspace(0.5, 1e5, 600)
    return np.asarray(
        np.exp(np.interp(np.log(np.maximum(dof, 0.5)), np.log(grid), np.log(special.stdtrit(grid, (1 + level) / 2))))
    )


@dataclass(frozen=True)
class Shape:
    """Each feature's amplitude and peak, with their gradients in the coefficients."""

    amplitude: Array  # half the way from trough to peak
    amplitude_gradient: Array
    peak: Array  # in cycles
    peak_gradient: Array


def shape(coefficients: Array) -> Shape:
    harmonics = coefficients.shape[1] // 2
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
    if coefficients.shape[1] == 2:
        return circle.to_time(coefficients, 1)
    grid = circle_grid(1)
    cycles = grid[
        np.nan_to_num(coefficients @ harmonic_design(grid, 1, coefficients.shape[1] // 2)[:, 1:].T).argmax(axis=1)
    ]
    for _ in range(2):  # Newton's steps
        slopes, curvature = _derivatives(coefficients, cycles)
        cycles = cycles - np.clip(ratio((slopes * coefficients).sum(axis=1), curvature, 0.0), -grid[1], grid[1])
    return circle.wrap(cycles, 1)


def standard_error(gradient: Array, covariance: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(np.einsum("fi,fij,fj->f", gradient, covariance, gradient), 0)))


def peak_reach(error: Array, quantile: Array) -> Array:
    """Half of Fieller's interval, from a standard error; both in cycles. It is 0.5 if there may be no peak."""
    sine = quantile * 2 * np.pi * error
    return np.where(sine >= 1, 0.5, np.arcsin(np.minimum(sine, 1)) / (2 * np.pi))


def lopsided_peak_reach(coefficients: Array, covariance: Array, peak: Array, quantile: Array) -> Array:
    """How far off another time may be at which the curve could be both level and at its highest.

    With several harmonics, noise can make a sharp bump on a broad top, and the curvature there is then no guide.
    """
    harmonics, reach = coefficients.shape[1] // 2, np.zeros(len(peak))
    at_peak = harmonic_design(peak, 1, harmonics)[:, 1:]
    for step in np.linspace(-0.5, 0.5, 97):
        slopes = _derivatives(coefficients, peak + step)[0]
        drop = at_peak - harmonic_design(peak + step, 1, harmonics)[:, 1:]
        level, as_high = (
            np.abs((coefficients * part).sum(axis=1)) < quantile * standard_error(part, covariance)
            for part in (slopes, drop)
        )
        reach = np.where(level & as_high, np.maximum(reach, abs(step)), reach)
    return reach
