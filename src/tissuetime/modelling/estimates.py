"""A contrast's estimate for every feature, with its tests and intervals."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, ratio


@dataclass(frozen=True)
class ContrastEstimate:
    """One row for each feature. `value` is NaN where the contrast cannot be estimated."""

    value: Array  # (features, rows of the contrast)
    covariance: Array  # (features, rows, rows)
    dof: Array  # (features,): of the covariance
    is_cluster_robust: bool = False  # the whole covariance was estimated, and not only its size

    def part(self, rows: slice) -> Self:
        """Some of the contrast's rows, such as one group's wave or one harmonic."""
        return replace(self, value=self.value[:, rows], covariance=self.covariance[:, rows, rows])

    def with_rows_of(self, other: Self, features: Array) -> Self:
        """With another estimate in place of this one, for the features in a mask."""
        return replace(
            self,
            value=np.where(features[:, None], other.value, self.value),
            covariance=np.where(features[:, None, None], other.covariance, self.covariance),
            dof=np.where(features, other.dof, self.dof),
        )

    def chi_square(self) -> Array:
        """Wald's statistic for the hypothesis that every row is zero."""
        return np.where(self.dof > 0, quadratic_form(self.value, self.covariance), np.nan)

    def p_value(self) -> Array:
        """Of that hypothesis, by the F distribution. For a cluster-robust covariance this is Hotelling's T-squared."""
        return self.tail(self.chi_square())

    def tail(self, chi_square: Array) -> Array:
        """The p-value of these values of Wald's statistic."""
        rows = self.value.shape[1]
        denominator_dof = np.maximum(self.dof - (rows - 1) * self.is_cluster_robust, 0.5)
        unexplained = ratio(self.dof, self.dof + chi_square)
        if rows == 2:  # the usual case has a closed form, which is several times faster
            return np.asarray(unexplained ** (denominator_dof / 2))
        return np.asarray(special.betainc(denominator_dof / 2, rows / 2, unexplained))

    def standard_error(self, gradient: Array) -> Array:
        """Of a function of the rows that has this gradient, by the delta method. Shape: (features, rows) in."""
        variance = np.einsum("fi,fij,fj->f", gradient, self.covariance, gradient)
        return np.asarray(np.sqrt(np.maximum(variance, 0)))

    def t_quantile(self, level: float) -> Array:
        """For a two-sided interval. It is costly and smooth, so it is read from a table."""
        return np.asarray(np.exp(np.interp(np.log(np.maximum(self.dof, 0.5)), *_log_t_quantiles(level))))

    def t_test(self, effect: Array, gradient: Array) -> Array:
        """The two-sided p-value of one function of the rows."""
        statistic = np.abs(ratio(effect, self.standard_error(gradient)))
        return np.asarray(2 * special.stdtr(np.maximum(self.dof, 0.5), -statistic))


@cache
def _log_t_quantiles(level: float) -> tuple[Array, Array]:
    dof = np.geomspace(0.5, 1e5, 600)
    return np.log(dof), np.log(special.stdtrit(dof, (1 + level) / 2))


def quadratic_form(vectors: Array, covariances: Array) -> Array:
    """v' C^-1 v for each feature. Shapes: (features, rows) and (features, rows, rows)."""
    # By Gaussian elimination, with the features on the last axis so that each step is one fast pass.
    rows, left, squares = vectors.T.copy(), covariances.transpose(1, 2, 0).copy(), np.zeros(len(vectors))
    ridge = 1e-12 * np.trace(left) + 1e-300
    with np.errstate(all="ignore"):  # a feature that could not be fitted gives NaN
        for step in range(len(rows)):
            pivot, rest = left[step, step] + ridge, slice(step + 1, None)
            slopes = left[rest, step] / pivot
            squares += rows[step] ** 2 / pivot
            rows[rest] -= slopes * rows[step]
            left[rest, rest] -= slopes[:, None] * left[step, rest]
    return np.maximum(squares, 0)
