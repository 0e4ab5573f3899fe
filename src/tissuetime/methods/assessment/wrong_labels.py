"""The check of labelled times, as every verb that is given times runs it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, group_means, groups_of, observed_sd
from tissuetime.core.flags import WrongLabels
from tissuetime.methods.assessment import labels
from tissuetime.methods.assessment.design import covariates_follow_time
from tissuetime.methods.ordering.clock_genes import KnownPeaks
from tissuetime.methods.ordering.known_peaks import core_clock_genes
from tissuetime.methods.ordering.markers import Markers, pattern_shares
from tissuetime.study.genes import GeneNames
from tissuetime.study.groups import MOST_GROUPS
from tissuetime.study.study import Study

_MOST_FEATURES, _MOST_SAMPLES = 1000, 50_000
_CLEAR_PATTERN = 0.3  # of the clock genes' variance, for them to overrule most of the labels


def wrong_labels(study: Study, names: GeneNames) -> tuple[Array, WrongLabels]:
    """A mask of the samples whose features contradict their times, and the same by name."""
    columns = most_variable(study.values[:: -(-len(study) // 200)])
    if study.groups.max() >= MOST_GROUPS:  # so many batches can have only a level each
        study = study.with_labels("subject", study.groups).without("group")
    timed = np.count_nonzero(~np.isnan(study.times))
    if not labels.FEWEST_SAMPLES <= timed <= _MOST_SAMPLES or len(columns) < 2 or covariates_follow_time(study):
        return np.zeros(len(study), bool), WrongLabels()
    found = labels.check(
        on_features(study, columns), lambda: angles_without_labels(study, core_clock_genes(study, names))
    )
    return found.disagrees, by_name(found, study.samples)


def on_features(study: Study, columns: Array) -> Study:
    """The study with only these features, in double precision."""
    part = study.take(features=columns)
    return replace(part, values=part.values.astype(float))


def by_name(found: labels.LabelCheck, samples: pd.Index) -> WrongLabels:
    """The names of the samples that contradict their labels and of the swapped pairs, which every page gives first."""
    swaps = [(samples[place], samples[partner]) for place, partner in enumerate(found.partner) if partner > place]
    return WrongLabels(samples[found.disagrees].tolist(), swaps)


def most_variable(values: Array) -> Array:
    """The places of the features that are worth trying, best first."""
    spread = np.nan_to_num(observed_sd(values)) * (np.isnan(values).mean(axis=0) < 0.3)
    return np.argsort(-spread, kind="stable")[: min(np.count_nonzero(spread), _MOST_FEATURES)]


def angles_without_labels(study: Study, known: KnownPeaks | None) -> Array:
    """Each sample's angle from clock genes alone; NaN in a tissue where they do not plainly vary as a clock's do."""
    angles = np.full(len(study), np.nan)
    if known is None:
        return angles
    values = study.values[:, known.columns]
    centred = values - group_means(values, study.strata)[study.strata]
    for rows in groups_of(study.tissues):
        markers = Markers.of(np.arange(len(known.peaks)), known.peaks, centred[rows], False, None)
        some = np.arange(len(rows))[:: -(-len(rows) // 1000)]
        if len(rows) >= labels.FEWEST_SAMPLES and pattern_shares(markers.rows(some)).lower > _CLEAR_PATTERN:
            angles[rows] = markers.angles()
    return angles
