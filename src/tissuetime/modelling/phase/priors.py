"""The prior on a new group's amplitude and phase, for any tissue or for a named one."""

import msgspec
import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.modelling.phase.profile import Profile, Scenarios

AMPLITUDES = (0.0, *np.geomspace(0.1, 3.2, 21).round(3).tolist())  # a cohort can tell these apart
PHASE_SD = 1.2 / 24  # of the cycle: how far the whole clock differs between studies, in general
STOPPED_SHARE = 0.02  # the prior probability that a clock is not running
PRIOR_STUDIES = 4.0  # the weight of these general priors, in studies
_WEAKEST = 0.2  # the amplitude of the weakest tissues whose phases have been measured
_AMPLITUDE_SMOOTHING = 0.3  # in logs: a new tissue's amplitude is near a known one's, not the same


def amplitude_prior(grid: Array, seen: Array, votes: Array) -> Array:
    """Weights on a grid of amplitudes that starts at zero: those seen in training, blended with a general prior."""
    logs = np.log(grid[1:])

    def log_normal(centres: Array, sd: float) -> Array:
        density = np.exp(-(((logs - np.log(centres)[:, None]) / sd) ** 2) / 2) * np.gradient(logs) + 1e-12
        return np.asarray(density / density.sum(axis=1, keepdims=True))

    # Most tissues have about the usual amplitude, and some, such as brain, a fraction of it.
    general = 0.85 * log_normal(np.array([1.0]), 0.4)[0] + 0.15 * log_normal(np.array([0.3]), 0.7)[0]
    running = votes @ log_normal(seen, _AMPLITUDE_SMOOTHING) + PRIOR_STUDIES * general
    return np.append(STOPPED_SHARE, (1 - STOPPED_SHARE) * running / running.sum())


class Tissue(msgspec.Struct, frozen=True):
    """How one named tissue differs from the others of its studies."""

    names: tuple[str, ...]
    offsets: Array  # (genes,)
    amplitude: float
    shift: float  # in cycles; positive where its clock is ahead


class Variation(msgspec.Struct, frozen=True):
    """How a cohort's clock may differ from the training data's. Its offsets' covariance stands in the profile."""

    amplitudes: tuple[float, ...] = AMPLITUDES
    amplitude_weights: tuple[float, ...] = tuple(amplitude_prior(np.array(AMPLITUDES), np.ones(1), np.ones(1)).tolist())
    phase_sd: float = PHASE_SD * 2**0.5  # of the cycle, between a new study and the origin, here that of one study
    tissues: list[Tissue] = []
    tissue_certainty: float = 0.85  # the weight of a named tissue's amplitude, against that of any tissue
    tissue_amplitude_sd: float = 0.4  # in logs: platforms stretch it too

    def __post_init__(self) -> None:
        weighted = len(self.amplitudes) == len(self.amplitude_weights) <= 100 and min(self.amplitude_weights) > 0
        if not (weighted and 0 <= min(self.amplitudes) <= max(self.amplitudes) < 100 and 0 <= self.phase_sd < 1):
            raise ValueError("the variation between labs is out of range")


def novelty(offsets_over_noise: Array | float) -> Array:
    """From 0, where the offsets' variance is within the noise, as in the training lab, to 1 for another lab."""
    return np.asarray(offsets_over_noise / (1 + offsets_over_noise))


def new_lab_phase_sd(variation: Variation, offsets_over_noise: Array | float) -> Array:
    """How far the whole clock of samples with offsets of this variance may be from the model's, in cycles."""
    return np.asarray(variation.phase_sd * novelty(offsets_over_noise))


def phase_sd_factor(amplitude: float) -> float:
    """How much more a clock of this amplitude varies in phase. A weak one, as in brain, is less tightly held."""
    return float(np.clip(amplitude, _WEAKEST, 1) ** -0.5)


def for_tissue(profile: Profile, variation: Variation, tissue: Tissue) -> tuple[Profile, Variation]:
    """The prior for samples that are known to be of this tissue."""

    def narrowed(amplitudes: Array, weights: Array) -> Array:
        gaps = np.log(np.maximum(amplitudes, 1e-3) / tissue.amplitude) / variation.tissue_amplitude_sd
        own = np.exp(-(gaps**2 - (gaps**2).min()) / 2)
        return np.asarray(variation.tissue_certainty * own / own.sum() + (1 - variation.tissue_certainty) * weights)

    amplitudes = profile.scenarios.amplitudes
    scenarios = Scenarios(
        narrowed(amplitudes, profile.scenarios.weights), amplitudes, np.tile(tissue.offsets, (len(amplitudes), 1))
    )
    weights = narrowed(np.array(variation.amplitudes), np.array(variation.amplitude_weights))
    return (
        msgspec.structs.replace(profile.shifted(tissue.shift), scenarios=scenarios),
        msgspec.structs.replace(variation, amplitude_weights=tuple(weights.tolist())),
    )
