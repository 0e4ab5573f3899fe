"""A group's offsets, amplitude and shift, and the profile by which its samples are then timed."""

from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import linalg

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_sums
from tissuetime.core.posterior import normalise
from tissuetime.modelling.phase import contrasts
from tissuetime.modelling.phase.cohort import (
    Hypotheses,
    Prior,
    Whitened,
    timed_hypotheses,
    untimed_hypotheses,
)
from tissuetime.modelling.phase.likelihood import level_free_precision
from tissuetime.modelling.phase.priors import Variation, novelty
from tissuetime.modelling.phase.profile import Profile, Scenarios
from tissuetime.modelling.phase.settings import SETTINGS

_NOISES = np.geomspace(1 / 64, 256, 57)
_HETEROGENEITIES = np.r_[0, np.geomspace(0.002, 64, 16)]
_AMPLITUDE_CLASSES = (0.05, 0.35, 0.7, 1.5)  # hypotheses within one class, and within one hour, become one scenario
_SPREAD_OUT = 0.25  # the concentration below which a cohort has no time of day of its own
_FEW_STRAYS = 0.8  # the concentration of the samples' times, if few lie outside a narrow window


@dataclass(frozen=True)
class GroupFit:
    """A profile calibrated for one cohort, with posterior summaries of how that cohort differs from training."""

    profile: Profile
    amplitude: float
    concentration: float  # of the samples' times: 0 if spread evenly, 1 if all alike
    unvarying: float  # the probability that all samples show one state of the clock, as a stopped one gives too
    scatter: float  # of the samples round their curves, over the training data's
    size: float  # of the offsets, as a multiple of their covariance in the profile that it started from
    shift: float  # of the clock against known times, in cycles; already in the profile
    shift_sd: float


def fit_group(profile: Profile, variation: Variation, values: Array, cycles: Array | None = None) -> GroupFit:
    """Calibrate a profile on a cohort's `values` (samples, genes). `cycles` are the samples' times, if known."""
    present, centred = contrasts.completed(profile, values)
    count = SETTINGS.effective(len(values))
    noise, heterogeneity = _noise_and_heterogeneity(profile, present, centred, count)
    scatter = noise * profile.covariance + heterogeneity * profile.platform_covariance
    mean = centred.mean(axis=0)
    axes, offset_variances = _white_axes(profile, present, scatter, centred)

    mixture = profile.mixture
    prior = Prior(
        *map(np.array, (variation.amplitudes, variation.amplitude_weights, mixture.platforms, mixture.platform_weights))
    )
    usual_offsets = _offsets_at(profile.scenarios, prior.amplitudes)
    cohort = Whitened(
        (centred - mean) @ axes, (mean - usual_offsets) @ axes, profile.waves @ axes, offset_variances, count
    )
    if cycles is None:
        found = untimed_hypotheses(cohort, prior)
    else:
        found = timed_hypotheses(cohort, prior, cycles, variation.phase_sd)
    weights = normalise(found.log_weights)[0]
    size, shift = float(weights @ found.sizes), float(weights @ found.shifts)

    to_genes = axes.T @ profile.platform_covariance  # the offsets' covariance with each contrast, at a size of 1
    explained = size**2 / (size * offset_variances + 1 / count)
    offset_covariance = (size + heterogeneity) * profile.platform_covariance - (to_genes.T * explained) @ to_genes
    calibrated = Profile(
        profile.shifted(shift).coefficients,
        noise * profile.within,
        noise * profile.between,
        _scenarios(found, weights, cohort, prior, usual_offsets, to_genes, is_timed=cycles is not None),
        msgspec.structs.replace(
            mixture, platforms=(1.0,), platform_weights=(1.0,), usual_platform=1.0, familiar_platform=1.0
        ),
        (offset_covariance + offset_covariance.T) / 2 + 1e-6 * np.eye(len(present)),
    )
    amplitudes = prior.amplitudes[found.amplitude_places]
    concentrations = np.linalg.norm(found.mean_harmonics[:, :2], axis=1)
    return GroupFit(
        calibrated,
        amplitude=float(weights @ amplitudes),
        concentration=float(weights @ concentrations),
        unvarying=float(weights @ ((amplitudes == 0) | (found.is_narrow & (concentrations > _FEW_STRAYS)))),
        scatter=float(np.median(np.diag(scatter) / np.diag(profile.covariance))),
        size=size,
        shift=shift,
        shift_sd=float(np.sqrt(weights @ (found.shifts - shift) ** 2)),
    )


