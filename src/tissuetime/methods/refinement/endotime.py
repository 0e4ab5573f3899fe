"""EndoTime: time each sample against windowed profiles of the others, keep the order, shrink the window, repeat."""

from dataclasses import dataclass

import msgspec
import numpy as np

from tissuetime.core.arrays import Array, chunks, group_means, observed_sd, ratio

FEWEST_SAMPLES, MOST_SAMPLES = 24, 5000


@dataclass(frozen=True)
class EndoTimeSettings:
    """EndoTime's window sizes and stopping rule."""

    # As published, for the paper's cohort; other cohorts scale them
    first_window: int = 80
    window_step: int = 10
    last_window: int = 20
    smoothing: int = 21
    paper_samples: int = 257
    paper_days: int = 7
    paper_tolerance: float = 2.0

    most_iterations: int = 30  # ours: the authors' package has no limit, and may never settle


SETTINGS = EndoTimeSettings()


class Windows(msgspec.Struct, frozen=True):
    """Each gene's mean and SD in sliding windows, on the 0 to 1 scale."""

    size: int
    means: Array
    sds: Array


class Profiles(msgspec.Struct, frozen=True):
    """A fitted EndoTime model: each gene's scaling, its windowed profiles, and the threshold of asynchrony."""

    lowest: Array
    ranges: Array
    lift: float  # the mean batch constant, which stands in for a new sample's
    days: Array  # of each window
    pseudotimes: Array
    narrow: Windows  # for times
    wide: Windows  # for asynchrony
    threshold: float

    def __post_init__(self) -> None:
        shape = (len(self.days), len(self.lowest))
        arrays = (self.narrow.means, self.narrow.sds, self.wide.means, self.wide.sds)
        if (
            any(array.shape != shape for array in arrays)
            or self.pseudotimes.shape != self.days.shape
            or not 2 <= self.narrow.size <= shape[0]
        ):
            raise ValueError("the profiles' arrays do not agree in shape")


@dataclass(frozen=True)
class EndoTimed:
    """EndoTime's result: the profiles, each sample's time and asynchrony, and whether the iteration converged."""

    profiles: Profiles
    time: Array
    asynchrony: Array
    gene_times: Array  # (samples, genes)
    iterations: int
    converged: bool


def _running(values: Array, size: int) -> Array:
    """Sums of `size` neighbours down the first axis."""
    sums = np.cumsum(values, axis=0)
    return np.concatenate([sums[size - 1 : size], sums[size:] - sums[:-size]])


def _triangular(values: Array, size: int) -> Array:
    """A triangle is two boxes in a row."""
    first = (size + 1) // 2
    return _running(_running(values, first), size + 1 - first) / (first * (size + 1 - first))


