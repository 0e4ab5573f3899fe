"""The analysis of dense recordings: each trace by itself, then each population, and their differences."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes, groups_of
from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.methods.rhythms import hypotheses, traces
from tissuetime.methods.rhythms.analysis import Analysis, with_comparisons
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.population import Dishes, compare_dishes, compare_two_traces, population_table
from tissuetime.methods.rhythms.tables import with_calls
from tissuetime.study.groups import Pair
from tissuetime.study.layouts.traces import FEWEST_POINTS
from tissuetime.study.study import Study, crossed

_FEWEST_IN_A_CYCLE = 12


def dish_codes(study: Study) -> Array:
    """A code for each trace: one subject's samples under one condition."""
    return crossed(study.strata, study.subjects) if study.subjects_repeat else study.strata


def is_recording(study: Study) -> bool:
    """Whether most traces are so dense and long that they must be single dishes or animals, followed through time."""
    if len(study) < FEWEST_POINTS or study.depths is not None:
        return False

    def is_dense(times: Array) -> bool:
        points, cycles = len(np.unique(times)), np.ptp(times) / study.period
        return bool(cycles >= traces.FEWEST_CYCLES and points >= max(FEWEST_POINTS, _FEWEST_IN_A_CYCLE * cycles * 0.95))

    return bool(np.mean([is_dense(study.times[rows]) for rows in groups_of(dish_codes(study))]) >= 0.5)


def analyse_recording(study: Study, pairs: list[Pair], criteria: Criteria) -> Analysis:
    """`rhythms` is of the population where there are several dishes, and `by_subject` has each one's own."""
    members = groups_of(dish_codes(study))
    firsts = study.take(np.array([rows[0] for rows in members]))
    dishes = Dishes(_called(_each_trace(study, members, criteria), criteria), firsts.groups)
    analysis = Analysis(
        _called(population_table(dishes, criteria), criteria),
        np.ones(len(study)),
        steps=_steps(len(members)),
        warnings=_warnings(firsts),
        is_recording=True,
        by_subject=_named(dishes, firsts) if len(members) > 1 else None,
    )
    by_group = {
        name: _called(population_table(dishes.take(firsts.groups == code), criteria), criteria)
        for code, name in enumerate(study.group_names)
    }
    design = firsts.design()
    if len(members) > len(by_group):
        of_pairs = [compare_dishes(dishes, design, each, criteria) for each in hypotheses.of_pairs(firsts, pairs)]
    else:
        require(study.formula is None, f"{spell('design')} needs several dishes in some group.", "design")
        of_pairs = [
            compare_two_traces(pair.name, by_group[pair.group], by_group[pair.reference], criteria) for pair in pairs
        ]
    hypotheses.require_estimable(firsts, in_rhythm=False)
    of_terms = {each.name: compare_dishes(dishes, design, each, criteria) for each in hypotheses.of_terms(firsts)}
    return with_comparisons(replace(analysis, by_group=by_group), pairs, of_pairs, of_terms, criteria)


def _each_trace(study: Study, members: list[Array], criteria: Criteria) -> pd.DataFrame:
    """Each dish's features in turn. Dishes that were read at the same times are fitted at once."""
    longest = traces.MOST_BINS // traces.FEWEST_BINS_IN_A_CYCLE
    require(
        max(np.ptp(study.times[rows]) for rows in members) <= longest * criteria.period,
        f"A recording can span at most {longest} cycles. Take a part of it with {spell('only')}.",
        option="only",
    )
    bins = [traces.binned(study.times[rows], study.values[rows], criteria.period) for rows in members]
    features, parts = np.arange(len(study.features)), []
    for alike in groups_of(codes([hash(times.round(6).tobytes()) for times, _ in bins])):
        table = traces.trace_table(bins[alike[0]][0], np.hstack([bins[dish][1] for dish in alike]), criteria)
        parts.append(table.set_axis((alike[:, None] * len(features) + features).ravel()))
    counts = np.concatenate([(~np.isnan(study.values[rows])).sum(axis=0) for rows in members])
    return pd.concat(parts).sort_index().assign(n=counts)


def _called(table: pd.DataFrame, criteria: Criteria) -> pd.DataFrame:
    return with_calls(table, false_discovery_rate(table["p"].to_numpy(float)), criteria.rule)


def _named(dishes: Dishes, firsts: Study) -> pd.DataFrame:
    """The dishes' table with their names, indexed by each feature's place."""
    features = len(firsts.features)
    table = dishes.table.set_axis(np.tile(np.arange(features), len(firsts)))
    for role in ("tissue", "group", "subject"):
        if firsts.has(role):
            table.insert(0, role, firsts.labels(role).repeat(features))
    return table


def _steps(dishes: int) -> list[str]:
    population = (
        f"Each of the {dishes} traces was fitted alone. A population's figures are the means over its traces, with t "
        "intervals, and it was called rhythmic if at least half of them were shown to be (Benjamini and Heller 2008)."
    )
    return [population] * (dishes > 1)


def _warnings(firsts: Study) -> list[str]:
    alone = [name for code, name in enumerate(firsts.group_names) if (firsts.groups == code).sum() == 1]
    warning = f"There is one trace of {listing(alone)}, so a difference between groups may only be one between dishes."
    return [warning] * bool(alone)
