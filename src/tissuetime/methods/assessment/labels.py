"""Samples whose features contradict their labelled time, and pairs that look swapped. No label is ever changed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.circle import TURN
from tissuetime.methods.assessment.design import FEWEST_DRAWS
from tissuetime.methods.assessment.template import Readings, read
from tissuetime.methods.assessment.timed import can_be_fitted
from tissuetime.study.study import Study, crossed

FEWEST_SAMPLES = 8
_ROUNDS, _MOST_PAIRED = 4, 1000
_LEAST_APART = TURN / 6  # 4 h; animals and people differ by less than this in their own phase
_SDS = 4.0  # of the scatter in the plane: noise goes so far once in 3,000 samples
_CLEAR = 2.5  # a cell's amplitude over its scatter, below which no reading could contradict a label
_LEAST_RADIUS = 0.35  # of that amplitude; a sample nearer the centre shows no time at all
_RAYLEIGH_MEDIAN = 1.177  # the median distance from the centre of a normal cloud, in SDs
_CLOSE = TURN / 8


@dataclass(frozen=True)
class LabelCheck:
    """Which samples' features contradict their labelled times, and which pairs look swapped."""

    readings: Readings  # taught by the samples that agree with their labels
    disagrees: Array
    partner: Array  # the sample with which each may have been swapped, or -1
    amplitude: Array  # of each sample's cell, as a complex number
    scatter: Array  # the SD of its cell's points, along one axis


def check(study: Study, without_labels: Callable[[], Array]) -> LabelCheck:
    """Compare each sample's labelled time with the time that its features give.

    `without_labels` gives angles from clock genes alone, or NaN. It is called if the labels teach too little.
    """
    labelled = ~np.isnan(study.angles)
    found = _settled(study, labelled)
    clearness = np.abs(found.amplitude) / found.scatter
    unclear = [rows for rows in groups_of(study.tissues) if clearness[rows].max() < _CLEAR]
    if not unclear:
        return found
    # So many labels may be wrong that they hide the rhythm. The largest set that agrees with the genes then starts.
    agrees, start = _largest_agreeing_set(study, without_labels()), labelled.copy()
    for rows in unclear:
        if agrees[rows].sum() >= FEWEST_SAMPLES - 2 and can_be_fitted(study.angles[rows[agrees[rows]]]):
            start[rows] = agrees[rows]
    second = found if (start == labelled).all() else _settled(study, start)
    return second if second.disagrees.sum() > found.disagrees.sum() else found


def _largest_agreeing_set(study: Study, angles: Array) -> Array:
    agrees, offsets = np.zeros(len(angles), bool), np.arange(48) * TURN / 48
    for rows in groups_of(study.strata):
        near = circle.distance((angles - study.angles)[rows, None], offsets, TURN) < TURN / 12
        agrees[rows] = near[:, near.sum(axis=0).argmax()]
    return agrees


def _settled(study: Study, teach: Array) -> LabelCheck:
    labelled = ~np.isnan(study.angles)
    for _ in range(_ROUNDS):
        readings = read(study, teach, study.groups.max() + 1, choose=True)
        amplitude, scatter = _rings(study, readings, teach)
        expected = amplitude * np.exp(1j * np.nan_to_num(study.angles))
        expected *= np.exp(1j * _own_phases(study, np.angle(readings.points * expected.conj()), labelled))
        size, apart = np.abs(amplitude), np.abs(np.angle(readings.points * expected.conj()))
        is_far = labelled & (np.abs(readings.points - expected) > _SDS * scatter) & (apart > _LEAST_APART)
        # A sample that is set aside on suspicion sharpens the others' readings, and may be cleared by them.
        suspect = labelled & (np.abs(readings.points - expected) > (_SDS - 1) * scatter) & (apart > _LEAST_APART)
        if ((labelled & ~suspect) == teach).all():
            break
        teach = labelled & ~suspect
    disagrees = is_far & (size > _CLEAR * scatter) & (np.abs(readings.points) > _LEAST_RADIUS * size)
    own_angles = np.angle(readings.points * amplitude.conj())
    return LabelCheck(readings, disagrees, _partners(study, own_angles, disagrees), amplitude, scatter)


def _rings(study: Study, readings: Readings, teach: Array) -> tuple[Array, Array]:
    """For each sample, its cell's amplitude and scatter, by medians. A shifted group is not mislabelled."""
    points = readings.points
    amplitude, scatter = np.zeros(len(points), complex), np.ones(len(points))
    turned = points * np.exp(-1j * np.nan_to_num(study.angles))
    for rows in groups_of(study.strata):
        if len(taught := rows[teach[rows]]):
            direction = np.exp(1j * circle.median(np.angle(turned[taught]), TURN))
            amplitude[rows] = direction * max(np.median((turned[taught] / direction).real), 0)
    amplitude *= (amplitude * readings.expected.conj()).real > 0
    distances = np.abs(turned - amplitude)
    for tissue in groups_of(study.tissues):
        if teach[tissue].any():
            pooled = np.median(distances[tissue[teach[tissue]]])
            for group in np.unique(study.groups[tissue]):
                rows = tissue[study.groups[tissue] == group]
                own = np.median(distances[rows[teach[rows]]]) if teach[rows].any() else np.inf
                scatter[rows] = np.clip(max(own, pooled) / _RAYLEIGH_MEDIAN, 1e-3, 1e3)
    return amplitude, scatter


def _own_phases(study: Study, offsets: Array, labelled: Array) -> Array:
    """Someone whose draws all read a few hours late is an owl, and is not mislabelled."""
    phases, series = np.zeros(len(offsets)), crossed(study.subjects, study.groups)
    repeated = np.flatnonzero(labelled & (np.bincount(series, labelled)[series] > FEWEST_DRAWS))
    for members in groups_of(series[repeated]) if len(repeated) else ():
        own = circle.difference(circle.median(offsets[repeated[members]], TURN), 0, TURN)
        phases[repeated[members]] = np.clip(own, -_LEAST_APART, _LEAST_APART)
    return phases


def _partners(study: Study, own_angles: Array, disagrees: Array) -> Array:
    """Two samples of one tissue that each read as the other is labelled. The best such pairs are taken first."""
    # A subject whose draws nearly all disagree is on another schedule, and its draws were not traded.
    draws, odd = np.bincount(study.subjects), np.bincount(study.subjects, disagrees)
    as_a_whole = ((draws > FEWEST_DRAWS) & (odd > 2 / 3 * draws))[study.subjects]
    partner, rows = np.full(len(disagrees), -1), np.flatnonzero(disagrees & ~as_a_whole)
    if len(rows) > _MOST_PAIRED:
        return partner
    misses = circle.distance(own_angles[rows, None], study.angles[rows], TURN)
    misses = np.where(study.tissues[rows, None] == study.tissues[rows], np.maximum(misses, misses.T), np.inf)
    firsts, seconds = np.nonzero(np.triu(misses < _CLOSE, 1))
    for place in np.argsort(misses[firsts, seconds], kind="stable"):
        first, second = rows[firsts[place]], rows[seconds[place]]
        if partner[first] < 0 and partner[second] < 0:
            partner[first], partner[second] = second, first
    return partner
