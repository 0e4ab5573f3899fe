"""Timing samples with a clock."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tissuetime.clocks.likelihood import Likelihood, impute, nearest_platform
from tissuetime.clocks.model import Clock
from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks, codes, groups_of
from tissuetime.core.intervals import Arcs, estimate_table, is_wide, normal_half_width
from tissuetime.core.parallel import parallel_map
from tissuetime.core.posterior import blur, circle_grid, mean_point, normalise
from tissuetime.core.statistics import reduced_chi_square

LOW_AMPLITUDE = 0.5
_CHUNK = 4000


@dataclass(frozen=True)
class Draws:
    """Which samples share a subject, and when each was collected (hours from any origin; NaN if unknown)."""

    subjects: Array
    collected: Array | None = None

    def rows(self, keep: Array) -> "Draws":
        return Draws(codes(self.subjects[keep]), None if self.collected is None else self.collected[keep])


@dataclass(frozen=True)
class Timing:
    """What the data say about each sample, before intervals are made."""

    time: Array
    amplitude: Array
    posterior: Array
    misfit: Array
    joint: Array  # timed together with other draws
    raised: dict[str, Array] = field(default_factory=dict)


def on_own_platform(model: Clock, values: Array) -> Array:
    panel = model.panel_size
    return np.asarray(
        values - model.offsets[nearest_platform(model.profile, values[:, :panel], model.offsets[:, :panel])]
    )


def can_be_timed(model: Clock, values: Array) -> Array:
    present = ~np.isnan(values)
    panel = values[:, : model.panel_size]
    # A sample with one value throughout, such as a failed library's zeros, has measured nothing.
    varied = np.fmax.reduce(panel, axis=1) > np.fmin.reduce(panel, axis=1)
    return np.asarray((present.sum(axis=1) >= model.fewest_features) & varied)


def time_samples(model: Clock, values: Array, draws: Draws | None, likelihood: Likelihood) -> Timing:
    """Every sample must have enough features."""
    values = on_own_platform(model, values)
    panel = values[:, : model.panel_size]
    evidence = likelihood.single_draws(panel)
    posterior, joint = evidence.posterior, np.zeros(len(values), bool)
    raised: dict[str, Array] = {}
    if draws is not None and draws.collected is not None:
        joint, raised = _join_draws(model, panel, draws, posterior, likelihood)
    points = mean_point(posterior)
    if (predictor := model.predictor) is not None:
        subjects = np.arange(len(values)) if draws is None else draws.subjects
        turns = None if draws is None or draws.collected is None else draws.collected / model.period
        panel[:] = impute(model.profile, panel)
        points, refusals = predictor.points(values, subjects), predictor.refusals(values, subjects, turns)
        for refused in refusals.values():
            points[refused] = np.nan
        raised |= refusals
    time = circle.to_time(points, model.period)
    return Timing(time, np.linalg.norm(points, axis=1), posterior, evidence.misfit, joint, raised)


def _join_draws(
    model: Clock, panel: Array, draws: Draws, posterior: Array, likelihood: Likelihood
) -> tuple[Array, dict[str, Array]]:
    """Replace, in place, the posterior of each draw that has company by the subject's, shifted by its gap."""
    assert draws.collected is not None
    joint, disagree, far_apart = np.zeros((3, len(panel)), bool)
    known, grid = np.flatnonzero(~np.isnan(draws.collected)), circle_grid(model.period)
    for rows in (known[members] for members in groups_of(draws.subjects[known]) if len(members) > 1):
        gaps = draws.collected[rows] - draws.collected[rows].min()
        first, evidence = normalise(likelihood.several_draws(panel[rows], gaps, model.period))
        joint[rows], far_apart[rows] = True, gaps.max() > 3 * model.period
        if _contradicts(model, panel[rows], gaps, first, posterior[rows], likelihood, float(evidence)):
            joint[rows], disagree[rows] = False, True
            continue
        posterior[rows] = [np.interp(grid - gap, grid, first, period=model.period) for gap in gaps]
    return joint, {"draws_disagree": disagree, "draws_far_apart": far_apart}


