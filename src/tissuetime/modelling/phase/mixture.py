"""A mixture of normal likelihoods, evaluated round the cycle for many samples at once.

With independent contrasts y of variance v, and a curve w(t) = harmonics(t) . waves, the log likelihood is

    -1/2 sum((y - w(t))^2 / v + log v)  =  constant  +  linear . harmonics(t)  +  quadratic(t)

The first two parts belong to the sample and the last does not, so no array of samples x times x genes is ever made.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, chunks
from tissuetime.core.posterior import CIRCLE_POINTS, circle_grid, normalise
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.phase.curves import HARMONICS, waves_at

_HARMONICS_ON_GRID = waves_at(circle_grid(1)).astype(np.float32)  # (grid, waves)
_SQUARED_FREQUENCIES = np.repeat(np.arange(1, HARMONICS + 1) ** 2, 2).astype(np.float32)

# A log likelihood of less curvature than this is smooth enough to be found at every sixth time and interpolated.
_MOST_SMOOTH_CURVATURE, _COARSE_STEP = 60.0, 6
_FOURIER_BASIS = harmonic_design(circle_grid(1), 1, CIRCLE_POINTS // _COARSE_STEP // 2 - 1)
_INTERPOLATION = (_FOURIER_BASIS @ np.linalg.pinv(_FOURIER_BASIS[::_COARSE_STEP])).T.astype(np.float32)
_SAMPLES_IN_CACHE = 50  # on the full grid, for which all components' terms fit the processor's cache


@dataclass(frozen=True)
class Quadratics:
    """The three parts of the log likelihood, for each mixture component."""

    constant: Array  # (components, samples)
    linear: Array  # (components, samples, waves)
    quadratic: Array  # (components, grid)

    @classmethod
    def joined(cls, parts: list["Quadratics"]) -> "Quadratics":
        """The mixture components of all the parts, concatenated."""
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    def with_prior(self, log_prior: Array) -> "Quadratics":
        """The same log likelihoods, with the log prior of each component and time added. Shape: (components, grid)."""
        top = log_prior.max(axis=1, keepdims=True)
        return Quadratics(self.constant + top, self.linear, self.quadratic + (log_prior - top).astype(np.float32))

    def largest(self) -> Array:
        """Each sample's log likelihood at the time and in the component that fit it best. Shape: (samples,)."""
        by_component = [
            constant + (linear @ _HARMONICS_ON_GRID.T + quadratic).max(axis=1)
            for constant, linear, quadratic in zip(self.constant, self.linear, self.quadratic, strict=True)
        ]
        return np.asarray(np.max(by_component, axis=0))


def normal_log_likelihood(
    values: Array, waves: Array, variances: Array, amplitudes: Array, offsets: Array
) -> Quadratics:
    """The log likelihood of one mixture component for each row of `variances` with each scenario.

    A scenario is an amplitude of the curve, and an offset from it.
    Shapes: (samples, contrasts), (waves, contrasts), (rows, contrasts), (scenarios,) and (scenarios, contrasts).
    """
    samples, components = len(values), len(variances) * len(amplitudes)
    precisions = 1 / variances
    weighted_offsets = (precisions[:, None] * offsets).reshape(components, -1)
    squares = precisions @ (values**2).T + np.log(variances).sum(axis=1, keepdims=True)
    constant = -0.5 * squares.repeat(len(amplitudes), axis=0)
    if offsets.any():
        constant += weighted_offsets @ values.T

    weighted_waves = (precisions[:, None] * waves).reshape(-1, waves.shape[1])
    projected = (values @ weighted_waves.T).astype(np.float32).reshape(samples, len(variances), 1, len(waves))
    linear = projected.transpose(1, 2, 0, 3) * amplitudes.astype(np.float32)[:, None, None]
    linear = linear.reshape(components, samples, -1)

    means = offsets[:, None] + amplitudes[:, None, None] * (_HARMONICS_ON_GRID @ waves)  # (scenarios, grid, contrasts)
    quadratic = -0.5 * (means**2 @ precisions.T).transpose(2, 0, 1).reshape(components, -1)
    # Its largest value moves to the constant, which is in double precision.
    top = quadratic.max(axis=1, keepdims=True)
    return Quadratics(constant + top, linear, (quadratic - top).astype(np.float32))


def mixture_posterior(parts: Quadratics) -> Array:
    """The likelihood summed over the components, scaled to sum to 1 over the grid. Shape: (samples, grid)."""
    components, samples, waves = parts.linear.shape
    # One product of these two gives every component's log likelihood at every time.
    by_sample = np.ones((components, samples, waves + 2), np.float32)
    by_sample[..., :waves] = parts.linear
    by_sample[..., waves] = parts.constant - parts.constant.max(axis=0)
    by_time = np.ones((components, waves + 2, CIRCLE_POINTS), np.float32)
    by_time[:, :waves] = _HARMONICS_ON_GRID.T
    by_time[:, -1] = parts.quadratic

    sharpest = np.abs(parts.linear[:, :_SAMPLES_IN_CACHE]).sum(axis=(1, 2)).argmax()
    curvature = np.abs(parts.linear[sharpest]) @ _SQUARED_FREQUENCIES - parts.quadratic.min()
    smooth = curvature <= _MOST_SMOOTH_CURVATURE
    log_likelihood = np.empty((samples, CIRCLE_POINTS), np.float32)
    log_likelihood[~smooth] = _log_sum_over_components(by_sample[:, ~smooth], by_time)
    coarse = _log_sum_over_components(by_sample[:, smooth], np.ascontiguousarray(by_time[..., ::_COARSE_STEP]))
    log_likelihood[smooth] = (coarse - coarse.max(axis=1, keepdims=True)) @ _INTERPOLATION
    return normalise(log_likelihood)[0]


def _log_sum_over_components(by_sample: Array, by_time: Array) -> Array:
    """Log-sum-exp, in place and in small blocks: this is where an archive's time goes. Shape: (samples, times)."""
    samples, times = by_sample.shape[1], by_time.shape[2]
    summed = np.empty((samples, times), np.float32)
    for part in chunks(samples, _SAMPLES_IN_CACHE * CIRCLE_POINTS // times):
        terms = by_sample[:, part] @ by_time
        largest = terms.max(axis=0)
        terms -= largest
        np.maximum(terms, -40, out=terms)  # clear of subnormal numbers, which are very slow
        summed[part] = largest + np.log(np.exp(terms, out=terms).sum(axis=0))
    return summed
