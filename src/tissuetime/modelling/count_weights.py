"""The precision of log counts, as voom finds it (Law et al. 2014)."""

import numpy as np

from tissuetime.core.arrays import Array, observed_mean, ratio
from tissuetime.modelling.linear import LinearModel

_FEWEST_FEATURES = 50
_LOG_COUNTS = np.linspace(0, 24, 481)  # at which the trend is tabulated


def count_weights(model: LinearModel, depths: Array) -> Array | None:
    """A weight for each value, read from the trend of variance at its fitted count. None if features are too few.

    The values are log2 counts at the usual depth, and `depths` are relative to that.
    """
    residuals, dof = model.residuals()
    root_sd = ratio(np.nansum(residuals**2, axis=0), dof) ** 0.25
    usable = root_sd > 0
    if usable.sum() < _FEWEST_FEATURES:
        return None

    log_depths = np.log2(depths)
    trend = _running_mean(model.means[usable] + observed_mean(log_depths), root_sd[usable], _LOG_COUNTS)
    # Near zero the pseudocount hides the noise; such values are not the more precise for that.
    trend = np.maximum.accumulate(trend[::-1])[::-1]
    precision = np.maximum(trend / trend.max(), 0.1) ** -4

    fitted = np.nan_to_num(model.values - residuals + log_depths[:, None], copy=False)
    weights = precision[(np.clip(fitted, 0, _LOG_COUNTS[-1]) / _LOG_COUNTS[1]).astype(int)]
    # Each feature's level is left to the trend of the variance prior.
    return np.asarray(weights / weights.mean(axis=0))


def _running_mean(places: Array, values: Array, at: Array) -> Array:
    """A line through the means of up to 20 equal-sized bins, level beyond the outermost."""
    bins = np.array_split(np.argsort(places), int(np.clip(len(places) // 100, 1, 20)))
    centres, means = ([column[members].mean() for members in bins] for column in (places, values))
    return np.asarray(np.interp(at, centres, means))
