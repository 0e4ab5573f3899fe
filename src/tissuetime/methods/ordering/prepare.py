"""The matrix that the search sees."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import (
    Array,
    observed_mean,
    observed_median,
    observed_sd,
    principal_components,
    ratio,
    varies,
)
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.least_squares import least_squares, residuals_of


@dataclass(frozen=True)
class Prepared:
    """The adjusted values of the most variable features, with gaps filled. Shape: (samples, features)."""

    centred: Array  # most variable feature first; gaps filled
    present: Array
    columns: Array  # where each feature stands in the input
    design: Array  # the intercept and covariates that were removed
    independent_share: float = 1.0  # of the samples, where some are technical replicates

    @property
    def independent(self) -> int:
        """The number of samples, with technical replicates counted once."""
        return round(len(self.centred) * self.independent_share)

    def scores(self, count: int = SETTINGS.pool) -> Array:
        """The first features, each scaled to unit length."""
        pool = self.centred[:, :count]
        return ratio(pool, np.linalg.norm(pool, axis=0), 0.0).astype(np.float32)

    def rows(self, keep: Array) -> "Prepared":
        """The chosen samples, adjusted for the covariates again among themselves."""
        design, centred = self.design[keep], self.centred[keep]
        centred = centred - design @ (np.linalg.pinv(design) @ centred)
        return replace(self, centred=centred, present=self.present[keep], design=design)

    def without(self, factors: Array) -> "Prepared":
        """The same data, adjusted for these `factors` (samples, factors) as further covariates."""
        return replace(self, design=np.c_[self.design, factors]).rows(np.arange(len(factors)))

    def features(self, keep: Array) -> "Prepared":
        """The same samples with only the chosen features."""
        return replace(self, centred=self.centred[:, keep], present=self.present[:, keep], columns=self.columns[keep])


def adjusted(values: Array, design: Array, levelling: Array | slice = slice(None)) -> Array:
    """Values less the covariates, and less each sample's overall level as the `levelling` features show it."""
    reference = values[:, levelling]
    if reference.shape[1] >= SETTINGS.fewest_for_level:
        values = values - np.nan_to_num(observed_median(reference - observed_mean(reference), 1))[:, None]
    return residuals_of(design, values)


def usable_features(values: Array) -> Array:
    """The columns that vary and are measured in at least half of the samples, and in at least five."""
    measured = (~np.isnan(values)).sum(axis=0)
    return np.flatnonzero((measured >= max(len(values) / 2, 5)) & varies(values))


def prepare(residuals: Array, columns: Array, design: Array) -> Prepared:
    """Keep the most variable of `columns`, and fill their gaps. `residuals` come from `adjusted`."""
    # Gaps count as zeros here, so that a feature seen in few samples does not lead by chance.
    spread = (observed_sd(residuals) * (~np.isnan(residuals)).mean(axis=0))[columns]
    order = np.argsort(-spread, kind="stable")[: min(np.count_nonzero(spread > 1e-9), SETTINGS.most_features)]
    chosen = residuals[:, columns[order]]
    return Prepared(_completed(chosen), ~np.isnan(chosen), columns[order], design)


def _completed(centred: Array) -> Array:
    """Gaps filled from the leading components, shrunk by how much of each feature those explain.

    A zero would turn whatever else varies, such as a batch, into noise that no later step could remove.
    """
    gaps, filled = np.isnan(centred), np.nan_to_num(centred)
    gappy = np.flatnonzero(gaps.any(axis=0))
    for _ in range(3 if len(gappy) else 0):
        components = principal_components(filled[:, : SETTINGS.pool], int(np.clip(len(filled) // 4, 2, 8)))[0]
        fit = least_squares(components, centred[:, gappy])
        noise = ratio(fit.residual_squares, fit.residual_dof, np.inf)
        coefficient_variances = np.minimum(noise, 1e100) * np.einsum("fii->if", fit.unscaled_covariance)
        kept = np.clip(1 - ratio(coefficient_variances, fit.coefficients**2, 1.0), 0, 1)
        filled[:, gappy] = np.where(gaps[:, gappy], components @ (fit.coefficients * kept), centred[:, gappy])
    return filled - filled.mean(axis=0) if len(gappy) else filled
