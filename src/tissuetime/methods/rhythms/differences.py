"""Whether conditions differ in rhythm, and by how much in level, amplitude and peak."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.methods.rhythms.effects import effects
from tissuetime.methods.rhythms.hypotheses import Comparison, Hypothesis
from tissuetime.methods.rhythms.significance import with_hidden_factors
from tissuetime.methods.rhythms.tables import reasons
from tissuetime.modelling.bases import harmonic_design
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
    fit = model.fit(
        *(each.rhythm_contrast(design) for each in hypotheses),
        *(each.level_contrast(design) for each in hypotheses),
        *(design.wave_at(each.conditions) for each in comparisons),
    )
    of_rhythms, of_levels = fit.estimates[:count], fit.estimates[count : 2 * count]
    remaining = iter(fit.estimates[2 * count :])
    of_conditions = [list(islice(remaining, len(each.comparisons))) for each in hypotheses]
    asymmetries = [_asymmetry(model, *pair) for pair in zip(hypotheses, of_conditions, strict=True)]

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
        tables = {}
        for number, (each, waves) in enumerate(zip(hypothesis.comparisons, of_conditions[place], strict=True)):
            rows = slice(number * size, (number + 1) * size)
            waves = _matching_the_test(
                model, each, waves, of_rhythms[place].part(rows), asymmetries[place][:, rows, rows]
            )
            waves = replace(waves, value=np.where(reason[place, :, None] == "", waves.value, np.nan))
            tables[each.name] = effects(
                waves, each.signs, of_levels[place].part(slice(number, number + 1)), level, periods
            )
        tested.append(Tested(found.p[place], of_levels[place].p_value(), reason[place], tables))
    return Differences(tested, found.factors)


def _matching_the_test(
    model: LinearModel, comparison: Comparison, waves: ContrastEstimate, difference: ContrastEstimate, asymmetry: Array
) -> ContrastEstimate:
    """The conditions' waves, with the degrees of freedom and the covariance that their difference was tested with."""
    signs, covariance = comparison.signs, waves.covariance
    if difference.is_cluster_robust:  # which is shrunk for each contrast apart, so that the two disagree
        to_difference = np.kron(signs, np.eye(2 * model.design.harmonics))
        asymmetry = asymmetry + difference.covariance - to_difference @ covariance @ to_difference.T
    added = np.kron(np.outer(signs, signs) / len(signs) ** 2, asymmetry)
    return replace(difference, value=waves.value, covariance=covariance + added)


def _with_shared_harmonics(model: LinearModel, hypotheses: list[Hypothesis]) -> LinearModel:
    """Where samples have times of their own, as post-mortem ones do, a wave's asymmetry can be fitted."""
    cycles = model.usual_cycles
    if distinct_phases(cycles, 1) < _PHASES_FOR_HARMONICS or model.design.harmonics > 1:
        return model
    if all(np.allclose(_leaks(model, each), 0) for each in hypotheses):
        return model
    return model.adjusted_for("second and third harmonics", harmonic_design(cycles, 1, 3)[:, 3:])


def _leaks(model: LinearModel, hypothesis: Hypothesis) -> Array:
    """What each unfitted harmonic of a wave of amplitude 1 adds to the contrast."""
    cycles = model.usual_cycles
    solution = hypothesis.rhythm_contrast(model.design) @ np.linalg.pinv(model.design.matrix(cycles), 1e-8)
    return np.hstack(
        [size * solution @ harmonic_design(cycles, 1 / harmonic)[:, 1:] for harmonic, size in _HARMONIC_SIZES.items()]
    )


def _asymmetry(model: LinearModel, hypothesis: Hypothesis, conditions: list[ContrastEstimate]) -> Array:
    """What unfitted harmonics add to a difference's covariance. It is zero if the conditions were sampled alike.

    Groups sampled at different hours see different parts of an asymmetric wave, which would pass for a difference.
    """
    leaks, values = _leaks(model, hypothesis), np.hstack([each.value for each in conditions])
    first_harmonics = values.reshape(len(values), -1, 2 * model.design.harmonics)[..., :2]
    shared_amplitude = np.linalg.norm(first_harmonics, axis=2).min(axis=1)
    return np.asarray(leaks @ leaks.T / 2 * np.nan_to_num(shared_amplitude)[:, None, None] ** 2)
