"""A plain table as a data set: wide or long, with samples in rows or in columns."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.reference.identifiers import share_like_genes
from tissuetime.io.request import GLIMPSED_SAMPLES, Request
from tissuetime.io.tables.cells import as_well, is_number, simplified
from tissuetime.io.tables.headings import FEATURE_NAMES, SAMPLE_NAMES, SYMBOL_NAMES
from tissuetime.io.tables.reshape import from_columns, from_long
from tissuetime.io.tables.table import Table
from tissuetime.study import vocabulary
from tissuetime.study.layouts import traces
from tissuetime.study.layouts.long import design_of_long_table, from_long_without_ids, is_design, value_column
from tissuetime.study.layouts.sample_names import hold_times
from tissuetime.study.layouts.subjects_across import by_subject

_MOST_VALUES_GLIMPSED = 20_000_000
_MEASURED = re.compile(r"[.,](?!25|50|75|33|67|00)\d\d")  # decimals that no sampling time has
_ROW_NUMBER_NAMES = ("", "unnamed0", "index", "x")


def from_table(table: Table, request: Request, format: str) -> Dataset:
    """Find the layout, and read the table by it."""
    require(len(table) > 0, f"{table.name}: there is a header but no rows of values.")
    require(len(table.header) > 1, f"{table.name}: only one column was found. Separate columns by commas or tabs.")
    sample, feature = table.find(*SAMPLE_NAMES), table.find(*FEATURE_NAMES)
    if sample is not None and feature is not None:
        return from_long(table, sample, feature, value_column(table, request, {sample, feature}), format)
    if feature is not None and (design := design_of_long_table(table, feature, request)):
        return from_long_without_ids(table, design, feature, request, format)
    ids = _id_column(table)
    if _has_subjects_across(table, ids, request):
        return by_subject(_from_features_in_rows(table, ids, request, format))
    if _has_dishes_across(table, request):
        return traces.from_columns(_from_samples_in_rows(table, ids, request, format))
    if _samples_are_rows(table, ids, request):
        return _from_samples_in_rows(table, ids if sample is None else sample, request, format)
    return _from_features_in_rows(table, ids, request, format)


def _id_column(table: Table) -> int:
    """The first column, unless it holds values or only numbers the rows, and another holds the ids."""
    if not table.holds_numbers(0):
        return 0
    first = list(table.keep(np.arange(len(table)) < 20).text(0))
    counts_rows = first in ([str(row + start) for row in range(len(first))] for start in (0, 1))
    if counts_rows and simplified(table.header[0]) in _ROW_NUMBER_NAMES:
        return int(not table.holds_numbers(1))
    if (named := table.find(*FEATURE_NAMES)) is not None and not vocabulary.is_annotation_name(table.header[0]):
        return named
    measured = any(not text.isdigit() for text in first) and bool(table.header[0])
    if not measured:
        return 0
    words = next((place for place in range(len(table.header)) if not table.holds_numbers(place)), 0)
    return 0 if vocabulary.mentions_samples(table.header[0]) and not table.text(words).is_unique else words


def _other_places(table: Table, ids: int) -> list[int]:
    """Every column but the ids, and but row numbers before them."""
    return [
        place
        for place, name in enumerate(table.header)
        if place > ids or (place < ids and simplified(name) not in _ROW_NUMBER_NAMES)
    ]


def _samples_are_rows(table: Table, ids: int, request: Request) -> bool:
    if request.reading.samples_in != "auto":
        return request.reading.samples_in == "rows"
    down = table.keep(np.arange(len(table)) < 30_000).text(ids)
    across, corner = pd.Index([table.header[place] for place in _other_places(table, ids)]), table.header[ids]
    if request.sheet is not None:
        matches = [names.isin(request.sheet_cells).mean() for names in (down, across)]
        if abs(matches[0] - matches[1]) > 0.5:
            return bool(matches[0] > matches[1])
    genes_across, genes_down = share_like_genes(across), share_like_genes(down)
    if request.wanted is not None:
        genes_across, genes_down = (
            genes_across + request.wanted(across).mean(),
            genes_down + request.wanted(down[:2000]).mean(),
        )
    headings, corner_key = across[:500], simplified(corner)
    # Each sign is for (rows, columns). The first that speaks for only one of them decides.
    gene_names = genes_across > 3 * genes_down, genes_down > 3 * genes_across
    named_heading = any(simplified(name) in request.sheet_columns for name in headings), False
    named_corner = corner_key in request.sheet_columns and table.holds_numbers(ids), False
    times_down = (
        vocabulary.names_times(corner) and (table.holds_numbers(ids) or down[:20].str.contains(r"\d:\d\d").all()),
        False,
    )
    id_heading = table.find(*SAMPLE_NAMES) is not None, corner_key in map(simplified, FEATURE_NAMES)
    times_in_names = hold_times(down, bare=False), hold_times(across, bare=True)
    design_heading = (
        any(vocabulary.mentions_samples(name) and not vocabulary.is_annotation_name(name) for name in headings),
        False,
    )
    design_corner = corner_key not in ("", "id") and vocabulary.mentions_samples(corner), False
    for rows, columns in (
        gene_names,
        named_heading,
        named_corner,
        id_heading,
        times_down,
        times_in_names,
        design_heading,
        design_corner,
    ):
        if rows != columns:
            return bool(rows)
    require(
        len(across) <= max(len(table), 300),
        f"{table.name}: with {len(table):,} rows and {len(across):,} columns, it is not plain which are the samples. "
        f"Set {spell('samples_in', 'rows')} or {spell('samples_in', 'columns')}.",
        option="samples_in",
    )
    return False


def _has_subjects_across(table: Table, ids: int, request: Request) -> bool:
    """Whether the corner, such as `Participant ID`, names the numbers that stand beside it."""
    if request.reading.samples_in == "rows" or vocabulary.kind_of(table.header[ids]) not in ("subject", "animal"):
        return False
    across = [table.header[place] for place in _other_places(table, ids)]
    down = table.text(ids)[~_sheet_rows(table, ids, request, "table")]
    if not (all(map(str.isdecimal, across)) and hold_times(down, bare=True)):
        return False
    # The corner could instead name the subjects down the first column. Times are evenly spaced, and ids seldom are.
    is_even_down, is_even_across = _evenly_spaced(down), _evenly_spaced(pd.Index(across))
    require(
        is_even_down != is_even_across,
        f"{table.name}: either the first row or the first column could hold the times. Give them their unit, as in 4h.",
    )
    return is_even_down


def _has_dishes_across(table: Table, request: Request) -> bool:
    """Whether the user says so, or gives a sheet that names the columns of a long recording, as a plate's map does."""
    if request.reading.dishes or request.sheet is None or request.reading.samples_in != "auto":
        return request.reading.dishes
    if len(table) < traces.FEWEST_POINTS or not any(map(vocabulary.names_times, table.header[:4])):
        return False
    is_named = pd.Index(table.header).map(as_well).isin(request.sheet_cells.map(as_well))
    return bool(is_named.mean() > 0.5)


