"""With times: each group's clock as one complex amplitude, which is its samples' points regressed on their labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, group_sums, groups_of
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment import jackknife
from tissuetime.methods.assessment.design import levels_of, occasions_of
from tissuetime.methods.assessment.jackknife import Estimate
from tissuetime.methods.assessment.template import Readings, Template, order_agreement
from tissuetime.study.study import Study

RUNNING, TOO_FEW = "running", "too few samples or times to tell"
_RUNNING_P = 0.005
_STOPPED = 0.3  # the upper bound on strength, below which what is left may be driven by feeding or light
_WHOLE_CLOCK = 0.65  # of `order_agreement` over all genes: a weak clock, as in brain, still keeps its whole order
_SAME_TIME = TURN / 11.9  # 2 h, so that interleaved times are shared
_PHASE_P, _FEWEST_TO_DENY = 0.05, 10
_LEAST_ORDER = 0.6  # of `order_agreement`; six genes at random reach about 0.4
_LEAST_SPREAD = 0.005  # the smaller variance of the labels' cosine and sine: about 6 h of the day


@dataclass(frozen=True)
class _Amplitudes:
    whole: Array  # (groups,)
    deleted: Array  # (blocks, groups)
    units: Array  # (groups,): the subjects in each


def can_be_fitted(angles: Array) -> bool:
    """Whether these times tell a cosine from a sine, and both from a level."""
    return len(angles) >= 4 and bool(
        np.linalg.eigvalsh(np.cov(np.cos(angles), np.sin(angles), ddof=0))[0] > _LEAST_SPREAD
    )


def _amplitudes(study: Study, readings: Readings, subjects: Array, groups: int) -> _Amplitudes:
    """Levels and covariates are swept out first. Each tissue is weighed by the precision of its points."""

    def swept(columns: Array) -> Array:
        return np.asarray(
            columns - group_means(columns.real, levels)[levels] - 1j * group_means(columns.imag, levels)[levels]
        )

    levels = levels_of(study)
    turning = np.eye(groups)[study.groups] * np.exp(1j * study.angles)[:, None]
    # A swing along a line is one turn forwards and one backwards. The second is no noise.
    is_flat = all(template.is_flat for template in readings.templates)
    design = swept(np.c_[turning, turning.conj()[:, : groups * is_flat], study.covariates])
    points = swept(readings.points[:, None])[:, 0]
    squares = np.abs(points - design @ np.linalg.lstsq(design, points)[0]) ** 2
    weights = 1 / (group_means(squares[:, None], study.tissues)[study.tissues, 0] + 1e-6)

    block = jackknife.blocks(subjects, np.lexsort([points.real, study.angles, study.groups]))
    weighted = design.conj() * weights[:, None]
    grams = np.array([weighted[rows].T @ design[rows] for rows in groups_of(block)])
    moments = np.array([weighted[rows].T @ points[rows] for rows in groups_of(block)])
    all_grams = np.concatenate([grams.sum(axis=0)[None], grams.sum(axis=0) - grams])
    all_moments = np.concatenate([moments.sum(axis=0)[None], moments.sum(axis=0) - moments])
    fits = (np.linalg.pinv(all_grams, 1e-10, hermitian=True) @ all_moments[..., None])[:, :groups, 0]
    units = (group_sums(np.eye(groups)[study.groups], subjects) > 0).sum(axis=0)

    # Noise that a sample is read with was taught by the others, which are read with its noise in turn. So the part of
    # the variance that comes of the template's noise is there twice, and the jackknife sees it once.
    expected = np.abs(readings.expected)
    signal_share = np.clip(np.abs(fits[0])[study.groups] @ expected / (expected @ expected + 1e-30), 0, 1)
    return _Amplitudes(fits[0], fits[0] + (fits[1:] - fits[0]) * np.sqrt(2 - signal_share), units)


def _rhythm_p(found: _Amplitudes, group: int) -> float:
    """An F test that the amplitude is zero."""
    amplitude, units = found.whole[group], found.units[group]
    spread = jackknife.covariance(np.c_[found.deleted[:, group].real, found.deleted[:, group].imag])
    # With few animals the two variances are not told apart.
    variance = np.trace(spread) / 2 + 1e-30
    return float(special.fdtrc(2, max(2 * (units - 2), 1), abs(amplitude) ** 2 / variance / 2))


def _state(p: float, samples: int, strength: Estimate, order: tuple[float, float]) -> str:
    """`order` is how well the features keep their known peak order: the clearer ones, and all alike."""
    if p > _RUNNING_P:
        return "no rhythm seen" if samples >= _FEWEST_TO_DENY or strength.upper < _STOPPED else TOO_FEW
    if strength.upper < _STOPPED and order[1] < _WHOLE_CLOCK:
        return "nearly stopped"
    return "rhythmic, but not in the clock's order" if order[0] < _LEAST_ORDER else RUNNING


def group_table(study: Study, readings: Readings, peaks: Array | None, period: float, level: float) -> pd.DataFrame:
    """One row for each group. Every sample has a label. `peaks` are the features' known ones, if any."""
    groups = len(readings.templates[0].by_group)
    # People may differ in phase and each have a running clock, so that test is over occasions and not subjects.
    by_occasion = _amplitudes(study, readings, occasions_of(study), groups)
    members = [study.groups == group for group in range(groups)]
    rows = []
    for group, own in enumerate(members):
        strength, shift, p, state = Estimate(), Estimate(), np.nan, TOO_FEW
        if can_be_fitted(study.angles[own]):
            strength, shift = _against_reference(study, readings, group, period, level)
            is_as_expected = (by_occasion.whole[group] * readings.expected[own].sum().conj()).real > 0
            p = _rhythm_p(by_occasion, group) if is_as_expected else 1.0
            state = _state(p, int(own.sum()), strength, _order(readings.templates, group, peaks))
        sizes = {"samples": int(own.sum()), "subjects": len(np.unique(study.subjects[own])), "p_rhythm": p}
        rows.append({"clock": state, **strength.named("strength"), **shift.named("shift"), **sizes})

    table = pd.DataFrame(rows)
    has_phase = table["clock"].isin([RUNNING, TOO_FEW]) & (table["p_rhythm"] < _PHASE_P)
    table.loc[~(has_phase & has_phase[0]), list(Estimate().named("shift"))] = np.nan
    return table


