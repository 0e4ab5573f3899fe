"""From a cohort to all that the search and the verdict rest on."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, codes
from tissuetime.methods.ordering.cohort import Cohort
from tissuetime.methods.ordering.cycle import Cycle
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.prepare import Prepared, adjusted, prepare, usable_features
from tissuetime.methods.ordering.replicates import units

_MOST_COMPARED = 1000


@dataclass(frozen=True)
class Case:
    """A cohort's adjusted values, the matrix to search and the markers: the input to the search and the verdict."""

    residuals: Array  # of all features, less the covariates
    data: Prepared
    markers: Markers | None
    concentration: float | None  # of the samples' times, by a bundled model
    shuffled: Array  # the samples, in an order in which any first few are a fair part of them

    def independent(self, cycle: Cycle) -> "Independent":
        """The samples that count as independent, once replicates on this cycle have been grouped."""
        some = self.shuffled[:_MOST_COMPARED]
        found = units(cycle.scores[some], cycle.angles[some])
        first_of_each = np.sort(np.unique(found, return_index=True)[1])
        unit = len(some) + np.arange(len(self.shuffled))
        unit[some] = found
        return Independent(some[first_of_each], len(first_of_each) / len(some), codes(unit))


@dataclass(frozen=True)
class Independent:
    """One sample of each set of replicates."""

    rows: Array  # shuffled; of a large cohort, only some
    share: float
    units: Array  # a code for every sample


def case_of(cohort: Cohort) -> Case:
    """Adjust a cohort's values for its covariates, and prepare them and its markers for the search."""
    usable = usable_features(cohort.values)
    residuals = adjusted(cohort.values, cohort.design, usable)
    data = prepare(residuals, usable, cohort.design)

    # A subject's draws stay together, or its level could not be told from their phases.
    series = codes(cohort.series)
    first_draws = np.unique(series, return_index=True)[1]
    turn = np.random.default_rng(0).random(len(series))[first_draws[series]]
    concentration = None if cohort.reading is None else cohort.reading.concentration
    return Case(residuals, data, markers_of(cohort, residuals, usable), concentration, np.argsort(turn, kind="stable"))


def markers_of(cohort: Cohort, residuals: Array, usable: Array, without_fold: int = -1) -> Markers | None:
    """The cohort's usable markers, less those in the fold `without_fold`; None if no peak times are known."""
    if (known := cohort.known) is None:
        return None
    kept = np.isin(known.columns, usable) & (cohort.folds[known.columns] != without_fold)
    reading = None if cohort.reading is None else cohort.reading.points[:, 1 + without_fold]
    return Markers.of(known.columns[kept], known.peaks[kept], residuals, known.trusted, reading)
