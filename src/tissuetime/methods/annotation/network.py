"""An unsigned co-expression network as WGCNA defines it, and its hubs by degree.

adjacency a = |correlation|^power,    overlap = (a a + a) / (min(k_i, k_j) + 1 - a),    k = row sums of a
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, ratio, standardised

MOST_FEATURES = 4000
_EDGES_PER_NODE, _MOST_EDGE_SHARE = 10, 0.1


@dataclass(frozen=True)
class Network:
    """A co-expression network: its nodes, its edges, and the topological overlap that an edge needs."""

    nodes: pd.DataFrame  # degree, connectivity and tom_sum, in the order given
    edges: pd.DataFrame  # first and second (places among the nodes), tom, correlation
    threshold: float


def correlations(values: Array) -> Array:
    """Pearson's correlations between features, each pair on the samples that have both, shrunk where those are few."""
    present, scores = (~np.isnan(values)).astype(float), np.nan_to_num(standardised(values))
    if present.all():
        return np.asarray(scores.T @ scores / len(scores))
    count, sums = present.T @ present, scores.T @ present
    spreads = np.maximum(count * ((scores**2).T @ present) - sums**2, 0)
    pairwise = np.clip(
        ratio(count * (scores.T @ scores) - sums * sums.T, np.sqrt(spreads * spreads.T), 0.0), -0.9999, 0.9999
    )
    # Few samples correlate strongly by chance. On Fisher's scale, each pair gets the chance spread of a complete one.
    return np.asarray(np.tanh(np.arctanh(pairwise) * np.sqrt(np.maximum(count - 3, 0) / max(len(values) - 3, 1))))


def network(values: Array, power: float, threshold: float | None) -> Network:
    """Build the network of the features in `values` (samples, features).

    Edges join pairs whose overlap is at least `threshold`; by default, the strongest ten for each node on average.
    """
    correlation = correlations(values)
    adjacency = np.abs(correlation) ** power
    np.fill_diagonal(adjacency, 0)
    connectivity = adjacency.sum(axis=0)
    overlap = (adjacency.T @ adjacency + adjacency) / (np.minimum.outer(connectivity, connectivity) + 1 - adjacency)
    np.fill_diagonal(overlap, 0)
    upper = np.triu(np.ones(overlap.shape, bool), 1)
    if threshold is None:
        pairs = overlap[upper]
        count = max(min(_EDGES_PER_NODE * len(overlap), int(_MOST_EDGE_SHARE * len(pairs))), 1)
        threshold = float(np.partition(pairs, -count)[-count])
    first, second = np.nonzero(upper & (overlap >= threshold) & (overlap > 0))
    degree = np.bincount(np.r_[first, second], minlength=len(overlap))
    return Network(
        pd.DataFrame({"degree": degree, "connectivity": connectivity, "tom_sum": overlap.sum(axis=0)}),
        pd.DataFrame(
            {"first": first, "second": second, "tom": overlap[first, second], "correlation": correlation[first, second]}
        ),
        threshold,
    )
