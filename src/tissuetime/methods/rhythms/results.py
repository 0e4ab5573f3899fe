"""An analysis as the tables that users get."""

import numpy as np
import pandas as pd

from tissuetime.methods.rhythms import changes
from tissuetime.methods.rhythms.analysis import Analysis
from tissuetime.study.genes import GeneNames
from tissuetime.study.time_course import TimeCourse


def result_tables(analysis: Analysis, course: TimeCourse, names: GeneNames, naive: bool) -> dict[str, pd.DataFrame]:
    """By the names of their files. Tables of features are indexed by each feature's place in the study."""
    study, tables = course.study, {"rhythms": analysis.rhythms}
    if analysis.differences is not None:
        tables["differences"] = analysis.differences
        tables["rhythms_by_group"] = pd.concat(analysis.by_group, names=["group"]).reset_index("group")

    last_columns: dict[str, pd.Index] = {}
    if study.symbols is not None:
        last_columns["symbol"] = study.symbols
        if (human := names.human_symbols(study.symbols)) is not None:
            last_columns["human_symbol"] = human
    for name, table in tables.items():
        named = table.assign(**{column: ids[table.index].array for column, ids in last_columns.items()})
        named.insert(0, "feature", study.features[table.index].array)
        tables[name] = named.assign(test="naive") if naive else named

    if analysis.comparisons:
        members = {f"in {name}": table["rhythmic"] for name, table in analysis.by_group.items()}
        tables["overlap"] = changes.overlap(pd.DataFrame(members))
    tables["tested_samples"] = pd.DataFrame(
        {
            "sample": study.samples,
            "time": study.times,
            "group": study.labels("group"),
            "unit": course.units + 1,
            "loading": np.nan if course.total_signal is None else course.total_signal,
            "weight": analysis.sample_weights[course.units],
        }
    )
    return tables
