"""A group's shift from one or two collection times, as when patients and controls each give one sample.

No curve can be fitted to such a study, so a trained clock's curves are used. Three independent parts of the data bear
on the reference's phase, the shift and the amplitudes:

    the mean of all samples        = mesor + curves + the lab's offsets
    the difference between groups  = difference of curves + differences in the genes' levels
    the rest, within groups        = change of the curves between the collection times

A difference in level can look like a shift. How large such differences are shows in the contrasts of genes that no time
explains, so their size is averaged over, as is that of the lab's offsets.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, principal_components
from tissuetime.core.errors import listing, require
from tissuetime.core.intervals import Arcs, Estimate, normal_half_width
from tissuetime.core.posterior import circle_grid, normalise, wrapped_normal
from tissuetime.methods.clocks import melatonin
from tissuetime.methods.clocks.model import Clock
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.modelling.phase.curves import waves_at
from tissuetime.modelling.phase.likelihood import nearest_platform, platform_contrasts
from tissuetime.modelling.phase.priors import Variation
from tissuetime.modelling.phase.profile import Profile
from tissuetime.study.study import Study

FEWEST_SUBJECTS = 3
_FEWEST_GENES = 8  # the curves' four terms and the level take five, and the rest show the differences in level
_PHASES, _SHIFTS = circle_grid(1, 40), circle_grid(1)
_LEVEL_VARIANCES = np.geomspace(0.01, 30, 8)  # times the noise
_STRENGTHS, _STRENGTH_WEIGHTS = np.array([0, 0.5, 1, 1.4]), np.array([0.02, 0.08, 0.85, 0.05])
_CURVE_ERROR = 0.25  # of a shift: a tissue's genes do not move round the day at just the model's pace
_LEAST_LEFT = 0.1  # of a covariate's variance, beside the groups and times
_NEGLIGIBLE = 12  # in logs


@dataclass(frozen=True)
class _Contrasts:
    """Two groups' samples on contrasts of the genes, along which a lab's offsets are independent and of unit size."""

    values: Array  # (samples, contrasts), less the mesors
    waves: Array  # (waves, contrasts)
    noise: Array  # (contrasts, contrasts): the model's
    of_genes: Array  # the same, of independent differences in the genes' levels


def shift(study: Study, genes: Array, model: Clock, group: int, level: float) -> Estimate:
    """In hours; negative where the group's clock is ahead. `genes` are the samples' values of the model's features."""
    rows = np.flatnonzero(np.isin(study.groups, (0, group)) & ~np.isnan(study.times))
    study, is_case = study.take(rows), study.groups[rows] == group
    subjects = np.array([len(np.unique(study.subjects[side])) for side in (~is_case, is_case)])
    if subjects.min() < FEWEST_SUBJECTS:
        return Estimate()
    profile, variation = model.priors(str(study.labels("tissue")[0]))
    cycles = study.times / study.period
    terms = np.hstack([np.c_[np.ones(len(rows)), waves_at(cycles, 1)] * side[:, None] for side in (~is_case, is_case)])
    data = _on_contrasts(genes[rows], is_case, model, profile)
    values, design, inflation = _adjusted(study, data.values, terms, is_case)
    noise = _noise(data, design)

    log_posterior = _log_likelihood(data, values, noise * inflation, cycles, is_case, subjects, profile, variation)
    log_posterior += np.log(_phase_prior(model, variation))[:, None]
    return _summary(normalise(log_posterior.ravel())[0].reshape(log_posterior.shape).sum(axis=0), study.period, level)


def _adjusted(study: Study, values: Array, terms: Array, is_case: Array) -> tuple[Array, Array, float]:
    """The values less the covariates, the whole design, and the factor by which adjusting raises the variance."""
    if not study.covariates.size:
        return values, terms, 1.0
    covariates = study.covariates - study.covariates.mean(axis=0)
    basis = principal_components(covariates)[0]
    own = residuals_of(terms, basis)
    require(
        not basis.size or np.linalg.eigvalsh(own.T @ own)[0] > _LEAST_LEFT,
        f"{listing(study.description.adjusted_for)} follows the groups or times so closely that its effects cannot be "
        "told from a shift.",
        option="adjust",
    )
    left = residuals_of(np.c_[np.ones(len(basis)), basis], is_case[:, None] * 1.0)
    return values - basis @ np.linalg.pinv(own) @ values, np.c_[terms, own], float(is_case.var() / left.var())


