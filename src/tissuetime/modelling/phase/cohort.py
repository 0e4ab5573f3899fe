"""What a cohort's samples show about the offsets and the amplitude that they share.

    x[i] = offset + amplitude * curve(t[i]) + noise,    offset ~ N(0, size * offset covariance),    t[i] ~ design

The times are unknown, and so is the design: the samples may be spread round the cycle, or fall in a window of any
width and place, down to one moment. Each design, amplitude and size of offset is a hypothesis. For each, the offset is
fitted by expectation-maximisation, and the hypotheses are then weighed by their evidence. None is chosen, so a cohort
from part of the day keeps its uncertainty about which part that was.

Everything here is on contrasts of the genes along which the noise is white and the offsets are independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.posterior import circle_grid, normalise
from tissuetime.modelling.phase.curves import Projection, waves_at
from tissuetime.modelling.phase.settings import SETTINGS

_GRID = circle_grid(1, 72)
_HARMONICS = waves_at(_GRID)  # (grid, waves)
_CENTRES = circle_grid(1, 24)
_SHIFT_STEPS = np.linspace(-3, 3, 25)  # in prior SDs
_DEEP = -600  # the log of a factor that still has a product with another in double precision


@dataclass(frozen=True)
class Whitened:
    """A cohort's values and the clock's curves, on contrasts with white noise and independent offsets."""

    deviations: Array  # (samples, contrasts), from the cohort's mean
    means: Array  # (amplitudes, contrasts): that mean, less the mesors and the offsets that go with each amplitude
    waves: Array  # (waves, contrasts)
    offset_variances: Array  # (contrasts,)
    effective_samples: float


@dataclass(frozen=True)
class Prior:
    """The discrete priors on a cohort's amplitude and on the size of its offsets."""

    amplitudes: Array
    amplitude_weights: Array
    sizes: Array  # of the offsets' covariance
    size_weights: Array


@dataclass(frozen=True)
class Hypotheses:
    """Candidate explanations of a cohort, one row for each, with their unnormalised log posterior weights."""

    log_weights: Array
    amplitude_places: Array  # in the prior's list
    sizes: Array
    mean_harmonics: Array  # (hypotheses, waves): the mean of the samples' cosines and sines
    shifts: Array  # of the clock against known times, in cycles
    is_narrow: Array  # the design is a window of a few hours at most

    @classmethod
    def joined(cls, parts: list["Hypotheses"]) -> "Hypotheses":
        """The rows of all the parts, concatenated."""
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


def _designs() -> tuple[Array, Array, Array]:
    """Each design's distribution of times (designs, grid), its log prior weight, and whether it is narrow."""
    distance = circle.distance(_GRID, _CENTRES[:, None], 1)
    windows = [special.ndtr((half - distance) / SETTINGS.window_edge) for half in SETTINGS.window_half_widths]
    density = np.vstack([np.ones(len(_GRID)), *windows])
    density /= density.sum(axis=1, keepdims=True)
    window_count = len(windows) * len(_CENTRES)
    weights = np.r_[SETTINGS.whole_cycle_share, np.full(window_count, (1 - SETTINGS.whole_cycle_share) / window_count)]
    is_narrow = np.r_[False, np.repeat(SETTINGS.window_half_widths, len(_CENTRES)) <= SETTINGS.narrow_half_width]
    return (1 - SETTINGS.stray_share) * density + SETTINGS.stray_share / len(_GRID), np.log(weights), is_narrow


def _log_evidence_of_mean(cohort: Whitened, unexplained: Array, size: float) -> Array:
    """That the part of the cohort's mean which the rhythm does not explain is an offset of this size, and noise."""
    variances = size * cohort.offset_variances + 1 / cohort.effective_samples
    return np.asarray(-0.5 * (unexplained**2 @ (1 / variances) + np.log(variances).sum()))


def _likely_sizes(cohort: Whitened, prior: Prior, most: int) -> list[tuple[float, float]]:
    """The few sizes of offset that the cohort's mean leaves open, whatever its times; with their prior weights."""
    mean = prior.amplitude_weights @ cohort.means
    points = np.vstack([0 * _HARMONICS[:1], *(radius * _HARMONICS[::3] for radius in (0.5, 1, 1.5))])
    unexplained = mean - points @ cohort.waves
    evidence = np.array([normalise(_log_evidence_of_mean(cohort, unexplained, size))[1] for size in prior.sizes])
    posterior = normalise(evidence + np.log(prior.size_weights))[0]
    kept = [place for place in np.argsort(-posterior)[:most] if posterior[place] > 0.02 * posterior.max()]
    return [(prior.sizes[place], prior.size_weights[place]) for place in kept]


