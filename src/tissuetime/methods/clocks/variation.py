"""How studies and tissues differ, learnt from several of them.

    x = level + mesor + offset[group] + amplitude[group] * curve(t + shift[group]) + noise[group] * residual

A group is one tissue of one study. Clock genes keep their relative phases, so one set of curves serves all groups.
Each study has one vote on the origin of time, however many samples and tissues it has.
"""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core.arrays import Array, groups_of, observed_mean
from tissuetime.core.posterior import normalise
from tissuetime.methods.clocks.profile_fit import fit_profile
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.clocks.training import without_group_offsets
from tissuetime.modelling.phase.curves import Projection, waves_at
from tissuetime.modelling.phase.likelihood import level_free_precision
from tissuetime.modelling.phase.profile import Profile
from tissuetime.study.study import Study

_SHIFTS = np.linspace(-0.25, 0.25, 49)  # in cycles


@dataclass(frozen=True)
class GroupEffects:
    """How each group's offsets, amplitude, phase and noise differ from the shared profile, one row for each."""

    offsets: Array  # (groups, genes); NaN for a gene that the group lacks
    amplitudes: Array
    shifts: Array  # in cycles; positive where the group's clock is ahead
    noises: Array  # variances, relative to the profile's
    studies: Array
    votes: Array  # they sum to 1 within each study
    tissues: Array | None  # names


def fit_across_groups(training: Study) -> tuple[Profile, GroupEffects]:
    """Fit the curves and the groups' effects in turn. `between_labs` turns the effects into a prior for new ones."""
    groups, period = training.strata, training.period
    members = groups_of(groups)
    study = np.array([training.studies[rows[0]] for rows in members])
    votes = 1 / np.bincount(study)[study]
    # A study of many tissues does know more about the curves, but less than in proportion.
    importance = np.sqrt(votes / np.bincount(groups))[groups]
    tissues = training.labels("tissue")[[rows[0] for rows in members]] if training.has("tissue") else None
    aligned = without_group_offsets(training)[0]
    for _ in range(SETTINGS.group_rounds):
        profile = fit_profile(aligned, importance)
        fits = [_group_fit(profile, training.values[rows], training.times[rows], period) for rows in members]
        offsets, amplitudes, shifts, noises = (np.array(part) for part in zip(*fits, strict=True))
        residuals = training.values - _fitted(profile, training, offsets, amplitudes, shifts)
        residuals -= observed_mean(residuals, 1, keepdims=True)

        # The next curves are those of the typical group, at the studies' mean phase.
        usual_amplitude, usual_noise = (_weighted_median(part, votes) for part in (amplitudes, noises))
        origin = np.average(shifts, weights=votes * np.minimum(amplitudes / usual_amplitude, 1) ** 2)
        centre = _mean_offset(offsets, votes)
        effects = GroupEffects(
            offsets - centre, amplitudes / usual_amplitude, shifts - origin, noises / usual_noise, study, votes, tissues
        )
        rhythm = profile.curves(training.times + shifts[groups] * period, period) - profile.mesor
        values = profile.mesor + centre + usual_amplitude * rhythm + residuals / np.sqrt(effects.noises)[groups, None]
        aligned = replace(training, values=values).with_times(training.times + effects.shifts[groups] * period)
    return fit_profile(aligned, importance), effects


def _fitted(profile: Profile, training: Study, offsets: Array, amplitudes: Array, shifts: Array) -> Array:
    groups = training.strata
    rhythm = profile.curves(training.times + shifts[groups] * training.period, training.period) - profile.mesor
    return np.asarray(profile.mesor + offsets[groups] + amplitudes[groups, None] * rhythm)


def _group_fit(profile: Profile, values: Array, times: Array, period: float) -> tuple[Array, float, float, float]:
    """One group's offsets, amplitude, shift and noise. Priors hold the last three where its times say little."""
    present = (~np.isnan(values)).mean(axis=0) >= 0.5
    if present.sum() < 3:
        return np.full(len(present), np.nan), 1.0, 0.0, 1.0
    precision = level_free_precision(profile.covariance, present)
    values = values - observed_mean((values - profile.mesor)[:, present], 1, keepdims=True)
    deviations = np.nan_to_num(values - observed_mean(values))
    weighted_waves = profile.waves @ precision
    projection = Projection(deviations @ weighted_waves.T, (weighted_waves @ profile.waves.T)[None])
    of_group = projection.at_times(times / period, _SHIFTS)
    agreement, strength = of_group.totals()
    squares = np.sum((deviations @ precision) * deviations)
    unexplained = squares - np.max(np.maximum(agreement, 0) ** 2 / (strength + 1e-9))
    dof = (len(values) - 1) * (present.sum() - 1)
    noise = (max(unexplained, 0) + SETTINGS.group_noise_prior) / (dof + SETTINGS.group_noise_prior)

    prior_precision = 1 / SETTINGS.amplitude_sd**2
    amplitude = (agreement / noise + prior_precision) / (strength / noise + prior_precision)
    amplitude = np.maximum(amplitude, SETTINGS.least_amplitude)
    log_likelihood = of_group.of(amplitude) / noise
    log_prior = -prior_precision * (amplitude - 1) ** 2 / 2 - (_SHIFTS / SETTINGS.group_shift_sd) ** 2 / 2
    posterior = normalise(log_likelihood + log_prior)[0]
    rhythm = np.einsum("s,siw->iw", posterior * amplitude, waves_at(times / period + _SHIFTS[:, None])) @ profile.waves
    offsets = np.where(present, observed_mean(values - profile.mesor - rhythm), np.nan)
    return offsets - observed_mean(offsets), float(posterior @ amplitude), float(posterior @ _SHIFTS), float(noise)


def _weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(weights.sum() / 2, middles, values[order]))


def _mean_offset(offsets: Array, votes: Array) -> Array:
    present = ~np.isnan(offsets)
    return np.asarray(votes @ np.nan_to_num(offsets) / np.maximum(votes @ present, 1e-9))
