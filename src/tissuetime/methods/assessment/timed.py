"""With times: whether each group's clock runs, and its amplitude and shift against the reference's."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of
from tissuetime.core.circle import TURN
from tissuetime.core.intervals import Estimate
from tissuetime.core.statistics import simes
from tissuetime.methods.assessment import jackknife
from tissuetime.methods.assessment.design import can_be_fitted, levels_of
from tissuetime.methods.assessment.rotation import rhythm_p
from tissuetime.methods.assessment.strata import SHIFTS, fit_strata
from tissuetime.methods.assessment.template import Readings, Template, order_agreement, read
from tissuetime.modelling.phase.curves import Projection
from tissuetime.study.study import Study

RUNNING, TOO_FEW = "running", "too few samples or times to tell"
_RUNNING_P = 0.005
_STOPPED = 0.3  # the upper bound on strength, below which what is left may be driven by feeding or light
_WHOLE_CLOCK = 0.65  # of `order_agreement` over all genes: a weak clock, as in brain, still keeps its whole order
_SAME_TIME = TURN / 11.9  # 2 h, so that interleaved times are shared
_PHASE_P, _FEWEST_TO_DENY = 0.05, 10
_LEAST_ORDER = 0.6  # of `order_agreement`; six genes at random reach about 0.4


def _rhythm_p(study: Study, own: Array, groups: int, choose: bool) -> float:
    """In the group's own features, or in its readings by a template that only the other groups taught."""
    group = study.take(own)
    p = rhythm_p(group, choose)
    if not can_be_fitted(study.angles[~own]):
        return p
    known = np.full(len(study.features), not choose)
    by_others = read(study, ~own, groups, known, only_others=True).projection.take(own)
    p_by_others = rhythm_p(replace(group, values=by_others.scores), choose=False)
    return float(simes(np.array([p, p_by_others])))


def _state(p: float, samples: int, strength: Estimate, order: tuple[float, float]) -> str:
    """`order` is how well the features keep their known peak order: the clearer ones, and all alike."""
    if p > _RUNNING_P:
        return "no rhythm seen" if samples >= _FEWEST_TO_DENY or strength.upper < _STOPPED else TOO_FEW
    if strength.upper < _STOPPED and order[1] < _WHOLE_CLOCK:
        return "nearly stopped"
    return "rhythmic, but not in the clock's order" if order[0] < _LEAST_ORDER else RUNNING


def group_table(study: Study, readings: Readings, peaks: Array | None, level: float) -> pd.DataFrame:
    """One row for each group. Every sample has a label. `peaks` are the features' known ones, if any."""
    groups = len(readings.templates[0].by_group)
    # Each tissue is weighed by the precision of its readings.
    projection = readings.projection.over(fit_strata(study, readings, np.ones(len(study), bool)).tissue_noise)
    members = [study.groups == group for group in range(groups)]
    rows = []
    for group, own in enumerate(members):
        strength, shift, p, state = Estimate(), Estimate(), np.nan, TOO_FEW
        if can_be_fitted(study.angles[own]):
            strength, shift = _against_reference(study, projection, readings.expected, group, level)
            p = _rhythm_p(study, own, groups, choose=peaks is None)
            state = _state(p, int(own.sum()), strength, _order(readings.templates, group, peaks))
        sizes = {"samples": int(own.sum()), "subjects": len(np.unique(study.subjects[own])), "p_rhythm": p}
        rows.append({"clock": state, **strength.named("strength"), **shift.named("shift"), **sizes})

    table = pd.DataFrame(rows)
    # Four samples fit their labels by chance too often to prove a rhythm, but a strong one still has a shift.
    is_strong = (table["strength_lower"] > _STOPPED) & (table.index > 0)
    has_phase = table["clock"].isin([RUNNING, TOO_FEW]) & ((table["p_rhythm"] < _PHASE_P) | is_strong)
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
    study: Study, projection: Projection, expected: Array, group: int, level: float
) -> tuple[Estimate, Estimate]:
    """The strength, and the shift in hours. A clock that is ahead has genes that peak earlier: a negative shift."""
    if group == 0:
        return Estimate(1.0, 1.0, 1.0), Estimate(0.0, 0.0, 0.0)
    if (kept := _comparable(study, group)) is None:
        return Estimate(), Estimate()
    study, projection, expected = study.take(kept), projection.take(kept), np.abs(expected[kept])
    blocks = jackknife.blocks(study.subjects, np.lexsort([projection.scores[:, 0], study.angles, study.groups]))
    sides, levels, hours = (study.groups == group, study.groups == 0), levels_of(study), study.period / TURN
    fits = [projection.take(side).at_times(study.angles[side] / TURN, SHIFTS, codes(levels[side])) for side in sides]
    own, reference = whole = np.array([fit.best() for fit in fits])
    shift = float(np.angle(reference * own.conjugate())) * hours
    units = min(len(np.unique(study.subjects[side])) for side in sides)
    if units < jackknife.FEWEST_UNITS:
        return Estimate(abs(own) / (abs(reference) + 1e-30)), Estimate(shift)

    deleted = np.column_stack(
        [fit.best_without(blocks[side], blocks.max() + 1) for fit, side in zip(fits, sides, strict=True)]
    )
    # Noise that a sample is read with was taught by the others, which are read with its noise in turn. So the part of
    # the variance that comes of the template's noise is there twice, and the jackknife sees it once.
    seen = np.where(sides[0], abs(own), abs(reference))
    signal_share = np.clip(seen @ expected / (expected @ expected + 1e-30), 0, 1)
    deleted = whole + (deleted - whole) * np.sqrt(2 - signal_share)
    moves = np.angle(deleted[:, 1] * deleted[:, 0].conj() * own * reference.conjugate()) * hours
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