def _evenly_spaced(labels: pd.Index) -> bool:
    """Whether labels are plainly times: they have a unit, or are numbers that do more than count in steps of one."""
    if not all(map(is_number, labels)):
        return True
    steps = np.diff(np.unique(labels.str.replace(",", ".").astype(float)))
    return bool(len(steps) > 1 and np.median(steps) != 1 and np.mean(steps == np.median(steps)) > 0.7)


def _sheet_rows(table: Table, ids: int, request: Request, format: str) -> Array:
    """Rows such as `Time` or `Group` just under the header describe the samples. In a DataFrame, only named ones do."""
    names = table.keep(np.arange(len(table)) < 10).text(ids)
    top = names.map(simplified).where(names != "rin", "")  # in lower case it is a fly's gene
    rows = np.zeros(len(table), bool)
    by_name = np.array([format != "DataFrame" and vocabulary.describes_samples(name) for name in names], bool)
    by_name &= ~top.isin(request.feature_columns) & ~top.isin(["", "id", "sample", "sampleid"])
    rows[: len(top)] = (top.isin(request.sheet_columns) | by_name) & ~top.duplicated()
    return rows


def _from_features_in_rows(table: Table, ids: int, request: Request, format: str) -> Dataset:
    described = _sheet_rows(table, ids, request, format)
    above, table = table.keep(described), table.keep(~described) if described.any() else table
    rest = [
        place
        for place in _other_places(table, ids)
        if not vocabulary.is_annotation(table.header[place]) or table.header[place] in request.sheet_cells
    ]
    numeric = [place for place in rest if table.holds_numbers(place) and table.find(*SYMBOL_NAMES) != place]
    # Words among the samples are faults, not annotation.
    places = [place for place in rest if numeric and numeric[0] <= place <= numeric[-1]]
    places = [place for place in places if table.header[place] or not np.isnan(table.numbers([place])).all()]
    names = [table.header[place] for place in places]
    if names and all(is_number(name, table.decimal) for name in names):
        odd = any(len(name.replace(",", ".").partition(".")[2]) > 2 for name in names) and not hold_times(
            names, bare=True
        )
        odd |= is_number(table.header[ids], table.decimal) and any(map(_MEASURED.search, names))
        headless = odd or share_like_genes(pd.Index([table.header[ids]]))
        require(not headless, f"{table.name}: the first row holds values. Add a header row with the sample names.")
    if names and table.holds_numbers(ids) and all(hold_times(own, bare=False) for own in ([table.header[ids]], names)):
        raise InputError(f"{table.name}: every column is a sample. Add a first column with the features' names.")
    data = from_columns(table, ids, dict(zip(places, names, strict=True)), format)
    if len(above):
        sheet = replace(above, header=list(map(str, range(len(above.header))))).sheet(places)  # names may repeat
        columns = above.text(ids).str.casefold().tolist()
        data = replace(data, sheet=pd.DataFrame(sheet.to_numpy(object).T, columns=columns))
        data = data.noting(f"Rows taken as the sample sheet, not features: {listing(above.text(ids))}.")
    symbol, length = table.find(*SYMBOL_NAMES), table.find("length", "gene length")
    data = replace(
        data,
        symbols=None if symbol in (None, ids) else table.text(symbol or 0),
        lengths=None if length is None else table.numbers([length])[0],
    )
    used = {ids, *places}
    ignored = [name for place, name in enumerate(table.header) if name and place not in used]
    return data.noting(f"Columns taken as annotation, not samples: {listing(ignored)}.") if ignored else data