def _contradicts(
    model: Clock, panel: Array, gaps: Array, first: Array, alone: Array, likelihood: Likelihood, evidence: float
) -> bool:
    """Whether the gaps that the draws themselves suggest fit far better than the gaps given."""
    times = circle.to_time(mean_point(alone), model.period)
    together = circle.to_time(mean_point(first), model.period)
    if circle.distance(times - gaps, together, model.period).max() < model.trust.draws_apart * model.period:
        return False
    free = normalise(likelihood.several_draws(panel, times - times[0], model.period))[1]
    in_all, for_each = model.trust.draws_evidence
    return bool(free - evidence > in_all + for_each * len(gaps))


def misfit_limits(model: Clock, counts: Array) -> Array:
    """The limit for the whole panel, loosened for fewer genes, whose misfit varies more."""
    tail = model.trust.misfit_tail
    loosening = reduced_chi_square(counts - 1, tail) / reduced_chi_square(model.panel_size - 1, tail)
    return np.asarray(model.trust.misfit_limit * loosening)


def half_widths(model: Clock, timing: Timing, counts: Array, level: float) -> Array:
    posterior, centre = timing.posterior, np.nan_to_num(timing.time)
    spread = model.trust.spread(level)
    blurred = blur(posterior, spread, model.period)
    if timing.joint.any():
        blurred[timing.joint] = blur(posterior[timing.joint], max(spread, model.trust.subject_spread), model.period)
    half = Arcs(blurred, centre, model.period).half_width(level)
    # Another tissue may run to another phase, which no amount of agreement between its genes would show.
    excess = np.log(np.maximum(timing.misfit / misfit_limits(model, counts), 1))
    extra_sd = (excess > 0) * model.trust.unlike_spread * model.period * (1 + excess)
    widened = np.hypot(half, normal_half_width(extra_sd, level))
    return np.asarray(np.maximum(half, np.minimum(widened, level * model.trust.widest_unlike * model.period)))


def predict(
    model: Clock, values: Array, draws: Draws | None = None, level: float = 0.9, jobs: int | None = 1
) -> pd.DataFrame:
    """One row for each sample. `values` are log2, with a column for each of the model's features."""
    likelihood = Likelihood(model.profile)
    if draws is None:
        parts: list[slice] | list[Array] = list(chunks(len(values), _CHUNK))
    else:
        order = np.argsort(draws.subjects, kind="stable")
        starts = np.unique(np.searchsorted(draws.subjects[order], draws.subjects[order][_CHUNK::_CHUNK]))
        parts = np.split(order, starts[starts > 0])
    tasks = [(values[part], draws and draws.rows(np.asarray(part))) for part in parts]
    tables = parallel_map(lambda task: _predict_part(model, *task, level, likelihood), tasks, jobs, "Timing samples")
    table = pd.concat(tables, ignore_index=True)
    return table if draws is None else table.iloc[np.argsort(order)].reset_index(drop=True)


def _predict_part(
    model: Clock, values: Array, draws: Draws | None, level: float, likelihood: Likelihood
) -> pd.DataFrame:
    timed, counts = can_be_timed(model, values), (~np.isnan(values[:, : model.panel_size])).sum(axis=1)
    time, half, amplitude, misfit = np.full((4, len(values)), np.nan)
    raised = {"too_few_features": ~timed, "missing_features": timed & (counts < model.panel_size)}
    if timed.any():
        timing = time_samples(model, values[timed], draws and draws.rows(timed), likelihood)
        time[timed], amplitude[timed], misfit[timed] = timing.time, timing.amplitude, timing.misfit
        half[timed] = half_widths(model, timing, counts[timed], level)
        for name, mask in timing.raised.items():
            raised[name] = np.zeros(len(values), bool)
            raised[name][timed] = mask
    raised["unlike_training"] = misfit > misfit_limits(model, counts)
    raised["low_amplitude"] = amplitude < LOW_AMPLITUDE
    raised["wide_interval"] = is_wide(half, model.period) & ~np.isnan(time)
    table = estimate_table(
        time, time - half, time + half, raised, amplitude=amplitude, misfit=misfit, features_used=counts
    )
    return table if model.record.has_amplitude else table.drop(columns="amplitude")
