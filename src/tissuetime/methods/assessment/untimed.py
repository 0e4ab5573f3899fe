"""Without times: whether clock genes vary together as a running clock makes them (after Shilts et al. 2018).

Across samples from round the day, the phase model makes two genes covary by the cosine of the gap between their peaks,
times the square of the clock's amplitude. Noise lowers their correlation and leaves their covariance, so groups are
compared by covariances. Whether a clock shows at all is judged from rank correlations.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, canonical_order, group_means, groups_of, observed_sd, ratio, standardised
from tissuetime.core.errors import require
from tissuetime.core.intervals import Estimate
from tissuetime.methods.assessment import jackknife
from tissuetime.methods.assessment.design import adjusted
from tissuetime.methods.assessment.timed import RUNNING
from tissuetime.methods.ordering.markers import Markers, pattern_p
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.study.study import Study

_FEWEST_SAMPLES, _FEWEST_GENES = 8, 5


def _ranks(deviations: Array, cells: Array) -> Array:
    """Within each cell, as z-scores. Gaps stay gaps."""
    ranks = np.empty_like(deviations)
    for rows in groups_of(cells):
        ranks[rows] = standardised(pd.DataFrame(deviations[rows]).rank().to_numpy())
    return np.where(np.isnan(deviations), np.nan, ranks)


def _sums(scores: Array) -> Array:
    """For each pair of genes, over the samples that have both: their products, and their number. Shape: (2, pairs)."""
    filled, present = np.nan_to_num(scores), ~np.isnan(scores) * 1.0
    first, second = np.triu_indices(scores.shape[1], 1)
    return np.array([filled.T @ filled, present.T @ present])[:, first, second]


def _covariances(sums: Array) -> Array:
    """Shape: (..., 2, pairs) in, (..., pairs) out."""
    return ratio(sums[..., 0, :], sums[..., 1, :], 0.0)


def group_table(study: Study, peaks: Array, clarity: Array, level: float) -> pd.DataFrame:
    """One row for each group. `clarity` is each gene's correlation with its own curve in a healthy clock."""
    shared = (group_means(np.isnan(study.values) * 1.0, study.groups) <= 0.5).all(axis=0)
    require(
        shared.sum() >= _FEWEST_GENES,
        f"Without times, every group must have the same {_FEWEST_GENES} clock genes, and they share {shared.sum()}.",
    )
    study, peaks, clarity = replace(study, values=study.values[:, shared]), peaks[shared], clarity[shared]
    deviations, (first, second) = adjusted(study, study.values, study.strata), np.triu_indices(len(peaks), 1)
    ranks, sizes = _ranks(deviations, study.strata), np.bincount(study.strata)[study.strata, None]
    # All groups share one scale for each gene. A stratum's mean took one sample's worth of its variance.
    scores = ratio(deviations, observed_sd(deviations), 0.0) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    expected = clarity[first] * clarity[second] * np.cos(peaks[first] - peaks[second])
    # The slope on the pattern, beside a constant for whatever lifts all genes together.
    slope = np.linalg.pinv(np.c_[expected, np.ones(len(expected))])[0]
    block = jackknife.blocks(study.subjects, canonical_order(np.nan_to_num(ranks)))

    rows, found = [], []
    for group, members in enumerate(groups_of(study.groups)):
        sums = np.array([_sums(scores[members[block[members] == number]]) for number in range(block.max() + 1)])
        whole, deleted = _covariances(sums.sum(axis=0)) @ slope, _covariances(sums.sum(axis=0) - sums) @ slope
        correlations = _covariances(_sums(ranks[members]))
        subjects = len(np.unique(study.subjects[members]))
        found.append((float(whole), deleted, subjects))

        p = pattern_p(Markers.of(np.arange(len(peaks)), peaks, ranks[members], False, None))
        strength = _strength(found[group], found[0], level) if group else Estimate(1.0, 1.0, 1.0)
        share = float(correlations @ slope) * float(np.mean(clarity**2))
        rows.append(
            {
                "clock": _state(len(members), p, share),
                **(strength if len(members) >= _FEWEST_SAMPLES else Estimate()).named("strength"),
                **Estimate().named("shift"),
                "samples": len(members),
                "subjects": subjects,
                "p_rhythm": p,
                "pattern_share": share,
                "correlation_distance": float(np.linalg.norm(correlations - expected)),
            }
        )
    return pd.DataFrame(rows)


def _state(samples: int, p: float, share: float) -> str:
    if samples < _FEWEST_SAMPLES:
        return "too few samples to tell"
    if p > SETTINGS.largest_pattern_p:
        return "no clock pattern seen"
    return "only a faint clock pattern" if share < SETTINGS.least_pattern_share else RUNNING


def _strength(own: tuple[float, Array, int], reference: tuple[float, Array, int], level: float) -> Estimate:
    """Each is a slope, the slopes without each block, and a count of subjects."""
    units = min(own[2], reference[2])
    if units < jackknife.FEWEST_UNITS:
        return Estimate()
    squared = jackknife.quotient(own[0], reference[0], np.c_[own[1], reference[1]], units - 1, level)
    value, lower, upper = np.sqrt([squared.value, squared.lower, squared.upper]).tolist()
    return Estimate(value, lower, upper, squared.p)