def _white_axes(profile: Profile, present: Array, scatter: Array, centred: Array) -> tuple[Array, Array]:
    """Contrasts (genes, contrasts) with white noise and independent offsets, and the offsets' variances on them."""
    waves = profile.waves
    information = waves @ level_free_precision(scatter, present) @ waves.T
    along_curves = waves.T @ np.linalg.pinv(information, 1e-8, hermitian=True) @ waves
    mean = centred.mean(axis=0)
    # Only the offsets that time cannot explain show whether this is another lab.
    offsets = mean @ contrasts.time_free(profile, present)[0]
    excess = (SETTINGS.noise_along_curves - 1) * novelty(np.sum(offsets**2) / max(len(offsets), 1))
    noise = scatter + excess * along_curves
    axes, offset_variances = contrasts.whitening(contrasts.level_free(present), noise, profile.platform_covariance)

    rhythmic = (centred - mean) @ axes @ linalg.orth((waves @ axes).T)
    inflation = max(1.0, (rhythmic**2).sum(axis=1).mean() / SETTINGS.most_spread)
    return axes / np.sqrt(inflation), offset_variances / inflation


def _noise_and_heterogeneity(profile: Profile, present: Array, centred: Array, count: float) -> tuple[float, float]:
    """The cohort's scatter as noise * the profile's + heterogeneity * that of offsets, from what time cannot move.

    The second part is what is left of tissues or batches that were not told apart.
    """
    axes, offset_variances = contrasts.time_free(profile, present)
    observed = (centred @ axes).var(axis=0, ddof=1) if len(centred) > 1 else 0.0
    variances = _NOISES[:, None, None] + _HETEROGENEITIES[:, None] * offset_variances
    log_likelihood = -(count - 1) / 2 * (observed / variances + np.log(variances)).sum(axis=2)
    log_noise_prior = -((np.log(_NOISES) / SETTINGS.noise_log_sd) ** 2) / 2
    log_posterior = log_likelihood + log_noise_prior[:, None] - np.log1p(_HETEROGENEITIES / 0.01)
    posterior = normalise(log_posterior.ravel())[0].reshape(log_posterior.shape)
    return float(np.exp(posterior.sum(axis=1) @ np.log(_NOISES))), float(posterior.sum(axis=0) @ _HETEROGENEITIES)


def _offsets_at(scenarios: Scenarios, amplitudes: Array) -> Array:
    """The scenarios' offsets, interpolated to these amplitudes. Shape: (amplitudes, genes)."""
    order = np.argsort(scenarios.amplitudes)
    return np.column_stack(
        [np.interp(amplitudes, scenarios.amplitudes[order], gene) for gene in scenarios.offsets[order].T]
    )


def _scenarios(
    found: Hypotheses,
    weights: Array,
    cohort: Whitened,
    prior: Prior,
    usual_offsets: Array,
    to_genes: Array,
    is_timed: bool,
) -> Scenarios:
    """Thousands of hypotheses as a few scenarios: each is the mean of those alike in amplitude and time of day."""
    likely = np.flatnonzero(weights > 1e-7)
    weights, places, sizes = weights[likely], found.amplitude_places[likely], found.sizes[likely, None]
    amplitudes, mean_harmonics = prior.amplitudes[places], found.mean_harmonics[likely]
    unexplained = cohort.means[places] - amplitudes[:, None] * mean_harmonics @ cohort.waves
    gains = sizes / (sizes * cohort.offset_variances + 1 / cohort.effective_samples)

    point = mean_harmonics[:, :2]
    hour = np.round(circle.to_time(point, 24)) % 24
    hour = np.where((not is_timed) & (np.linalg.norm(point, axis=1) > _SPREAD_OUT), hour, -1)
    strength = np.digitize(amplitudes, _AMPLITUDE_CLASSES)
    kind = codes(np.where(strength > 0, 100 * strength + hour, 0))  # a stopped clock has no time of day
    mass = group_sums(weights, kind)
    kept = [place for place in np.argsort(-mass)[: SETTINGS.most_scenarios] if mass[place] > 1e-3]

    def means(values: Array) -> Array:
        return np.asarray(group_sums(weights[:, None] * values, kind)[kept] / mass[kept, None])

    offsets = means(usual_offsets[places]) + means(gains * unexplained) @ to_genes
    mean_times = None if is_timed else (1 - SETTINGS.stray_share) * means(point)
    return Scenarios(mass[kept] / mass[kept].sum(), means(amplitudes[:, None])[:, 0], offsets, mean_times)