def _on_contrasts(genes: Array, is_case: Array, model: Clock, profile: Profile) -> _Contrasts:
    """A gene must be measured in half of each group, whose mean then fills its gaps."""
    genes, side = genes[:, : model.panel_size], is_case * 1
    present = np.asarray((group_means(np.isnan(genes) * 1.0, side) <= 0.5).all(axis=0))
    require(
        present.sum() >= _FEWEST_GENES,
        f"With so few collection times, both groups must have {_FEWEST_GENES} of the clock's genes, and they share "
        f"{present.sum()}. With fewer, a shift cannot be told from genes that only differ in level.",
    )
    filled = np.where(present, np.where(np.isnan(genes), group_means(genes, side)[side], genes), np.nan)
    offsets = model.offsets[:, : model.panel_size]
    platform = nearest_platform(profile, filled.mean(axis=0)[None], offsets)[0]
    centre = profile.mesor + offsets[platform] + profile.scenarios.mean_offset
    contrasts, covariance = platform_contrasts(profile, present), profile.covariance[np.ix_(present, present)]
    return _Contrasts(
        (filled - centre)[:, present] @ contrasts,
        profile.waves[:, present] @ contrasts,
        contrasts.T @ covariance @ contrasts,
        contrasts.T @ contrasts * np.median(np.diag(covariance)),
    )


def _noise(data: _Contrasts, design: Array) -> Array:
    """The model's covariance at this study's size, plus what people's own phases add in the plane of the clock."""
    residuals, dof = residuals_of(design, data.values), len(design) - np.linalg.matrix_rank(design)
    if dof <= 2:
        return data.noise
    waves, precision = data.waves[:2], np.linalg.inv(data.noise)
    plane_noise = np.linalg.inv(waves @ precision @ waves.T)
    points = residuals @ precision @ waves.T @ plane_noise
    outside = residuals - points @ waves
    size = max(((outside @ precision) * outside).sum() / dof / (len(precision) - 2), 1e-3)
    # The larger of the two variances, as people differ along the ring and not across it. The divisor is a t's.
    in_plane = np.linalg.eigvalsh(points.T @ points / (dof - 2) - size * plane_noise)[-1]
    return np.asarray(size * data.noise + max(in_plane, 0) * waves.T @ waves)


def _log_likelihood(
    data: _Contrasts,
    values: Array,
    noise: Array,
    cycles: Array,
    is_case: Array,
    subjects: Array,
    profile: Profile,
    variation: Variation,
) -> Array:
    """Averaged over the amplitudes. Shape: (phases, shifts)."""
    amplitudes, weights = np.array(variation.amplitudes[1::2]), np.array(variation.amplitude_weights[1::2])
    # The axes are amplitude, strength, phase and shift.
    sizes = (amplitudes[:, None, None, None], (amplitudes[:, None] * _STRENGTHS)[..., None, None])
    phases = (_PHASES[:, None], _PHASES[:, None] + _SHIFTS)
    total, curves, means = np.log(np.outer(weights, _STRENGTH_WEIGHTS))[..., None, None], [], []
    for side, size, phase in zip((~is_case, is_case), sizes, phases, strict=True):
        curve, fit, length = _within_group(values[side], cycles[side], data.waves, noise)
        places = np.rint(phase * len(_SHIFTS)).astype(int) % len(_SHIFTS)
        total = total + size * fit[places] - size**2 * length[places] / 2
        curves.append(size[..., None] * curve[places])
        means.append(values[side].mean(axis=0))

    share, mixture = subjects / subjects.sum(), profile.mixture
    labs = [noise / subjects.sum() + size * np.eye(len(noise)) for size in mixture.platforms]
    overall = share[0] * curves[0] + share[1] * curves[1]
    total = total + _mixed(share @ means, overall, data.waves, labs, np.array(mixture.platform_weights))
    # Levels may differ gene by gene, or together as they do between people, such as by the mix of cells.
    levels = [noise * (1 / subjects).sum() + size * (data.of_genes + data.noise) / 2 for size in _LEVEL_VARIANCES]
    total = total + _mixed(means[1] - means[0], curves[1] - curves[0], data.waves, levels, np.ones(len(levels)))
    return normalise(np.moveaxis(total.reshape(-1, *total.shape[2:]), 0, -1))[1]


