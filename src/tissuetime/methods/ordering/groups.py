"""Ordering a study's groups apart, giving them one origin, and tabulating the result."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, canonical_order, observed_sd
from tissuetime.core.circle import TURN
from tissuetime.core.errors import InputError
from tissuetime.core.intervals import estimate_table, guess_half_width, is_wide
from tissuetime.methods.ordering import origin, protect
from tissuetime.methods.ordering.cohort import FOLDS, Cohort, across_tissues, by_donor
from tissuetime.methods.ordering.methods import OrderingMethod
from tissuetime.methods.ordering.order import Ordered, order
from tissuetime.methods.ordering.prepare import feature_chunks, usable_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.cosinor import cosinor

_WITHIN_ONE_SD = 0.68


@dataclass(frozen=True)
class Group:
    """One group of a study's samples, and its ordering."""

    name: str  # empty where the samples are ordered all together
    rows: Array  # in the order of the ordering's arrays
    ordered: Ordered
    units: int  # that were ordered: samples, or donors
    model: str  # the bundled one that the markers' ordering started from, if any


@dataclass(frozen=True)
class Origin:
    """How the orderings' zero and direction were fixed, and how well."""

    by_markers: bool  # the markers set it, before any anchor or known times
    directed: bool  # time is known to run forwards
    anchor_error: float = 0.0  # the standard error of the anchor's peak, in turns
    unrelated: tuple[str, ...] = ()  # groups that share no rhythms with the first, and have nothing else to go by


def feature_folds(features: pd.Index) -> Array:
    """Each feature's fold, from a hash of its name, so that it does not depend on which others were measured."""
    return np.array([zlib.crc32(name.encode("utf-8", "replace")) % FOLDS for name in features])