def _padded(ordered: Array, size: int) -> Array:
    """Half a window more at each end, from each gene's overall straight line."""
    places = np.arange(len(ordered))
    slope, level = np.polyfit(places, ordered, 1)
    before, after = (
        level + slope * extra[:, None] for extra in (np.arange(-(size // 2), 0), len(ordered) + np.arange(size // 2))
    )
    return np.vstack([before, ordered, after])


def _windows(padded: Array, size: int) -> Windows:
    """The mean is plain and the SD has triangular weights, as in the authors' package."""
    means = _running(padded, size) / size
    variances = _triangular(padded**2, size) - _triangular(padded, size) ** 2
    return Windows(size, means, np.sqrt(np.maximum(variances, 1e-6)))


def densities(samples: Array, means: Array, sds: Array) -> Array:
    """Windows x samples x genes, each gene's curve summing to 1. A missing well gives zeros."""
    scores = ((samples - means) / sds).astype(np.float32)
    logs = -0.5 * scores * scores
    found = np.exp(np.maximum(logs - logs.max(axis=0), -60)) / sds.astype(np.float32)
    found /= found.sum(axis=0)
    return np.asarray(np.nan_to_num(found, copy=False) if np.isnan(samples).any() else found)


def _peaks(curves: Array, size: int) -> Array:
    """Where curves peak once averaged over a window, their ends padded by point reflection."""
    half = size // 2
    padded = np.concatenate([2 * curves[:1] - curves[half:0:-1], curves, 2 * curves[-1:] - curves[-2 : -half - 2 : -1]])
    return np.asarray(_running(padded.astype(float), 2 * half + 1).argmax(axis=0))


def _left_out_peaks(ordered: Array, size: int, each_gene: bool = False) -> Array:
    """For each sample, the likeliest place in the order, judged on windows that leave it out."""
    padded, half, count = _padded(ordered, size), size // 2, len(ordered)
    whole = _windows(padded, size)
    found = []
    for part in chunks(count, 60_000 // (count * ordered.shape[1]) + 8):
        samples = np.arange(count)[part]
        # Only the `size` windows that would have held a sample differ from the whole course's.
        places = np.arange(count)[:, None]
        shifted = places + (places > samples + half - size)
        means, sds = whole.means[shifted], whole.sds[shifted]
        near = samples + half + np.r_[-size + 1 : 0, 1:size][:, None]
        local = _windows(padded[np.clip(near, 0, len(padded) - 1)], size)
        starts = near[: size - 1]
        inside = np.nonzero((starts >= 0) & (starts < count))
        means[starts[inside], inside[1]], sds[starts[inside], inside[1]] = local.means[inside], local.sds[inside]
        curves = densities(ordered[part], means, sds)
        found.append(
            curves.argmax(axis=0) if each_gene else _peaks(curves @ np.ones(curves.shape[2], np.float32), size)
        )
    return np.concatenate(found)


def window_sizes(count: int) -> list[int]:
    """80, 70 ... 20 as in the paper, shrunk in proportion for cohorts smaller than its own."""
    share = min(1, count / SETTINGS.paper_samples)
    return [
        max(6, 2 * round(size * share / 2))
        for size in range(SETTINGS.first_window, SETTINGS.last_window - 1, -SETTINGS.window_step)
    ]


def break_point(scores: Array) -> float:
    """The score at the bend of the best two-segment line through the sorted scores."""
    ordered, places = np.sort(scores), np.linspace(0, 1, len(scores))
    breaks = places[2:-2][:: max(1, len(scores) // 300)]
    designs = np.stack(np.broadcast_arrays(1.0, places, np.maximum(places - breaks[:, None], 0)), axis=-1)
    explained = (np.linalg.qr(designs)[0].transpose(0, 2, 1) @ ordered) ** 2
    return float(np.interp(breaks[explained.sum(axis=1).argmax()], places, ordered))


def endotime(values: Array, reported: Array, batches: Array, seed: int) -> EndoTimed:
    """Refine a cohort's reported times by EndoTime. `values` are log2 abundances (negated delta-Ct) with no gaps."""
    count, span = len(values), float(np.ptp(reported))
    step = float(np.median(np.diff(np.unique(reported))))
    rng = np.random.default_rng(seed)
    jittered = reported + rng.uniform(-step / 2, step / 2, count)
    lowest, ranges = values.min(axis=0), np.ptp(values, axis=0)
    scaled = ratio(values - lowest, ranges, 0.0)
    batch_means = group_means(scaled.mean(axis=1), batches)
    lifts = (np.nanmax(batch_means) - batch_means)[batches]
    scaled += lifts[:, None]

    order, even, times = np.argsort(jittered), np.linspace(reported.min(), reported.max(), count), np.empty(count)
    times[order] = np.polyval(np.polyfit(np.arange(count), jittered[order], 1), np.arange(count))
    sizes, converged, iterations = window_sizes(count), False, 0
    tolerance = SETTINGS.paper_tolerance * span / SETTINGS.paper_days * max(1, np.sqrt(count / SETTINGS.paper_samples))
    while not converged and iterations < SETTINGS.most_iterations:
        size = sizes[min(iterations, len(sizes) - 1)]
        # The authors' package breaks ties by file order. Here chance does, until the windows have stopped shrinking.
        ties = rng.random(count) if iterations < 2 * len(sizes) else np.arange(count)
        order = order[np.lexsort([ties, _left_out_peaks(scaled[order], size)])]
        converged, iterations = bool(np.linalg.norm(times[order] - even) <= tolerance), iterations + 1
        times[order] = even

    smoothing = min(SETTINGS.smoothing, 2 * (count // 12) + 1)
    days = _triangular(np.pad(np.sort(jittered), smoothing // 2, "reflect", reflect_type="odd"), smoothing)
    places = np.argsort(order)
    peaks = _left_out_peaks(scaled[order], sizes[0], each_gene=True)[places]
    asynchrony = _spread(even[peaks])
    narrow, wide = (_windows(_padded(scaled[order], width)[:-1], width) for width in (size, sizes[0]))
    profiles = Profiles(lowest, ranges, float(lifts.mean()), days, even, narrow, wide, break_point(asynchrony))
    return EndoTimed(profiles, days[places], asynchrony, days[peaks], iterations, converged)


def _spread(peaks: Array) -> Array:
    """The sample SD of each row's peaks."""
    count = (~np.isnan(peaks)).sum(axis=1)
    return np.asarray(observed_sd(peaks, 1) * np.sqrt(ratio(count, np.maximum(count - 1, 0))))


def gene_curves(profiles: Profiles, values: Array, windows: Windows) -> Array:
    """Each gene's likelihood over the windows, for new samples' log2 values. Shape: (windows, samples, genes)."""
    scaled = ratio(values - profiles.lowest, profiles.ranges, 0.0) + profiles.lift
    return densities(scaled, windows.means[:, None], windows.sds[:, None])


def predict(profiles: Profiles, values: Array) -> tuple[Array, Array, Array]:
    """One estimation step against fixed profiles: times, asynchrony, and each gene's own time."""
    time, peaks, absent = np.empty(len(values)), np.empty(values.shape, int), np.isnan(values)
    for part in chunks(len(values), 1_000_000 // profiles.narrow.means.size):
        joint = gene_curves(profiles, values[part], profiles.narrow).sum(axis=2)
        time[part] = profiles.days[_peaks(joint, profiles.narrow.size)]
        peaks[part] = gene_curves(profiles, values[part], profiles.wide).argmax(axis=0)
    asynchrony = _spread(np.where(absent, np.nan, profiles.pseudotimes[peaks]))
    return np.where(absent.all(axis=1), np.nan, time), asynchrony, np.where(absent, np.nan, profiles.days[peaks])
