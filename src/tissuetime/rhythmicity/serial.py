"""Noise that lingers from one sample to the next, as in one culture or one person followed through time.

It is slow, like a rhythm, so it makes a fitted wave far less certain than the residuals' size suggests.
"""

from dataclasses import replace

import numpy as np

from tissuetime.core.arrays import Array, ratio
from tissuetime.rhythmicity.linear import Model

_SAMPLES = (16, 500)  # fewer cannot show it; more are not one series
_FEWEST_FEATURES = 10
_CORRELATIONS = np.linspace(0, 0.95, 20)
_LEAST_CORRELATION = 0.2  # independent samples reach nearly this, through shared factors and lopsided waves


def serial_inflation(model: Model) -> tuple[float, float]:
    """The typical feature's correlation between neighbouring samples, and what it multiplies a wave's variance by."""
    series, groups = model.series, model.groups
    times = series.times[:, 0]
    order = np.lexsort([times, groups])
    neighbours = np.diff(groups[order]) == 0
    gaps = np.diff(times[order])[neighbours]
    several_subjects = series.subjects is not None and series.subjects.max() > groups.max()
    sized = _SAMPLES[0] <= len(times) <= _SAMPLES[1] and len(series.version) >= _FEWEST_FEATURES
    if not sized or several_subjects or (gaps == 0).mean() > 0.1:
        return 0.0, 1.0
    earlier, later = order[:-1][neighbours], order[1:][neighbours]
    lopsided = replace(model, harmonics=max(model.harmonics, 2))  # such a wave's own shape is not noise
    residuals = np.nan_to_num(lopsided.residuals()[0])
    seen = np.median(ratio((residuals[earlier] * residuals[later]).sum(axis=0), (residuals**2).sum(axis=0), 0.0))

    # Fitting takes up much of such noise, so the correlation is the one whose residuals would look like these.
    wanted, others = model.design(times)
    design, wider = np.c_[wanted, others], np.column_stack(lopsided.design(times))
    waves = np.linalg.pinv(design, 1e-8)[: wanted.shape[1]]
    leaves, wider_leaves = (np.eye(len(times)) - own @ np.linalg.pinv(own, 1e-8) for own in (design, wider))
    steps = np.abs(times[:, None] - times) / np.median(gaps)

    def covariance(correlation: float) -> Array:
        return np.asarray(correlation**steps * (groups[:, None] == groups))

    left = [wider_leaves @ covariance(correlation) @ wider_leaves for correlation in _CORRELATIONS]
    expected = np.maximum.accumulate([own[earlier, later].sum() / np.trace(own) for own in left])
    found = float(np.interp(seen, expected, _CORRELATIONS))
    if found < _LEAST_CORRELATION + 0.5 / np.sqrt(len(series.version)):
        return 0.0, 1.0
    in_waves = np.trace(waves @ covariance(found) @ waves.T) / np.sum(waves**2)
    in_residuals = np.trace(leaves @ covariance(found)) / np.trace(leaves)
    return found, max(float(in_waves / in_residuals), 1.0)
