"""Ordering one set of samples: angles and their posteriors, a verdict, and phases for honest rhythm tests."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.errors import listing, require
from tissuetime.core.parallel import one_blas_thread
from tissuetime.core.spelling import spell
from tissuetime.methods.ordering import protect, sheet
from tissuetime.methods.ordering.case import Case, case_of
from tissuetime.methods.ordering.cohort import Cohort, with_design
from tissuetime.methods.ordering.cycle import Cycle, aligned, disagreement, plane_of, turned_plane
from tissuetime.methods.ordering.leakage import inflation
from tissuetime.methods.ordering.methods import OrderingMethod
from tissuetime.methods.ordering.placement import fit_curves
from tissuetime.methods.ordering.prepare import usable_features
from tissuetime.methods.ordering.repeats import without_each_fold
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.methods.ordering.uncertainty import mixed_posterior, plane_model
from tissuetime.methods.ordering.verdict import Judged, Verdict, judge
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.modelling.phase.intervals import half_widths

FEWEST_SAMPLES, MOST_SAMPLES, FEWEST_FEATURES = 6, 50_000, 3
_MOST_SUSPECTS = 4


@dataclass(frozen=True)
class Ordered:
    """The result of ordering one cohort: each sample's angle in radians and its posterior, and the verdict."""

    # One row for each sample
    angles: Array
    posterior: Array  # samples x grid: of the angle's error, so it holds under any origin
    plane: Array
    outliers: Array
    near_centre: Array
    stalled: Array  # see `sheet.stalled`
    units: Array  # a code, shared by replicates
    sample_shift: Array  # its typical move when a fold of the features is left out
    crossfit: Array  # samples x folds: angles found without that fold's features; NaN where that failed

    phase_sd: float  # in turns
    inflation: Array  # one for each feature: of the variance of a rhythm that is fitted on the crossfit angles
    verdict: Verdict
    by_markers: bool
    independent: int  # samples, with technical replicates counted once
    resampled: Array  # each fold's mean distance from the ordering, in turns
    protected: protect.Protected | None

    def half_widths(self, level: float) -> Array:
        """Of each sample's interval, in turns."""
        return half_widths(self.posterior, np.zeros(len(self.posterior)), self.phase_sd, level)

    def turned(self, turn: circle.Alignment, error: float) -> "Ordered":
        """The same ordering with another origin and direction. `error` is the origin's standard error, in radians."""
        return replace(
            self,
            angles=turn(self.angles),
            crossfit=turn(self.crossfit),
            plane=turned_plane(self.plane, turn),
            phase_sd=float(np.hypot(self.phase_sd, error / TURN)),
        )

    def rows(self, places: Array) -> "Ordered":
        """The ordering with its per-sample arrays taken at these places, which may repeat."""
        names = ("angles", "posterior", "plane", "outliers", "near_centre", "stalled", "units", "sample_shift")
        return replace(self, crossfit=self.crossfit[places], **{name: getattr(self, name)[places] for name in names})


def order(
    cohort: Cohort, method: OrderingMethod, options: protect.ProtectOptions, seed: int, jobs: int | None
) -> Ordered:
    """Order a cohort's samples round a cycle, and judge whether the data support one. `options` are PROTECT's."""
    with one_blas_thread():
        case = case_of(cohort, _checked_features(cohort))
        judged = _against_sheet(judge(case, seed, jobs), case, seed, jobs)
    cycle, verdict = judged.cycle, judged.verdict
    folds = without_each_fold(case, judged, jobs)
    moves = np.nan_to_num(circle.distance(folds, cycle.angles, TURN), nan=TURN / 4)
    fold_moves = moves.mean(axis=1) / TURN

    angles, plane, protected = cycle.angles, cycle.plane, None
    if method.fit is not None:
        protected = method.fit(residuals_of(cohort.design, cohort.values), options, seed)
        angles = aligned(protected.angles, cycle.angles)
        plane = plane_of(fit_curves(case.data.scores, case.data.covariates, angles[None]))
        verdict = _on_protect(verdict, float(circle.distance(angles, cycle.angles, TURN).mean() / TURN))

    stalled, inflations = np.zeros(len(angles), bool), np.ones(len(cohort.folds))
    if verdict.supported:
        verdict, stalled = _with_stalled(verdict, cycle, cohort)
        inflations = inflation(case, cycle, judged.least_noise)
    model = plane_model(case, judged)
    return Ordered(
        angles=angles,
        posterior=mixed_posterior(model, judged, folds, angles),
        plane=plane,
        outliers=_outliers(cycle) if protected is None else protected.outlier_samples,
        near_centre=model.near_centre(),
        stalled=stalled,
        units=judged.independent.units,
        sample_shift=np.median(moves, axis=0),
        crossfit=np.where(fold_moves < SETTINGS.agreement, folds.T, np.nan),
        phase_sd=SETTINGS.phase_sd,
        inflation=inflations,
        verdict=verdict,
        by_markers=judged.by_markers,
        independent=round(len(angles) * judged.independent.share),
        resampled=fold_moves,
        protected=protected,
    )


