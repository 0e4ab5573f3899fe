"""The features of a study whose peak times are known: an organism's core clock genes, or the user's markers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from tissuetime.core import circle
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.io.saving.model_file import BUNDLED, read_model
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.ordering.clock_genes import KnownPeaks, known_peaks, names_to_find
from tissuetime.methods.ordering.markers import span_a_plane
from tissuetime.study.genes import GeneNames, most_variable_features
from tissuetime.study.species import species_by_ids
from tissuetime.study.study import Study


def core_clock_genes(study: Study, names: GeneNames) -> KnownPeaks | None:
    """As `clock_genes_of_any_species`, with the model of the study's own species alone, where its ids tell that."""
    known = clock_genes_of_any_species(study, names)
    if known is not None and (species := species_by_ids(study)) in known.models:
        return replace(known, models={species: known.models[species]})
    return known


def clock_genes_of_any_species(study: Study, names: GeneNames) -> KnownPeaks | None:
    """The study's core clock genes and their peaks; None unless the cycle is circadian and enough are there."""
    if not 20 <= study.period <= 28:
        return None
    models = _bundled_clocks()
    return known_peaks(most_variable_features(study, names_to_find(models), names), models)


@cache
def _bundled_clocks() -> dict[str, Clock]:
    return {name: read_model(BUNDLED / f"{name}.json", Clock) for name in ("mouse", "human")}


def own_markers(run: Run, study: Study, peak_times: Mapping[str, float], names: GeneNames) -> KnownPeaks:
    """The markers that the study has, of those whose peak times in hours the user gave."""
    found = most_variable_features(study, list(peak_times), names)
    peaks = circle.to_angle([peak_times[gene] for gene in found], study.period)
    require(
        span_a_plane(peaks),
        f"{spell('markers')}: the data have {listing(found) or 'none of them'}. Two or more are needed, whose peaks "
        "are neither together nor half a cycle apart.",
        option="markers",
    )
    if len(found) < len(peak_times):
        run.decide(f"Markers not in the data: {listing(gene for gene in peak_times if gene not in found)}.")
    return KnownPeaks(list(found), np.array(list(found.values())), peaks, "that of the markers' peak times", True)
