"""Autocorrelated noise, as in one culture or one person followed through time.

It is slow, like a rhythm, so it makes a fitted wave far less certain than the residuals' size suggests.
"""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import Array, ratio
from tissuetime.modelling.linear import LinearModel

_SAMPLES = (16, 500)  # fewer cannot show it; more are not one series
_FEWEST_FEATURES = 10
_CORRELATIONS = np.linspace(0, 0.95, 20)
_LEAST_RANGE = 0.05
_LEAST_CORRELATION = 0.2  # independent samples reach nearly this, through shared factors and asymmetric waves


@dataclass(frozen=True)
class Autocorrelation:
    """Of the typical feature's noise."""

    correlation: float  # between neighbouring samples
    inflation: float  # of a wave's variance


def autocorrelation(model: LinearModel, series: Array) -> Autocorrelation | None:
    """Fit a first-order autoregression within each series of samples, given by its code. None if there is none."""
    times, features = model.usual_cycles, model.values.shape[1]
    order = np.lexsort([times, series])
    neighbours = np.diff(series[order]) == 0
    gaps = np.diff(times[order])[neighbours]
    if not _SAMPLES[0] <= len(times) <= _SAMPLES[1] or features < _FEWEST_FEATURES or (gaps == 0).mean() > 0.1:
        return None
    earlier, later = order[:-1][neighbours], order[1:][neighbours]

    flexible = replace(model.design, harmonics=max(model.design.harmonics, 2))  # a wave's own shape is not noise
    residuals = np.nan_to_num(replace(model, design=flexible).residuals()[0])
    seen = np.median(ratio((residuals[earlier] * residuals[later]).sum(axis=0), (residuals**2).sum(axis=0), 0.0))

    steps = np.abs(times[:, None] - times) / np.median(gaps)

    def covariance(correlation: float) -> Array:
        return np.asarray(correlation**steps * (series[:, None] == series))

    # Fitting takes up much of such noise, so the correlation is the one whose residuals would look like these.
    to_residuals = _residual_maker(flexible.matrix(times))
    of_residuals = (to_residuals @ covariance(correlation) @ to_residuals for correlation in _CORRELATIONS)
    expected = np.maximum.accumulate([own[earlier, later].sum() / np.trace(own) for own in of_residuals])
    if np.ptp(expected) < _LEAST_RANGE:  # in series this short, the fit alone sets how residuals follow each other
        return None
    found = float(np.interp(seen, expected, _CORRELATIONS))
    if found < _LEAST_CORRELATION + 0.5 / np.sqrt(features):
        return None

    matrix = model.design.matrix(times)
    to_wave, to_residuals = model.design.wave() @ np.linalg.pinv(matrix, 1e-8), _residual_maker(matrix)
    in_wave = np.trace(to_wave @ covariance(found) @ to_wave.T) / np.sum(to_wave**2)
    in_residuals = np.trace(to_residuals @ covariance(found)) / np.trace(to_residuals)
    return Autocorrelation(found, float(in_wave / in_residuals)) if in_wave > in_residuals else None


def _residual_maker(matrix: Array) -> Array:
    return np.asarray(np.eye(len(matrix)) - matrix @ np.linalg.pinv(matrix, 1e-8))
