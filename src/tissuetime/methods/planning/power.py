"""The power of each design: evenly spaced times round one cycle, with replicates at each."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.methods.planning.effect_sizes import EffectSizes, power
from tissuetime.methods.rhythms.significance import LEAST_NULL_SHARE

TIMES, REPLICATES = (4, 6, 8, 12, 24), (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 30, 50)
FEWEST_GOOD_TIMES = 6  # with fewer, any difference between time points looks like a rhythm
SHARE_DIFFERING = 0.1  # of the rhythmic features, where differences are called at a false discovery rate
_ROUNDS = 25


@dataclass(frozen=True)
class Question:
    """What is to be found."""

    rhythms: EffectSizes
    change: complex  # the second group's wave over the first's
    alpha: float | None  # the threshold of p; or None, to call at a false discovery rate
    fdr: float
    borrowed_dof: float = 0.0  # what moderating adds to each variance's degrees of freedom
    differences: EffectSizes | None = None  # those that a pilot's own groups showed


def power_table(question: Question) -> pd.DataFrame:
    """A row for each design. Its samples are those of one group."""
    table = pd.DataFrame(product(TIMES, REPLICATES), columns=["times", "replicates"])
    samples, rhythms = (table["times"] * table["replicates"]).to_numpy()[:, None], question.rhythms
    dof, dof_of_two = samples - 3 + question.borrowed_dof, 2 * (samples - 3) + question.borrowed_dof

    of_rhythms = rhythms.sizes * samples
    found = power(of_rhythms, dof, question.alpha or _threshold(of_rhythms, dof, rhythms.of_all, question, True))

    # A difference has the noise of both groups.
    of_change = of_rhythms * abs(1 - question.change) ** 2 / 2
    some_differ = np.r_[SHARE_DIFFERING * rhythms.of_called, 1 - SHARE_DIFFERING]
    with_nulls = np.c_[of_change, np.zeros(len(samples))]
    changed = power(of_change, dof_of_two, question.alpha or _threshold(with_nulls, dof_of_two, some_differ, question))

    table = table.assign(
        power=found @ rhythms.of_called, samples=samples[:, 0], difference_power=changed @ rhythms.of_called
    )
    if rhythms.features > 1:
        table["expected_rhythmic"] = np.round(rhythms.features * found @ rhythms.of_all).astype(int)
    if (seen := question.differences) is not None:
        of_seen = seen.sizes * samples / 2
        called = power(of_seen, dof_of_two, question.alpha or _threshold(of_seen, dof_of_two, seen.of_all, question))
        table["expected_differences"] = np.round(seen.features * called @ seen.of_all).astype(int)
    return table


def _threshold(noncentralities: Array, dof: Array, shares: Array, question: Question, adaptive: bool = False) -> Array:
    """The p at which the Benjamini-Hochberg method would stop, for each design. Shape: (designs, 1).

    With `adaptive`, it allows for the share of features with no effect, as the test of rhythms does.
    """
    rate = np.full(len(dof), question.fdr)
    if adaptive:
        rate /= np.clip(2 * (1 - power(noncentralities, dof, 0.5) @ shares), LEAST_NULL_SHARE, 1)
    threshold = rate
    for _ in range(_ROUNDS):
        called = power(noncentralities, dof, threshold[:, None]) @ shares
        threshold = np.minimum(rate * np.maximum(called, 1 / question.rhythms.features), question.fdr)
    return threshold[:, None]


def smallest_design(table: pd.DataFrame, column: str, wanted: float) -> dict[str, float] | None:
    """The design with the fewest samples that has the wanted power, and of those the fewest times."""
    enough = table[(table[column] >= wanted) & (table["times"] >= FEWEST_GOOD_TIMES)]
    if enough.empty:
        return None
    best = enough.sort_values(["samples", "times"]).index[0]
    return {name: table.loc[best, name].item() for name in table}
