"""Sharing variance between features, by empirical Bayes (Smyth 2004), about a trend on their level."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array

_FEWEST, _FEWEST_FOR_TREND = 10, 200  # features
_MOST_PRIOR_DOF = 50.0  # real features always differ somewhat
_OUTLIER_TAIL = 1e-3
TINY = 1e-18


@dataclass(frozen=True)
class Moderated:
    variance: Array
    dof: Array


def running_mean(places: Array, values: Array, at: Array, bins: int = 20) -> Array:
    """A line through the means of equal-sized bins, level beyond the outermost."""
    parts = np.array_split(np.argsort(places), int(np.clip(len(places) // 100, 1, bins)))
    centres, means = ([column[part].mean() for part in parts] for column in (places, values))
    return np.asarray(np.interp(at, centres, means))


def moderated(variance: Array, dof: Array, level: Array | None = None) -> Moderated:
    """Each feature's variance, pulled towards those of the others by as much as they are alike."""
    usable = (dof >= 1) & (variance > TINY)
    if usable.sum() < _FEWEST:
        return Moderated(np.maximum(variance, TINY), dof)
    distinct, where = np.unique(dof[usable] / 2, return_inverse=True)
    unbiased = np.log(variance[usable]) + (np.log(distinct) - special.digamma(distinct))[where]
    # Features at a detection floor have next to no variance, and would make all seem unlike.
    unbiased = np.maximum(unbiased, np.median(unbiased) - 8)
    centre = np.full(len(variance), unbiased.mean())
    if level is not None and usable.sum() >= _FEWEST_FOR_TREND:
        centre = running_mean(level[usable], unbiased, np.nan_to_num(level))
    excess = np.var(unbiased - centre[usable], ddof=1) - special.polygamma(1, distinct)[where].mean()
    halves = np.geomspace(_MOST_PRIOR_DOF / 2, 0.02, 200)
    half = min(float(np.interp(excess, special.polygamma(1, halves), halves)), usable.sum() / 8)
    prior = np.exp(centre + special.digamma(half) - np.log(half))

    # A feature far noisier than the prior allows is not of its kind, and is shrunk less.
    prior_dof = np.full(len(variance), 2 * half)
    beyond = variance[usable] / prior[usable] / special.fdtri(2 * distinct, 2 * half, 1 - _OUTLIER_TAIL)[where]
    prior_dof[usable] /= np.maximum(beyond, 1) ** 2
    total = prior_dof + np.maximum(dof, 0)
    return Moderated((prior_dof * prior + dof * np.nan_to_num(variance)) / total, total)
