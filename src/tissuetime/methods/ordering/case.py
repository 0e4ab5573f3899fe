"""From a cohort to all that the search and the verdict rest on."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, codes, unit_length
from tissuetime.methods.ordering.cohort import Cohort
from tissuetime.methods.ordering.cycle import Cycle
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.prepare import Adjusted, Prepared, adjust, prepare
from tissuetime.methods.ordering.replicates import units
from tissuetime.methods.ordering.settings import SETTINGS

_MOST_COMPARED = 1000


@dataclass(frozen=True)
class Independent:
    """One sample of each set of replicates."""

    rows: Array  # shuffled; of a large cohort, only some
    share: float
    units: Array  # a code for every sample

    @property
    def tested(self) -> Array:
        """Those in which a ring is sought and tested, in ascending order."""
        return np.sort(self.rows[: SETTINGS.most_tested])


@dataclass(frozen=True)
class Case:
    """A cohort with its adjusted values and the matrix to search: the input to the search and the verdict."""

    cohort: Cohort
    usable: Array  # the places of the features that may be used
    adjusted: Adjusted
    data: Prepared
    shuffled: Array  # the samples, in an order in which any first few are a fair part of them

    @property
    def concentration(self) -> float | None:
        """Of the samples' times, as a bundled model reads them."""
        return None if self.cohort.reading is None else self.cohort.reading.concentration

    def markers(self, without_fold: int = -1) -> Markers | None:
        """The usable markers, less those in one fold; None if no peak times are known."""
        known, reading = self.cohort.known, self.cohort.reading
        if known is None:
            return None
        kept = np.isin(known.columns, self.usable) & (self.cohort.folds[known.columns] != without_fold)
        scores = unit_length(np.nan_to_num(self.adjusted.of(known.columns[kept])))
        points = None if reading is None else reading.points[:, 1 + without_fold]
        return Markers(known.columns[kept], known.peaks[kept], scores, known.trusted, points)

    def independent(self, cycle: Cycle) -> Independent:
        """The samples that count as independent, once replicates on this cycle have been grouped."""
        some = self.shuffled[:_MOST_COMPARED]
        found = units(cycle.scores[some], cycle.angles[some])
        first_of_each = np.sort(np.unique(found, return_index=True)[1])
        unit = len(some) + np.arange(len(self.shuffled))
        unit[some] = found
        return Independent(some[first_of_each], len(first_of_each) / len(some), codes(unit))


def case_of(cohort: Cohort, usable: Array) -> Case:
    """Adjust a cohort's values for its covariates, and prepare its `usable` features for the search."""
    adjusted = adjust(cohort.values, cohort.design, usable)
    # A subject's draws stay together, or its level could not be told from their phases.
    series = codes(cohort.series)
    first_draws = np.unique(series, return_index=True)[1]
    turn = np.random.default_rng(0).random(len(series))[first_draws[series]]
    return Case(cohort, usable, adjusted, prepare(adjusted, usable), np.argsort(turn, kind="stable"))
