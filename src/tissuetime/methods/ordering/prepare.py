"""The adjusted values, and the matrix that the search sees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tissuetime.core.arrays import (
    Array,
    chunks,
    observed_mean,
    observed_median,
    principal_components,
    ratio,
    unit_length,
    varies,
)
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.least_squares import VALUES_AT_ONCE, least_squares, residuals_of


def feature_chunks(values: Array) -> Iterator[slice]:
    """The features in parts, so that no step needs a second copy of a large matrix."""
    return chunks(values.shape[1], VALUES_AT_ONCE // len(values))


def usable_features(values: Array, rows: Array | slice = slice(None)) -> Array:
    """The columns that vary among these samples, and are measured in at least half of them and in at least five."""

    def is_usable(part: Array) -> Array:
        measured = (~np.isnan(part)).sum(axis=0)
        return np.asarray((measured >= max(len(part) / 2, 5)) & varies(part))

    return np.flatnonzero(np.concatenate([is_usable(values[rows, part]) for part in feature_chunks(values)]))


@dataclass(frozen=True)
class Adjusted:
    """Values less each sample's overall level and the covariates. They are worked out for the features asked for."""

    values: Array  # (samples, features), as they were given
    levels: Array  # (samples, 1)
    design: Array  # an intercept and covariates

    def of(self, columns: Array | slice) -> Array:
        """The adjusted values of these features. Gaps stay gaps."""
        return residuals_of(self.design, self.values[:, columns] - self.levels)


def adjust(values: Array, design: Array, usable: Array) -> Adjusted:
    """A sample's level is the median of its `usable` features, each taken from its own mean."""
    levels = np.zeros((len(values), 1))
    if len(usable) >= SETTINGS.fewest_for_level:
        means = np.concatenate([observed_mean(values[:, part]) for part in feature_chunks(values)])[usable]
        for rows in feature_chunks(values.T):
            levels[rows, 0] = np.nan_to_num(observed_median(values[rows][:, usable] - means, 1))
    return Adjusted(values, levels, design)


@dataclass(frozen=True)
class Prepared:
    """The adjusted values of the most variable features, the most variable first."""

    residuals: Array  # (samples, features), with gaps
    columns: Array  # where each feature stands in the input
    design: Array  # the intercept and covariates that were removed

    @cached_property
    def centred(self) -> Array:
        """The values with their gaps filled."""
        return _completed(self.residuals)

    @cached_property
    def scores(self) -> Array:
        """Those, with each feature at unit length."""
        return unit_length(self.centred).astype(np.float32)

    @cached_property
    def covariates(self) -> Array:
        """An orthonormal basis of the design."""
        return principal_components(self.design)[0]

    def rows(self, keep: Array) -> "Prepared":
        """The chosen samples, adjusted for the covariates again among themselves. `keep` is in ascending order."""
        if len(keep) == len(self.design):
            return self
        return Prepared(residuals_of(self.design[keep], self.centred[keep]), self.columns, self.design[keep])

    def without(self, factors: Array) -> "Prepared":
        """The same data, adjusted for these `factors` (samples, factors) as further covariates."""
        design = np.c_[self.design, factors]
        return Prepared(residuals_of(design, self.centred), self.columns, design)

    def features(self, keep: Array) -> "Prepared":
        """The same samples with only the chosen features, which then fill their gaps without the others' help."""
        return replace(self, residuals=self.residuals[:, keep], columns=self.columns[keep])


def prepare(adjusted: Adjusted, usable: Array) -> Prepared:
    """Keep the most variable of the `usable` features."""

    def spread(part: Array) -> Array:
        # Gaps count as zeros here, so that a feature seen in few samples does not lead by chance.
        return np.asarray(np.sqrt(observed_mean(part**2)) * (~np.isnan(part)).mean(axis=0))

    spreads = np.concatenate([spread(adjusted.of(part)) for part in feature_chunks(adjusted.values)])[usable]
    count = min(np.count_nonzero(spreads > 1e-9), SETTINGS.pool)
    columns = usable[np.argsort(-spreads, kind="stable")[:count]]
    return Prepared(adjusted.of(columns), columns, adjusted.design)


def _completed(centred: Array) -> Array:
    """Gaps filled from the leading components, shrunk by how much of each feature those explain.

    A zero would turn whatever else varies, such as a batch, into noise that no later step could remove.
    """
    gaps = np.isnan(centred)
    if not gaps.any():
        return centred
    filled, gappy = np.nan_to_num(centred), np.flatnonzero(gaps.any(axis=0))
    for _ in range(SETTINGS.filling_rounds):
        components = principal_components(filled, int(np.clip(len(filled) // 4, 2, 8)))[0]
        fit = least_squares(components, centred[:, gappy])
        noise = ratio(fit.residual_squares, fit.residual_dof, np.inf)
        coefficient_variances = np.minimum(noise, 1e100) * np.einsum("fii->if", fit.unscaled_covariance)
        kept = np.clip(1 - ratio(coefficient_variances, fit.coefficients**2, 1.0), 0, 1)
        filled[:, gappy] = np.where(gaps[:, gappy], components @ (fit.coefficients * kept), centred[:, gappy])
    return np.asarray(filled - filled.mean(axis=0))
