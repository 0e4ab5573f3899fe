"""Ordering one set of samples: angles, a verdict, intervals, stability, and phases for honest rhythm tests."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, canonical_order, observed_median
from tissuetime.core.circle import TURN
from tissuetime.core.curves import harmonic_design, residuals_of
from tissuetime.core.errors import require
from tissuetime.core.parallel import one_blas_thread, parallel_map
from tissuetime.ordering import protect, shape
from tissuetime.ordering.cycle import Cycle, disagreement, find
from tissuetime.ordering.markers import Markers
from tissuetime.ordering.methods import OrderingMethod
from tissuetime.ordering.prepare import Prepared, adjusted, prepare, usable_features
from tissuetime.ordering.settings import SETTINGS
from tissuetime.ordering.verdict import Verdict, judge

FEWEST_SAMPLES, MOST_SAMPLES, FEWEST_FEATURES = 6, 50_000, 3
FOLDS = 10


@dataclass(frozen=True)
class Ordered:
    angles: Array
    sd: Array
    plane: Array
    verdict: Verdict
    by_markers: bool
    outliers: Array
    resampled: Array  # each resample's mean distance from the ordering, in turns
    sample_shift: Array  # each sample's typical move under resampling
    crossfit: Array  # samples x folds: angles found without that fold's features; NaN where that failed
    protected: protect.Protected | None

    def turned(self, turn: circle.Alignment) -> "Ordered":
        plane = circle.to_point(turn(circle.to_time(self.plane, TURN)), TURN) * np.linalg.norm(
            self.plane, axis=1, keepdims=True
        )
        return replace(self, angles=turn(self.angles), crossfit=turn(self.crossfit), plane=plane)


def order(
    values: Array,
    design: Array,
    markers: Markers | None,
    folds: Array,
    method: OrderingMethod,
    options: protect.Options,
    seed: int = 0,
    jobs: int | None = 1,
) -> Ordered:
    """`design` holds an intercept and covariates, and `folds` each feature's fold. `options` are PROTECT's."""
    count, columns = len(values), usable_features(values)
    require(count >= FEWEST_SAMPLES, f"Ordering needs at least {FEWEST_SAMPLES} samples, and there are {count}.")
    require(count <= MOST_SAMPLES, f"Ordering takes at most {MOST_SAMPLES:,} samples, and there are {count:,}.")
    require(
        len(columns) >= FEWEST_FEATURES,
        f"Ordering needs {FEWEST_FEATURES} features that vary and are measured in half the samples, and there are "
        f"{len(columns)}.",
    )
    spare = count - np.linalg.matrix_rank(design)
    require(
        spare >= 4, f"--adjust uses up all but {spare} of the {count} samples' degrees of freedom. Adjust for less."
    )
    # In an order set by the values alone, every random choice falls on the same samples however the file was sorted.
    rows = canonical_order(values[:, columns])
    values, design, back = values[rows], design[rows], np.argsort(rows)
    residuals = adjusted(values, design, columns)
    data = prepare(residuals, columns, design)
    markers = markers and markers.among(columns)

    with one_blas_thread():
        judged = judge(data, residuals, markers, seed, jobs)
    cycle, verdict, angles = judged.cycle, judged.verdict, judged.cycle.angles
    moves = _resampled(data, residuals, markers, cycle, seed, jobs)
    shift = np.nan_to_num(observed_median(np.abs(moves)), nan=TURN / 4)
    plane = shape.plane(cycle.values, angles)
    radius = np.linalg.norm(plane, axis=1)
    # Noise moves a sample across the ring as far as along it, and only the first can be seen.
    sd = np.sqrt(
        (radius.std() / np.maximum(radius, 1e-3)) ** 2
        + (SETTINGS.shift_to_sd * shift) ** 2
        + (SETTINGS.warp * TURN) ** 2
    )
    outliers, protected = _outliers(cycle), None
    if method.fit is not None:
        protected = method.fit(residuals_of(design, values), options, seed)
        verdict, angles, sd = _for_protect(protected.angles, cycle, verdict, sd)
        outliers, protected = (
            protected.outlier_samples,
            replace(protected, outlier_samples=protected.outlier_samples[back]),
        )
        plane = shape.plane(data.scores(), angles)

    crossfit = np.full((count, FOLDS), np.nan)
    if verdict.supported:
        crossfit = _crossfit(data, residuals, markers, cycle, columns, folds, jobs)
    resampled = np.nanmean(np.abs(moves), axis=1) / TURN
    return Ordered(
        angles[back],
        sd[back],
        plane[back],
        verdict,
        judged.by_markers,
        outliers[back],
        resampled,
        shift[back],
        crossfit[back],
        protected,
    )


def _for_protect(angles: Array, cycle: Cycle, verdict: Verdict, sd: Array) -> tuple[Verdict, Array, Array]:
    """The verdict is about the data; PROTECT's ordering shares it only if it follows the cycle that passed."""
    angles = circle.align(angles, cycle.angles, TURN)(angles)
    apart = circle.distance(angles, cycle.angles, TURN)
    verdict = replace(verdict, evidence=verdict.evidence | {"turns_from_default": float(apart.mean() / TURN)})
    if verdict.supported and apart.mean() / TURN > SETTINGS.agreement:
        reason = "the data show a cycle, but PROTECT's ordering does not follow it"
        verdict = Verdict(False, reason, "Use the default method, which does.", verdict.evidence)
    return verdict, angles, np.hypot(sd, apart)


