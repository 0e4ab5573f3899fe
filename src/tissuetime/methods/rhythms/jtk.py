"""JTK_CYCLE (Hughes, Hogenesch and Kornacker 2010): Kendall's S against cosines of every phase and period.

`p` is the best exact Jonckheere-Terpstra p-value, Bonferroni-corrected for the cosines tried: MetaCycle's ADJ.P.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, group_sums, groups_of

MOST_SAMPLES = 5000
_MOST_EXACT = 170  # samples; beyond this the normal approximation is used
_MOST_EXACT_WITH_GAPS = 50
_ROUNDED_PI = 3.1416  # as in the published algorithm: no two time points tie on a cosine, as the exact null assumes


@dataclass(frozen=True)
class Jtk:
    """JTK_CYCLE's best period, peak and Kendall's tau for each feature, with its p-value."""

    p: Array
    period: Array
    peak_time: Array
    tau: Array
    period_step: float  # between those that were tried


def sampling_interval(times: Array, period: float) -> tuple[float, bool]:
    """The step of the grid that the times lie on, or a twelfth of the period if they must be rounded to one."""
    minutes = np.round((times - times.min()) * 60).astype(np.int64)
    step = float(np.gcd.reduce(minutes)) / 60
    return (step, False) if step >= period / 96 else (period / 12, True)


def jtk(values: Array, times: Array, shortest: float, longest: float) -> Jtk:
    """JTK_CYCLE (Hughes et al. 2010), over the periods from `shortest` to `longest`. Shape: (samples, features) in."""
    interval = sampling_interval(times, shortest)[0]
    steps, group = np.unique(np.round((times - times.min()) / interval), return_inverse=True)
    lengths = np.arange(np.ceil(shortest / interval - 1e-9), np.floor(longest / interval + 1e-9) + 1)
    if not len(lengths):
        lengths = np.array([(shortest + longest) / 2 / interval])
    # Lags advance by half a step over half a cycle; a negative S stands for the other half.
    length, lag = np.array([(length, half / 2) for length in lengths for half in range(round(length))]).T
    cosines = np.cos(2 * _ROUNDED_PI * (steps[group, None] + lag) / length)
    s = _kendall_s(values, cosines)
    best = np.abs(s).argmax(axis=1)
    top = s[np.arange(len(s)), best]

    p = np.full(len(s), np.nan)
    sizes = np.sort(group_sums(~np.isnan(values) * 1.0, group).T.astype(np.int16), axis=1)
    counts, tested = sizes.sum(axis=1, dtype=float), (sizes > 0).sum(axis=1) >= 3
    pairs = (counts**2 - (sizes.astype(float) ** 2).sum(axis=1)) / 2
    discordant = (pairs - np.abs(top)) / 2
    # Each pattern of gaps has a null of its own, and large ones are slow to work out exactly.
    by_saddlepoint = tested & (counts < len(values)) & (counts > _MOST_EXACT_WITH_GAPS) & (counts <= _MOST_EXACT)
    p[by_saddlepoint] = _saddlepoint_tail(discordant[by_saddlepoint], sizes[by_saddlepoint])
    rest = np.flatnonzero(tested & ~by_saddlepoint)
    design = np.unique(np.ascontiguousarray(sizes[rest]).view(f"V{2 * len(steps)}").ravel(), return_inverse=True)[1]
    for features in (rest[members] for members in groups_of(design)):
        p[features] = _lower_tail(discordant[features], tuple(int(size) for size in sizes[features[0]] if size))
    p = np.minimum(2 * len(lag) * p, 1)
    period = length[best] * interval
    peak = circle.wrap((times.min() - lag[best] * interval) / period + 0.5 * (top < 0), 1) * period
    return Jtk(p, period, peak, np.abs(top) / np.maximum(pairs, 1), interval)


def _kendall_s(values: Array, cosines: Array) -> Array:
    """Features x cosines. Pairs with a missing or tied value count for nothing."""
    s = np.zeros((values.shape[1], cosines.shape[1]))
    for part in chunks(values.shape[1], max(64, 50_000 // len(values))):
        block, total = np.ascontiguousarray(values[:, part]), s[part]
        for gap in range(1, len(values)):
            signs = (block[gap:] > block[:-gap]).view(np.int8) - (block[gap:] < block[:-gap]).view(np.int8)
            total += signs.astype(np.float32).T @ np.sign(cosines[gap:] - cosines[:-gap]).astype(np.float32)
    return s


def _lower_tail(discordant: Array, sizes: tuple[int, ...]) -> Array:
    """The chance of at most this many discordant pairs. Half pairs, from ties, fall between their neighbours."""
    count = sum(sizes)
    if count <= _MOST_EXACT:
        tail = _null_distribution(sizes).cumsum()
        return np.asarray(np.interp(discordant, np.arange(len(tail)), tail))
    variance = (count**2 * (2 * count + 3) - sum(size**2 * (2 * size + 3) for size in sizes)) / 72
    return np.asarray(ndtr((discordant + 0.5 - (count**2 - sum(size**2 for size in sizes)) / 4) / np.sqrt(variance)))


def _saddlepoint_tail(discordant: Array, sizes: Array) -> Array:
    """Lugannani and Rice's approximation to `_lower_tail`, for many features. `sizes` is features x time points.

    The count is a sum of uniforms on 1 to n values, less such sums for each time point. So its cumulant function is a
    weighted sum of theirs, which one table holds at every trial slope.
    """
    widths = np.arange(1, _MOST_EXACT + 1)
    at_least = np.stack([(sizes >= width).sum(axis=1) for width in widths[: sizes.max(initial=1)]], axis=1)
    weights = (sizes.sum(axis=1)[:, None] >= widths) * 1.0
    weights[:, : at_least.shape[1]] -= at_least
    slopes = np.geomspace(2e-4, 6, 300)
    halves = widths[:, None] * slopes / 2
    log_sinh = halves + np.log1p(-np.exp(-2 * halves))
    cumulant = weights @ (log_sinh - np.log(2 * halves))
    mean = weights @ (widths[:, None] / 2 / np.tanh(halves) - 1 / slopes)
    variance = weights @ (1 / slopes**2 - widths[:, None] ** 2 * np.exp(-2 * log_sinh))
    root = np.sqrt(np.maximum(2 * (slopes * mean - cumulant), 1e-12))
    score = root + np.log(2 * np.sinh(slopes / 2) * np.sqrt(np.maximum(variance, 1e-300)) / root) / root
    shortfall = weights @ (widths - 1) / 2 - discordant - 0.5
    above = np.clip((mean < shortfall[:, None]).sum(axis=1, keepdims=True), 1, len(slopes) - 1)
    (low, high), (first, second) = (np.take_along_axis(table, np.c_[above - 1, above], 1).T for table in (mean, score))
    return np.asarray(ndtr(-(first + (second - first) * np.minimum((shortfall - low) / (high - low), 1))))


@lru_cache(maxsize=4096)
def _null_distribution(sizes: tuple[int, ...]) -> Array:
    """Harding's generating function, one sample at a time: multiply by (1 - q^total), divide by (1 - q^last)."""
    if len(sizes) == 1:
        return np.ones(1)
    total, last = sum(sizes), sizes[-1]
    before = _null_distribution(sizes[:-1] + (last - 1,) * (last > 1))
    length = len(before) + total - last
    grown = np.zeros(-(-(length + total) // last) * last)
    grown[: len(before)] = before
    grown[total : total + len(before)] -= before
    # The distribution is symmetric, and only its lower half is free of cancellation.
    half = grown.reshape(-1, last).cumsum(axis=0).ravel()[: (length + 1) // 2] * (last / total)
    return np.concatenate([half, half[: length // 2][::-1]])
