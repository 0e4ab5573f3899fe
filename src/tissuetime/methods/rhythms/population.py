"""From each dish's or subject's own rhythm to that of their population.

Each dish counts once, however many points it has. So the intervals come from the scatter between dishes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, observed_mean, observed_sd, ratio
from tissuetime.core.statistics import partial_conjunction, rayleigh_p
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.periods import EDGE
from tissuetime.methods.rhythms.traces import COLUMNS, with_derived_columns

_IN_STEP = 0.7  # the mean resultant length of peaks with an SD of about an eighth of the cycle


@dataclass(frozen=True)
class Dishes:
    """The fits of some dishes' traces. The table has each dish's features in turn."""

    table: pd.DataFrame
    groups: Array  # each dish's code

    def of_group(self, code: int) -> Self:
        """The dishes of one group."""
        chosen = self.groups == code
        return type(self)(self.table[chosen.repeat(len(self.table) // len(chosen))], self.groups[chosen])

    def column(self, name: str) -> Array:
        """Shape: (dishes, features)."""
        return np.asarray(self.table[name].to_numpy().reshape(len(self.groups), -1))

    def of_rhythmic(self, name: str) -> Array:
        """The same, with NaN for a trace that has no rhythm, since its period or peak is only noise."""
        return np.where(self.column("rhythmic"), self.column(name), np.nan)

    @cached_property
    def points(self) -> Array:
        """Each rhythmic trace's first peak, as a point on the unit circle. Shape: (dishes, features, 2)."""
        return circle.to_point(self.of_rhythmic("peak_time") / self.column("period"), 1)

    @property
    def synchrony(self) -> Array:
        """The mean resultant length of the peaks: 1 where all dishes peak together."""
        return np.asarray(np.linalg.norm(observed_mean(self.points), axis=-1))

    @property
    def p_of_common_peak(self) -> Array:
        """Zero where the dishes are plainly in step, and otherwise Rayleigh's test."""
        return np.where(
            self.synchrony >= _IN_STEP, 0.0, rayleigh_p(self.synchrony, self.column("rhythmic").sum(axis=0))
        )

    @property
    def is_at_edge(self) -> Array:
        """For each feature, whether some rhythmic trace's period may lie beyond the range."""
        return np.asarray((self.column("rhythmic") & (self.column("reason") == EDGE)).any(axis=0))

    def measures(self) -> dict[str, Array]:
        """What is averaged and compared. Of each trace's peaks, the one nearest to its group's is taken, in hours."""
        by_group = np.stack([group_means(self.points[..., side], self.groups) for side in (0, 1)], axis=-1)
        centres, overall = circle.to_time(by_group, 1)[self.groups], circle.to_time(observed_mean(self.points), 1)
        centres = overall + circle.difference(centres, overall, 1)
        cycles = centres + circle.difference(circle.to_time(self.points, 1), centres, 1)
        period = self.of_rhythmic("period")
        own = {name: self.column(name).astype(float) for name in ("amplitude", "mesor")}
        return own | {"peak": cycles * period, "period": period, "damping": self.of_rhythmic("damping")}


def population_table(dishes: Dishes, criteria: Criteria) -> pd.DataFrame:
    """A row for each feature. Its p tests that at least half of the dishes have a rhythm, in step or not."""
    if len(dishes.groups) == 1:
        return dishes.table.reset_index(drop=True)
    measures = replace(dishes, groups=0 * dishes.groups).measures()
    period, columns = observed_mean(measures["period"]), {}
    for name, values in measures.items():
        mean, margin = observed_mean(values), _margin(values, criteria.level)
        if name == "peak":
            mean = circle.wrap(mean / period, 1) * period
            margin = np.where(dishes.p_of_common_peak > 1 - criteria.level, period / 2, np.minimum(margin, period / 2))
        # A period that stopped at the edge of the range is no measurement, and spoils the rest of its fit.
        margin = np.where(dishes.is_at_edge, np.nan, margin)
        columns.update({name: mean, f"{name}_lower": mean - margin, f"{name}_upper": mean + margin})

    p = dishes.column("p").astype(float)
    unfitted = np.where(np.isnan(p).all(axis=0), dishes.column("reason")[0], "")
    table = pd.DataFrame(columns).rename(columns={"peak": "peak_time"})
    table = table.assign(
        amplitude_lower=table["amplitude_lower"].clip(lower=0),
        r2=observed_mean(dishes.column("r2").astype(float)),
        p=partial_conjunction(p, 0.5),
        n=dishes.column("n").sum(axis=0),
        reason=np.where(dishes.is_at_edge, EDGE, unfitted),
    )
    table = with_derived_columns(table).reindex(columns=COLUMNS).drop(columns="fitted_from")
    counts = {"subjects": (~np.isnan(p)).sum(axis=0), "rhythmic_subjects": dishes.column("rhythmic").sum(axis=0)}
    return table.assign(**counts, synchrony=dishes.synchrony)


def _margin(values: Array, level: float) -> Array:
    """Half of the t interval of each column's mean. NaN where it has under two values."""
    dof = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    return np.asarray(special.stdtrit(np.maximum(dof, 1), (1 + level) / 2) * ratio(observed_sd(values), np.sqrt(dof)))
