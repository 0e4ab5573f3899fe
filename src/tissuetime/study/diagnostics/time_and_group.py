"""Whether two groups were sampled at different times."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, group_means
from tissuetime.core.spelling import spell_verb
from tissuetime.modelling.least_squares import LeastSquares, least_squares, p_between
from tissuetime.study.study import Study, crossed

_CONFOUNDED, _LARGEST_P = 0.25, 0.01


@dataclass(frozen=True)
class TimeGap:
    """Between one group and the reference."""

    gap: float  # the group's mean time less the reference's, in the study's units
    r2: float  # the share of the variance of membership that time explains: 1 where they share no times
    p: float

    @property
    def is_confounded(self) -> bool:
        """Whether a rhythm would pass for a difference in level."""
        return bool(self.p < _LARGEST_P and self.r2 > _CONFOUNDED)


def time_gap(study: Study, times: Array, members: Array, reference: Array) -> TimeGap:
    """Membership is regressed on the cosine and sine of time, which is Hotelling's test of those two.

    In the test, a subject's samples in one group count once.
    """
    points, both = circle.to_point(times, study.period), members | reference
    rows = np.c_[members, np.ones(len(times)), points][both]
    units = crossed(codes(study.subjects[both]), members[both] * 1)
    (plain, by_time), by_subject = (_fits(own) for own in (rows, group_means(rows, units)))
    own, other = (circle.to_time(points[side].mean(axis=0), study.period) for side in (members, reference))
    r2 = 1 - by_time.residual_squares[0] / plain.residual_squares[0]
    p = np.nan_to_num(p_between(*by_subject)[0], nan=1.0)
    return TimeGap(float(circle.difference(own, other, study.period)), float(max(r2, 0)), float(p))


def _fits(rows: Array) -> tuple[LeastSquares, LeastSquares]:
    """Of the first column, on the second alone and on all the others."""
    return least_squares(rows[:, 1:2], rows[:, :1]), least_squares(rows[:, 1:].round(9), rows[:, :1])


def confounding_warnings(study: Study) -> list[str]:
    """For a test of rhythms: each group that was sampled at other hours than the reference."""
    warnings = []
    for code, name in list(enumerate(study.group_names))[1:]:
        found = time_gap(study, study.times, study.groups == code, study.groups == 0)
        if found.is_confounded:
            warnings.append(
                f"Group and time are confounded: the times of {name} are {abs(found.gap):.1f} h "
                f"{'later' if found.gap > 0 else 'earlier'} than those of {study.group_names[0]}, so their rhythms "
                f"are hard to compare. To compare their levels with time taken out, use {spell_verb('correct')}."
            )
    return warnings
