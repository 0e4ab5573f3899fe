"""Ordering one set of samples: angles, a verdict, intervals, stability, and phases for honest rhythm tests."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, canonical_order, observed_median
from tissuetime.core.circle import TURN
from tissuetime.core.errors import listing, require
from tissuetime.core.parallel import one_blas_thread
from tissuetime.core.spelling import spell
from tissuetime.methods.ordering import protect, repeats, sheet
from tissuetime.methods.ordering.case import Case, case_of
from tissuetime.methods.ordering.cohort import FOLDS, Cohort, with_design
from tissuetime.methods.ordering.cycle import Cycle, disagreement, placed, turned_plane
from tissuetime.methods.ordering.leakage import inflation
from tissuetime.methods.ordering.methods import OrderingMethod
from tissuetime.methods.ordering.prepare import usable_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.methods.ordering.uncertainty import angle_uncertainty
from tissuetime.methods.ordering.verdict import Judged, Verdict, judge
from tissuetime.modelling.bases import harmonic_design
from tissuetime.modelling.least_squares import residuals_of

FEWEST_SAMPLES, MOST_SAMPLES, FEWEST_FEATURES = 6, 50_000, 3
_MOST_SUSPECTS = 4


@dataclass(frozen=True)
class Ordered:
    """The result of ordering one cohort: each sample's angle and SD in radians, diagnostics, and the verdict."""

    # One row for each sample
    angles: Array
    sd: Array
    plane: Array
    outliers: Array
    near_centre: Array
    stalled: Array  # see `sheet.stalled`
    units: Array  # a code, shared by replicates
    sample_shift: Array  # its typical move under resampling
    crossfit: Array  # samples x folds: angles found without that fold's features; NaN where that failed

    inflation: Array  # one for each feature: of the variance of a rhythm that is fitted on the crossfit angles
    verdict: Verdict
    by_markers: bool
    independent: int  # samples, with technical replicates counted once
    resampled: Array  # each resample's mean distance from the ordering, in turns
    protected: protect.Protected | None

    def turned(self, turn: circle.Alignment) -> "Ordered":
        """The same ordering with another origin and direction."""
        return replace(
            self, angles=turn(self.angles), crossfit=turn(self.crossfit), plane=turned_plane(self.plane, turn)
        )

    def rows(self, places: Array) -> "Ordered":
        """The ordering with its per-sample arrays taken at these places, which may repeat."""
        by_sample = ("angles", "sd", "plane", "outliers", "near_centre", "stalled", "units", "sample_shift", "crossfit")
        return replace(self, **{name: getattr(self, name)[places] for name in by_sample})


def order(
    cohort: Cohort, method: OrderingMethod, options: protect.ProtectOptions, seed: int, jobs: int | None
) -> Ordered:
    """Order a cohort's samples round a cycle, and judge whether the data support one. `options` are PROTECT's."""
    # In an order set by the values alone, every random choice falls on the same samples however the file was sorted.
    rows = canonical_order(cohort.values[:, _checked_features(cohort)])
    cohort = cohort.rows(rows)
    with one_blas_thread():
        case = case_of(cohort)
        judged = _against_sheet(judge(case, seed, jobs), cohort, seed, jobs)
    cycle = judged.cycle
    case = replace(case, data=replace(case.data, independent_share=judged.independent.share))

    moves = repeats.resampled_moves(cohort, case, cycle, seed, jobs)
    shift = np.nan_to_num(observed_median(np.abs(moves)), nan=TURN / 4)
    found = angle_uncertainty(cohort, judged, shift)
    ordered = Ordered(
        angles=cycle.angles,
        sd=found.sd,
        plane=cycle.plane,
        outliers=_outliers(cycle),
        near_centre=found.near_centre,
        stalled=np.zeros(len(rows), bool),
        units=judged.independent.units,
        sample_shift=shift,
        crossfit=np.full((len(rows), FOLDS), np.nan),
        inflation=np.ones(len(cohort.folds)),
        verdict=judged.verdict,
        by_markers=judged.by_markers,
        independent=case.data.independent,
        resampled=np.nanmean(np.abs(moves), axis=1) / TURN,
        protected=None,
    )
    if method.fit is not None:
        ordered = _by_protect(ordered, case, method.fit(residuals_of(cohort.design, cohort.values), options, seed))
    if ordered.verdict.supported:
        ordered = _with_stalled(ordered, cohort)
        crossfit = repeats.crossfit(cohort, case, cycle, jobs)
        ordered = replace(ordered, crossfit=crossfit, inflation=inflation(case, cycle, found.noise_share))
    return ordered.rows(np.argsort(rows))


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


