"""Each column's role. An option states it; failing that, the column's name proposes it. This is the only such place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.errors import InputError, about, listing, require
from tissuetime.core.options import Option, Options
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import DISH
from tissuetime.io.tables.cells import simplified
from tissuetime.io.tables.headings import SAMPLE_NAMES
from tissuetime.study import vocabulary
from tissuetime.study.description import Basis, ColumnRole, Role
from tissuetime.study.layouts.inner_design import FILE
from tissuetime.study.layouts.sample_names import TIME
from tissuetime.study.layouts.traces import FEWEST_POINTS
from tissuetime.study.sheet import Sheet

SOURCE_FILE = "source file"  # the column that tells studies apart, where each has a file
FEWEST_SUBJECTS, FEWEST_IN_GROUP = 4, 4
_TIME_IS_IMPLIED = "Leave it out of the formula: every term is crossed with time already."
_CELLS_OF_TIMES = {"time": r"(?i)[zc]t ?[\d.]+", "day": r"(?i)lh ?[+-]? ?\d.*"}


def column_option(help: str, or_value: bool = False) -> Option:
    """An option that names a column of the sheet."""
    return Option(help, names_columns=True, or_value=or_value)


@dataclass(frozen=True, eq=False, kw_only=True)
class RoleOptions(Options):
    """What the sheet's columns are. Every verb that reads samples takes these."""

    section = "The study"

    time: Annotated[str | None, column_option("The column of times. Times in sample names need no column.")] = None
    subject: Annotated[str | None, column_option("The column that names each sample's person or animal.")] = None
    group: Annotated[str | None, column_option("The column of groups to compare.")] = None
    reference: Annotated[
        str | None,
        Option("The group that the others are compared with. By default, the one whose name is most like a control's."),
    ] = None
    tissue: Annotated[str | None, column_option("The column of tissues.")] = None
    batch: Annotated[str | None, column_option("The column of batches or plates.")] = None
    adjust: Annotated[Sequence[str], column_option("Columns of covariates to adjust for, labels or numbers.")] = ()
    ignore: Annotated[Sequence[str], column_option("Columns that are to have no role, whatever they look like.")] = ()
    only: Annotated[
        Sequence[str],
        Option("Use only the samples that meet these conditions, such as tissue=liver, sex!=male or rin>=7."),
    ] = ()

    def check(self) -> None:
        """Refuse a column that is both given a role and ignored."""
        ignored = set(map(simplified, self.ignore))
        for role, column in self.stated_roles():
            message = f"'{column}' is given both as {spell(option_for(role))} and as {spell('ignore')}. Choose one."
            require(role == "none" or simplified(column) not in ignored, message, option="ignore")

    def stated_roles(self) -> Iterator[tuple[Role, str]]:
        """Each role that an option gives to a column, with that column."""
        single: tuple[Role, ...] = ("time", "subject", "group", "tissue", "batch")
        yield from ((role, column) for role in single if (column := getattr(self, role)))
        yield from (("covariate", column) for column in self.adjust)
        yield from (("none", column) for column in self.ignore)


def option_for(role: Role) -> str:
    """The option that gives a column this role."""
    return {"covariate": "adjust", "term": "design", "none": "ignore"}.get(role, role)


@dataclass(frozen=True)
class RoleUse:
    """The roles that a verb uses."""

    unasked: tuple[Role, ...] = ()  # also where only a name proposes them
    when_stated: tuple[Role, ...] = ()  # those that change the question, and so are the user's to choose
    needs_time: bool = False
    if_no_time: str = ""  # what else the user can do


def assign_roles(sheet: Sheet, options: RoleOptions, use: RoleUse, period: float | None) -> tuple[ColumnRole, ...]:
    """A role for every column but the samples' ids. With no period, times are on a line."""
    assigned = []
    for role, column in options.stated_roles():
        with about(option_for(role)):
            assigned.append(ColumnRole(sheet.find(column), role, "option", role in use.unasked + use.when_stated))
    taken = {each.column for each in assigned}
    terms = {each.column for each in assigned if each.role == "term"}
    for each in (each for each in assigned if each.column in terms and each.role != "term"):
        fix = _TIME_IS_IMPLIED if each.role == "time" else "Choose one."
        raise InputError(
            f"'{each.column}' is both in {spell('design')} and {spell(option_for(each.role))}. {fix}", "design"
        )
    others = dict.fromkeys(sheet.find(name) for name in options.columns if sheet.has(name))
    assigned += [ColumnRole(column, "other", "option") for column in others if column not in taken]
    free = [column for column in sheet.columns if column not in {*taken, *others} and not _holds_ids(sheet, column)]

    proposed = {column: _proposed_role(sheet, column, period) for column in free}
    stated = {each.role for each in assigned}
    if "term" in stated:  # a formula's factors are the groups
        stated.add("group")
    chosen: dict[Role, str | None] = {}
    for role in use.unasked:
        candidates = [column for column in free if proposed[column] == role]
        if role == "time" and role not in stated:
            clocks = [column for column in terms if _proposed_role(sheet, column, period) == "time"]
            require(candidates or not clocks, f"'{listing(clocks)}' holds the times. {_TIME_IS_IMPLIED}", "design")
            chosen[role] = _time_column(sheet, candidates, period, use)
        elif role == "group" and role not in stated and not sheet.is_given:
            # Groups in the names of samples or files are compared unasked, since pooling would hide their rhythms.
            chosen[role] = next((column for column in candidates if column in sheet.inferred), None)
        elif role != "group" and role not in stated:
            chosen[role] = next(iter(candidates), None)

    for column, role in proposed.items():
        basis: Basis = "sample names" if column in sheet.inferred else "name"
        assigned.append(ColumnRole(column, role, basis, used=chosen.get(role) == column))
    return tuple(assigned)


