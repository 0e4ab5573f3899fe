"""Samples whose features contradict their labelled time, and pairs that look swapped. No label is ever changed."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, groups_of
from tissuetime.core.circle import TURN
from tissuetime.core.posterior import CIRCLE_POINTS
from tissuetime.methods.assessment.by_peaks import read_by_peaks
from tissuetime.methods.assessment.design import FEWEST_DRAWS
from tissuetime.methods.assessment.strata import Strata, fit_strata, posterior
from tissuetime.methods.assessment.template import Readings, read
from tissuetime.modelling.phase.intervals import mean_time, with_phase_error
from tissuetime.study.study import Study, crossed

FEWEST_SAMPLES = 8
_FEW_SAMPLES = 40  # among so few, two swapped labels can bend the template enough to hide each other
_ROUNDS, _MOST_PAIRED = 4, 1000
_OWN_PHASE_SD = 1.25 / 24  # of the cycle: animals and people differ in phase, and are not mislabelled for that
_MOST_OWN_PHASE = 4 / 24  # and this is the most that is put down to one of them, if all of its draws show it
_SUSPECT_ODDS = 5.0  # see `LabelCheck.odds`
_FALSE_DISCOVERY_RATE = 0.02
_SWAP_CHANCE = 0.02  # the prior probability that a study has a pair of swapped labels, where each fits the other


@dataclass(frozen=True)
class LabelCheck:
    """Which samples' features contradict their labelled times, and which pairs look swapped."""

    teach: Array  # a mask of the samples whose labels were learnt from
    readings: Readings
    strata: Strata
    posterior: Array  # (samples, grid), on the reference group's clock
    odds: Array  # how much likelier each sample's features are at any time than at its labelled one
    partner: Array  # the sample with which each may have been swapped, or -1

    @property
    def disagrees(self) -> Array:
        """A mask of the samples whose labels are taken to be wrong."""
        return np.asarray(_rejected(self.odds) | (self.partner >= 0))


def _rejected(odds: Array) -> Array:
    """Under a right label the odds have a mean of 1, so the e-BH procedure applies (Wang and Ramdas 2022)."""
    ordered = np.sort(odds)[::-1]
    passes = ordered * np.arange(1, len(odds) + 1) >= len(odds) / _FALSE_DISCOVERY_RATE
    return np.asarray(odds >= ordered[passes].min(initial=np.inf))


def check(study: Study, peaks: Array) -> LabelCheck:
    """Compare each sample's labelled time with the time that its features give.

    The first features are clock genes, one for each of `peaks`.
    """
    labelled, known = ~np.isnan(study.angles), np.arange(len(study.features)) < len(peaks)
    found = _settled(study, known, labelled)
    if labelled.sum() <= _FEW_SAMPLES and (found.partner < 0).all():
        start = labelled & ~np.isin(np.arange(len(study)), np.argsort(-found.odds)[:2])
        # Any two samples read worse once both are set aside, so only a swap counts.
        if ((without_worst := _settled(study, known, start)).partner >= 0).any():
            found = without_worst
    if not len(peaks):
        return found
    by_peaks = _with_known_peaks(study.take(features=known), peaks, found)
    return by_peaks if by_peaks.disagrees.sum() > found.disagrees.sum() else found


def _settled(study: Study, known: Array, teach: Array) -> LabelCheck:
    """A sample that is set aside on suspicion sharpens the others' readings, and may be cleared by them."""
    for _ in range(_ROUNDS):
        found = _judged(study, read(study, teach, study.groups.max() + 1, known), teach)
        trusted = ~np.isnan(study.angles) & (found.odds < _SUSPECT_ODDS)
        if (trusted == teach).all():
            break
        teach = trusted
    return found


