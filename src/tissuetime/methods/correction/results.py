"""A comparison of levels as the tables and facts that users get."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, observed_mean
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.methods.correction.analysis import LevelAnalysis, PairTest
from tissuetime.methods.rhythms.effects import Effect
from tissuetime.study.estimated_times import SETS_TIMES
from tissuetime.study.study import Study

INSEPARABLE = "group and time cannot be separated"
HITS = ("stays", "disappears", "appears")


@dataclass(frozen=True, kw_only=True)
class PairFacts:
    """Of one group against its reference."""

    group: str
    reference: str
    time_gap: float  # the group's mean time less the reference's
    p_time_gap: float
    r2_time_gap: float
    separable: bool
    gap_borne_out: float | None  # by the other features, where times were estimated
    tested: int
    differ: int
    differ_ignoring_time: int
    hits: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class CorrectionFacts:
    """As summary.json holds them."""

    period: float | None
    unit: str  # of times
    times_from: str  # in words
    time_zero: str
    times_estimated: bool
    fdr: float
    comparisons: dict[str, PairFacts]
    time_explains: float  # the mean share of a feature's variance within the groups
    clock_not_seen: list[str]  # groups
    rhythms_differ: float  # the share of features
    genes: list[str]  # that set the times
    adjusted_for: list[str]
    harmonics: int
    hidden_factors: int
    steps: list[str]
    warnings: list[str]


def level_table(test: PairTest, sets_times: Array, fdr: float, level: float) -> pd.DataFrame:
    """A row for each feature that was fitted."""
    effect, is_fitted = Effect.of_one_row(test.difference, level), test.reason == ""
    reason = np.select(
        [~is_fitted, sets_times, np.full(len(is_fitted), not test.is_separable)],
        [test.reason, SETS_TIMES, INSEPARABLE],
        "",
    )
    p, is_judged = np.where(reason == "", test.p, np.nan), is_fitted & ~sets_times
    q, blind_q = (
        false_discovery_rate(p),
        false_discovery_rate(np.where(is_judged, test.ignoring_time.p_value(), np.nan)),
    )
    now, before = q < fdr, blind_q < fdr
    value = np.where(is_fitted & test.is_separable, effect.value, np.nan)
    table = {
        "difference": value,
        "lower": np.where(sets_times, np.nan, value - effect.below),
        "upper": np.where(sets_times, np.nan, value + effect.above),
        "p": p,
        "q": q,
        "q_ignoring_time": blind_q,
        "difference_ignoring_time": np.where(is_fitted, test.ignoring_time.value[:, 0], np.nan),
        "hit": np.array(["", *HITS], object)[np.select([now & before, before & ~np.isnan(p), now], [1, 2, 3], 0)],
        "reason": reason,
    }
    return pd.DataFrame(table)


def pair_facts(test: PairTest, table: pd.DataFrame, fdr: float) -> PairFacts:
    """Its counts are those of the table."""
    return PairFacts(
        group=test.pair.group,
        reference=test.pair.reference,
        time_gap=test.gap.gap,
        p_time_gap=test.gap.p,
        r2_time_gap=test.gap.r2,
        separable=test.is_separable,
        gap_borne_out=None if np.isnan(test.gap_borne_out) else test.gap_borne_out,
        tested=int(table["p"].count()),
        differ=int((table["q"] < fdr).sum()),
        differ_ignoring_time=int((table["q_ignoring_time"] < fdr).sum()),
        hits={hit: int((table["hit"] == hit).sum()) for hit in HITS},
    )


def time_columns(analysis: LevelAnalysis, study: Study, cycles: Array) -> Array:
    """The terms of time about their means, with each group moved by the error that was found in its gap."""
    found, labels = analysis.found, study.labels("group")
    columns = found.terms.columns(analysis.model.design, cycles)
    for test, error in zip(analysis.tests, found.gap_errors, strict=True):
        columns[labels == test.pair.group] += error
    return np.asarray(columns - observed_mean(columns))


def covariate_table(analysis: LevelAnalysis, study: Study) -> pd.DataFrame:
    """Numbers to put in another program's design, beside the group."""
    columns = time_columns(analysis, study, analysis.model.usual_cycles)
    named = {f"time_{number}": column for number, column in enumerate(columns.T, 1)}
    return pd.DataFrame(
        named | {f"factor_{n}": column for n, column in enumerate(analysis.factors.T, 1)}, range(len(study))
    )


def without_time(analysis: LevelAnalysis, study: Study) -> Array:
    """The values less each feature's shrunk wave. Shape: (samples, features)."""
    values = study.values.copy()
    for places, cycles in analysis.model.features_by_times():
        values[:, places] -= time_columns(analysis, study, cycles) @ analysis.found.waves[:, places]
    return values
