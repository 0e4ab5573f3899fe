"""Telling brain from other tissues by its marker genes.

The brain's clock is weak, and its clock genes lie at levels that another tissue has at some hour. So those genes alone
could give a brain sample a confident, wrong time.
"""

import numpy as np

from tissuetime.core.arrays import Array, observed_median

TISSUE = "brain"
# Of neurons, then of glia. Each is abundant in every region, and scarce outside the nervous system.
MARKERS = (
    "ATP1A3", "GAP43", "GPM6A", "KIF5A", "KIF5C", "NDRG4", "NEFL", "SLC6A1", "SNAP25", "SNCB", "STMN2", "STMN3",
    "GFAP", "MOBP", "PLP1", "SLC1A3",
)  # fmt: skip
_FEWEST_MARKERS = 4
_LEAST_EXCESS = 1.0  # in log2. Brain has 2 or more over the clock genes, and other tissues have less than they do


def is_brain(markers: Array, clock_genes: Array) -> Array:
    """For each sample, whether the markers are well above the clock genes. Both are log2, (samples, genes)."""
    if markers.shape[1] < _FEWEST_MARKERS:
        return np.zeros(len(markers), bool)
    enough = (~np.isnan(markers)).sum(axis=1) >= _FEWEST_MARKERS
    return np.asarray(enough & (observed_median(markers, 1) - observed_median(clock_genes, 1) > _LEAST_EXCESS))
