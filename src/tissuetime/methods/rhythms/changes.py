"""A class for each feature in each comparison, and the table of differences."""

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.statistics import false_discovery_rate, simes
from tissuetime.methods.rhythms.criteria import Criteria
from tissuetime.methods.rhythms.significance import weighted_q

CHANGES = ("same", "undecided", "lost", "gained", "changed", "arrhythmic")
SAME_PEAK, SAME_AMPLITUDE = 1 / 8, 0.5  # of the cycle, and of the larger amplitude


def classed(
    comparison: pd.DataFrame,
    reference: pd.DataFrame,
    own: pd.DataFrame,
    pooled: pd.DataFrame,
    criteria: Criteria,
) -> pd.DataFrame:
    """Only the test of a difference makes a rhythm lost, gained or changed, and only its intervals make it the same."""
    p = comparison["p"].to_numpy()
    q = weighted_q(p, pooled["q"].to_numpy())
    # Once a difference is established, a rhythm that only missed its group's cut is not taken to be absent.
    before, after = ((table["rhythmic"] | (table["p"] < 0.01)).to_numpy() for table in (reference, own))
    rhythmic, differs = (
        (reference["rhythmic"] | own["rhythmic"] | pooled["rhythmic"]).to_numpy(),
        q < criteria.difference_q,
    )
    peak, amplitude = (
        comparison[[f"{name}_difference_lower", f"{name}_difference_upper"]].abs().max(axis=1)
        for name in ("peak", "amplitude")
    )
    alike = (peak < SAME_PEAK * comparison["period"]) & (amplitude < SAME_AMPLITUDE * comparison["larger_amplitude"])
    rules = {
        "": np.isnan(p),
        "lost": differs & before & ~after,
        "gained": differs & ~before & after,
        "changed": differs,
        "same": rhythmic & alike.to_numpy(),
        "undecided": rhythmic,
    }
    table = comparison.drop(columns=["larger_amplitude", "period"])
    table.insert(1, "q", q)
    table.insert(2, "change", np.select(list(rules.values()), list(rules), "arrhythmic"))
    table.insert(table.shape[1] - 1, "mesor_difference_q", false_discovery_rate(table["mesor_difference_p"].to_numpy()))
    return table


def differences(comparisons: dict[str, pd.DataFrame], pooled: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """With several comparisons: Simes' p that any differs, a class that holds of all, and then each one's columns."""
    if len(comparisons) == 1:
        return next(iter(comparisons.values()))
    tables = list(comparisons.values())
    own_p = np.array([table["p"] for table in tables])
    p, tested = simes(own_p), (~np.isnan(own_p)).sum(axis=0)
    q = weighted_q(p, pooled["q"].to_numpy())
    each = np.array([table["change"] for table in tables], str)

    def all_are(change: str) -> Array:
        return np.asarray((each == change).sum(axis=0) == tested)

    rules = {
        "": tested == 0,
        "lost": (q < fdr) & all_are("lost"),
        "gained": (q < fdr) & all_are("gained"),
        "changed": q < fdr,
        "same": all_are("same"),
        "arrhythmic": all_are("arrhythmic"),
    }
    overall = pd.DataFrame({"p": p, "q": q, "change": np.select(list(rules.values()), list(rules), "undecided")})
    own = [table.drop(columns="reason").add_suffix(f"_{name}") for name, table in comparisons.items()]
    reasons = [np.char.add(f"{name}: ", table["reason"].to_numpy(str)) for name, table in comparisons.items()]
    return pd.concat([overall, *own], axis=1).assign(
        reason=np.select([table["reason"] != "" for table in tables], reasons, "")
    )


def overlap(members: pd.DataFrame) -> pd.DataFrame:
    """How many features are in each combination of lists. `members` has a True or False column for each list."""
    return members[members.any(axis=1)].value_counts().rename("features").reset_index()