def _order(templates: list[Template], group: int, peaks: Array | None) -> tuple[float, float]:
    """In the tissue where it is best kept. Features that were chosen for their rhythm have no order to break."""
    if peaks is None:
        return 1.0, 0.0

    def best(weights_of: Callable[[Template], Array]) -> float:
        return max(order_agreement(own.by_group[group], peaks, weights_of(own)) for own in templates)

    return best(lambda own: np.abs(own.by_group[group]) * np.sqrt(own.precisions)), best(lambda _: np.ones(len(peaks)))


def _comparable(study: Study, group: int) -> Array | None:
    """The samples of this group and the reference that have a counterpart in the other, in tissue and time.

    Curves are not quite cosines, so two parts of the day would differ in the very same clock.
    """
    kept, sides = np.zeros(len(study.angles), bool), (study.groups == group, study.groups == 0)
    for rows in groups_of(study.tissues):
        for own, other in (sides, sides[::-1]):
            times = np.unique(study.angles[rows[other[rows]]].round(2))
            near = circle.distance(study.angles[rows, None], times, TURN) <= _SAME_TIME
            kept[rows] |= own[rows] & near.any(axis=1)
    overlap = max((kept & side).sum() / max(side.sum(), 1) for side in sides)
    return kept if overlap >= 0.5 and all(can_be_fitted(study.angles[kept & side]) for side in sides) else None


def _against_reference(
    study: Study, readings: Readings, group: int, period: float, level: float
) -> tuple[Estimate, Estimate]:
    """The strength, and the shift in hours. A clock that is ahead has genes that peak earlier: a negative shift."""
    if group == 0:
        return Estimate(1.0, 1.0, 1.0), Estimate(0.0, 0.0, 0.0)
    if (kept := _comparable(study, group)) is None:
        return Estimate(), Estimate()
    study, readings = (
        study.take(kept),
        replace(readings, points=readings.points[kept], expected=readings.expected[kept]),
    )
    found = _amplitudes(study, readings, study.subjects, group + 1)
    own, reference = found.whole[group], found.whole[0]
    shift = float(np.angle(reference * own.conj())) * period / TURN
    units = min(found.units[group], found.units[0])
    if units < jackknife.FEWEST_UNITS:
        return Estimate(abs(own) / (abs(reference) + 1e-30)), Estimate(shift)
    deleted = found.deleted[:, [group, 0]]
    moves = np.angle(deleted[:, 1] * deleted[:, 0].conj() * own * reference.conj()) * period / TURN
    return (
        jackknife.quotient(abs(own), abs(reference), np.abs(deleted), units - 1, level),
        jackknife.difference(shift, moves, units - 1, level),
    )


def gene_table(template: Template, period: float) -> pd.DataFrame:
    """One row for each group and feature, with its part in that group's distance from the reference."""
    tables = []
    for group, waves in enumerate(template.by_group):
        reference = template.by_group[0]
        distance = np.abs(waves - reference) ** 2 * template.precisions
        columns = {
            "column": template.columns,
            "group": group,
            "amplitude": np.abs(waves),
            "peak_time": np.angle(waves) % TURN * period / TURN,
            "strength": np.abs(waves) / (np.abs(reference) + 1e-30),
            "shift": np.angle(waves * reference.conj()).round(9) * period / TURN,
            "share_of_difference": distance / distance.sum() if distance.any() else np.nan,
        }
        tables.append(pd.DataFrame(columns).sort_values(["share_of_difference", "amplitude"], ascending=False))
    return pd.concat([*tables[1:], tables[0]], ignore_index=True)
