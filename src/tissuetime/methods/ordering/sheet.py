"""Columns of the sheet that an ordering follows, and that might have made it."""

from dataclasses import replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of, observed_mean
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.cycle import Cycle
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import least_squares, p_between
from tissuetime.study.diagnostics.columns import SheetColumn

_DIRECTIONS = np.linspace(0, TURN / 2, 12, endpoint=False)
_LARGEST_P = 0.002  # in the best of those directions, so about 0.01 for a column
_LEAST_SHARE, _WHOLE_SHARE = 0.15, 0.8  # of the variance along a direction
_FEWEST_TIMES, _MOST_TURNS = 5, 4
_FEWEST_STALLED = 6  # samples
_STALLED_SHARE = 0.25  # of the variance of samples that go round: half the amplitude, or 8 h of the day


def suspects(cycle: Cycle, design: Array, columns: list[SheetColumn], rows: Array) -> list[SheetColumn]:
    """The columns that the phase follows and that are not time, the closest first.

    Only the independent `rows` count, since replicates share a phase and a label as a matter of course.
    """
    cycle = replace(cycle, angles=cycle.angles[rows], scores=cycle.scores[rows])
    design, along = design[rows], np.cos(cycle.angles[:, None] - _DIRECTIONS)
    before, found = least_squares(design, along), []
    for whole in columns:
        column = whole.take(rows)
        after = least_squares(np.c_[design, column.terms], along)
        shares = 1 - after.residual_squares / np.maximum(before.residual_squares, 1e-12)
        follows = ((p_between(before, after) < _LARGEST_P) & (shares > _LEAST_SHARE)).any()
        if follows and (column.is_batch or _could_be_a_cause(cycle, design, column, shares.min() > _WHOLE_SHARE)):
            found.append((float(shares.mean()), whole))
    return [column for _, column in sorted(found, key=lambda pair: -pair[0])]


def _could_be_a_cause(cycle: Cycle, design: Array, column: SheetColumn, gives_whole_phase: bool) -> bool:
    if _runs_round(cycle.angles, column.numbers):
        return False
    if gives_whole_phase:  # where markers say that its labels are times of day, they are
        return not cycle.from_markers
    # Cortisol or body temperature follows the phase too, but tells nothing more about the features.
    return _moves_values(cycle.scores, np.c_[design, harmonic_design(cycle.angles, TURN, 2)], column.terms)


def _moves_values(values: Array, design: Array, terms: Array) -> bool:
    """Whether a tenth of the features follow these terms at p < 0.01, beyond the design."""
    centred = values - observed_mean(values)
    p = p_between(least_squares(design, centred), least_squares(np.c_[design, terms], centred))
    return bool(len(p) and (p < 0.01).mean() > 0.1)


def _runs_round(angles: Array, numbers: Array) -> bool:
    """Whether the phase advances steadily with these numbers, as it does with time under any name and unit."""
    known = ~np.isnan(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) < _FEWEST_TIMES:
        return False
    along = (numbers[known] - distinct[0]) / np.ptp(distinct)
    turns = np.arange(0.5, min(max(len(distinct) / 5, 1), _MOST_TURNS) + 0.01, 0.02)
    offsets = angles[known] - TURN * np.r_[turns, -turns][:, None] * along
    offsets = offsets[np.linalg.norm(circle.to_point(offsets, TURN).mean(axis=1), axis=1).argmax()]
    return bool(circle.distance(offsets, circle.median(offsets, TURN), TURN).mean() < SETTINGS.agreement * TURN)


def stalled(cycle: Cycle, columns: list[SheetColumn]) -> dict[str, Array]:
    """Labels whose samples all keep to one place in the plane, while those of another go round. Each with its rows.

    Knock-outs that are ordered together with wild types look like that.
    """
    found = {}
    for column in columns:
        members = [rows for rows in groups_of(codes(column.labels)) if len(rows) >= _FEWEST_STALLED]
        going_round = [rows for rows in members if circle.concentration(cycle.angles[rows], TURN) < SETTINGS.open_loop]
        widest = max((cycle.plane[rows].var(axis=0).sum() for rows in going_round), default=0)
        for rows in members:
            if cycle.plane[rows].var(axis=0).sum() < _STALLED_SHARE * widest:
                found[f"{column.name} = {column.labels[rows[0]]}"] = rows
    return found