def _holds_ids(sheet: Sheet, column: str) -> bool:
    if vocabulary.kind_of(column) in ("time", "day", "subject"):  # these may name the samples too
        return False
    if simplified(column) in ("", *map(simplified, SAMPLE_NAMES)) and sheet.cells[column].is_unique:
        return True
    return bool((sheet.cells[column][:100].to_numpy(str) == sheet.samples[:100].to_numpy(str)).all())


def _proposed_role(sheet: Sheet, column: str, period: float | None) -> Role:
    """By the column's name, if its cells could fill that role."""
    cells, kind = sheet.cells[column], vocabulary.kind_of(column)
    if column == SOURCE_FILE:
        return "study"
    if column == DISH and column in sheet.inferred:
        return "subject"
    if _holds_times(cells, column, "day" if period is None else "time"):
        return "time"
    if kind is None and column != FILE:
        return "none"

    sizes = cells[cells != ""].str.casefold().value_counts()
    repeats = len(sizes) > 1 and sizes.max() > 1
    if kind == "subject" and len(sizes) >= FEWEST_SUBJECTS:
        return "subject"
    if kind == "animal" and len(sizes) == len(cells) > 1:  # so the sheet says that no two samples are one animal's
        return "subject"
    if kind == "tissue" and repeats:
        return "tissue"
    if kind == "batch" and repeats:
        return "batch"
    is_in_names = column in sheet.inferred and (kind == "group" or column == FILE)
    if repeats and (is_in_names or (kind == "group" and sizes.min() >= FEWEST_IN_GROUP)):
        return "group"
    return "none"


def _holds_times(cells: pd.Series, column: str, wanted: str) -> bool:
    filled = [cell for cell in cells[:200] if cell]
    if simplified(column) == TIME or (filled and all(re.fullmatch(_CELLS_OF_TIMES[wanted], cell) for cell in filled)):
        return True
    # Time points 1, 2, 3 only count, and `phase` may be light or dark.
    numbers = pd.Series(filled, dtype=object).str.extract(r"(\d[\d.:]*)", expand=False).dropna().unique()
    only_counts = set(numbers) in ({str(start + step) for step in range(len(numbers))} for start in (0, 1))
    if only_counts and vocabulary.unit_in(column) and len(numbers):
        only_counts = False
    return vocabulary.kind_of(column) == wanted and not only_counts


def _time_column(sheet: Sheet, candidates: list[str], period: float | None, use: RoleUse) -> str | None:
    """A sheet's column called `time` is the one. Any others must agree, or else the user is asked."""
    plain = [column for column in candidates if simplified(column) == TIME]
    if plain and plain[0] not in sheet.inferred:
        return plain[0]
    candidates = sorted(candidates, key=lambda column: column not in plain)
    rivals = [column for column in candidates[1:] if not same_times(sheet, candidates[0], column, period)]
    if candidates and not rivals:
        return candidates[0]
    if rivals and period and (elapsed := _elapsed_time(sheet, candidates, period)):
        return elapsed
    if rivals and plain:
        raise InputError(
            f"{sheet.name}: the samples' names and the column '{rivals[0]}' give different times. Set {spell('time')} "
            f"to that column, or to '{TIME}' for the names.",
            option="time",
        )
    fix = f"Give {spell('samples')} and {spell('time')}, or if they are in the samples' names, {spell('name_pattern')}."
    if sheet.columns:
        fix = f"Set {spell('time')} to one of {listing(candidates or sheet.columns, 15)}."
    require(not use.needs_time, f"{sheet.name}: which column holds the times? {fix} {use.if_no_time}".strip(), "time")
    return None


def _elapsed_time(sheet: Sheet, candidates: list[str], period: float) -> str | None:
    """A recorder writes both the time of day and the time since it started. Only the second tells its days apart."""
    try:
        times = {column: sheet.times(column, period) for column in candidates}
    except InputError:
        return None
    others = [column for column, own in times.items() if own.kind != "clock"]
    if len(others) != 1 or len(np.unique(hours := times[others[0]].values)) < FEWEST_POINTS:
        return None
    return others[0] if np.nanmax(hours) - np.nanmin(hours) > 2 * period else None


def same_times(sheet: Sheet, first: str, second: str, period: float | None) -> bool:
    """To within half an hour, or half a unit on a line. A column that holds no times contradicts nothing."""
    try:
        times = [sheet.times(column, period).values for column in (first, second)]
    except InputError:
        return True
    return not np.any(circle.distance(times[0], times[1], period) > 0.5)
