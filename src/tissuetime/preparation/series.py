"""From timed samples to the series that rhythms are fitted to: one row for each independent measurement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes, group_means
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import require
from tissuetime.core.record import Run
from tissuetime.core.series import Series
from tissuetime.preparation.confounding import confounders, repeated_measurements

_FEWEST_READS, _IN_SAMPLES = 10, 3


@dataclass(frozen=True)
class Checked:
    series: Series
    labels: Array
    rows: Array  # for each sample given, its row in the series
    adjusted: list[str]
    warnings: list[str]


def too_few_reads(data: Dataset) -> Array:
    """Counts that hardly any sample has enough of. A shallow study is held to a lower bar."""
    if data.depths is None:
        return np.zeros(len(data.features), bool)
    high = np.sort(np.nan_to_num(data.values), axis=0)[-min(_IN_SAMPLES, len(data.values))]
    typical = np.median(high[high > 0]) if high.any() else 0.0
    return np.asarray(high < min(np.log2(_FEWEST_READS + 1), typical))


def checked(
    run: Run, data: Dataset, series: Series, labels: Array, named: Sequence[str], declared: bool, mends: bool
) -> Checked:
    """`declared` says that subjects were named. With `mends`, what is found is allowed for, and not only told."""
    groups, times = codes(labels), series.times[:, 0]
    warnings, adjusted = [], []
    known = np.c_[series.covariates, np.eye(groups.max() + 1)[groups]]
    repeats = (
        series.subjects is not None
        and len(np.unique(np.c_[series.subjects, times], axis=0)) > 2 * series.subjects.max() + 1
    )
    for found in confounders(data, times, series.period, known, series.subjects if repeats else None, named):
        if not mends:
            warnings.append(f"The column '{found.name}' follows time, so its effects will pass for rhythms.")
            continue
        require(
            found.separable,
            f"The column '{found.name}' follows time so closely that its effects cannot be told from rhythms. If it "
            f"had no effect on the measurements, add --ignore '{found.name}'; if its samples are not independent, "
            "name it with --subject.",
        )
        series = replace(series, covariates=np.c_[series.covariates, found.columns])
        adjusted.append(found.name)
        run.decide(
            f"'{found.name}' follows time, so it is allowed for. If it had no effect, add --ignore '{found.name}'."
        )

    rows = np.arange(len(times))
    if declared:
        assert series.subjects is not None
        rows = _in_order(pd.MultiIndex.from_arrays([series.subjects, groups, times.round(6)]))
    else:
        again = _in_order(repeated_measurements(series.values, times, series.period, groups, series.covariates))
        if mends:
            rows = again
        elif again.max() < rows.max():
            warnings.append(
                "Some samples look like repeated measurements, which make p too small. Name them with --subject."
            )
    if rows.max() + 1 < len(rows):
        how = "share a subject and a time" if declared else "look like repeated measurements (--subject overrides this)"
        run.decide(f"Samples that {how} were averaged, which leaves {rows.max() + 1:,} of {len(rows):,}.")
        series, labels = _averaged(series, rows), labels[np.unique(rows, return_index=True)[1]]
    if series.subjects is not None and np.bincount(series.subjects).max() == 1:
        series = replace(series, subjects=None)
    return Checked(series, labels, rows, adjusted, warnings)


def _in_order(keys: Array | pd.MultiIndex) -> Array:
    return np.asarray(pd.factorize(keys)[0])


def _averaged(series: Series, rows: Array) -> Series:
    first = np.zeros(len(rows), bool)
    first[np.unique(rows, return_index=True)[1]] = True
    depths = None if series.depths is None else group_means(series.depths, rows) * np.bincount(rows)
    means = {name: group_means(getattr(series, name), rows) for name in ("values", "covariates")}
    return replace(series.rows(first), values=means["values"], covariates=means["covariates"], depths=depths)
