"""A whole study's tables: rhythms in all samples together, then in each group, and their differences."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes
from tissuetime.core.curves import indicators
from tissuetime.core.errors import listing, require
from tissuetime.rhythmicity.design import design_warnings
from tissuetime.rhythmicity.differences import CHANGES, differences, overlap, peak_shifts
from tissuetime.rhythmicity.methods import RhythmMethod
from tissuetime.rhythmicity.rhythms import Criteria, Series

_FEWEST_IN_GROUP = 4


@dataclass(frozen=True)
class Analysis:
    by_feature: dict[str, pd.DataFrame]  # each indexed by the feature's place in the data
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
    with_levels = replace(series, covariates=np.c_[series.covariates, indicators(codes(labels))])
    pooled = method.fit(with_levels, criteria)
    if not groups:
        return Analysis({"rhythms": pooled}, design_warnings(series.times[:, 0], series.period))

    parts = {name: series.rows(labels == name) for name in groups}
    tables = {name: method.fit(part, criteria) for name, part in parts.items()}
    fits = {name: part.own_cosinor for name, part in parts.items()}
    changes = differences(fits, tables, pooled["rhythmic"].to_numpy(), series.period, criteria.difference_q)
    by_group = pd.concat(tables, names=["group"]).reset_index("group")
    members = pd.DataFrame({f"in {name}": table["rhythmic"] for name, table in tables.items()})
    warnings = [
        f"{name}: {warning}"
        for name, part in parts.items()
        for warning in design_warnings(part.times[:, 0], series.period)
    ]
    facts: dict[str, object] = {
        "groups": groups,
        "peak_shifts": peak_shifts(tables, series.period),
        "changes": {change: int((changes["change"] == change).sum()) for change in CHANGES},
    }
    by_feature = {"rhythms": pooled, "differences": changes, "rhythms_by_group": by_group}
    return Analysis(by_feature, warnings, {"overlap": overlap(members)}, facts)
