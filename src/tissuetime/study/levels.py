"""Judging a few genes' scale by how their levels compare with those that are expected of them.

Each measure is a log likelihood ratio between two readings of the same values. Samples are taken to scatter normally
round the expected levels, with an unknown overall level and an unknown SD.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, observed_mean, observed_sd
from tissuetime.core.scale import Scale

DECISIVE = 3.0  # a log likelihood ratio: odds of twenty to one


@dataclass(frozen=True)
class Expected:
    """What a model knows of those of its genes that the data have."""

    scale: Scale  # of its training data
    places: list[int]  # each gene's column in the data
    levels: Array  # mean log2 values, up to a constant
    scatter: float  # the SD of a training sample round them
    same_assay: bool  # the model is tied to its assay, so that a panel's levels must agree with it

    def evidence_for_sign(self, logs: Array) -> float:
        """For the values as they are, against their negatives. Shape: (samples, genes)."""
        means = observed_mean(logs)
        genes = np.count_nonzero(~np.isnan(means))
        if genes < 2:
            return 0.0
        # The floor stops a chance agreement among three or four genes from seeming exact.
        as_given, negated = (np.hypot(observed_sd(sign * means - self.levels), self.scatter / 2) for sign in (1, -1))
        return float((genes - 1) * np.log(negated / as_given))

    def fits_without_pattern(self, logs: Array) -> bool:
        """Whether the model's genes all lie at one level, as log ratios to a pool do, and these lie near zero."""
        flat = observed_sd(self.levels) < self.scatter / 2
        return bool(flat and np.sqrt(observed_mean(observed_mean(logs) ** 2)) < 2 * self.scatter)


def evidence_for_linear(values: Array, levels: Array, factor: float = 1.0) -> Array:
    """For each sample: that its values are linear, against their being logs that `factor` turns into log2.

    Shapes: (samples, genes) and (genes,) in, (samples,) out.
    """
    positive = np.where((values > 0) & ~np.isnan(levels), values, np.nan)
    logs = np.log2(positive)
    genes = (~np.isnan(positive)).sum(axis=1)
    as_logs, as_linear = (np.maximum(observed_sd(read - levels, 1), 1e-9) for read in (positive * factor, logs))
    # The two readings are densities of different variables, so each needs its Jacobian.
    log_jacobian = -np.nansum(np.log(positive * np.log(2) * abs(factor)), axis=1)
    evidence = (genes - 1) * np.log(as_logs / as_linear) + log_jacobian
    return np.where((values < 0).any(axis=1) | (genes < 3), -np.inf, evidence)
