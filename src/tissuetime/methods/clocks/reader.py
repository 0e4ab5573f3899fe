"""From samples' values to their times, intervals and flags."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, chunks
from tissuetime.core.intervals import Arcs, estimate_table, guess_half_width, is_wide, normal_half_width
from tissuetime.core.posterior import blur, circle_grid, mean_point
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.methods.clocks.model import Clock, Lab
from tissuetime.modelling.phase.draws import Draws, DrawsLikelihood, joined
from tissuetime.modelling.phase.likelihood import Likelihood, impute, nearest_platform
from tissuetime.modelling.phase.priors import for_tissue

LOW_AMPLITUDE = 0.5
_MOST_UNSAMPLED = 0.25  # of a sample's posterior, where the clock was never trained
_NEGLIGIBLE = 0.05
_CHUNK = 4000


@dataclass(frozen=True)
class Timing:
    """What the data say about each sample, before intervals are made."""

    time: Array
    amplitude: Array
    posterior: Array
    misfit: Array
    joint: Array  # timed together with other draws
    raised: dict[str, Array] = field(default_factory=dict)


class Reader:
    """A clock, set up for one lab's samples, or for samples alone of one tissue or of any."""

    def __init__(self, model: Clock, lab: Lab | None = None, tissue: str = "") -> None:
        self.model, self.lab, self.profile = model, lab, model.profile
        if lab is not None:
            self.profile = lab.profile
        elif (known := model.tissue(tissue)) is not None:
            self.profile = for_tissue(model.profile, model.variation, known)[0]
        self.likelihood = Likelihood(self.profile)
        self.draws_likelihood = DrawsLikelihood(self.profile, model.period)
        # The less of the day a cohort spans, the less it can show of its offsets, and the more a sample is timed alone.
        self.share_alone = 0.0 if lab is None or lab.timed else lab.concentration**model.cohort.alone_power
        self.alone = Reader(model, None, lab.tissue) if lab is not None and self.share_alone > _NEGLIGIBLE else None

    def without_offsets(self, values: Array) -> Array:
        """The values less the lab's offsets or, with no lab, those of each sample's nearest training platform."""
        if self.lab is not None:
            return np.asarray(values - self.lab.offsets)
        offsets, size = self.model.offsets, self.model.panel_size
        return np.asarray(values - offsets[nearest_platform(self.profile, values[:, :size], offsets[:, :size])])

    def timing(self, measured: Array, draws: Draws | None = None) -> Timing:
        """Each sample's time, amplitude, posterior and misfit. Every sample must have enough features."""
        model, size = self.model, self.model.panel_size
        values = self.without_offsets(measured)
        panel = values[:, :size]
        evidence = self.likelihood.single_draws(panel)
        posterior, joint = evidence.posterior, np.zeros(len(values), bool)
        if self.alone is not None:
            alone = self.alone.likelihood.single_draws(self.alone.without_offsets(measured)[:, :size])
            posterior += self.share_alone * (alone.posterior - posterior)
        raised: dict[str, Array] = {}
        if draws is not None and draws.collected is not None:
            trust = model.trust
            joint, raised = joined(
                self.draws_likelihood, panel, draws, posterior, trust.draws_apart, trust.draws_evidence
            )
        points = mean_point(posterior)
        if (predictor := model.predictor) is not None:
            subjects = np.arange(len(values)) if draws is None else draws.subjects
            turns = None if draws is None or draws.collected is None else draws.collected / model.period
            panel[:] = impute(self.profile, panel)
            points, refusals = predictor.points(values, subjects), predictor.refusals(values, subjects, turns)
            for refused in refusals.values():
                points[refused] = np.nan
            raised |= refusals
        time = circle.to_time(points, model.period)
        return Timing(time, np.linalg.norm(points, axis=1), posterior, evidence.misfit, joint, raised)

    def spread(self, level: float) -> float:
        """The blur that makes a single draw's posterior as wide as held-out samples showed that it must be."""
        model, trust, lab = self.model, self.model.trust, self.lab
        if lab is None:
            return trust.spread(level)
        phase_sd = lab.phase_sd * model.period
        if trust.cohort_spreads is None or lab.timed:
            own = 0.0 if trust.cohort_spreads else max(trust.spread(level), 0)
            return float(np.hypot(own, phase_sd))
        return max(float(np.interp(level, trust.levels, trust.cohort_spreads)), phase_sd) * trust.weakness(
            lab.amplitude
        )

    def calibrated(self, timing: Timing, level: float) -> Array:
        """The posteriors from which intervals are read."""
        model, spread = self.model, self.spread(level)
        blurred = blur(timing.posterior, spread, model.period)
        if timing.joint.any():
            # More draws remove neither a subject's own phase error nor that of the lab.
            joint_spread = max(spread, model.trust.subject_spread)
            if self.lab is not None:
                joint_spread = float(np.hypot(model.trust.subject_spread, self.lab.phase_sd * model.period))
                if model.trust.cohort_spreads is None:  # no other study has shown how far that falls short
                    joint_spread = max(joint_spread, spread)
            blurred[timing.joint] = blur(timing.posterior[timing.joint], joint_spread, model.period)
        return blurred

    def excess_misfit(self, misfit: Array, counts: Array) -> Array:
        """The log of each sample's misfit over its limit; zero within it. A lab takes only samples that fit it."""
        if self.lab is not None:
            return np.zeros(len(misfit))
        trust = self.model.trust
        loosening = reduced_chi_square(counts - 1, trust.misfit_tail) / reduced_chi_square(
            self.model.panel_size - 1, trust.misfit_tail
        )
        return np.asarray(np.log(np.maximum(misfit / (trust.misfit_limit * loosening), 1)))

    def half_widths(self, timing: Timing, excess: Array, level: float) -> Array:
        """The half-width of each sample's interval, widened for a new lab and for the `excess` misfit."""
        trust, period = self.model.trust, self.model.period
        half = Arcs(self.calibrated(timing, level), np.nan_to_num(timing.time), period).half_width(level)
        if self.lab is not None and (trust.cohort_spreads is None or self.lab.timed):
            half = np.maximum(
                half, np.minimum(half * trust.cohort_widening**self.lab.novelty, guess_half_width(period, level))
            )
        # Another tissue may run to another phase, which no amount of agreement between its genes would show.
        extra_sd = (excess > 0) * trust.unlike_spread * period * (1 + excess)
        widened = np.hypot(half, normal_half_width(extra_sd, level))
        return np.asarray(np.maximum(half, np.minimum(widened, level * trust.widest_unlike * period)))

    def table(self, values: Array, draws: Draws | None, level: float) -> pd.DataFrame:
        """The table of estimates: each sample's time, interval, flags and measures of fit."""
        model = self.model
        timed, counts = can_be_timed(model, values), (~np.isnan(values[:, : model.panel_size])).sum(axis=1)
        time, half, amplitude, misfit = np.full((4, len(values)), np.nan)
        raised = {"too_few_features": ~timed, "missing_features": timed & (counts < model.panel_size)}
        if timed.any():
            timing = self.timing(values[timed], draws and draws.rows(timed))
            excess = self.excess_misfit(timing.misfit, counts[timed])
            time[timed], amplitude[timed], misfit[timed] = timing.time, timing.amplitude, timing.misfit
            half[timed] = self.half_widths(timing, excess, level)
            own = timing.raised | {
                "unlike_training": (excess > 0) | (self.lab is not None and self.lab.foreign),
                "no_rhythm_seen": np.full(len(excess), self.lab is not None and self.lab.may_be_stopped),
                "unsampled_time": _mass_where_unsampled(model, timing.posterior) > _MOST_UNSAMPLED,
            }
            for name, mask in own.items():
                raised[name] = np.zeros(len(values), bool)
                raised[name][timed] = mask
        raised["low_amplitude"] = amplitude < LOW_AMPLITUDE
        raised["wide_interval"] = is_wide(half, model.period) & ~np.isnan(time)
        table = estimate_table(
            time, time - half, time + half, raised, amplitude=amplitude, misfit=misfit, features_used=counts
        )
        return table if model.record.has_amplitude else table.drop(columns="amplitude")


def _mass_where_unsampled(model: Clock, posterior: Array) -> Array:
    if model.unsampled is None:
        return np.zeros(len(posterior))
    start, length = model.unsampled
    margin = model.period / 12  # the curves can be trusted a little way beyond the last sample
    inside = circle.wrap(circle_grid(model.period) - start - margin, model.period) < length - 2 * margin
    return np.asarray(posterior @ inside)


def can_be_timed(model: Clock, values: Array) -> Array:
    """A mask of the samples that have enough of the model's features, and whose values vary."""
    if len(values) > _CHUNK:
        return np.concatenate([can_be_timed(model, values[part]) for part in chunks(len(values), _CHUNK)])
    panel = values[:, : model.panel_size]
    # A sample with one value nearly throughout, such as a failed library's zeros, has measured nothing.
    above_floor = (panel > np.fmin.reduce(panel, axis=1, keepdims=True)).sum(axis=1)
    varied = 3 * above_floor >= np.maximum((~np.isnan(panel)).sum(axis=1), 1)
    return np.asarray(((~np.isnan(values)).sum(axis=1) >= model.fewest_features) & varied)
