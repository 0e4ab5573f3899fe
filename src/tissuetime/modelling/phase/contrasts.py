"""Contrasts of a cohort's genes, in which what is not wanted cancels. Each is a matrix of shape (genes, contrasts)."""

import numpy as np
from scipy import linalg

from tissuetime.core.arrays import Array, observed_mean
from tissuetime.modelling.phase.likelihood import impute
from tissuetime.modelling.phase.profile import Profile

_FEWEST_FOR_BOTH_HARMONICS = 10  # genes


def level_free(present: Array) -> Array:
    """Differences between the genes present, in which a sample's level cancels."""
    contrasts = np.zeros((len(present), present.sum() - 1))
    contrasts[present] = linalg.helmert(present.sum()).T
    return contrasts


def whitening(contrasts: Array, noise: Array, offsets: Array) -> tuple[Array, Array]:
    """Combinations of these contrasts with white noise and independent offsets; and the offsets' variances."""
    if not contrasts.size:
        return contrasts, np.zeros(0)
    variances, axes = linalg.eigh(contrasts.T @ offsets @ contrasts, contrasts.T @ noise @ contrasts)
    return contrasts @ axes, variances


def time_free(profile: Profile, present: Array) -> tuple[Array, Array]:
    """As `whitening`, for contrasts in which the rhythm cancels too. A small panel spares only one harmonic."""
    contrasts = level_free(present)
    waves = profile.waves if present.sum() >= _FEWEST_FOR_BOTH_HARMONICS else profile.waves[:2]
    contrasts = contrasts @ linalg.null_space(waves @ contrasts)
    return whitening(contrasts, profile.covariance, profile.platform_covariance)


def completed(profile: Profile, values: Array) -> tuple[Array, Array]:
    """Which genes the cohort has, and its values less the mesors: those genes' gaps filled, and zero for the others."""
    present = (~np.isnan(values)).mean(axis=0) >= 0.5
    values = np.where(present, values, np.nan)
    if np.isnan(values[:, present]).any():
        centred = values - profile.mesor
        offset = np.nan_to_num(observed_mean(centred - observed_mean(centred, 1, keepdims=True)))
        values = impute(profile, values - offset) + offset
    return present, np.where(present, values - profile.mesor, 0.0)
