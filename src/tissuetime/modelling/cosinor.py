"""The plainest use of the linear model: one cosine for each feature, with an F test."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, varies
from tissuetime.modelling import waves
from tissuetime.modelling.design import Design
from tissuetime.modelling.linear import LinearModel


@dataclass(frozen=True)
class Cosinor:
    """One value for each feature; NaN where no cosine can be fitted."""

    amplitude: Array
    peak_time: Array
    peak_se: Array
    r2: Array
    p: Array


def cosinor(values: Array, times: Array, period: float) -> Cosinor:
    """Fit a cosine of this period to each feature. Shapes: (samples, features) and (samples,)."""
    design = Design.cosinor(len(times))
    fit = LinearModel(values, design, times / period).fit(design.wave())
    (wave,) = fit.estimates
    shape = waves.shape(wave.value)
    peak_se = wave.standard_error(shape.peak_gradient) * period
    columns = (shape.amplitude, shape.peak * period, peak_se, fit.r2(), wave.p_value())
    is_fitted = varies(values) & (fit.residual_dof >= 1)
    return Cosinor(*(np.where(is_fitted, column, np.nan) for column in columns))
