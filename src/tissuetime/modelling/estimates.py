"""A contrast's estimate for every feature, with its tests and intervals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, ratio, small_inverses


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

    def chi_square(self) -> Array:
        """Wald's statistic for the hypothesis that every row is zero."""
        usable = ~np.isnan(self.value[:, 0] + self.covariance[:, 0, 0]) & (self.dof > 0)
        squares = np.full(len(self.value), np.nan)
        squares[usable] = quadratic_form(self.value[usable], self.covariance[usable])
        return squares

    def p_value(self) -> Array:
        """Of that hypothesis, by the F distribution. For a cluster-robust covariance this is Hotelling's T-squared."""
        return self.tail(self.chi_square())

    def tail(self, chi_square: Array) -> Array:
        """The p-value of these values of Wald's statistic."""
        rows = self.value.shape[1]
        denominator_dof = np.maximum(self.dof - (rows - 1) * self.is_cluster_robust, 0.5)
        unexplained = ratio(self.dof, self.dof + chi_square)
        return np.asarray(special.betainc(denominator_dof / 2, rows / 2, unexplained))

    def standard_error(self, gradient: Array) -> Array:
        """Of a function of the rows that has this gradient, by the delta method. Shape: (features, rows) in."""
        variance = np.einsum("fi,fij,fj->f", gradient, self.covariance, gradient)
        return np.asarray(np.sqrt(np.maximum(variance, 0)))

    def t_quantile(self, level: float) -> Array:
        """For a two-sided interval. It is costly and smooth, so it is read from a table."""
        grid = np.geomspace(0.5, 1e5, 600)
        log_quantiles = np.log(special.stdtrit(grid, (1 + level) / 2))
        return np.asarray(np.exp(np.interp(np.log(np.maximum(self.dof, 0.5)), np.log(grid), log_quantiles)))

    def t_test(self, effect: Array, gradient: Array) -> Array:
        """The two-sided p-value of one function of the rows."""
        statistic = np.abs(ratio(effect, self.standard_error(gradient)))
        return np.asarray(2 * special.stdtr(np.maximum(self.dof, 0.5), -statistic))


def quadratic_form(vectors: Array, covariances: Array) -> Array:
    """v' C^-1 v for each feature. Shapes: (features, rows) and (features, rows, rows)."""
    ridge = (1e-12 * np.einsum("fii->f", covariances) + 1e-300)[:, None, None] * np.eye(vectors.shape[1])
    precisions = small_inverses(covariances + ridge)
    return np.asarray(np.maximum(np.einsum("fi,fij,fj->f", vectors, precisions, vectors), 0))
