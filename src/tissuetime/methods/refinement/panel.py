"""Checking a panel one gene at a time, and making it smaller."""

from functools import partial

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import require
from tissuetime.core.parallel import parallel_map
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import rank_correlation, rank_sum_p
from tissuetime.methods.refinement.refine import RefinementSetup, refine
from tissuetime.study.study import Study

MOST_TO_REDUCE = 40


def _times_without(cohort: Study, options: RefinementSetup, gene: int | None) -> Array:
    kept = [place for place in range(len(cohort.features)) if place != gene]
    return np.asarray(refine(cohort.take(features=np.array(kept)), options).table["time"].to_numpy())


def order_test(gene: Array, reported: Array, refined: Array) -> tuple[float, float, float]:
    """The paper's test that refined times sort a gene nearer its own order than reported times do.

    Ties in reported time are broken in the gene's favour, which makes the test conservative. Returns the mean
    misfit by reported and by refined time, and p.
    """
    known = ~np.isnan(gene + reported + refined)
    rising = gene[known] * (1 if rank_correlation(gene, reported) >= 0 else -1)
    by_report, by_refined = (
        np.abs(np.sort(rising) - rising[np.lexsort([rising, time[known]])]) for time in (reported, refined)
    )
    return float(by_report.mean()), float(by_refined.mean()), rank_sum_p(by_report, by_refined, "greater")


def leave_one_gene_out(cohort: Study, options: RefinementSetup, jobs: int | None) -> pd.DataFrame:
    """For each gene, test whether times refined without it order it better than the reported times do."""
    require(
        len(cohort.features) >= 3,
        f"{spell('validate', True)} leaves out one gene at a time, so it needs at least three.",
        option="validate",
    )
    genes = range(len(cohort.features))
    times = parallel_map(partial(_times_without, cohort, options), genes, jobs, "Leaving out each gene")
    rows = [(cohort.features[gene], *order_test(cohort.values[:, gene], cohort.times, times[gene])) for gene in genes]
    table = pd.DataFrame(rows, columns=["feature", "misfit_by_reported", "misfit_by_refined", "p"])
    return table.assign(p_bonferroni=np.minimum(table["p"] * len(table), 1))


def reduce_panel(cohort: Study, options: RefinementSetup, size: int, jobs: int | None) -> tuple[Study, pd.DataFrame]:
    """Drop, again and again, the gene without which the samples' order changes least."""
    require(
        size < len(cohort.features) <= MOST_TO_REDUCE,
        f"{spell('reduce_to')} must be less than the panel's {len(cohort.features)} genes, of which there may be "
        f"{MOST_TO_REDUCE} at most.",
        option="reduce_to",
    )
    full = current = _times_without(cohort, options, None)
    steps = []
    while len(cohort.features) > size:
        genes = range(len(cohort.features))
        times = parallel_map(partial(_times_without, cohort, options), genes, jobs, f"Reducing {len(genes)} genes")
        agreement = [rank_correlation(current, time) for time in times]
        gene = int(np.nanargmax(agreement))
        steps.append((cohort.features[gene], len(genes) - 1, agreement[gene], rank_correlation(full, times[gene])))
        cohort, current = cohort.take(features=np.array([place for place in genes if place != gene])), times[gene]
    return cohort, pd.DataFrame(
        steps, columns=["dropped", "genes_left", "correlation_with_previous", "correlation_with_full"]
    )