def _with_known_peaks(study: Study, peaks: Array, found: LabelCheck) -> LabelCheck:
    """With each tissue whose template is too faint to contradict a label read by its clock genes' peaks instead."""
    could_contradict = found.posterior.min(axis=1) * CIRCLE_POINTS < _FALSE_DISCOVERY_RATE / len(study)
    readings, teach = deepcopy(found.readings), found.teach.copy()
    for rows in groups_of(study.tissues):
        is_faint = len(rows) >= FEWEST_SAMPLES and could_contradict[rows].mean() < 0.5
        if is_faint and (by_peaks := read_by_peaks(study.take(rows), peaks)) is not None:
            projection, teach[rows] = by_peaks
            readings.projection.scores[rows] = projection.scores
            readings.projection.information[rows] = projection.information
            readings.expected[rows] = 0
    return found if (teach == found.teach).all() else _judged(study, readings, teach)


def _judged(study: Study, readings: Readings, teach: Array) -> LabelCheck:
    labelled, cycles = ~np.isnan(study.angles), np.nan_to_num(study.angles) / TURN
    strata = fit_strata(study, readings, teach)
    over_time = posterior(readings, strata)
    ahead = np.angle(strata.amplitude) / TURN  # a shifted group is not mislabelled
    ahead += _own_phases(study, mean_time(over_time) - cycles - ahead, labelled)
    support = _Support(with_phase_error(over_time, _OWN_PHASE_SD), ahead)
    odds = np.where(labelled, 1 / support.of(np.arange(len(study)), cycles), 0)
    return LabelCheck(teach, readings, strata, over_time, odds, _partners(study, support, cycles, odds))


@dataclass(frozen=True)
class _Support:
    """How well each sample's features fit a label."""

    posterior: Array
    ahead: Array  # how far each sample is expected to read ahead of a true label

    def of(self, rows: Array, cycles: Array) -> Array:
        """The likelihood of these labels for these samples, over that of a label at random. The two broadcast."""
        places = np.rint((cycles + self.ahead[rows]) * CIRCLE_POINTS).astype(int) % CIRCLE_POINTS
        return np.asarray(np.maximum(self.posterior[rows, places] * CIRCLE_POINTS, 1e-9))


def _own_phases(study: Study, offsets: Array, labelled: Array) -> Array:
    """Someone whose draws all read a few hours late is an owl, and is not mislabelled."""
    phases, series = np.zeros(len(offsets)), crossed(study.subjects, study.groups)
    repeated = np.flatnonzero(labelled & (np.bincount(series, labelled)[series] > FEWEST_DRAWS))
    for members in groups_of(series[repeated]) if len(repeated) else ():
        own = circle.difference(circle.median(offsets[repeated[members]], 1), 0, 1)
        phases[repeated[members]] = np.clip(own, -_MOST_OWN_PHASE, _MOST_OWN_PHASE)
    return phases


def _partners(study: Study, support: _Support, cycles: Array, odds: Array) -> Array:
    """Two samples of one tissue that are more likely swapped than not. The likeliest such pairs are taken first."""
    # A subject whose draws nearly all disagree is on another schedule, and its draws were not traded.
    draws, odd = np.bincount(study.subjects), np.bincount(study.subjects, _rejected(odds))
    as_a_whole = ((draws > FEWEST_DRAWS) & (odd > 2 / 3 * draws))[study.subjects]
    partner, rows = np.full(len(odds), -1), np.flatnonzero((odds > _SUSPECT_ODDS) & ~as_a_whole)
    if len(rows) > _MOST_PAIRED:
        return partner
    with_others_label = support.of(rows[:, None], cycles[rows])
    fits_both = np.minimum(with_others_label, with_others_label.T) > 1
    in_one_tissue = study.tissues[rows, None] == study.tissues[rows]
    gain = with_others_label * odds[rows, None]
    pairs_in_tissue = np.bincount(study.tissues)[study.tissues[rows]] ** 2 / 2
    swap_odds = gain * gain.T * _SWAP_CHANCE / pairs_in_tissue
    firsts, seconds = np.nonzero(np.triu(fits_both & in_one_tissue & (swap_odds > 1), 1))
    for place in np.argsort(-swap_odds[firsts, seconds], kind="stable"):
        first, second = rows[firsts[place]], rows[seconds[place]]
        if partner[first] < 0 and partner[second] < 0:
            partner[first], partner[second] = second, first
    return partner