def _outliers(cycle: Cycle) -> Array:
    misfit = np.log((residuals_of(harmonic_design(cycle.angles, TURN, 2), cycle.scores) ** 2).mean(axis=1) + 1e-12)
    excess = misfit - np.median(misfit)
    return np.asarray(excess > max(4 * 1.48 * np.median(np.abs(excess)), np.log(4)))


def _resampled(
    data: Prepared, residuals: Array, markers: Markers | None, cycle: Cycle, seed: int, jobs: int | None
) -> Array:
    """How far each sample moves when the search starts afresh on two thirds of the features and 90% of the samples."""
    count, features = data.centred.shape

    def moves(number: int) -> Array:
        rng = np.random.default_rng([seed, number, 1])
        rows = np.sort(rng.permutation(count)[: max(round(0.9 * count), min(count, 12))])
        columns = np.sort(rng.permutation(features)[: max(2 * features // 3, min(features, FEWEST_FEATURES))])
        found = find(
            cycle.way, data.features(columns).rows(rows), markers, residuals[rows] if cycle.way == "markers" else None
        )
        moved = np.full(count, np.nan)
        moved[rows] = TURN / 4
        if found is not None:
            turn = circle.align(found.angles, cycle.angles[rows], TURN)
            moved[rows] = circle.difference(turn(found.angles), cycle.angles[rows], TURN)
        return moved

    return np.array(parallel_map(moves, range(20 if count <= 1000 else 6), jobs, "Resampling"))


def _crossfit(
    data: Prepared,
    residuals: Array,
    markers: Markers | None,
    cycle: Cycle,
    columns: Array,
    folds: Array,
    jobs: int | None,
) -> Array:
    """For each fold, the cycle found afresh without its features, then turned to match the whole."""

    def without(fold: int) -> Array:
        kept = folds[data.columns] != fold
        if kept.sum() >= FEWEST_FEATURES:
            rest = data.features(kept) if data.present.all() else prepare(residuals, data.columns[kept], data.design)
            others = markers and markers.among(columns[folds[columns] != fold])
            for way in dict.fromkeys((cycle.way, "markers", "ring")):
                found = find(way, rest, others, residuals)
                if found is not None and disagreement(found.angles, cycle.angles) < SETTINGS.agreement:
                    return circle.align(found.angles, cycle.angles, TURN)(found.angles)
        return np.full(len(cycle.angles), np.nan)

    return np.array(parallel_map(without, range(FOLDS), jobs, "Ordering without each fold")).T
