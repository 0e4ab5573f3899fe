"""Timing held-out samples, and learning from their errors how wide intervals must be."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of
from tissuetime.core.errors import require
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.model import Clock, Trust
from tissuetime.methods.clocks.predict import ALONE, Labels, predict
from tissuetime.methods.clocks.reader import Reader, can_be_timed
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.modelling.phase.draws import Draws
from tissuetime.modelling.phase.intervals import covering_levels, least_phase_sd, with_phase_error
from tissuetime.study.study import Study

LEVEL = 0.9  # of the intervals that are calibrated; other levels take the same phase SD
_SUBJECT_PHASE_SD = 1 / 24  # of the cycle: how far individuals' phases differ, where no repeated draws can show it


def draws_for(clock: Clock, subjects: Array) -> Draws | None:
    """The subjects' draws if the method needs them; otherwise None, so that validation times each sample alone."""
    return Draws(codes(subjects)) if clock.record.needs_draws else None


@dataclass(frozen=True)
class Outcomes:
    """The misfits and interval coverage of some held-out samples that were timed, one column for each."""

    rows: Array  # in the training data
    covering: Array  # (phase SDs, samples): the least level at which the interval holds the truth
    misfits: Array
    covering_within: Array  # the same, for a cohort without the error that it shares


@dataclass(frozen=True)
class Fold:
    """One fold of cross-validation: the held-out samples, and the clock that was fitted without them."""

    clock: Clock  # fitted without these samples
    rows: Array
    test: Study  # those rows, on the clock's features

    def _outcomes(self, reader: Reader, rows: Array, draws: Draws | None = None) -> Outcomes:
        """With `draws`, of the samples that are timed together with others."""
        clock, test = self.clock, self.test
        timing = reader.timing(test.values[rows], draws or draws_for(clock, test.subjects[rows]))
        given = ~np.isnan(timing.time) & ((timing.draws > 1) | (draws is None))
        times, truth = timing.time[given] / clock.period, test.times[rows[given]] / clock.period
        posterior, factor = timing.posterior[given], reader.phase_sd_factor
        with_lab = with_phase_error(posterior, factor * timing.lab_phase_sd[given])
        covering = covering_levels(with_lab, times, truth, factor)
        if reader.lab is not None and given.any():
            # The lab's term is not there to cover the errors within a cohort, so those must be covered without it.
            shared_error = circle.to_time(circle.to_point(times - truth, 1).mean(axis=0), 1)
            within = covering_levels(posterior, times, truth + shared_error, factor)
            return Outcomes(self.rows[rows[given]], covering, timing.misfit[given], within)
        return Outcomes(self.rows[rows[given]], covering, timing.misfit[given], covering)

    @cached_property
    def _timed(self) -> Array:
        return np.flatnonzero(can_be_timed(self.clock, self.test.values))

    @cached_property
    def alone(self) -> list[Outcomes]:
        """The outcomes when the held-out samples are timed without calibration."""
        return [self._outcomes(Reader(self.clock), self._timed)] if len(self._timed) else []

    @cached_property
    def cohorts(self) -> calibration.Calibration:
        """Each tissue of each study as a cohort of its own, with its tissue's name withheld."""
        groups = self.test.groups
        return calibration.from_cohort(
            self.clock, self.test.values, Labels.named(len(groups), None, groups.astype(str))
        )

    @cached_property
    def in_cohorts(self) -> list[Outcomes]:
        """The outcomes when the held-out samples are timed with the offsets learnt from their own cohort."""
        model, lab_of = self.cohorts.model, self.cohorts.lab_of
        members = [rows for rows in groups_of(lab_of) if lab_of[rows[0]] != ALONE]
        return [self._outcomes(Reader(model, model.labs[lab_of[rows[0]]]), rows) for rows in members]

    @cached_property
    def with_draws(self) -> list[Outcomes]:
        """The outcomes when each subject's draws are timed together."""
        if not len(self._timed) or np.bincount(self.test.subjects[self._timed]).max() < 2:
            return []
        draws = Draws(self.test.subjects, self.test.times).rows(self._timed)
        return [self._outcomes(Reader(self.clock), self._timed, draws)]

    def estimates(self, trust: Trust, in_cohorts: bool = False) -> pd.DataFrame:
        """The held-out samples' table of estimates, with intervals from `trust`, indexed by training row."""
        clock = msgspec.structs.replace(self.cohorts.model if in_cohorts else self.clock, trust=trust)
        lab_of = self.cohorts.lab_of if in_cohorts else np.full(len(self.rows), ALONE)
        return predict(clock, self.test.values, draws_for(clock, self.test.subjects), lab_of=lab_of).set_axis(self.rows)


@dataclass(frozen=True)
class Validation:
    """The folds from which trust is learnt. Either list may be empty, but not both."""

    training: Study
    familiar: list[Fold]  # of new subjects from the training studies
    foreign: list[Fold]  # of whole studies

    def trust(self, without: Array | None = None) -> Trust:
        """Calibrate the intervals and the misfit limit on the held-out samples.

        `without` are rows on which the intervals will be tested, and so are left out of the phase SDs.
        """
        usual = self.familiar or self.foreign
        misfits = np.concatenate([[], *(part.misfits for fold in usual for part in fold.alone)])
        require(len(misfits), f"No held-out sample could be timed: the method needs {usual[0].clock.needs}.")
        median, rare = np.quantile(misfits, [0.5, 0.95])

        def phase_sd(way: Callable[[Fold], list[Outcomes]], kinds: list[list[Fold]], otherwise: float) -> float:
            found = (self._phase_sd([part for fold in folds for part in way(fold)], without) for folds in kinds)
            return max((sd for sd in found if sd is not None), default=otherwise)

        alone = phase_sd(lambda fold: fold.alone, [self.familiar, self.foreign], 0.0)
        return Trust(
            alone=alone,
            in_cohort=phase_sd(lambda fold: fold.in_cohorts, [self.foreign], alone),
            with_draws=phase_sd(lambda fold: fold.with_draws, [self.familiar], _SUBJECT_PHASE_SD),
            misfit_limit=float(max(SETTINGS.misfit_over_median * median, SETTINGS.misfit_over_rare * rare, 1.0)),
        )

    def _phase_sd(self, parts: list[Outcomes], without: Array | None) -> float | None:
        """Each study has one vote, which its tissues share. None where no sample is left to learn from."""
        rows = np.concatenate([np.zeros(0, int), *(part.rows for part in parts)])
        kept = ~np.isin(rows, [] if without is None else without)
        if not kept.any():
            return None
        studies, strata = self.training.studies[rows[kept]], self.training.strata[rows[kept]]
        weights = 1 / np.bincount(strata)[strata]
        weights /= np.bincount(studies, weights)[studies]
        both = [part.covering for part in parts], [part.covering_within for part in parts]
        return max(least_phase_sd(np.hstack(covering)[:, kept], weights, LEVEL) for covering in both)
