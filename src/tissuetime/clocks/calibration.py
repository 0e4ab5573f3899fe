"""Learning a lab's offsets, from its untimed cohort or from a few timed samples."""

from dataclasses import dataclass

import msgspec
import numpy as np

from tissuetime.clocks.likelihood import impute, level_free_precision, platform_contrasts
from tissuetime.clocks.model import Clock
from tissuetime.clocks.predict import can_be_timed, on_own_platform, predict
from tissuetime.clocks.settings import SETTINGS
from tissuetime.core.arrays import Array, observed_mean
from tissuetime.core.errors import require
from tissuetime.core.metrics import covered, errors
from tissuetime.core.posterior import circle_grid, normalise


@dataclass(frozen=True)
class Calibration:
    model: Clock | None  # None if declined
    reason: str


def from_timed(model: Clock, values: Array, times: Array, subjects: Array) -> Calibration:
    rows = can_be_timed(model, values) & ~np.isnan(times)
    require(
        rows.sum() >= SETTINGS.fewest_timed,
        f"--calibrate timed needs {SETTINGS.fewest_timed} samples of known time, and there are {rows.sum()}.",
    )
    rhythm = model.profile.curves(times[rows], model.period) - model.profile.mesor
    calibrated = _with_offsets(model, values[rows], rhythm, subjects[rows], 0)
    before, after = (predict(clock, values[rows]) for clock in (model, calibrated))
    familiar = ~before["flags"].str.contains("unlike_training").to_numpy(bool)
    inside = covered(before["lower"].to_numpy(), before["upper"].to_numpy(), times[rows], model.period)
    error = errors(after["time"].to_numpy(), times[rows], model.period).mean()
    if error > model.period / 5 or (
        familiar.all() and np.nansum(inside) <= rows.sum() / 4 and error > model.period / 12
    ):
        return Calibration(
            None,
            f"Calibration was declined: the known times contradict the samples, which stay {error:.1f} h from them "
            f"even with offsets. Do those times count from the model's zero ({model.card.time_zero})?",
        )
    return Calibration(
        calibrated,
        f"Offsets were learnt from {rows.sum()} timed samples, which then lie {error:.1f} h from their known times; "
        "others will lie further.",
    )


def from_cohort(model: Clock, values: Array, subjects: Array) -> Calibration:
    """The cohort's mean stands for the mesors only if its samples are spread round the cycle, so that is checked."""
    rows = can_be_timed(model, values)
    count, people = int(rows.sum()), len(np.unique(subjects[rows]))
    if count < SETTINGS.fewest_in_cohort or people < SETTINGS.fewest_subjects:
        need = f"{SETTINGS.fewest_in_cohort} samples from {SETTINGS.fewest_subjects} subjects"
        return Calibration(None, f"Calibration was declined: it needs {need}, and there are {count} from {people}.")
    if cycle_evidence(model, values[rows, : model.panel_size]) < SETTINGS.least_cycle_evidence:
        return Calibration(
            None,
            "Calibration was declined: the data do not show that the cohort covers the whole cycle. If it was drawn "
            "in part of the day, its mean would bias every time. "
            "Use --calibrate timed with a few samples of known time.",
        )
    calibrated = _with_offsets(
        model, values[rows], np.zeros((1, model.panel_size)), subjects[rows], SETTINGS.unevenness + 0.5 / count
    )
    return Calibration(
        calibrated, f"Offsets were learnt from the cohort's {count} samples, which seem to cover the cycle."
    )


def cycle_evidence(model: Clock, panel: Array) -> float:
    """How much better, per sample, a whole cycle explains the scatter round the cohort's mean than any short arc does.

    The platform may stretch both noise and rhythms, so the noise is rescaled and several gains are tried.
    """
    profile, measured = model.profile, (~np.isnan(panel)).mean(axis=0) >= 0.5
    centred = panel - observed_mean(panel - observed_mean(panel - profile.mesor, 1, keepdims=True))
    centred = impute(profile, np.where(measured, centred + profile.mesor, np.nan))
    centred -= centred.mean(axis=0)
    precision = level_free_precision(profile.covariance, measured)
    waves = profile.waves[:2]
    noise = np.linalg.pinv(waves @ precision @ waves.T)
    points = centred @ precision @ waves.T @ noise
    rest = centred - points @ waves
    noise_scale = max(np.mean(((rest @ precision) * rest).sum(axis=1)) / max(measured.sum() - 3, 1), 1e-6)

    curves = profile.curves(circle_grid(1, 24), 1)
    weighted = centred[:: max(1, len(centred) // 1000)] @ precision / noise_scale

    def fit_of(arc: Array) -> float:
        shape = arc - arc.mean(axis=0)
        along, sizes = weighted @ shape.T, ((shape @ precision) * shape).sum(axis=1) / noise_scale
        gains = np.sqrt(noise_scale) ** np.array([0, 1])[:, None] * [0.7, 1, 1.3]
        return max(float(normalise(gain * along - gain**2 * sizes / 2)[1].mean()) for gain in gains.ravel()) - float(
            np.log(len(arc))
        )

    arcs = [np.roll(curves, start, axis=0)[:length] for length in (9, 12) for start in range(0, 24, 2)]
    return fit_of(curves) - max(map(fit_of, arcs))


def _with_offsets(model: Clock, values: Array, rhythm: Array, subjects: Array, unevenness: float) -> Clock:
    """The posterior mean of the offsets, whose remaining uncertainty joins the variation between subjects."""
    profile, size = model.profile, model.panel_size
    shifted = on_own_platform(model, values)
    nearest = np.nan_to_num(observed_mean(values - shifted))
    residuals = shifted[:, :size] - profile.mesor - rhythm
    levels = observed_mean(residuals, 1, keepdims=True)
    mean = observed_mean(residuals - levels)
    seen = ~np.isnan(mean)
    doubt = profile.between / len(np.unique(subjects)) + profile.within / len(values)
    doubt = (doubt + unevenness * profile.waves.T @ profile.waves)[np.ix_(seen, seen)]
    basis = platform_contrasts(profile, seen)
    variances, axes = np.linalg.eigh(basis.T @ doubt @ basis)
    axes = basis @ axes
    along = mean[seen] @ axes
    priors = np.geomspace(1e-3, 1e4, 80)[:, None]
    prior = priors[(along**2 / (variances + priors) + np.log(variances + priors)).sum(axis=1).argmin(), 0]
    kept = prior / (prior + variances)
    back = np.linalg.pinv(axes).T
    offsets, between = nearest.copy(), profile.between + np.diag(prior * ~seen * np.diag(profile.platform_covariance))
    offsets[:size][seen] += back @ (kept * along)
    between[np.ix_(seen, seen)] += (back * kept * variances) @ back.T
    return msgspec.structs.replace(
        model, offsets=(offsets + levels.mean())[None], profile=msgspec.structs.replace(profile, between=between)
    )