def untimed_hypotheses(cohort: Whitened, prior: Prior) -> Hypotheses:
    """Weigh each combination of amplitude, offset size and sampling design, for samples of unknown time."""
    designs, log_design_weights, is_narrow = _designs()
    sizes, count = _likely_sizes(cohort, prior, SETTINGS.most_sizes), len(designs)
    projections = cohort.deviations @ cohort.waves.T @ _HARMONICS.T  # (samples, grid)
    parts = []
    for place, amplitude in enumerate(prior.amplitudes):
        by_sample, log_scale = normalise(amplitude * projections, _DEEP)
        curve = amplitude * _HARMONICS @ cohort.waves  # (grid, contrasts)
        for size, size_weight in sizes:
            log_evidence, times = _fit_designs(
                cohort, by_sample, designs, cohort.means[place], curve, size, SETTINGS.rounds
            )
            log_prior = log_design_weights + np.log(prior.amplitude_weights[place] * size_weight)
            log_weights = log_evidence + cohort.effective_samples * log_scale.mean() + log_prior
            places, shifts = np.full(count, place), np.zeros(count)
            parts.append(Hypotheses(log_weights, places, np.full(count, size), times @ _HARMONICS, shifts, is_narrow))
    return Hypotheses.joined(parts)


def _fit_designs(
    cohort: Whitened, by_sample: Array, designs: Array, mean: Array, curve: Array, size: float, rounds: int
) -> tuple[Array, Array]:
    """Each design's log evidence, and the samples' mean posterior over time under it (designs, grid).

    A sample's likelihood at a time is a factor of its own (`by_sample`) times one that all samples share. So the sums
    over times and over samples are two matrix products for all designs at once.
    """
    count, prior_variances = cohort.effective_samples, size * cohort.offset_variances
    left_as_noise = 1 / (1 + count * prior_variances)  # of the unexplained mean; the offset takes the rest
    half_squares = (curve**2).sum(axis=1) / 2
    times = designs
    for _ in range(rounds):
        rhythm = times @ curve
        unexplained = mean - rhythm
        mean_less_offset = rhythm + left_as_noise * unexplained
        shared, log_scale = normalise(mean_less_offset @ curve.T - half_squares, _DEEP)
        shared *= designs
        likelihood = shared @ by_sample.T + 1e-300  # (designs, samples)
        times = shared * ((1 / likelihood) @ by_sample) / len(by_sample)
    per_sample = np.log(likelihood).mean(axis=1) + log_scale - (mean_less_offset**2).sum(axis=1) / 2
    # The offset's log prior at its mode, and Laplace's factor for how much of that prior is left.
    log_prior = -(unexplained**2) @ (prior_variances * (count * left_as_noise) ** 2) / 2
    log_evidence = count * per_sample + log_prior + np.log(left_as_noise).sum() / 2
    underflowed = likelihood.min(axis=1) < 1e-250
    return np.where(underflowed, -1e30, log_evidence), times


def timed_hypotheses(cohort: Whitened, prior: Prior, cycles: Array, shift_sd: float) -> Hypotheses:
    """Weigh each combination of amplitude, offset size and phase shift, for samples of known time (in cycles)."""
    shifts = _SHIFT_STEPS * shift_sd
    mean_harmonics = waves_at(cycles + shifts[:, None]).mean(axis=1)
    projection = Projection(cohort.deviations @ cohort.waves.T, (cohort.waves @ cohort.waves.T)[None])
    of_group, weight = projection.at_times(cycles, shifts), cohort.effective_samples / len(cycles)
    parts, count = [], len(shifts)
    for place, amplitude in enumerate(prior.amplitudes):
        unexplained = cohort.means[place] - amplitude * mean_harmonics @ cohort.waves
        of_deviations = weight * of_group.of(amplitude)
        for size, size_weight in zip(prior.sizes, prior.size_weights, strict=True):
            log_prior = np.log(prior.amplitude_weights[place] * size_weight) - _SHIFT_STEPS**2 / 2
            log_weights = of_deviations + _log_evidence_of_mean(cohort, unexplained, size) + log_prior
            places, sizes = np.full(count, place), np.full(count, size)
            parts.append(Hypotheses(log_weights, places, sizes, mean_harmonics, shifts, np.zeros(count, bool)))
    return Hypotheses.joined(parts)
