"""Long tables, which have one row for each value."""

import numpy as np

from tissuetime.core.errors import InputError, listing
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.request import Request
from tissuetime.io.tables.cells import simplified
from tissuetime.io.tables.reshape import from_long, one_spelling
from tissuetime.io.tables.table import Table
from tissuetime.study import vocabulary

_WIDEST_LONG_TABLE = 20


def is_design(name: str, request: Request) -> bool:
    """Whether a column says when or how a sample was taken, and not which it is."""
    if simplified(name) in request.sheet_columns:
        return True
    return vocabulary.mentions_samples(name) and not vocabulary.names_samples(name)


def design_of_long_table(table: Table, feature: int, request: Request) -> list[int]:
    """The columns that tell samples apart, if features repeat down the table as they do in a long one."""
    if len(table.header) > _WIDEST_LONG_TABLE or request.reading.samples_in != "auto":
        return []
    named = [
        place
        for place, name in enumerate(table.header)
        if place != feature and (vocabulary.mentions_samples(name) or simplified(name) in request.sheet_columns)
    ]
    if not any(is_design(table.header[place], request) for place in named):
        return []
    # Twice the rows of one feature, since features may be absent from some samples.
    most_levels = min(2 * table.text(feature).value_counts().max(), len(table) / 2 + 1)
    design = [place for place in named if table.text(place).nunique() <= most_levels]
    if not design or 2 * table.text(feature).nunique() > len(table):
        return []
    # Any other label that varies within a feature tells samples apart too, whatever it is called.
    labels = [place for place in range(len(table.header)) if place not in named and not table.holds_numbers(place)]
    labels = labels or [feature]
    by_feature = table.sheet(labels).groupby(table.text(feature).to_numpy()).nunique().max()
    return sorted([*design, *(place for place in labels if by_feature[table.header[place]] > 1)])


def from_long_without_ids(table: Table, design: list[int], feature: int, request: Request, format: str) -> Dataset:
    """A long table whose samples are told apart by the columns `design`."""
    value = value_column(table, request, {feature, *design})
    labelled = np.any([table.text(place) != "" for place in design], axis=0)  # a closing total is not
    table = table.keep(labelled)
    first, *rest = (one_spelling(table.text(place)) for place in design)
    ids = first.str.cat(rest, sep="_") if rest else first
    repeat = ids.groupby([ids, table.text(feature).to_numpy()]).cumcount() + 1
    note = f"Samples are told apart by {listing(table.header[place] for place in design)}"
    if repeat.max() > 1:
        ids, note = ids + "_rep" + repeat.astype(str), f"{note}, and replicates by their order"
    if not labelled.all():
        note += f"; {(~labelled).sum()} rows that have none are left out"
    columns = [table.text(place).to_numpy(object) for place in (feature, *design)]
    header = ["sample", *(table.header[place] for place in (feature, *design, value))]
    whole = Table(table.name, header, [ids, *columns, table.numbers([value])[0]], len(table), table.decimal)
    return from_long(whole, 0, 1, len(header) - 1, format).noting(f"{note}.")


def value_column(table: Table, request: Request, taken: set[int]) -> int:
    """The place of a long table's values, which is not among those `taken`."""
    if request.reading.value_column:
        return table.need(request.reading.value_column)
    choices = [
        place
        for place, name in enumerate(table.header)
        if place not in taken and name and table.holds_numbers(place)
        if not vocabulary.mentions_samples(name) and simplified(name) not in request.sheet_columns
    ]
    usual = table.find("value", "expression", "abundance", "intensity")
    if len(choices) == 1 or usual is not None:
        return choices[0] if usual is None else usual
    options = listing(table.header[place] for place in choices) or "none of its columns"
    raise InputError(
        f"{table.name}: in this long table the values could be {options}. Set {spell('value_column')}.",
        option="value_column",
    )