def _from_samples_in_rows(table: Table, ids: int, request: Request, format: str) -> Dataset:
    samples, corner = table.text(ids), table.header[ids]
    measured = bool(corner) and table.holds_numbers(ids) and samples[:20].str.contains(r"^-|[.,]\d").mean() > 0.5
    measured = measured and simplified(corner) not in map(simplified, ("id", *SAMPLE_NAMES))
    only_ids = not (measured or is_design(corner, request))
    if not only_ids and (measured or not samples.is_unique or "" in samples):
        samples = pd.Index([f"row {row + 1}" for row in range(len(table))])
    rest = [
        place
        for place, name in enumerate(table.header)
        if not (place == ids and only_ids) and name not in ("", "Unnamed: 0")
    ]
    about_samples = [place for place in rest if _describes_samples(table, place, request)]
    places = np.setdiff1d(rest, about_samples)
    require(
        len(places),
        f"{table.name}: no column of values was found. Is this a sample sheet? Give it with {spell('samples')}.",
        option="samples",
    )
    features = pd.Index([table.header[place] for place in places])
    wanted = np.ones(len(places), bool) if request.wanted is None else request.wanted(features)
    data = Dataset(
        table.numbers(places[wanted].tolist(), request.number_type(len(table))).T,
        samples,
        features[wanted],
        format,
        table.name,
        layout="samples in rows",
        sheet=table.sheet(about_samples),
        features_in_file=len(places),
        glimpse=None if wanted.all() else _glimpse(table, places),
        all_ids=None if wanted.all() else features,
    )
    note = f"Samples are in rows. Columns taken as the sample sheet, not features: {listing(data.sheet.columns, 20)}."
    return data.noting(note if about_samples else "Samples are in rows.")


def _describes_samples(table: Table, place: int, request: Request) -> bool:
    """Where a name could be an analyte's, as `LH` and `Tissue factor` could, the values decide."""
    name = table.header[place]
    if simplified(name) in request.feature_columns:
        return False
    if (
        simplified(name) in request.sheet_columns
        or vocabulary.describes_samples(name)
        or not table.holds_numbers(place)
    ):
        return True
    if not vocabulary.mentions_samples(name):
        return False
    # Measurements vary finely. Days and counts are whole numbers, or take few values.
    numbers = pd.Series(table.numbers([place])[0]).dropna()
    return bool((numbers % 1 == 0).all() or numbers.nunique() <= len(numbers) / 3)


def _glimpse(table: Table, places: Array) -> Array:
    """The first samples' values. Each column is fetched whole, so of a very long table only some are looked at."""
    step = -(-len(table) * len(places) // _MOST_VALUES_GLIMPSED)
    first = table.keep(np.arange(len(table)) < GLIMPSED_SAMPLES)
    return first.numbers(places[::step].tolist()).T
