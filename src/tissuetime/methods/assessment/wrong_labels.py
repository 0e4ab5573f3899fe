"""The check of labelled times, as every verb that is given times runs it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.flags import WrongLabels
from tissuetime.methods.assessment import labels
from tissuetime.methods.assessment.design import covariates_follow_time, most_variable
from tissuetime.methods.ordering.clock_genes import KnownPeaks
from tissuetime.methods.ordering.known_peaks import clock_genes_of_any_species
from tissuetime.study.genes import GeneNames
from tissuetime.study.groups import MOST_GROUPS
from tissuetime.study.study import Study

_MOST_SAMPLES = 50_000


def wrong_labels(study: Study, names: GeneNames) -> tuple[Array, WrongLabels]:
    """A mask of the samples whose features contradict their times, and the same by name."""
    if study.groups.max() >= MOST_GROUPS:  # so many batches can have only a level each
        study = study.with_labels("subject", study.groups).without("group")
    timed = np.count_nonzero(~np.isnan(study.times))
    if not labels.FEWEST_SAMPLES <= timed <= _MOST_SAMPLES or covariates_follow_time(study):
        return np.zeros(len(study), bool), WrongLabels()
    if len(columns := most_variable(study.values)) < 2:
        return np.zeros(len(study), bool), WrongLabels()
    found = check_labels(study, columns, clock_genes_of_any_species(study, names))
    return found.disagrees, by_name(found, study.samples)


def check_labels(study: Study, candidates: Array, known: KnownPeaks | None) -> labels.LabelCheck:
    """On the clock genes and the most rhythmic `candidates`, since feeding may still time a knock-out's samples."""
    if known is None:
        return labels.check(on_features(study, candidates), np.zeros(0))
    columns = np.r_[known.columns, np.setdiff1d(candidates, known.columns)]
    return labels.check(on_features(study, columns), known.peaks)


def on_features(study: Study, columns: Array) -> Study:
    """The study with only these features, in double precision."""
    part = study.take(features=columns)
    return replace(part, values=part.values.astype(float))


def by_name(found: labels.LabelCheck, samples: pd.Index) -> WrongLabels:
    """The names of the samples that contradict their labels and of the swapped pairs, which every page gives first."""
    swaps = [(samples[place], samples[partner]) for place, partner in enumerate(found.partner) if partner > place]
    return WrongLabels(samples[found.disagrees].tolist(), swaps)