def _checked_features(cohort: Cohort) -> Array:
    count, columns = len(cohort.values), usable_features(cohort.values)
    require(count >= FEWEST_SAMPLES, f"Ordering needs at least {FEWEST_SAMPLES} samples, and there are {count}.")
    require(count <= MOST_SAMPLES, f"Ordering takes at most {MOST_SAMPLES:,} samples, and there are {count:,}.")
    require(
        len(columns) >= FEWEST_FEATURES,
        f"Ordering needs {FEWEST_FEATURES} features that vary and are measured in half the samples, and there are "
        f"{len(columns)}.",
    )
    spare = count - np.linalg.matrix_rank(cohort.design)
    require(
        spare >= 4,
        f"{spell('adjust')}, {spell('subject')} and {spell('tissue')} use up all but {spare} of the {count} samples' "
        "degrees of freedom. Adjust for less.",
        option="adjust",
    )
    return columns


def _against_sheet(judged: Judged, case: Case, seed: int, jobs: int | None) -> Judged:
    """A cycle that follows a column of the sheet must still be there once that column is adjusted for."""
    if not judged.verdict.supported:
        return judged
    cycle, cohort = judged.cycle, case.cohort
    for column in sheet.suspects(cycle, cohort.design, cohort.columns, judged.independent.rows)[:_MOST_SUSPECTS]:
        design = np.c_[cohort.design, column.terms]
        if len(design) - np.linalg.matrix_rank(design) >= 4:
            again = judge(case_of(with_design(cohort, design), case.usable), seed, jobs)
            remains = again.verdict.supported and disagreement(again.cycle.angles, cycle.angles) < SETTINGS.same_cycle
            # One quantity, such as the post-mortem interval, cannot make markers vary in their order all round.
            if remains or (cycle.from_markers and column.is_quantity):
                judged = _with_second_opinion(judged, again.cycle, column.name)
                continue
        reason = f"the phase follows the sheet's '{column.name}', and the cycle goes when that is adjusted for"
        advice = (
            f"Order again with {spell('adjust')} {column.name}. If that column only records when each sample was "
            f"taken, and cannot have moved the values, give {spell('ignore')} {column.name}."
        )
        return replace(judged, verdict=Verdict(False, reason, advice, judged.verdict.evidence))
    return judged


def _with_second_opinion(judged: Judged, adjusted: Cycle, column: str) -> Judged:
    """The column may be moving the phases, or follow them by design, so the intervals hold both orderings."""
    advice = (
        f"The phase also follows the sheet's '{column}'. The intervals hold the ordering adjusted for it too; if "
        f"it moves the values, give {spell('adjust')} {column}."
    )
    rivals = (*judged.rivals, aligned(adjusted.angles, judged.cycle.angles))
    return replace(judged, verdict=judged.verdict.advising(advice), rivals=rivals)


def _with_stalled(verdict: Verdict, cycle: Cycle, cohort: Cohort) -> tuple[Verdict, Array]:
    """The verdict with a warning about any label whose samples hardly move, and a mask of those samples."""
    if not (found := sheet.stalled(cycle, cohort.columns)):
        return verdict, np.zeros(len(cycle.angles), bool)
    advice = (
        f"But the samples with {listing(found)} hardly move round the cycle. Unless they were taken within a few "
        f"hours, their clock may have stopped, so they are flagged. {spell('group')} orders them apart."
    )
    return verdict.advising(advice), np.isin(np.arange(len(cycle.angles)), np.concatenate(list(found.values())))


def _on_protect(verdict: Verdict, turns_apart: float) -> Verdict:
    """The verdict is about the data; PROTECT's ordering shares it only if it follows the cycle that passed."""
    evidence = verdict.evidence | {"turns_from_default": turns_apart}
    if verdict.supported and turns_apart > SETTINGS.agreement:
        reason = "the data show a cycle, but PROTECT's ordering does not follow it"
        return Verdict(False, reason, "Use the default method, which does.", evidence)
    return replace(verdict, evidence=evidence)


def _outliers(cycle: Cycle) -> Array:
    misfit = np.log((residuals_of(harmonic_design(cycle.angles, TURN, 2), cycle.scores) ** 2).mean(axis=1) + 1e-12)
    excess = misfit - np.median(misfit)
    return np.asarray(excess > max(4 * 1.48 * np.median(np.abs(excess)), np.log(4)))
