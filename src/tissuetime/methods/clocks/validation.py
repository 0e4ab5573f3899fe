"""Timing held-out samples, and learning from their errors how wide intervals must be."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of
from tissuetime.core.errors import require
from tissuetime.core.intervals import covering_levels, least_spread, trial_spreads
from tissuetime.core.posterior import mean_point
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.model import Clock, Trust
from tissuetime.methods.clocks.predict import ALONE, Labels, batches, predict
from tissuetime.methods.clocks.reader import Reader, can_be_timed
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.modelling.phase.draws import Draws
from tissuetime.study.study import Study

_FEWEST_TO_SHARPEN = (8, 100)  # independent units, and samples


def draws_for(clock: Clock, subjects: Array) -> Draws | None:
    """The subjects' draws if the method needs them; otherwise None, so that validation times each sample alone."""
    return Draws(codes(subjects)) if clock.record.needs_draws else None


@dataclass(frozen=True)
class Outcomes:
    """The errors, misfits and interval coverage of the held-out samples that were timed, one column for each."""

    rows: Array  # in the training data
    covering: Array  # (trial spreads, samples): the least level at which the interval holds the truth
    errors: Array
    misfits: Array

    @classmethod
    def joined(cls, parts: list["Outcomes"]) -> "Outcomes":
        """The samples of all the parts, concatenated. The list may be empty."""
        nothing = cls(np.zeros(0, int), np.zeros((len(trial_spreads(1)), 0)), np.zeros(0), np.zeros(0))
        return cls(*(np.concatenate([vars(part)[name] for part in (nothing, *parts)], -1) for name in vars(nothing)))


@dataclass(frozen=True)
class Fold:
    """One fold of cross-validation: the held-out samples, and the clock that was fitted without them."""

    clock: Clock  # fitted without these samples
    rows: Array
    test: Study  # those rows, on the clock's features

    def _outcomes(self, reader: Reader, rows: Array) -> Outcomes:
        clock, test = self.clock, self.test
        timing = reader.timing(test.values[rows], draws_for(clock, test.subjects[rows]))
        given = ~np.isnan(timing.time)
        errors = circle.distance(timing.time, test.times[rows], clock.period)[given]
        spreads = trial_spreads(clock.period)
        if reader.lab is not None:
            spreads = np.maximum(spreads, 0) * clock.trust.weakness(reader.lab.amplitude)
        covering = covering_levels(timing.posterior[given], timing.time[given], errors, spreads, clock.period)
        return Outcomes(self.rows[rows[given]], covering, errors, timing.misfit[given])

    @cached_property
    def alone(self) -> Outcomes:
        """The outcomes when the held-out samples are timed without calibration."""
        timed = np.flatnonzero(can_be_timed(self.clock, self.test.values))
        return Outcomes.joined([self._outcomes(Reader(self.clock), timed)] if len(timed) else [])

    @cached_property
    def cohorts(self) -> calibration.Calibration:
        """Each tissue of each study as a cohort of its own, with its tissue's name withheld."""
        groups = self.test.groups
        return calibration.from_cohort(
            self.clock, self.test.values, Labels.named(len(groups), None, groups.astype(str))
        )

    @cached_property
    def in_cohorts(self) -> Outcomes:
        """The outcomes when the held-out samples are timed with the offsets learnt from their own cohort."""
        pieces = batches(self.cohorts.model, len(self.rows), Draws(self.test.subjects), self.cohorts.lab_of, None)
        return Outcomes.joined([self._outcomes(reader, rows) for reader, rows in pieces if reader.lab is not None])

    @cached_property
    def joint_errors(self) -> Array:
        """The absolute errors when each subject's draws are timed together, for the draws that can be."""
        timed = can_be_timed(self.clock, self.test.values)
        if not timed.any() or np.bincount(self.test.subjects[timed]).max() < 2:
            return np.zeros(0)
        together = Reader(self.clock).timing(
            self.test.values[timed], Draws(self.test.subjects, self.test.times).rows(timed)
        )
        by_profile = circle.to_time(mean_point(together.posterior), self.clock.period)
        return np.asarray(circle.distance(by_profile, self.test.times[timed], self.clock.period)[together.joint])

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

    def trust(self, levels: tuple[float, ...], without: Array | None = None) -> Trust:
        """Calibrate the intervals and the misfit limit on the held-out samples.

        `without` are rows on which the intervals will be tested, and so are left out of the spreads for each level.
        """
        usual = self.familiar or self.foreign
        outcomes = Outcomes.joined([fold.alone for fold in usual])
        require(len(outcomes.rows), f"No held-out sample could be timed: the method needs {usual[0].clock.needs}.")
        kinds = [(folds, folds is self.foreign) for folds in (self.familiar, self.foreign) if folds]
        spreads = [self._spreads([fold.alone for fold in folds], levels, without, foreign) for folds, foreign in kinds]
        cohorts = [fold.in_cohorts for fold in self.foreign]
        in_cohorts = any(len(part.rows) for part in cohorts)

        median, rare = np.quantile(outcomes.misfits, [0.5, 0.95])
        return Trust(
            levels=levels,
            spreads=tuple(np.max(spreads, axis=0).tolist()),
            cohort_spreads=tuple(self._spreads(cohorts, levels, without, True)) if in_cohorts else None,
            subject_spread=max(_subject_spread(folds) for folds, _ in kinds),
            misfit_limit=float(max(SETTINGS.misfit_over_median * median, SETTINGS.misfit_over_rare * rare, 1.0)),
        )

    def _spreads(
        self, parts: list[Outcomes], levels: tuple[float, ...], without: Array | None, foreign: bool
    ) -> list[float]:
        outcomes = Outcomes.joined(parts)
        kept = np.flatnonzero(~np.isin(outcomes.rows, [] if without is None else without))
        if not len(kept):
            return [0.0] * len(levels)
        rows, weights = outcomes.rows[kept], np.ones(len(kept))
        if foreign:  # each study has one vote, which its tissues share
            studies, groups = self.training.studies[rows], self.training.strata[rows]
            weights /= np.bincount(groups)[groups]
            for members in groups_of(studies):
                weights[members] /= weights[members].sum()
        units = len(np.unique(self.training.subjects[rows]))
        # Sharpening claims more than the model does, which only much evidence from all round the cycle can justify.
        plenty = units >= _FEWEST_TO_SHARPEN[0] and len(rows) >= _FEWEST_TO_SHARPEN[1]
        sharpen = plenty and not foreign and self.familiar[0].clock.unsampled is None
        spreads = trial_spreads(self.training.period)
        tried = np.flatnonzero(sharpen | (spreads >= 0))
        return [
            least_spread(outcomes.covering[np.ix_(tried, kept)], spreads[tried], weights, level) for level in levels
        ]


def _subject_spread(folds: list[Fold]) -> float:
    alone = np.concatenate([fold.alone.errors for fold in folds])
    errors = np.concatenate([fold.joint_errors for fold in folds])
    if len(errors) < len(alone) / 2:  # no repeated draws to learn from: take half the error to be the subject's
        errors = alone / np.sqrt(2)
    return float(np.sqrt(np.sum(errors**2) / max(len(errors), 1)))
