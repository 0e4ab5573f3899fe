"""How far each group's tissue is ahead of or behind the reference's, at the same reported time.

    genes = curves(reported + shift) + the group's offsets + noise

The curves are fitted again for each trial of the shift, so a delayed group cannot bend them. Offsets that lie along the
curves look like a shift. Those across the curves show how large they may be, and their size is averaged over.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core.arrays import Array, standardised
from tissuetime.core.intervals import Estimate
from tissuetime.core.posterior import normalise
from tissuetime.methods.refinement.estimates import count_calls
from tissuetime.methods.refinement.labels import panel_scores
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.study.study import Study, crossed

_FEWEST_IN_GROUP, _FEWEST_IN_PAIR, _MOST_OF_GROUP = 3, 12, 2000
_TRIALS, _FINE = np.linspace(-3, 3, 41), np.linspace(-3, 3, 1201)  # in SDs of the reported times
_OFFSET_SDS = np.array([0, 0.05, 0.1, 0.2, 0.4, 0.8])  # in each gene's SD
_OFFSET_WEIGHTS = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
_SAMPLES_FOR_A_POWER = 15
# Tissue scatters along a bent line, so the noise is not normal and the likelihood is too sharp by about this much.
_TEMPERING = 1.5
_RELIABILITY_SD = 0.15


@dataclass(frozen=True)
class Shift(Estimate):
    """Of one group, in the reported times' unit. It is negative where tissue is behind."""

    sd: float = np.nan

    @property
    def shrunk(self) -> float:
        """What its samples are moved by: nothing, where chance could have given the shift."""
        return self.value * (1 - self.sd**2 / self.value**2) if abs(self.value) > self.sd else 0.0


def group_shifts(cohort: Study, usable: Array, level: float, reliability: float) -> dict[str, Shift]:
    """By each group's name, the reference first. `reliability` is the slope of true on reported time within a group."""
    rows = {name: np.flatnonzero(usable & (cohort.labels("group") == name)) for name in cohort.group_names if name}
    rows = {name: own[:: len(own) // _MOST_OF_GROUP + 1] for name, own in rows.items()}
    shifts = {name: Shift(0.0, 0.0, 0.0, sd=0.0) for name in list(rows)[:1]}
    for name in list(rows)[1:]:
        reference = rows[cohort.group_names[0]]
        pair = cohort.take(np.r_[reference, rows[name]])
        is_enough = min(len(reference), len(rows[name])) >= _FEWEST_IN_GROUP and len(pair) >= _FEWEST_IN_PAIR
        members = np.arange(len(pair)) >= len(reference)
        shifts[name] = _shift(pair, members, level, reliability) if is_enough else Shift()
    return shifts


def _shift(pair: Study, members: Array, level: float, reliability: float) -> Shift:
    """The posterior's median and its interval with equal tails."""
    from scipy.interpolate import CubicSpline

    scores, days = panel_scores(pair.values), standardised(pair.times)
    batches = np.eye(pair.batches.max() + 1)[pair.batches]
    # Only days that differ within a group show the curves' shape.
    distinct = max(len(np.unique(pair.times[side])) for side in (members, ~members))
    powers = np.arange(1, min(3, distinct - 1, max(len(days) // _SAMPLES_FOR_A_POWER, 1)) + 1)
    if not len(powers) or residuals_of(batches, members[:, None] * 1.0).std() < 1e-6:
        return Shift()
    logs = [
        _log_likelihood(np.c_[(days + trial * members)[:, None] ** powers, batches], members, scores)
        for trial in _TRIALS
    ]
    # A patient's repeated biopsies are taken to say no more than one.
    repeats = np.bincount(crossed(pair.subjects, members * 1))
    tempering = _TEMPERING * (repeats @ repeats) / repeats.sum()
    posterior = normalise(CubicSpline(_TRIALS, logs)(_FINE) / tempering)[0]
    shifts = _FINE * pair.times.std()
    if reliability < 1:
        shifts, posterior = _undiluted(
            shifts, posterior, pair.times[members].mean() - pair.times[~members].mean(), reliability
        )
    below = posterior.cumsum() - posterior / 2
    lower, value, upper = np.interp([(1 - level) / 2, 0.5, (1 + level) / 2], below, shifts).tolist()
    p = 2 * min(posterior[shifts <= 0].sum(), posterior[shifts >= 0].sum(), 0.5)
    return Shift(value, lower, upper, float(p), float(np.sqrt(posterior @ (shifts - value) ** 2)))


def _undiluted(shifts: Array, posterior: Array, reported_gap: float, reliability: float) -> tuple[Array, Array]:
    """Reports that are guesses flatten the curves, so any true gap between the groups is overstated."""
    slopes = np.clip(reliability + _RELIABILITY_SD * special.ndtri(np.linspace(0.02, 0.98, 25)), 0.1, 1)
    undiluted = (np.outer(slopes, reported_gap + shifts) - reported_gap).ravel()
    order = np.argsort(undiluted)
    return undiluted[order], np.tile(posterior / len(slopes), len(slopes))[order]


def _log_likelihood(design: Array, members: Array, scores: Array) -> float:
    """The scores are fitted with free offsets for the members, and those are then judged by their prior."""
    contrast = residuals_of(design, members[:, None] * 1.0)[:, 0]
    residuals, unscaled = np.nan_to_num(residuals_of(design, scores)), 1 / max(float(contrast @ contrast), 1e-9)
    offsets = contrast @ residuals * unscaled
    residuals -= np.outer(contrast, offsets)
    dof = max(len(scores) - design.shape[1] - scores.shape[1] - 1, 1)
    variances, directions = np.linalg.eigh(residuals.T @ residuals / dof)
    variances = np.maximum(variances, 1e-6 * variances.max())
    totals = variances + _OFFSET_SDS[:, None] ** 2 / unscaled
    of_offsets = -((offsets @ directions) ** 2 / unscaled / totals + np.log(totals)).sum(axis=1) / 2
    return float(special.logsumexp(of_offsets, b=_OFFSET_WEIGHTS) - dof / 2 * np.log(variances).sum())


def of_samples(cohort: Study, shifts: dict[str, Shift]) -> tuple[Array, Array]:
    """What each sample's reported time is moved by, and the variance of that."""
    moves, variances = np.zeros((2, len(cohort)))
    for name, shift in shifts.items():
        members = cohort.labels("group") == name
        moves[members], variances[members] = shift.shrunk, shift.sd**2 if shift.shrunk else 0.0
    return moves, variances


def group_table(shifts: dict[str, Shift], estimates: pd.DataFrame) -> pd.DataFrame:
    """Each group's shift, and how many of its samples have each call."""
    rows = []
    for name, shift in shifts.items():
        own = estimates[estimates["group"] == name]
        rows.append({"group": name, **shift.named("shift"), "samples": len(own), **count_calls(own)})
    return pd.DataFrame(rows)
