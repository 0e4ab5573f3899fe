"""The sheet's columns that might have moved the values."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, standardised
from tissuetime.core.errors import InputError
from tissuetime.io.times import parse_times
from tissuetime.modelling.bases import indicators
from tissuetime.study import vocabulary
from tissuetime.study.description import Role
from tissuetime.study.study import Study, crossed

_MOST_LABELS = 200
_SAME_TIME = 0.75  # the concentration of the differences between two records of one time


@dataclass(frozen=True)
class SheetColumn:
    """A column as a term that could be added to a model."""

    name: str
    terms: Array  # (samples, columns of a model matrix)
    numbers: Array  # its values, or the one number in each label; NaN where there is none
    labels: Array  # "" throughout for a quantity
    is_batch: bool  # by its name

    @property
    def is_quantity(self) -> bool:
        """Whether it holds numbers and not labels."""
        return bool((self.labels == "").all())

    @property
    def is_part_of_the_day(self) -> bool:
        """Whether its name or all of its labels are such as `light` and `dark`."""
        by_labels = all(map(vocabulary.is_part_of_the_day, np.unique(self.labels)))
        return not self.is_batch and (by_labels or vocabulary.names_part_of_the_day(self.name))

    def is_constant_within(self, cells: Array) -> bool:
        """Whether the column has one value in each cell, where cells hold several samples."""
        own = codes(self.numbers if self.is_quantity else self.labels)
        return bool(crossed(cells, own).max() == cells.max() < len(cells) / 2)

    def take(self, samples: Array) -> Self:
        """The column for some samples."""
        return replace(self, terms=self.terms[samples], numbers=self.numbers[samples], labels=self.labels[samples])


def other_columns(study: Study, also: tuple[Role, ...] = ()) -> Iterator[SheetColumn]:
    """The columns that have no role, or one of the roles `also`. Those that only record time again are passed over."""
    described = study.description
    clocks = [each.column for each in described.columns if each.role == "time"]
    if described.column_of("time") is not None:  # the true times are known, so a name is no evidence
        clocks = described.columns_of("time")
    times = [study.times, *(_as_numbers(study, column) for column in clocks)]

    used = [each for each in described.columns if each.used and each.role in also]
    for name in dict.fromkeys(each.column for each in (*described.open_columns, *used)):
        if name in clocks or (column := _as_term(study, name)) is None:
            continue
        numbers = _as_numbers(study, name)
        if (
            column.is_batch
            or _is_counter(column, study)
            or not any(_records_time(numbers, own, study.period) for own in times)
        ):
            yield column


def _as_term(study: Study, name: str) -> SheetColumn | None:
    """None for a column that is constant, that only names the samples, or that cannot be read."""
    try:
        labels = study.sheet.labels(name)
    except InputError:  # an empty column that nobody asked for
        return None
    try:
        numbers = study.sheet.quantity(name)
    except InputError:  # a stray word must not hide a confounder
        numbers = _first_numbers(labels)
    if numbers is not None:
        terms = np.nan_to_num(standardised(numbers[:, None]))
        return SheetColumn(name, terms, numbers, np.full(len(terms), ""), False)
    kinds, code = np.unique(labels), codes(labels)
    if not 2 <= len(kinds) <= min(len(labels) / 2, _MOST_LABELS):
        return None
    return SheetColumn(name, indicators(code), _first_numbers(kinds)[code], labels, vocabulary.mentions_batch(name))


def _first_numbers(labels: Array) -> Array:
    """The first number in each label, as the 3 in `TP3`; NaN where there is none."""
    found = (re.search(r"(^-)?\d+(\.\d+)?", label) for label in labels)
    return np.array([float(number[0]) if number else np.nan for number in found])


def _is_counter(column: SheetColumn, study: Study) -> bool:
    """Whether it numbers the animals or injections 1, 2, 3, which can keep pace with the hours by chance."""
    distinct = np.unique(column.numbers[~np.isnan(column.numbers)])
    counts = len(distinct) > study.time_points.max() + 1 and (np.diff(distinct) == 1).all()
    return bool(counts and study.has("time") and vocabulary.kind_of(column.name) != "time")


def _as_numbers(study: Study, name: str) -> Array:
    """A column read as times in any unit, or NaN if it cannot be."""
    with suppress(InputError):
        return parse_times(study.sheet.text(name).tolist(), study.samples, name, dates_matter=False).values
    return np.full(len(study), np.nan)


def _records_time(numbers: Array, hours: Array, period: float) -> bool:
    """Whether these numbers go round the cycle with the times, in some usual unit and from any origin."""
    known = ~np.isnan(numbers + hours + period)
    if not known.any() or circle.concentration(hours[known], period) > _SAME_TIME:
        return False  # times from one part of the day would agree with any constant
    hours_in_unit = (1, 1 / 60, 24, period / circle.TURN, period / 360)
    differences = (hours[known] - way * unit * numbers[known] for unit in hours_in_unit for way in (1, -1))
    return any(circle.concentration(difference, period) > _SAME_TIME for difference in differences)