def _within_group(values: Array, cycles: Array, waves: Array, noise: Array) -> tuple[Array, Array, Array]:
    """For each phase of the grid: the mean of the waves, and the two terms of the likelihood of what varies in time."""
    times, of_sample, counts = np.unique(cycles.round(3), return_inverse=True, return_counts=True)
    at_times = waves_at(_SHIFTS[:, None] + times)
    mean = np.average(at_times, axis=1, weights=counts)
    varying, weighted = at_times - mean[:, None], np.linalg.solve(noise, waves.T)
    fit = np.einsum("ptw,tw,t->p", varying, group_means(values, of_sample) @ weighted, counts)
    return mean, fit, np.einsum("ptw,ptw,t->p", varying @ (waves @ weighted), varying, counts)


def _mixed(seen: Array, curves: Array, waves: Array, covariances: list[Array], weights: Array) -> Array:
    """The log density of `seen` about each of `curves` times the waves, in a mixture of normals."""
    parts = []
    for covariance, weight in zip(covariances, weights, strict=True):
        weighted = np.linalg.solve(covariance, np.c_[waves.T, seen])
        constant = np.log(weight) - (seen @ weighted[:, -1] + np.linalg.slogdet(covariance)[1]) / 2
        scores, information = waves @ weighted[:, -1], waves @ weighted[:, :-1]
        parts.append(constant + np.einsum("...w,...w->...", scores - curves @ information / 2, curves))
    best = max(part.max() for part in parts)
    return np.asarray(reduce(np.logaddexp, [part for part in parts if part.max() > best - _NEGLIGIBLE]))


def zero_of_labels(model: Clock) -> str:
    """What collection times are expected to count from, in words."""
    return "midnight" if model.target == "melatonin" else model.card.time_zero


def _phase_prior(model: Clock, variation: Variation) -> Array:
    """Of the reference's clock at the labels' zero. It is usually on time, but the labels may have another zero."""
    centre = -melatonin.USUAL_ONSET / melatonin.DAY if model.target == "melatonin" else 0.0
    usual = wrapped_normal(np.array([centre]), np.array([max(variation.phase_sd, 0.02)]), 1)[0]
    usual = usual[:: len(usual) // len(_PHASES)]
    return np.asarray((1 - melatonin.UNEXPECTED_SHARE) * usual / usual.sum() + melatonin.UNEXPECTED_SHARE / len(usual))


def _summary(ahead: Array, period: float, level: float) -> Estimate:
    """The likeliest shift with an interval about it. p is the probability outside the interval that just reaches 0."""
    top = int(ahead.argmax())
    before, peak, after = np.log(np.roll(ahead, 1 - top)[:3] + 1e-300)
    between = (after - before) / (2 * (2 * peak - before - after) + 1e-12)  # the top of a parabola through the three
    centre = circle.difference(np.array([(top + between) / len(ahead) * period]), 0, period)
    arcs, value = Arcs(ahead[None], centre, period), -float(centre[0])
    half = min(float(np.hypot(arcs.half_width(level)[0], normal_half_width(_CURVE_ERROR * value, level))), period / 2)
    z = special.ndtri(np.clip(1 + arcs.mass(np.abs(centre))[0], 1, 2 - 1e-12) / 2)
    p = 2 * special.ndtr(-z / np.hypot(1, _CURVE_ERROR * z))  # widened as the interval is
    return Estimate(value, value - half, value + half, float(p))
