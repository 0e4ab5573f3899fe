"""Gene sets whose rhythmic genes peak together, after phase set enrichment analysis (Zhang et al. 2016).

Genes that vary together have the same noise, and so the same apparent peak, with no rhythm at all. So only genes that
were called rhythmic count. Their peaks must be clustered, and must also differ from the rhythmic genes' as a whole.
"""

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core import circle
from tissuetime.core.statistics import false_discovery_rate, rayleigh_p
from tissuetime.methods.annotation.enrichment import SMALLEST_SET


def peak_sets(peaks: pd.Series, sets: dict[str, set[str]], period: float) -> pd.DataFrame:
    """`peaks` has each rhythmic gene's peak time, by gene. A row for each set that has enough of those genes."""
    places, points = {gene: place for place, gene in enumerate(peaks.index)}, circle.to_point(peaks.to_numpy(), period)
    members = {name: sorted(genes & places.keys()) for name, genes in sets.items()}
    members = {name: genes for name, genes in members.items() if SMALLEST_SET <= len(genes) < len(peaks)}
    counts = np.array([len(genes) for genes in members.values()], int)
    means = np.array([points[[places[gene] for gene in genes]].mean(axis=0) for genes in members.values()]).reshape(
        -1, 2
    )
    lengths = np.minimum(np.linalg.norm(means, axis=1), 1)

    # The mean of so many points, drawn from all without replacement, is nearly normal.
    precision = np.linalg.pinv(np.cov(points.T)) if members else np.eye(2)
    offsets = means - (points.mean(axis=0) if members else 0)
    chi_square = np.einsum("si,ij,sj->s", offsets, precision, offsets) * counts / (1 - counts / max(len(peaks), 1))
    p_clustered, p_distinct = rayleigh_p(lengths, counts), special.chdtrc(2, chi_square)
    p = np.maximum(p_clustered, p_distinct)
    table = pd.DataFrame(
        {
            "set": list(members),
            "found": counts,
            "peak_time": circle.to_time(means, period),
            "concentration": lengths,
            "p": p,
            "q": false_discovery_rate(p),
            "p_clustered": p_clustered,
            "p_distinct": p_distinct,
            "genes": [" ".join(genes) for genes in members.values()],
        }
    )
    return table.sort_values(["p", "set"])
