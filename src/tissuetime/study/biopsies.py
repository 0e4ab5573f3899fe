"""What refining needs: a marker panel, reported times on a line, and batches."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, varies
from tissuetime.core.card import Card
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell, standing_for
from tissuetime.io.options import Reading, StatedScale
from tissuetime.io.request import Request
from tissuetime.io.times import parse_time
from tissuetime.study.genes import GeneNames, find_features
from tissuetime.study.pipeline import Data, Preparation
from tissuetime.study.sheet import Sheet
from tissuetime.study.study import Study
from tissuetime.study.time_units import UNIT_NAMES

_FEWEST_MEASUREMENTS = 10
# What a cycle's days count from: the surge, a trigger, or progesterone.
_ORIGIN = re.compile(r"(?i)(?<![a-z])(lh|hcg|p(?=\s*\+))(?![a-z])")


def reported_times(sheet: Sheet, column: str) -> Array:
    """A column of times on a line. One that lies far from the others is taken for a typing slip."""
    times = sheet.times(column, None)
    require(
        times.kind != "date", f"'{column}' holds dates. Give the time since the event, such as days after the LH surge."
    )
    low, high = np.nanquantile(times.values, [0.1, 0.9])
    if high > low and (wild := np.abs(times.values - (low + high) / 2) > 3 * (high - low)).any():
        cell = f"sample '{sheet.samples[wild.argmax()]}' has {times.values[wild.argmax()]:g}"
        raise InputError(
            f"In '{column}', {cell}, where most lie from {low:g} to {high:g}. Correct it, or leave it empty to have it "
            "timed from its genes."
        )
    return times.values


def new_reports(sheet: Sheet, given: str | float | None, card: Card, model_range: tuple[float, float]) -> Array:
    """New samples' reported times, from a column or one time for all. NaN where there is none."""
    if given is None:
        return np.full(len(sheet.samples), np.nan)
    given, unit = str(given), card.unit
    if sheet.has(given):
        reported, own_unit = reported_times(sheet, given), UNIT_NAMES.get(sheet.times(given, None).unit, "")
    else:
        parsed = parse_time(given)
        if parsed is None:
            columns = f" The columns are {listing(sheet.columns, 15)}." if sheet.columns else ""
            raise InputError(
                f"{spell('reported_time')} '{given}' is neither a sheet's column nor a time such as LH+7.{columns}",
                option="reported_time",
            )
        reported, own_unit = np.full(len(sheet.samples), parsed[0]), UNIT_NAMES.get(parsed[1], "")
    require(
        not (unit and own_unit) or unit == own_unit,
        f"{spell('reported_time')} is in {own_unit}, and the model's time in {unit}.",
        option="reported_time",
    )
    written = " ".join([given, *np.unique(sheet.text(given))]) if sheet.has(given) else given
    origins, own = ({word.upper() for word in _ORIGIN.findall(text)} for text in (written, card.time_zero))
    require(
        not own or origins <= own,
        f"{spell('reported_time')} counts from {listing(sorted(origins - own))}, and the model from {card.time_zero}.",
        option="reported_time",
    )
    outside = (reported < model_range[0]) | (reported > model_range[1])
    require(
        not outside.any(),
        f"{spell('reported_time')} is outside the model's range, {model_range[0]:.1f} to {model_range[1]:.1f}, for "
        f"{listing(sheet.samples[outside])}. It must count from the model's time zero.",
        option="reported_time",
    )
    return reported


def marker_panel(run: Run, study: Study, genes: Sequence[str], names: GeneNames, most: int) -> Study:
    """The named genes, or all, less those that can say nothing."""
    places = np.unique(find_features(study, genes, names, "genes")) if genes else np.arange(len(study.features))
    require(
        len(places) <= most,
        f"{study.source}: refine takes a panel of at most {most} genes, not {len(places):,}. Name them with "
        f"{spell('genes')}.",
        option="genes",
    )
    panel = study.take(features=places)
    measurements = (~np.isnan(panel.values)).sum(axis=0)
    usable = varies(panel.values) & (measurements >= min(_FEWEST_MEASUREMENTS, len(study.samples)))
    require(usable.any(), f"{study.source}: no gene varies across the samples.")
    if not usable.all():
        run.decide(f"Left out for being constant or rarely measured: {listing(panel.features[~usable])}.")
    panel = panel.take(features=usable)
    repeated = listing(panel.features[panel.features.duplicated()])
    require(not repeated, f"{study.source}: {repeated} is in the panel more than once. Average or rename its rows.")
    return panel


def second_matrix(run: Run, preparation: Preparation, source: Data, scale: StatedScale, study: Study) -> Study:
    """Other measurements of the same samples, in their order, with gaps for those that it lacks."""
    reading = Reading(scale=scale, id_map=preparation.reading.id_map, download=preparation.reading.download)
    own = Preparation(Request(reading, pd.DataFrame({"sample": study.samples})), preparation.names, None)
    with standing_for(scale="profile_scale", data="profile"):
        other = own.log2_matrix(run, source, use="cohort", needs_sign=False)
    rows = other.samples.get_indexer(study.samples)
    values = np.where(rows[:, None] >= 0, other.values[rows], np.nan)
    description = replace(study.description, scale=other.scale)
    return replace(study, values=values, features=other.features, symbols=other.symbols, description=description)
