"""The rhythm of each trace of a dense recording: its period, damping, first peak and starting amplitude."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core.arrays import Array, codes, group_means, missing_patterns, observed_mean, ratio, varies
from tissuetime.methods.rhythms import periods
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.modelling import waves
from tissuetime.modelling.damped import DampedFit, fit_damped

FEWEST_CYCLES, _FEWEST_LATER_BINS = 2.5, 16
MOST_BINS, BINS_IN_A_CYCLE, FEWEST_BINS_IN_A_CYCLE = 1000, 24, 8
TOO_SHORT = "the recording is too short or too sparse for a damped wave"
COLUMNS = [
    "mesor", "amplitude", "relative_amplitude", "peak_time", "r2", "p", "q", "rhythmic", "peak_lower", "peak_upper",
    "n", "reason", "amplitude_lower", "amplitude_upper", "period", "period_lower", "period_upper",
    "half_life", "half_life_lower", "half_life_upper", "damping", "damping_lower", "damping_upper", "fitted_from",
]  # fmt: skip


def binned(times: Array, values: Array, period: float) -> tuple[Array, Array]:
    """Means over short stretches, which keep all that finer times say about so slow a wave."""
    width = max(period / BINS_IN_A_CYCLE, np.ptp(times) / MOST_BINS)
    bins = codes(np.floor((times - times.min()) / width + 1e-6))
    return group_means(times[:, None], bins)[:, 0], group_means(values, bins)


def trace_table(times: Array, values: Array, criteria: Criteria) -> pd.DataFrame:
    """A row for each column of `values`, which are means in bins. It has no q-values or calls yet."""
    parts = []
    for traces, present in missing_patterns(values.T):
        own_times, own = times[present], values[np.ix_(present, traces)]
        cycles = (own_times - own_times[:1]) / criteria.period
        if np.sum(cycles >= 1) < _FEWEST_LATER_BINS + 2 * criteria.harmonics or cycles[-1] < 0.95 * FEWEST_CYCLES:
            parts.append(pd.DataFrame({"reason": TOO_SHORT if len(own) else "no values"}, traces))
            continue
        is_varied = varies(own)
        parts.append(pd.DataFrame({"reason": "constant"}, traces[~is_varied]))
        if is_varied.any():
            parts.append(_fitted(own_times, own[:, is_varied], criteria).set_axis(traces[is_varied]))
    table = pd.concat([part for part in parts if len(part)]).sort_index().reindex(columns=COLUMNS)
    return table.assign(mesor=np.where(table["p"].isna(), np.nan, observed_mean(values)))


def _fitted(times: Array, values: Array, criteria: Criteria) -> pd.DataFrame:
    frequencies = periods.frequency_grid(times, criteria) * criteria.period
    cycles = (times - times[0]) / criteria.period
    # One hump, as after a serum shock, fits a damped wave too. So a rhythm must also show without the first cycle.
    is_later = cycles >= 1
    whole = fit_damped(cycles, values, frequencies, criteria.harmonics)
    later = fit_damped(cycles[is_later], values[is_later], frequencies, criteria.harmonics)
    p = np.maximum(_p_of_search(whole, cycles, frequencies), _p_of_search(later, cycles[is_later], frequencies))
    # The later cycles alone give the estimates, where the first one pulls them beyond their own error.
    pull = replace(later.estimate, value=whole.estimate.value - later.estimate.value).part(slice(-2, None))
    is_disturbed = (pull.p_value() < 0.05) & (p < 0.05) & (cycles[-1] - 1 >= FEWEST_CYCLES)
    estimate = whole.estimate.with_rows_of(later.estimate, is_disturbed)
    wave, quantile = estimate.part(slice(-2)), estimate.t_quantile(criteria.level)
    shape = waves.shape(wave.value)

    frequency, damping = (estimate.value[:, place] for place in (-2, -1))
    frequency_margin, damping_margin = (quantile * np.sqrt(estimate.covariance[:, place, place]) for place in (-2, -1))
    period = criteria.period / frequency
    bounds = criteria.period / np.clip(
        [frequency + frequency_margin, frequency - frequency_margin], *frequencies[[0, -1]]
    )

    # The first peak after time zero is some whole cycles before the first that was recorded.
    from_start = shape.peak - np.floor(times[0] / period + shape.peak)
    peak = times[0] + from_start * period
    gradient = np.c_[shape.peak_gradient, -from_start / frequency, np.zeros(len(period))] * period[:, None]
    peak_margin = np.minimum(quantile * estimate.standard_error(gradient), period / 2)
    amplitude_margin = quantile * wave.standard_error(shape.amplitude_gradient)

    per_day = 24 / criteria.period
    table = pd.DataFrame(
        {
            "amplitude": shape.amplitude,
            "amplitude_lower": np.where(p > 1 - criteria.level, 0, np.maximum(shape.amplitude - amplitude_margin, 0)),
            "amplitude_upper": shape.amplitude + amplitude_margin,
            "peak_time": peak,
            "peak_lower": peak - peak_margin,
            "peak_upper": peak + peak_margin,
            "r2": np.where(is_disturbed, later.r2, whole.r2),
            "fitted_from": times[0] + criteria.period * is_disturbed,
            "p": np.maximum(p, waves.p_above(wave, criteria.min_amplitude)) if criteria.min_amplitude else p,
            "reason": np.where(np.isin(frequency, frequencies[[0, -1]]), periods.EDGE, ""),
            "period": period,
            "period_lower": bounds[0],
            "period_upper": bounds[1],
            "damping": damping * per_day,
            "damping_lower": (damping - damping_margin) * per_day,
            "damping_upper": (damping + damping_margin) * per_day,
        }
    )
    return with_derived_columns(table)


def _p_of_search(fit: DampedFit, cycles: Array, frequencies: Array) -> Array:
    """The likelihood ratio's chi-square test, with Davies' bound for each of the frequency and the damping."""
    harmonics = fit.estimate.value.shape[1] // 2 - 1
    p = special.chdtrc(2 * harmonics, fit.likelihood_ratio)
    p = periods.p_of_best(p, fit.likelihood_ratio, periods.bandwidth(cycles, frequencies, harmonics))
    return periods.p_of_best(p, fit.likelihood_ratio, 1.0)  # the dampings span about one independent trial


def with_derived_columns(table: pd.DataFrame) -> pd.DataFrame:
    """With the relative amplitude, and the half-life in hours. That is infinite for a wave that does not fade."""
    rates = {"half_life": "damping", "half_life_lower": "damping_upper", "half_life_upper": "damping_lower"}
    half_lives = {name: ratio(24 * np.log(2), np.maximum(table[rate], 0), np.inf) for name, rate in rates.items()}
    return table.assign(relative_amplitude=waves.relative_amplitude(table["amplitude"].to_numpy()), **half_lives)
