"""A plain cosine for each feature, for those who need only to describe it."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.series import Series
from tissuetime.rhythmicity import linear, waves


@dataclass(frozen=True)
class Cosinor:
    amplitude: Array
    peak_time: Array
    peak_se: Array
    r2: Array
    p: Array
    reason: Array  # why a feature could not be fitted, or ""


def cosinor(values: Array, times: Array, period: float) -> Cosinor:
    samples, features = values.shape
    series = Series(
        values, times[:, None], np.zeros(features, int), period, np.empty((samples, 0)), None, np.full(features, "")
    )
    found = linear.fit(linear.Model(series, np.zeros(samples, int)))
    shape, doubt = waves.shape(found.coefficients), found.plain_doubt
    peak_se = waves.standard_error(shape.peak_gradient, doubt.covariance) * period
    return Cosinor(
        shape.amplitude, shape.peak * period, peak_se, found.r2, waves.wald(found.coefficients, doubt)[1], found.reason
    )
