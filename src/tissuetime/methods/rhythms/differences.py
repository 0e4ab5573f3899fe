"""Each group against the reference: whether its rhythm differs, and by how much in level, amplitude and peak."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, groups_of
from tissuetime.methods.rhythms.significance import with_hidden_factors
from tissuetime.methods.rhythms.tables import reasons
from tissuetime.modelling import waves
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.linear import LinearModel
from tissuetime.study.diagnostics.sampling import distinct_phases

_PHASES_FOR_HARMONICS = 24
_HARMONIC_SIZES = {2: 0.4, 3: 0.2, 4: 0.1, 5: 0.05}  # beside the first, in an asymmetric wave


@dataclass(frozen=True)
class Differences:
    """A table for each group but the reference."""

    tables: list[pd.DataFrame]
    factors: Array  # the hidden ones, (samples, factors)


def compare_groups(model: LinearModel, groups: Array, level: float, periods: Array | float) -> Differences:
    """`groups` are codes, with 0 for the reference. `periods` turn each feature's cycles into hours."""
    if model.subjects is None:  # or else the subjects' scatter shows each group's noise
        model = replace(model, variance_groups=groups)
    if np.isscalar(periods):
        model = _with_shared_harmonics(model, groups)
    design, reference = model.design, groups == 0
    others = [groups == group for group in range(1, groups.max() + 1)]

    def differences_in(design: Design) -> list[Array]:
        return [design.wave(samples) - design.wave(reference) for samples in others]

    own_waves = [design.wave(samples) for samples in (reference, *others)]
    levels = [design.level_difference("group", samples, reference) for samples in others]
    fit, count = model.fit(*differences_in(design), *levels, *own_waves), len(others)
    of_differences, of_levels = fit.estimates[:count], fit.estimates[count : 2 * count]
    of_reference, *of_others = fit.estimates[2 * count :]
    of_both = [_both_waves(of_reference, *pair) for pair in zip(of_others, of_differences, strict=True)]
    asymmetries = [_asymmetry(model, *pair) for pair in zip(differences_in(design), of_both, strict=True)]

    def p_values(estimates: list[ContrastEstimate]) -> Array:
        pairs = zip(estimates, asymmetries, strict=True)
        return np.array([replace(own, covariance=own.covariance + added).p_value() for own, added in pairs])

    def test(adjusted: LinearModel) -> Array:
        own_variances = p_values(adjusted.fit(*differences_in(adjusted.design)).estimates)
        # Factors take their degrees of freedom unevenly from the groups, which can make one's variance seem too small.
        pooled = replace(adjusted, variance_groups=None).fit(*differences_in(adjusted.design))
        return np.asarray(np.maximum(own_variances, p_values(pooled.estimates)))

    reason = np.array([reasons(model, fit, place) for place in range(count)])
    plain_p = np.where(reason == "", p_values(of_differences), np.nan)
    found = with_hidden_factors(model, design.without_rhythm_term("group"), plain_p, test)

    tables = []
    for place in range(count):
        both = replace(
            of_both[place],
            value=np.where(reason[place, :, None] == "", of_both[place].value, np.nan),
            covariance=of_both[place].covariance + np.kron([[1, -1], [-1, 1]], asymmetries[place] / 4),
        )
        effects = _effects(both, of_levels[place], level, periods)
        tables.append(pd.DataFrame({"p": found.p[place], **effects, "reason": reason[place]}))
    return Differences(tables, found.factors)


def _with_shared_harmonics(model: LinearModel, groups: Array) -> LinearModel:
    """Where samples have times of their own, as post-mortem ones do, a wave's asymmetry can be fitted."""
    cycles = model.usual_cycles
    sampled = {tuple(np.unique(cycles[rows].round(4))) for rows in groups_of(groups)}
    if len(sampled) == 1 or distinct_phases(cycles, 1) < _PHASES_FOR_HARMONICS or model.design.harmonics > 1:
        return model
    return model.adjusted_for("second and third harmonics", harmonic_design(cycles, 1, 3)[:, 3:])


def _both_waves(reference: ContrastEstimate, group: ContrastEstimate, difference: ContrastEstimate) -> ContrastEstimate:
    """Two waves as one estimate. They covary as is needed to give their difference the covariance of its own test."""
    between = (reference.covariance + group.covariance - difference.covariance) / 2
    covariance = np.block([[reference.covariance, between], [between, group.covariance]])
    return replace(difference, value=np.c_[reference.value, group.value], covariance=covariance)


def _asymmetry(model: LinearModel, difference: Array, both: ContrastEstimate) -> Array:
    """What unfitted harmonics add to a difference's covariance. It is zero if the groups were sampled alike.

    Groups sampled at different hours see different parts of an asymmetric wave, which would pass for a difference.
    """
    cycles = model.usual_cycles
    solution = difference @ np.linalg.pinv(model.design.matrix(cycles), 1e-8)
    leaks = np.hstack(
        [size * solution @ harmonic_design(cycles, 1 / harmonic)[:, 1:] for harmonic, size in _HARMONIC_SIZES.items()]
    )
    shared_amplitude = np.minimum(*(np.linalg.norm(wave[:, :2], axis=1) for wave in np.split(both.value, 2, axis=1)))
    return np.asarray(leaks @ leaks.T / 2 * np.nan_to_num(shared_amplitude)[:, None, None] ** 2)


def _effects(
    both: ContrastEstimate, levels: ContrastEstimate, level: float, periods: Array | float
) -> dict[str, Array]:
    """The columns for the differences in amplitude, peak and mesor.

    `both` is the reference's wave, then the group's.
    """
    rows = both.value.shape[1] // 2
    halves = both.part(slice(rows)), both.part(slice(rows, None))
    first, second = (waves.shape(half.value) for half in halves)

    amplitude_gradient = np.c_[-first.amplitude_gradient, second.amplitude_gradient]
    amplitude = _effect(both, second.amplitude - first.amplitude, amplitude_gradient, level)
    peak_gradient = np.c_[-first.peak_gradient, second.peak_gradient]
    peak = _effect(both, circle.difference(second.peak, first.peak, 1), peak_gradient, level)
    mesor = _effect(levels, levels.value[:, 0], np.ones((len(levels.value), 1)), level)

    # Where either group may have no peak at all, they may differ by anything.
    weaker_p = np.maximum(*(half.p_value() for half in halves))
    half_width = np.where(weaker_p > 1 - level, 0.5, np.minimum(peak.half_width, 0.5))
    peak = _Effect(peak.value * periods, half_width * periods, np.maximum(peak.p, weaker_p))

    columns = amplitude.columns("amplitude") | peak.columns("peak") | mesor.columns("mesor")
    return columns | {"larger_amplitude": np.maximum(first.amplitude, second.amplitude)}


@dataclass(frozen=True)
class _Effect:
    value: Array
    half_width: Array
    p: Array

    def columns(self, name: str) -> dict[str, Array]:
        ends = {"": self.value, "_lower": self.value - self.half_width, "_upper": self.value + self.half_width}
        return {f"{name}_difference{ending}": column for ending, column in (ends | {"_p": self.p}).items()}


def _effect(estimate: ContrastEstimate, value: Array, gradient: Array, level: float) -> _Effect:
    half_width = estimate.t_quantile(level) * estimate.standard_error(gradient)
    return _Effect(value, half_width, estimate.t_test(value, gradient))
