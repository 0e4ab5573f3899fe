"""Ordering a whole study: which samples take part, each group's ordering, and the tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.core.tables import with_ids
from tissuetime.methods.ordering import groups as grouped
from tissuetime.methods.ordering.clock_genes import KnownPeaks
from tissuetime.methods.ordering.cohort import FEWEST_DRAWS, Cohort, own_levels
from tissuetime.methods.ordering.methods import OrderingMethod
from tissuetime.methods.ordering.protect import ProtectOptions
from tissuetime.study.diagnostics.columns import other_columns
from tissuetime.study.groups import named_group, outside_groups, too_often_missing
from tissuetime.study.study import Study


@dataclass(frozen=True)
class OrderingSetup:
    """The user's choices for ordering a study."""

    method: OrderingMethod
    published: ProtectOptions
    shared_phase: bool  # all of a subject's tissues have one phase
    anchor: int | None  # the place of the feature that is to peak at zero
    reference: str | None  # the group whose origin the others are given
    level: float
    seed: int
    jobs: int | None


@dataclass(frozen=True)
class OrderedStudy:
    """Each group's ordering, on one origin, and the tables that users get."""

    groups: list[grouped.Group]
    origin: grouped.Origin
    tables: dict[str, pd.DataFrame]


def usable_part(
    run: Run, study: Study, match: Sequence[str], most_missing: float | None
) -> tuple[Study, dict[str, Array]]:
    """The study with its rarely measured features made empty, and masks of the samples to leave out, by reason."""
    left_out = outside_groups(run, study, match)
    measured = (~np.isnan(study.values)).sum(axis=1)
    left_out["too_few_features"] = measured < max(0.1 * np.median(measured), 2)  # as a failed run has
    used = _used(left_out)
    require(used.any(), f"{study.source}: no sample has enough values to be ordered.")
    for reason, why in (("no_group", "having no group"), ("not_matched", f"matching on {listing(match)}")):
        if (mask := left_out[reason]).any():
            run.decide(f"Left out for {why}: {mask.sum():,} samples ({listing(study.samples[mask])}).")
    if most_missing is not None and (lacking := too_often_missing(run, study.take(used), most_missing)).any():
        study = replace(study, values=np.where(lacking, np.nan, study.values))
    return study, left_out


def _used(left_out: dict[str, Array]) -> Array:
    return np.asarray(~np.any(list(left_out.values()), axis=0))


def order_study(
    run: Run, study: Study, left_out: dict[str, Array], peaks: KnownPeaks | None, setup: OrderingSetup
) -> OrderedStudy:
    """Order each group apart, and then give all one origin."""
    used, labels = _used(left_out), study.labels("group")
    donors = _donors(study, used) if setup.shared_phase else None
    cohort = _cohort(study, peaks)
    if (series := (np.bincount(cohort.series) > 1).sum()) and not setup.shared_phase:
        run.decide(
            f"{series:,} series of {FEWEST_DRAWS} or more draws of one subject each got a level of their own. That "
            "takes much of the rhythm from a series of a few hours, so try those with "
            f"{spell('ignore', study.description.column_of('subject'))} too."
        )

    def ordered(name: str) -> grouped.Group:
        rows = np.flatnonzero(used & (labels == name))
        return grouped.order_group(name, rows, cohort, donors, setup.method, setup.published, setup.seed, setup.jobs)

    names = np.unique(labels[used]).tolist()
    if setup.reference:  # the others are aligned to the first
        first = named_group(names, setup.reference)
        names = [first, *(name for name in names if name != first)]
    groups = [ordered(name) for name in names]
    groups, origin = grouped.with_one_origin(
        groups, study.values, setup.anchor, study.angles if study.has("time") else None
    )

    estimates = with_ids(grouped.sample_table(groups, left_out, study.period, setup.level), "sample", study.samples)
    tables = {
        "estimates": estimates.assign(group=labels) if study.has("group") else estimates,
        "features": grouped.feature_table(groups, study.values, study.features, study.period),
    }
    if all(group.ordered.verdict.supported for group in groups):
        tables["crossfit"] = with_ids(
            grouped.crossfit_table(groups, cohort.design, study.period), "sample", study.samples
        )
    return OrderedStudy(groups, origin, tables)


def _donors(study: Study, used: Array) -> Array:
    option = spell("shared_phase", True)
    require(
        study.has("subject") and study.has("tissue"),
        f"{option} needs {spell('subject')} and {spell('tissue')}.",
        "shared_phase",
    )
    twice = pd.MultiIndex.from_arrays([study.subjects[used], study.tissues[used]]).duplicated(keep=False)
    require(
        not twice.any(),
        f"{option} needs one sample of each subject's tissue, but {listing(study.samples[used][twice])} repeat one. "
        "Name each occasion as a subject of its own.",
        option="shared_phase",
    )
    return study.subjects


def _cohort(study: Study, peaks: KnownPeaks | None) -> Cohort:
    levels, series = own_levels(study.subjects, study.tissues)
    design = np.c_[np.ones(len(study)), levels, study.covariates]
    # Columns that are adjusted for cannot make a cycle, but one of their groups may still have a stopped clock.
    columns = other_columns(study, also=("covariate", "tissue", "batch"))
    suspects = [column for column in columns if column.is_quantity or not column.is_part_of_the_day]
    return Cohort(
        study.values, design, series, study.tissues, grouped.feature_folds(study.features), peaks, columns=suspects
    )
