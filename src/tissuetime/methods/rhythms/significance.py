"""P-values that are adjusted for hidden factors, and q-values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.statistics import false_discovery_rate, simes
from tissuetime.modelling.design import Design
from tissuetime.modelling.factors import hidden_factors
from tissuetime.modelling.linear import LinearModel

LEAST_NULL_SHARE = 0.7  # correlated features can make the share with no rhythm seem far smaller than it is
_FAVOURED_WEIGHT, _MOST_FAVOUR = 0.8, 10.0
_STRONGEST = 7.0  # powers of ten in q; a rhythm clearer than this is no likelier to differ


@dataclass(frozen=True)
class Significance:
    """The p-values of some hypotheses, and the hidden factors behind them."""

    p: Array  # (hypotheses, features)
    factors: Array  # (samples, factors)


def with_hidden_factors(
    model: LinearModel, null: Design, plain_p: Array, test: Callable[[LinearModel], Array]
) -> Significance:
    """Test again with hidden factors in the design, and combine the two tests by Simes' method.

    Adjusting takes shared noise out, but where many features are rhythmic it takes some of their rhythm too. Each is an
    F test. Simes' p is twice the smaller p, or the larger if that is less; it is valid for positively dependent tests
    (Sarkar 1998).
    `test` gives a model's p-values, as `plain_p` are those of this one. Shape: (hypotheses, features).
    """
    # Otherwise the leading components are the subjects' own rhythms, the error of inferred times, or slow noise.
    can_have_factors = model.is_moderated and model.subjects is None and model.version is None and model.inflation == 1
    if not can_have_factors:
        return Significance(plain_p, np.empty((len(model.values), 0)))
    controls = ~np.any([false_discovery_rate(p) < 0.05 for p in plain_p], axis=0)
    if not (factors := hidden_factors(model, null, controls)).size:
        return Significance(plain_p, factors)
    adjusted_p = test(model.adjusted_for("hidden factors", factors))
    return Significance(simes(np.array([plain_p, np.where(np.isnan(plain_p), np.nan, adjusted_p)])), factors)


def storey_q(p: Array, plain_p: Array) -> Array:
    """Benjamini-Hochberg, times the share of features with no rhythm (Storey, Taylor and Siegmund 2004).

    That share is read from `plain_p`, since a combined test is conservative, and would overstate it.
    """
    null_share = 2 * (np.sum(plain_p > 0.5) + 1) / max(np.sum(~np.isnan(plain_p)), 1)
    return np.asarray(np.maximum(false_discovery_rate(p) * np.clip(null_share, LEAST_NULL_SHARE, 1), p))


def weighted_q(p: Array, shared_q: Array) -> Array:
    """Weighted Benjamini-Hochberg. Most of the weight follows the strength of the rhythm in the groups together.

    Under no difference, that shared rhythm's test is independent of the difference's, so the rate still holds.
    Its q is used and not its p, since one wild value can lower both tests' p, but seldom that q.
    """
    tested = ~np.isnan(p)
    strength = np.clip(-np.log10(np.nan_to_num(shared_q, nan=1.0) + 1e-300) - 1, 0, _STRONGEST)
    if not strength[tested].any():
        return false_discovery_rate(p)
    weights = 1 - _FAVOURED_WEIGHT + _FAVOURED_WEIGHT * np.minimum(strength / strength[tested].mean(), _MOST_FAVOUR)
    return np.maximum(false_discovery_rate(p / weights * weights[tested].mean()), p)
