"""The samples that are ordered together, and how subjects and tissues enter."""

from dataclasses import dataclass, field, replace

import numpy as np

from tissuetime.core.arrays import Array, codes, group_means, group_sums, groups_of, observed_mean, observed_sd, ratio
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.methods.ordering.clock_genes import KnownPeaks, ModelReading, read
from tissuetime.methods.ordering.prepare import adjust
from tissuetime.modelling.bases import indicators
from tissuetime.study.diagnostics.columns import SheetColumn
from tissuetime.study.study import crossed

FOLDS = 10
FEWEST_DRAWS = 3  # the mean of two draws would leave them exactly opposite, whatever their times
MOST_LEVELS = 500


@dataclass(frozen=True)
class Cohort:
    """Samples that are ordered together: their values (samples, features), design matrix and known markers."""

    values: Array
    design: Array  # an intercept and covariates
    series: Array  # a code for each sample, shared by draws that were given one level
    tissues: Array  # a code for each sample
    folds: Array  # each feature's
    known: KnownPeaks | None = None
    reading: ModelReading | None = None
    columns: list[SheetColumn] = field(default_factory=list)

    def rows(self, keep: Array) -> "Cohort":
        """The cohort of the chosen samples, with its series and tissues numbered afresh."""
        return replace(
            self,
            values=self.values[keep],
            design=self.design[keep],
            series=codes(self.series[keep]),
            tissues=codes(self.tissues[keep]),
            reading=self.reading and self.reading.rows(keep),
            columns=[column.take(keep) for column in self.columns],
        )


def own_levels(subjects: Array, tissues: Array) -> tuple[Array, Array]:
    """Design columns that give a level to each tissue, and to each series of draws of one subject's tissue.

    Also a code for each sample, which the draws of such a series share.
    """
    series = crossed(subjects, tissues)
    repeated = np.bincount(series)[series] >= FEWEST_DRAWS
    levels = codes(np.where(repeated, tissues.max() + 1 + series, tissues))
    require(
        levels.max() < MOST_LEVELS,
        f"{spell('subject')} and {spell('tissue')} ask for {levels.max() + 1:,} levels, and {MOST_LEVELS} is the most.",
        option="subject",
    )
    return indicators(levels), codes(np.where(repeated, series, -1 - np.arange(len(series))))


def across_tissues(cohort: Cohort) -> Cohort:
    """The cohort with a model's reading of each tissue, and then every feature at one level and spread in all."""
    tissues = cohort.tissues
    if cohort.known is not None:
        cohort = replace(cohort, reading=read(cohort.known, cohort.values, cohort.design, tissues, cohort.folds, FOLDS))
    if tissues.max() == 0:
        return cohort
    parts = groups_of(tissues)
    spreads = np.array([observed_sd(cohort.values[rows]) for rows in parts])
    usual, values = observed_mean(spreads), np.empty_like(cohort.values)
    for rows, spread in zip(parts, spreads, strict=True):
        values[rows] = (cohort.values[rows] - observed_mean(cohort.values[rows])) * ratio(usual, spread)
    return replace(cohort, values=values)


def with_design(cohort: Cohort, design: Array) -> Cohort:
    """The cohort with more covariates. A model's reading is not adjusted for them, so the markers' peaks replace it."""
    return replace(cohort, design=design, reading=None)


def by_donor(cohort: Cohort, donors: Array) -> Cohort:
    """One row for each donor, with its tissues side by side."""
    count, features, tissues = donors.max() + 1, cohort.values.shape[1], cohort.tissues
    values = np.full((count, tissues.max() + 1, features), np.nan)
    values[donors, tissues] = adjust(cohort.values, cohort.design, np.arange(features)).of(slice(None))
    starts = np.arange(tissues.max() + 1)[:, None] * features
    known, reading = cohort.known, cohort.reading
    if known is not None:
        known = replace(known, columns=(starts + known.columns).ravel(), peaks=np.tile(known.peaks, len(starts)))
    if reading is not None:
        points = group_sums(reading.points.reshape(len(donors), -1), donors)
        reading = replace(reading, points=points.reshape(count, -1, 2))
    first_rows = np.unique(donors, return_index=True)[1]
    columns = [replace(column.take(first_rows), terms=group_means(column.terms, donors)) for column in cohort.columns]
    folds = np.tile(cohort.folds, len(starts))
    own_series, one_tissue = np.arange(count), np.zeros(count, int)
    return Cohort(
        values.reshape(count, -1), np.ones((count, 1)), own_series, one_tissue, folds, known, reading, columns
    )
