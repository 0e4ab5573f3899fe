"""An analysis as the tables that users get."""

import numpy as np
import pandas as pd

from tissuetime.methods.rhythms import changes
from tissuetime.methods.rhythms.analysis import Analysis
from tissuetime.methods.rhythms.parts import Peaks
from tissuetime.study.genes import GeneNames
from tissuetime.study.study import Study
from tissuetime.study.time_course import TimeCourse


def result_tables(analysis: Analysis, course: TimeCourse, names: GeneNames, naive: bool) -> dict[str, pd.DataFrame]:
    """By the names of their files. Tables of features are indexed by each feature's place in the study."""
    study = course.study
    possible = {
        "rhythms": analysis.rhythms,
        "differences": analysis.differences,
        "comparisons": changes.stacked(analysis.comparisons, "comparison") if len(analysis.pairs) > 1 else None,
        "terms": analysis.terms,
        "effects": analysis.effects,
        "patterns": analysis.patterns,
        "rhythms_by_group": changes.stacked(analysis.by_group, "group") if analysis.by_group else None,
        "rhythms_by_subject": analysis.by_subject,
    }
    tables = {name: table for name, table in possible.items() if table is not None}

    symbols = _symbol_columns(study, names)
    for name, table in tables.items():
        named = _named(table, study, symbols)
        tables[name] = named.assign(test="naive") if naive else named

    if analysis.by_group:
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


def with_names(table: pd.DataFrame, study: Study, names: GeneNames) -> pd.DataFrame:
    """A table that is indexed by the features' places, with their ids first and any symbols last."""
    return _named(table, study, _symbol_columns(study, names))


def _symbol_columns(study: Study, names: GeneNames) -> dict[str, pd.Index]:
    if study.symbols is None:
        return {}
    human = names.human_symbols(study.symbols)
    return {"symbol": study.symbols} | ({} if human is None else {"human_symbol": human})


def _named(table: pd.DataFrame, study: Study, symbols: dict[str, pd.Index]) -> pd.DataFrame:
    named = table.assign(**{column: ids[table.index].array for column, ids in symbols.items()})
    named.insert(0, "feature", study.features[table.index].array)
    return named


def tables_of_parts(
    parts: dict[str, dict[str, pd.DataFrame]], by: str, peaks: Peaks
) -> tuple[dict[str, pd.DataFrame], str]:
    """Each kind of table with all parts' rows, then what the parts share; and the name of the column of parts."""
    every = [table for tables in parts.values() for table in tables.values()]
    if any(by in table and (table[by] != "").any() for table in every):
        by = f"by_{by}"  # the tables have their own use for that name
    joined = {}
    for name in dict.fromkeys(name for tables in parts.values() for name in tables):
        own = {part: tables[name].drop(columns=by, errors="ignore") for part, tables in parts.items() if name in tables}
        table = changes.stacked(own, by)
        if "feature" in table:  # ids come first in every table of features
            table.insert(0, "feature", table.pop("feature"))
        joined[name] = table
    first = next(iter(parts.values()))["rhythms"]
    ids = first.filter(["symbol", "human_symbol", "test"])
    shared = pd.concat([first[["feature"]], peaks.by_feature(), ids], axis=1)
    return joined | {"shared": shared, "pairs": peaks.by_pair()}, by
