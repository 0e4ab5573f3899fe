"""The tables of a timed study: its groups, over all tissues and in each, and its genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.methods.assessment import template, timed
from tissuetime.study.study import Study

_FEW_WRONG = 0.2


@dataclass(frozen=True)
class GroupComparison:
    """The tables that compare groups with the reference: overall, by gene, and by tissue if there are several."""

    groups: pd.DataFrame
    genes: pd.DataFrame
    by_tissue: pd.DataFrame | None
    states: Array  # for each sample, the `clock` of its group


def compare(
    study: Study, disagrees: Array, peaks: Array | None, tissue_names: Array, period: float, level: float
) -> GroupComparison:
    """Compare each group's clock with the reference group's. The tables give groups by their codes."""

    def assessed(rows: Array) -> tuple[pd.DataFrame, template.Readings]:
        part = study.take(rows)
        known = np.full(len(study.features), peaks is not None)
        readings = template.read(part, np.ones(len(part), bool), study.groups.max() + 1, known)
        return timed.group_table(part, readings, peaks, level).rename_axis("group").reset_index(), readings

    labelled = ~np.isnan(study.angles)
    groups, readings = assessed(labelled)
    # Every sample counts in the figures, but a few wrong labels must not hide that a clock runs. With many left out,
    # the rest would fit their labels by selection.
    if 0 < disagrees.sum() <= _FEW_WRONG * labelled.sum():
        without = assessed(labelled & ~disagrees)[0]
        hidden = (without["clock"] == timed.RUNNING) & (groups["clock"] != timed.RUNNING)
        groups.loc[hidden, ["clock", "p_rhythm"]] = without.loc[hidden, ["clock", "p_rhythm"]]

    states = groups["clock"].to_numpy()[study.groups]
    present = np.unique(study.tissues[labelled])
    genes = [timed.gene_table(own, period) for own in readings.templates]
    if len(tissue_names) == 1:
        return GroupComparison(groups, genes[0], None, states)
    parts = {str(tissue_names[tissue]): labelled & (study.tissues == tissue) for tissue in present}
    by_tissue = {name: assessed(rows)[0] for name, rows in parts.items()}
    return GroupComparison(groups, _stacked(dict(zip(parts, genes, strict=True))), _stacked(by_tissue), states)


def _stacked(by_tissue: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_tissue, names=["tissue", None]).reset_index("tissue").reset_index(drop=True)