def _against_sheet(judged: Judged, cohort: Cohort, seed: int, jobs: int | None) -> Judged:
    """A cycle that follows a column of the sheet must still be there once that column is adjusted for."""
    if not judged.verdict.supported:
        return judged
    cycle = judged.cycle
    for column in sheet.suspects(cycle, cohort.design, cohort.columns, judged.independent.rows)[:_MOST_SUSPECTS]:
        design = np.c_[cohort.design, column.terms]
        if len(design) - np.linalg.matrix_rank(design) >= 4:
            again = judge(case_of(with_design(cohort, design)), seed, jobs)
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
    angles = judged.cycle.angles
    apart = circle.distance(circle.align(adjusted.angles, angles, TURN)(adjusted.angles), angles, TURN)
    advice = (
        f"The phase also follows the sheet's '{column}'. The intervals hold the ordering adjusted for it too; if "
        f"it moves the values, give {spell('adjust')} {column}."
    )
    verdict = replace(judged.verdict, advice=f"{judged.verdict.advice} {advice}".strip())
    return replace(judged, verdict=verdict, stretch=np.hypot(judged.stretch, apart))


def _with_stalled(ordered: Ordered, cohort: Cohort) -> Ordered:
    if not (found := sheet.stalled(ordered.angles, cohort.columns)):
        return ordered
    advice = (
        f"But all samples with {listing(found)} get nearly one time. Unless they were taken at one hour, their clock "
        f"may have stopped, so they are flagged. {spell('group')} orders them apart."
    )
    stalled = np.isin(np.arange(len(ordered.angles)), np.concatenate(list(found.values())))
    return replace(
        ordered, stalled=stalled, verdict=replace(ordered.verdict, advice=f"{ordered.verdict.advice} {advice}".strip())
    )


def _by_protect(ordered: Ordered, case: Case, protected: protect.Protected) -> Ordered:
    """The verdict is about the data; PROTECT's ordering shares it only if it follows the cycle that passed."""
    angles = circle.align(protected.angles, ordered.angles, TURN)(protected.angles)
    apart = circle.distance(angles, ordered.angles, TURN)
    evidence = ordered.verdict.evidence | {"turns_from_default": float(apart.mean() / TURN)}
    verdict = replace(ordered.verdict, evidence=evidence)
    if verdict.supported and apart.mean() / TURN > SETTINGS.agreement:
        reason = "the data show a cycle, but PROTECT's ordering does not follow it"
        verdict = Verdict(False, reason, "Use the default method, which does.", evidence)
    return replace(
        ordered,
        angles=angles,
        sd=np.hypot(ordered.sd, apart),
        plane=placed(case.data.scores(), case.data.design, angles)[1],
        outliers=protected.outlier_samples,
        verdict=verdict,
        protected=protected,
    )


def _outliers(cycle: Cycle) -> Array:
    misfit = np.log((residuals_of(harmonic_design(cycle.angles, TURN, 2), cycle.scores) ** 2).mean(axis=1) + 1e-12)
    excess = misfit - np.median(misfit)
    return np.asarray(excess > max(4 * 1.48 * np.median(np.abs(excess)), np.log(4)))
