"""A whole study's tables: rhythms in all samples together, then in each group, and their differences."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import listing, require
from tissuetime.core.series import Series
from tissuetime.rhythmicity import changes, nuisance, periods
from tissuetime.rhythmicity.design import design_warnings
from tissuetime.rhythmicity.differences import compared
from tissuetime.rhythmicity.linear import Model
from tissuetime.rhythmicity.methods import RhythmMethod
from tissuetime.rhythmicity.rhythms import Criteria, Table

_FEWEST_IN_GROUP = 4


@dataclass(frozen=True)
class Analysis:
    by_feature: dict[str, pd.DataFrame]  # each indexed by the feature's place in the data
    sample_weights: Array
    steps: list[str]  # what was done, in sentences
    warnings: list[str]
    others: dict[str, pd.DataFrame] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)


def analyse(series: Series, labels: Array, groups: list[str], method: RhythmMethod, criteria: Criteria) -> Analysis:
    """`groups` names the reference first, and is empty where there are no groups."""
    small = [name for name in groups if (labels == name).sum() < _FEWEST_IN_GROUP]
    require(
        not small,
        f"A rhythm needs {_FEWEST_IN_GROUP} samples, and these groups have fewer: {listing(small)}. Empty their cells "
        "to leave them out.",
    )
    codes = pd.Index(groups or [""]).get_indexer(labels)
    allowed = nuisance.Allowed(series, np.ones(len(labels)), [], [])
    if method.shares:
        allowed = _allowed_for(series, codes, criteria)
    series = allowed.series
    pooled = method.fit(series, codes, criteria)
    steps = [*allowed.done, _fdr_sentence(pooled)]
    if not groups:
        warnings = design_warnings(series.times[:, 0], series.period) + allowed.warnings
        return Analysis({"rhythms": pooled.rows}, allowed.sample_weights, steps, warnings)

    parts = {name: series.rows(labels == name) for name in groups}
    tables = {name: method.fit(part, np.zeros(len(part.values), int), criteria).rows for name, part in parts.items()}
    hours = pooled.rows["period"].to_numpy() if "period_lower" in pooled.rows else series.period
    comparisons = {}
    for code, name in enumerate(groups[1:], 1):
        pair = (codes == 0) | (codes == code)
        comparison = compared(pooled.series.rows(pair), np.sign(codes[pair]), criteria, method.shares, hours)
        comparisons[name] = changes.classed(
            comparison, tables[groups[0]], tables[name], pooled.rows, hours, criteria.difference_q
        )
    differences = changes.differences(comparisons, pooled.rows, criteria.difference_q)

    warnings = [f"{name}: {warning}" for name, part in parts.items() for warning in _group_warnings(part)]
    facts: dict[str, object] = {
        "groups": groups,
        "peak_shifts": changes.peak_shifts(tables, series.period),
        "changes": _counted(differences),
        "comparisons": {
            name: _counted(table) | {"level differs": int((table["mesor_difference_q"] < criteria.difference_q).sum())}
            for name, table in comparisons.items()
        },
        "same_within": {"hours": changes.SAME_PEAK * series.period, "share_of_amplitude": changes.SAME_AMPLITUDE},
    }
    by_group = pd.concat(tables, names=["group"]).reset_index("group")
    members = pd.DataFrame({f"in {name}": table["rhythmic"] for name, table in tables.items()})
    by_feature = {"rhythms": pooled.rows, "differences": differences, "rhythms_by_group": by_group}
    others = {"overlap": changes.overlap(members)}
    return Analysis(by_feature, allowed.sample_weights, steps, warnings + allowed.warnings, others, facts)


def _allowed_for(series: Series, codes: Array, criteria: Criteria) -> nuisance.Allowed:
    """What is not rhythm must be judged from the residuals at each feature's own period."""
    model = Model(series, codes, criteria.harmonics)
    if criteria.period_range:
        model = replace(model, series=periods.search(model, *criteria.period_range).series(series))
    allowed = nuisance.allowed_for(model)
    return replace(allowed, series=replace(allowed.series, times=series.times, version=series.version))


def _fdr_sentence(table: Table) -> str:
    if not table.adaptive:
        return "P-values were adjusted by the Benjamini-Hochberg method."
    return (
        "P-values were adjusted by a weighted Benjamini-Hochberg method that allows for the share of features that are "
        "rhythmic at each level of expression, and for how their peaks cluster."
    )


def _group_warnings(part: Series) -> list[str]:
    alone = part.subjects is not None and part.subjects.max() == 0
    one = ["It has one subject, so a difference between groups may only be one between individuals."] * bool(alone)
    return design_warnings(part.times[:, 0], part.period) + one


def _counted(table: pd.DataFrame) -> dict[str, int]:
    counts = table["change"].value_counts()
    return {change: int(counts.get(change, 0)) for change in changes.CHANGES}
