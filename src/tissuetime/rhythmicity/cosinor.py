"""Cosinor for all features at once:  x = mesor + covariates + subject + amplitude * cos(2 pi (t - peak) / period)."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, observed_mean, ratio, varies
from tissuetime.core.curves import LeastSquares, least_squares
from tissuetime.core.statistics import f_test


class Regression:
    """Least squares beside an intercept, covariates, and a level for each subject."""

    def __init__(self, values: Array, covariates: Array | None = None, subjects: Array | None = None) -> None:
        self.subjects, self.levels = subjects, observed_mean(values)
        self.covariates = np.empty((len(values), 0)) if covariates is None else covariates - covariates.mean(axis=0)
        self.values = values - self.levels

    def fit(self, terms: Array) -> LeastSquares:
        """The coefficients are those of `terms` first, then the intercept's."""
        return least_squares(np.c_[terms, np.ones(len(terms)), self.covariates], self.values, self.subjects)

    def without_terms(self) -> LeastSquares:
        return self.fit(np.empty((len(self.values), 0)))


def p_between(smaller: LeastSquares, larger: LeastSquares) -> Array:
    return f_test(smaller.residual_squares, larger.residual_squares, larger.rank - smaller.rank, larger.residual_dof)


@dataclass(frozen=True)
class Cosinor:
    mesor: Array
    amplitude: Array
    peak_time: Array
    waves: Array  # features x (cosine, sine)
    wave_covariance: Array
    peak_se: Array
    r2: Array  # of what the covariates and subjects leave
    p: Array
    count: Array
    dof: Array
    reason: Array  # why a feature could not be fitted, or ""

    @property
    def relative_amplitude(self) -> Array:
        """(peak - trough) / (peak + trough) on the linear scale, from a log2 amplitude. It needs no baseline."""
        return np.asarray(np.tanh(np.log(2) * self.amplitude))


def cosinor(
    values: Array, times: Array, period: float, covariates: Array | None = None, subjects: Array | None = None
) -> Cosinor:
    regression = Regression(values, covariates, subjects)
    terms = circle.to_point(times, period)
    flat, full = regression.without_terms(), regression.fit(terms)
    reason = np.select(
        [full.count == 0, full.count < 4, ~varies(values), full.rank - flat.rank < 2, full.residual_dof < 1],
        [
            "no values",
            "fewer than 4 values",
            "constant",
            "too few distinct times, or times confounded with a covariate or subject",
            "too few values for the model",
        ],
        "",
    )
    blank = np.where(reason == "", 1, np.nan)
    waves = full.coefficients[:2].T * blank[:, None]
    amplitude = np.linalg.norm(waves, axis=1)
    across = waves[:, ::-1] * [-1, 1]
    noise = np.maximum(ratio(full.residual_squares, full.residual_dof), 1e-18)
    covariance = full.unscaled_covariance[:, :2, :2] * noise[:, None, None]
    variance = np.einsum("fi,fij,fj->f", across, covariance, across)
    return Cosinor(
        mesor=(regression.levels - (waves * ratio(~np.isnan(values).T @ terms, full.count[:, None])).sum(axis=1)),
        amplitude=amplitude,
        peak_time=circle.to_time(waves, period),
        waves=waves,
        wave_covariance=covariance,
        peak_se=ratio(np.sqrt(np.maximum(variance, 0)), amplitude**2, np.inf) * period / (2 * np.pi),
        r2=np.clip(1 - ratio(full.residual_squares, flat.residual_squares, 1.0), 0, 1) * blank,
        p=p_between(flat, full) * blank,
        count=full.count,
        dof=full.residual_dof,
        reason=reason,
    )
