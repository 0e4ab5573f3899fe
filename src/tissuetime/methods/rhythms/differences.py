"""Whether conditions differ in rhythm, and by how much in level, amplitude and peak."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.methods.rhythms.effects import SignedWaves, effects
from tissuetime.methods.rhythms.hypotheses import Hypothesis
from tissuetime.methods.rhythms.significance import with_hidden_factors
from tissuetime.methods.rhythms.tables import reasons
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate
from tissuetime.modelling.linear import LinearModel
from tissuetime.study.diagnostics.sampling import distinct_phases

_PHASES_FOR_HARMONICS = 24
_HARMONIC_SIZES = {2: 0.4, 3: 0.2, 4: 0.1, 5: 0.05}  # beside the first, in an asymmetric wave


@dataclass(frozen=True)
class Tested:
    """One hypothesis, for every feature."""

    p: Array  # that the rhythm is the same
    level_p: Array
    reason: Array  # why there is no p, or ""
    effects: dict[str, pd.DataFrame]  # of each comparison


@dataclass(frozen=True)
class Differences:
    """The tests of some hypotheses, in their order."""

    tested: list[Tested]
    factors: Array  # the hidden ones, (samples, factors)


def compare(
    model: LinearModel, hypotheses: list[Hypothesis], groups: Array, level: float, periods: Array | float
) -> Differences:
    """Each code in `groups` keeps its own variance. `periods` turn each feature's cycles into hours."""
    if model.subjects is None and groups.any():  # or else the subjects' scatter shows each group's noise
        model = replace(model, variance_groups=groups)
    if np.isscalar(periods):
        model = _with_shared_harmonics(model, hypotheses)
    design, count = model.design, len(hypotheses)
    comparisons = [comparison for each in hypotheses for comparison in each.comparisons]
    sums = comparisons + [each.by_cell for each in comparisons if each.by_cell is not None]
    rhythm_contrasts = [each.rhythm_contrast(design) for each in hypotheses]
    level_contrasts = [each.level_contrast(design) for each in hypotheses]
    fit = model.fit(*rhythm_contrasts, *level_contrasts, *(design.wave_at(each.conditions) for each in sums))
    of_rhythms, of_levels = fit.estimates[:count], fit.estimates[count : 2 * count]
    waves_of = dict(zip(sums, fit.estimates[2 * count :], strict=True))
    amplitudes = [_shared_amplitude([waves_of[own] for own in each.comparisons], design) for each in hypotheses]
    asymmetries = [_asymmetry(model, *pair) for pair in zip(rhythm_contrasts, amplitudes, strict=True)]

    def p_values(estimates: list[ContrastEstimate]) -> Array:
        pairs = zip(estimates, asymmetries, strict=True)
        return np.array([replace(own, covariance=own.covariance + added).p_value() for own, added in pairs])

    def test(adjusted: LinearModel) -> Array:
        contrasts = [each.rhythm_contrast(adjusted.design) for each in hypotheses]
        # Factors take their degrees of freedom unevenly from the groups, which can make one's variance seem too small.
        return np.asarray(np.max([p_values(fit.estimates) for fit in adjusted.fit_each_way(*contrasts)], axis=0))

    reason = np.array([reasons(model, fit, place) for place in range(count)])
    plain_p = np.where(reason == "", p_values(of_rhythms), np.nan)
    found = with_hidden_factors(model, design.with_shared_rhythm(), plain_p, test)

    tested, size = [], 2 * design.harmonics
    for place, hypothesis in enumerate(hypotheses):
        levels, tables = of_levels[place], {}
        levels = replace(
            levels, covariance=levels.covariance + _asymmetry(model, level_contrasts[place], amplitudes[place])
        )
        for number, each in enumerate(hypothesis.comparisons):
            rows = slice(number * size, (number + 1) * size)
            test_of = partial(
                _as_tested, of_rhythms[place].part(rows), asymmetries[place][:, rows, rows], reason[place]
            )
            conditions = test_of(waves_of[each], each.signs)
            cells = conditions if each.by_cell is None else test_of(waves_of[each.by_cell], each.by_cell.signs)
            tables[each.name] = effects(conditions, cells, levels.part(slice(number, number + 1)), level, periods)
        tested.append(Tested(found.p[place], levels.p_value(), reason[place], tables))
    return Differences(tested, found.factors)


def _as_tested(
    difference: ContrastEstimate, asymmetry: Array, reason: Array, waves: ContrastEstimate, signs: Array
) -> SignedWaves:
    """Conditions' waves, with the degrees of freedom and the covariance that their difference was tested with."""
    if difference.is_cluster_robust:  # which is shrunk for each contrast apart, so that the two disagree
        to_difference = np.kron(signs, np.eye(difference.value.shape[1]))
        asymmetry = asymmetry + difference.covariance - to_difference @ waves.covariance @ to_difference.T
    covariance = waves.covariance
    if asymmetry.any():
        covariance = covariance + np.kron(np.outer(signs, signs) / (signs @ signs) ** 2, asymmetry)
    value = np.where(reason[:, None] == "", waves.value, np.nan)
    return SignedWaves(replace(difference, value=value, covariance=covariance), signs)


def _with_shared_harmonics(model: LinearModel, hypotheses: list[Hypothesis]) -> LinearModel:
    """Where samples have times of their own, as post-mortem ones do, a wave's asymmetry can be fitted."""
    cycles = model.usual_cycles
    if distinct_phases(cycles, 1) < _PHASES_FOR_HARMONICS or model.design.harmonics > 1:
        return model
    if not any(_leaks(model, each.rhythm_contrast(model.design)).any() for each in hypotheses):
        return model
    return model.adjusted_for("second and third harmonics", harmonic_design(cycles, 1, 3)[:, 3:])


def _leaks(model: LinearModel, contrast: Array) -> Array:
    """What each unfitted harmonic of a wave of amplitude 1 adds to a contrast."""
    cycles = model.usual_cycles
    solution = contrast @ np.linalg.pinv(model.design.matrix(cycles), 1e-8)
    leaks = [size * solution @ harmonic_design(cycles, 1 / order)[:, 1:] for order, size in _HARMONIC_SIZES.items()]
    return np.hstack(leaks).round(10)


def _shared_amplitude(conditions: list[ContrastEstimate], design: Design) -> Array:
    """The least amplitude of any condition's first harmonic."""
    values = np.hstack([each.value for each in conditions])
    first_harmonics = values.reshape(len(values), -1, 2 * design.harmonics)[..., :2]
    return np.asarray(np.nan_to_num(np.linalg.norm(first_harmonics, axis=2).min(axis=1)))


def _asymmetry(model: LinearModel, contrast: Array, amplitude: Array) -> Array:
    """What unfitted harmonics add to a difference's covariance. It is zero if the conditions were sampled alike.

    Groups sampled at different hours see different parts of an asymmetric wave, which would pass for a difference.
    """
    leaks = _leaks(model, contrast)
    return np.asarray(leaks @ leaks.T / 2 * amplitude[:, None, None] ** 2)
