"""One group against the reference: whether its rhythm differs, and by how much in level, amplitude and peak."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, ratio
from tissuetime.core.curves import harmonic_design
from tissuetime.core.series import Series
from tissuetime.rhythmicity import linear, waves
from tissuetime.rhythmicity.linear import Doubt, Model
from tissuetime.rhythmicity.rhythms import Criteria

_HARMONIC_SIZES = {2: 0.4, 3: 0.2, 4: 0.1, 5: 0.05}  # beside the first, in a lopsided wave
_LEAK = 0.05  # of a harmonic into the difference, below which the groups were sampled alike
_MOST_INFLATION = 3.0  # of the difference's variance, that fitting a shared harmonic may cost


def compared(series: Series, other: Array, criteria: Criteria, share: bool, periods: Array | float) -> pd.DataFrame:
    """`other` is 0 for the reference's samples and 1 for the rest. `periods` turn each feature's cycles into hours."""
    model = _with_shared_harmonics(Model(series, other, criteria.harmonics))
    found, doubt = _fitted(model, share)
    reference, own = np.split(found.coefficients, 2, axis=1)
    first, second = waves.shape(reference), waves.shape(own)
    p = _p_of_difference(found, doubt)

    of_levels = replace(model, of_levels=True)
    levels = linear.fit(of_levels)
    mesor = _effect(
        levels.coefficients[:, 0], np.ones((len(p), 1)), linear.doubt(of_levels, levels, share), criteria.level
    )
    amplitude = _effect(
        second.amplitude - first.amplitude,
        np.c_[-first.amplitude_gradient, second.amplitude_gradient],
        doubt,
        criteria.level,
    )
    peak = _effect(
        circle.difference(second.peak, first.peak, 1),
        np.c_[-first.peak_gradient, second.peak_gradient],
        doubt,
        criteria.level,
    )
    # Where either group may have no peak at all, they may differ by anything.
    reference_p = waves.p_of_terms(found.coefficients, doubt, slice(own.shape[1]))
    own_p = waves.p_of_terms(found.coefficients, doubt, slice(own.shape[1], None))
    weaker_p = np.maximum(reference_p, own_p)
    reach = np.where(weaker_p > 1 - criteria.level, 0.5, np.minimum(peak["_upper"] - peak[""], 0.5))
    peak = {
        "": peak[""] * periods,
        "_lower": (peak[""] - reach) * periods,
        "_upper": (peak[""] + reach) * periods,
        "_p": np.maximum(peak["_p"], weaker_p),
    }

    effects = {"amplitude": amplitude, "peak": peak, "mesor": mesor}
    columns = {f"{name}_difference{end}": column for name, effect in effects.items() for end, column in effect.items()}
    larger = np.maximum(first.amplitude, second.amplitude)
    return pd.DataFrame({"p": p, **columns, "reason": found.reason, "larger_amplitude": larger})


def _fitted(model: Model, share: bool) -> tuple[linear.Fit, Doubt]:
    found = linear.fit(model)
    doubt = linear.doubt(model, found, share)
    shared_amplitude = np.minimum(
        *(np.linalg.norm(own[:, :2], axis=1) for own in np.split(found.coefficients, 2, axis=1))
    )
    unfitted = _unfitted_harmonics(model) * shared_amplitude[:, None, None] ** 2
    return found, replace(doubt, covariance=doubt.covariance + unfitted)


def _p_of_difference(found: linear.Fit, doubt: Doubt) -> Array:
    contrast = np.kron([-1, 1], np.eye(found.coefficients.shape[1] // 2))
    return waves.wald(
        found.coefficients @ contrast.T, replace(doubt, covariance=contrast @ doubt.covariance @ contrast.T)
    )[1]


def _effect(estimate: Array, gradient: Array, doubt: Doubt, level: float) -> dict[str, Array]:
    """By the endings of its columns' names."""
    error = waves.standard_error(gradient, doubt.covariance)
    reach = waves.t_quantile(doubt.dof, level) * error
    p = 2 * special.stdtr(np.maximum(doubt.dof, 0.5), -np.abs(ratio(estimate, error)))
    return {"": estimate, "_lower": estimate - reach, "_upper": estimate + reach, "_p": p}


def _leaks(model: Model, harmonic: int) -> tuple[Array, float]:
    """How a harmonic that both groups share enters the waves' difference (terms, 2); and its variance."""
    times = model.series.times[:, 0]
    wanted, others = model.design(times)
    design, terms = np.c_[wanted, others], wanted.shape[1]
    solution = np.kron([-1, 1], np.eye(terms // 2)) @ np.linalg.pinv(design, 1e-8)[:terms]
    estimable = np.allclose(solution @ others, 0, atol=1e-6)
    return solution @ harmonic_design(times, model.series.period / harmonic)[:, 1:], float(
        (solution**2).sum()
    ) if estimable else np.inf


def _with_shared_harmonics(model: Model) -> Model:
    """Groups sampled at different hours see different parts of a lopsided wave, which would pass for a difference."""
    variance = _leaks(model, 2)[1]
    for harmonic in (2, 3):
        wider = replace(model, shared_harmonics=(*model.shared_harmonics, harmonic))
        spare = len(model.groups) - sum(part.shape[1] for part in wider.design(model.series.times[:, 0]))
        leaks = harmonic > model.harmonics and np.abs(_leaks(model, harmonic)[0]).max() > _LEAK
        if leaks and spare >= 4 and _leaks(wider, harmonic)[1] < _MOST_INFLATION * variance and _all_estimable(wider):
            model = wider
    return model


def _all_estimable(model: Model) -> bool:
    wanted, others = model.design(model.series.times[:, 0])
    return bool(
        np.linalg.matrix_rank(np.c_[wanted, others], 1e-6) == np.linalg.matrix_rank(others, 1e-6) + wanted.shape[1]
    )


def _unfitted_harmonics(model: Model) -> Array:
    """What the harmonics that were not fitted add to the waves' covariance, for an amplitude of 1."""
    leaks = np.hstack([size * _leaks(model, harmonic)[0] for harmonic, size in _HARMONIC_SIZES.items()])
    halves = np.vstack([-leaks, leaks]) / 2
    return np.asarray(halves @ halves.T / 2)
