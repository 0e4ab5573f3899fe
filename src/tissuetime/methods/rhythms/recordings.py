"""The analysis of dense recordings: each trace by itself, then each population, and their differences."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes, group_means, groups_of
from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.methods.rhythms import hypotheses, traces
from tissuetime.methods.rhythms.analysis import Analysis, with_comparisons
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.dish_differences import compare_dishes, compare_two_traces
from tissuetime.methods.rhythms.periods import EDGE
from tissuetime.methods.rhythms.population import Dishes, population_table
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


def require_hours(study: Study) -> None:
    """Many points within less than a cycle are more likely days than hours, and a period cannot be found in them."""
    span = np.ptp(study.times)
    require(
        study.description.time_unit or study.time_points.max() < FEWEST_POINTS or span > 0.8 * study.period,
        f"The times span only {span:.3g} h, which is too short to find a period. If they are days, put that in their "
        "heading, as in 'Time (days)'.",
        option="time",
    )


def analyse_recording(study: Study, pairs: list[Pair], criteria: Criteria) -> Analysis:
    """`rhythms` is of the population where there are several dishes, and `by_subject` has each one's own."""
    members = groups_of(dish_codes(study))
    firsts = study.take(np.array([rows[0] for rows in members]))
    dishes = Dishes(_called(_each_trace(study, members, criteria), criteria), firsts.groups)
    analysis = Analysis(
        _called(population_table(dishes, criteria), criteria),
        np.ones(len(study)),
        steps=_steps(len(members)),
        warnings=_warnings(dishes, firsts),
        is_recording=True,
        by_subject=_named(dishes, firsts) if len(members) > 1 else None,
    )
    by_group = {
        name: _called(population_table(dishes.of_group(code), criteria), criteria)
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


def _warnings(dishes: Dishes, firsts: Study) -> list[str]:
    def names(traces: Array) -> str:
        if len(firsts) == 1:
            return listing(firsts.features[traces[0]])
        return listing(firsts.labels("subject" if firsts.has("subject") else "group")[traces.any(axis=1)])

    alone = listing(name for code, name in enumerate(firsts.group_names) if (firsts.groups == code).sum() == 1)
    is_rhythmic, is_unfitted = dishes.column("rhythmic"), np.isnan(dishes.column("p").astype(float))
    at_edge, unfitted = (
        names(is_rhythmic & (dishes.column("reason") == EDGE)),
        names(is_unfitted & ~is_unfitted.all(axis=0)),
    )
    usually_rhythmic = group_means(is_rhythmic * 1.0, firsts.groups)[firsts.groups] > 0.5
    odd = names(~is_rhythmic & ~is_unfitted & usually_rhythmic)
    sentences = [
        (
            at_edge,
            f"The period of {at_edge} is at the edge of the range, and may lie beyond. Widen {spell('period_range')}.",
        ),
        (alone, f"There is one trace of {alone}, so a difference between groups may only be one between dishes."),
        (unfitted, f"These traces are constant, empty or too short, and are left out: {unfitted}."),
        (
            odd,
            f"No rhythm is shown in {odd}, unlike the rest of the group. Such a trace counts in the mean "
            f"amplitude and level; if its dish died, leave it out with {spell('only')}.",
        ),
    ]
    return [sentence for applies, sentence in sentences if applies]