@contextmanager
def _naming(group: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the group '{group}': {error}" if group else str(error)) from error


def order_group(
    name: str,
    rows: Array,
    cohort: Cohort,
    donors: Array | None,
    method: OrderingMethod,
    options: protect.ProtectOptions,
    seed: int,
    jobs: int | None,
) -> Group:
    """Order the samples in `rows`. With `donors`, each donor is ordered once, on all of its tissues."""
    rows = _in_canonical_order(cohort.values, rows)
    cohort, units = across_tissues(cohort.rows(rows)), np.arange(len(rows))
    if donors is not None:
        units = pd.factorize(donors[rows])[0]
        cohort = by_donor(cohort, units)
    with _naming(name):
        ordered = order(cohort, method, options, seed, jobs).rows(units)
    if donors is not None:  # a donor's tissues are not replicates
        ordered = replace(ordered, units=np.arange(len(rows)))
    return Group(name, rows, ordered, len(cohort.values), cohort.reading.model if cohort.reading else "")


def _in_canonical_order(values: Array, rows: Array) -> Array:
    """In an order set by the values alone, every random choice falls on the same samples however a file was sorted."""
    spreads = np.concatenate([observed_sd(values[rows, part]) for part in feature_chunks(values)])
    most_variable = np.argsort(-spreads)[: SETTINGS.pool]
    return np.asarray(rows[canonical_order(values[np.ix_(rows, most_variable)])])


def with_one_origin(
    groups: list[Group], values: Array, anchor: int | None, known: Array | None
) -> tuple[list[Group], Origin]:
    """Turn the groups' orderings so that they share a zero and a direction.

    `anchor` is the feature that is to peak at zero; `known` holds some samples' angles, and NaN for the rest.
    """
    by_markers = all(group.ordered.by_markers for group in groups)
    unrelated: list[str] = []
    if not by_markers:
        aligned = [_aligned_to(groups[0], group, values) for group in groups[1:]]
        unrelated = [group.name for group, agree in aligned if not agree]
        groups = [groups[0], *(group for group, _ in aligned)]
    if anchor is not None:
        turns = [origin.by_anchor(values[group.rows, anchor], group.ordered.angles) for group in groups]
        turned = [_turned(group, turn, error) for group, (turn, error) in zip(groups, turns, strict=True)]
        return turned, Origin(by_markers, by_markers, max(error for _, error in turns) / TURN)
    if known is None:
        unturned = circle.Alignment(1, 0.0, TURN)
        groups = [_turned(group, unturned, TURN / 3 * (group.name in unrelated)) for group in groups]
        return groups, Origin(by_markers, by_markers, unrelated=tuple(unrelated))
    turned, directed = [], True
    for group in groups:
        ordered = group.ordered
        sd = ordered.half_widths(_WITHIN_ONE_SD) * TURN
        with _naming(group.name):
            turn, error, settled = origin.by_known_times(ordered.angles, known[group.rows], sd, by_markers)
        turned.append(_turned(group, turn, error))
        directed &= settled
    return turned, Origin(by_markers, directed)


def _aligned_to(first: Group, group: Group, values: Array) -> tuple[Group, bool]:
    turn, agree = origin.by_shared_rhythms(
        values[first.rows], first.ordered.angles, values[group.rows], group.ordered.angles
    )
    return _turned(group, turn, 0.0), agree


def _turned(group: Group, turn: circle.Alignment, error: float) -> Group:
    return replace(group, ordered=group.ordered.turned(turn, error))


def sample_table(groups: list[Group], left_out: dict[str, Array], period: float, level: float) -> pd.DataFrame:
    """Each sample's time, interval and flags. `left_out` holds, for each reason, a mask over all samples."""
    count, hours = len(next(iter(left_out.values()))), period / TURN
    time, half, shift = np.full((3, count), np.nan)
    unsupported, outliers, near_centre, stalled = np.zeros((4, count), bool)
    for group in groups:
        rows, ordered = group.rows, group.ordered
        time[rows] = circle.wrap(ordered.angles * hours, period)
        shift[rows] = ordered.sample_shift * hours
        # With no cycle shown, the only honest interval is that of a guess.
        half[rows] = guess_half_width(period, level)
        if ordered.verdict.supported:
            half[rows] = np.minimum(ordered.half_widths(level) * period, half[rows])
        unsupported[rows], outliers[rows] = not ordered.verdict.supported, ordered.outliers
        near_centre[rows], stalled[rows] = ordered.near_centre, ordered.stalled
    raised = {"unsupported": unsupported, "outlier": outliers, "no_rhythm_seen": stalled}
    raised |= {"near_centre": near_centre & ~unsupported, "wide_interval": is_wide(half, period) & ~unsupported}
    return estimate_table(time, time - half, time + half, raised | left_out, resampling_shift=shift)


def crossfit_table(groups: list[Group], design: Array, period: float) -> pd.DataFrame:
    """What `rhythms` needs to test each feature on phases that were found without it."""
    folds, units = np.full((len(design), FOLDS), np.nan), -1 - np.arange(len(design))
    for place, group in enumerate(groups):
        folds[group.rows] = group.ordered.crossfit * period / TURN
        units[group.rows] = place * len(design) + group.ordered.units
    parts = [pd.DataFrame(folds).add_prefix("without_fold_"), pd.DataFrame(design[:, 1:]).add_prefix("covariate_")]
    return pd.concat(parts, axis=1).assign(unit=pd.factorize(units)[0] + 1)


def feature_table(groups: list[Group], values: Array, features: pd.Index, period: float) -> pd.DataFrame:
    """The features that could have shaped the ordering. Their fits describe it; they are no test of rhythm."""
    rows = np.concatenate([group.rows for group in groups])
    angles = np.concatenate([group.ordered.angles for group in groups])
    fits = [cosinor(values[rows, part], angles * period / TURN, period) for part in feature_chunks(values)]
    table = pd.DataFrame({"feature": features, "fold": feature_folds(features)})
    for name in ("peak_time", "amplitude", "r2"):
        table[name] = np.concatenate([getattr(fit, name) for fit in fits])
    by_tissue = [group.ordered.inflation.reshape(-1, len(features)) for group in groups]
    table["inflation"] = np.vstack(by_tissue).mean(axis=0)
    used, outlier = np.zeros((2, len(table)), bool)
    periods = np.full(len(table), np.nan)
    for group in groups:
        if (fitted := group.ordered.protected) is None:
            used[usable_features(values, group.rows)] = True
        else:
            used[fitted.columns] = True
            outlier[fitted.columns[fitted.outlier_features]] = True
            periods[fitted.columns[~fitted.outlier_features]] = fitted.periods * period
            table = table.assign(outlier=outlier, period=periods)
    return table[used].sort_values("r2", ascending=False, kind="stable")
