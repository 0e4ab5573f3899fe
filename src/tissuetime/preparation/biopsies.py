"""What refining needs: a marker panel, reported times on a line, and batches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes, varies
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.record import Run
from tissuetime.io.options import Reading, StatedScale
from tissuetime.io.request import Request
from tissuetime.preparation.columns import column_labels, column_times
from tissuetime.preparation.genes import GeneNames, find_features
from tissuetime.preparation.pipeline import Data, Preparation

_FEWEST_MEASUREMENTS = 10


def reported_times(data: Dataset, column: str) -> Array:
    times = column_times(data, column, None)
    require(
        times.kind != "date", f"'{column}' holds dates. Give the time since the event, such as days after the LH surge."
    )
    low, high = np.nanquantile(times.values, [0.1, 0.9])
    if high > low and (wild := np.abs(times.values - (low + high) / 2) > 3 * (high - low)).any():
        cell = f"sample '{data.samples[wild.argmax()]}' has {times.values[wild.argmax()]:g}"
        raise InputError(
            f"In '{column}', {cell}, where most lie from {low:g} to {high:g}. Correct it, or leave it empty to have it "
            "timed from its genes."
        )
    return times.values


def batch_codes(data: Dataset, column: str | None) -> Array:
    return codes(column_labels(data, column)) if column else np.zeros(len(data.samples), int)


def marker_panel(run: Run, data: Dataset, genes: Sequence[str], names: GeneNames, most: int) -> Dataset:
    """The named genes, or all, less those that can say nothing."""
    places = np.unique(find_features(data, genes, names, "--genes")) if genes else np.arange(len(data.features))
    require(
        len(places) <= most,
        f"{data.source}: refine takes a panel of at most {most} genes, not {len(places):,}. Name them with --genes.",
    )
    panel = data.take_features(places)
    measurements = (~np.isnan(panel.values)).sum(axis=0)
    usable = varies(panel.values) & (measurements >= min(_FEWEST_MEASUREMENTS, len(data.samples)))
    require(usable.any(), f"{data.source}: no gene varies across the samples.")
    if not usable.all():
        run.decide(f"Left out for being constant or rarely measured: {listing(panel.features[~usable])}.")
    panel = panel.take_features(usable)
    repeated = listing(panel.features[panel.features.duplicated()])
    require(not repeated, f"{data.source}: {repeated} is in the panel more than once. Average or rename its rows.")
    return panel


def second_matrix(run: Run, preparation: Preparation, source: Data, scale: StatedScale, data: Dataset) -> Dataset:
    """Other measurements of the same samples, in their order, with gaps for those that it lacks."""
    reading = Reading(scale=scale, id_map=preparation.reading.id_map, download=preparation.reading.download)
    own = Preparation(Request(reading, pd.DataFrame({"sample": data.samples})), preparation.names, None)
    try:
        other = own.study(run, source, use="cohort", needs_sign=False)
    except InputError as error:
        raise InputError(str(error).replace("--scale", "--profile-scale")) from error
    rows = other.samples.get_indexer(data.samples)
    return replace(other, values=np.where(rows[:, None] >= 0, other.values[rows], np.nan), samples=data.samples)
