"""The times that a model or a refinement estimated, for an analysis of the same samples' other features."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import require
from tissuetime.core.intervals import normal_half_width
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell_verb
from tissuetime.study.describe import leave_out
from tissuetime.study.earlier import EarlierTable, estimates_in
from tissuetime.study.genes import GeneNames
from tissuetime.study.study import Study

SETS_TIMES = "it sets the times"
_CYCLES_IN_RANGE = 0.5


@dataclass(frozen=True)
class Estimated:
    """Estimates, with what they were made from."""

    table: pd.DataFrame  # `time, lower, upper, flags` and perhaps `cohort`, indexed by sample
    genes: list[str]
    period: float | None
    time_zero: str
    unit: str
    source: str  # in words
    level: float = 0.9  # of the intervals

    @classmethod
    def of_results(cls, earlier: EarlierTable) -> "Estimated":
        """From the results of predict or refine."""
        facts = earlier.facts
        require(
            facts.verb in ("predict", "refine"),
            f"{earlier.name}: give the results of {spell_verb('predict')}, {spell_verb('order')} or "
            f"{spell_verb('refine')}, with their summary.",
        )
        require(facts.genes, f"{earlier.name}: it does not say which genes set its times. Run {facts.verb} again.")
        table = estimates_in(earlier).assign(cohort=earlier.numbers("cohort", np.nan)).set_index("sample")
        unit = "h" if facts.period else facts.unit
        level = facts.options.get("level") or 0.9
        return cls(table, facts.genes, facts.period, facts.time_zero, unit, f"the results of {facts.verb}", level)

    def errors(self, samples: pd.Index) -> Array:
        """The standard errors that these samples' intervals stand for."""
        widths = (self.table["upper"] - self.table["lower"]).reindex(samples).fillna(self.period or 0)
        return np.asarray(widths / 2 / normal_half_width(1, self.level))

    def flagged(self, samples: pd.Index, *flags: str) -> Array:
        """Which of these samples have any of the flags."""
        return np.asarray(self.table["flags"].reindex(samples, fill_value="").str.contains("|".join(flags)), bool)

    def sets_times(self, study: Study, names: GeneNames) -> Array:
        """A mask of the study's features that measure the genes that the times came from."""
        mask = np.zeros(len(study.features), bool)
        mask[[place for places in names.find(self.genes, study) for place in places]] = True
        return mask


def with_estimates(run: Run, study: Study, estimated: Estimated) -> Study:
    """The samples that have an estimate, with it as their time."""
    times = estimated.table["time"].reindex(study.samples).to_numpy(float)
    require(not np.isnan(times).all(), f"No sample of {study.source} has a time in {estimated.source}.")
    study = replace(study.with_times(times), period=estimated.period or np.nan)
    return leave_out(run, study, np.isnan(times), "having no estimated time")


def on_half_a_cycle(study: Study) -> Study:
    """Times on a line as a part of a cycle, over which two harmonics make a smooth curve of any usual shape."""
    return (
        replace(study, period=max(float(np.ptp(study.times)), 1e-9) / _CYCLES_IN_RANGE)
        if np.isnan(study.period)
        else study
    )
