"""A study whose design is a formula: its factors and quantities, and the groups that its factors cross into."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, standardised
from tissuetime.core.errors import about, listing, require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell
from tissuetime.io.tables.cells import is_number, label_value, simplified, to_number
from tissuetime.study.describe import leave_out
from tissuetime.study.formula import Formula, Variable, variable_name
from tissuetime.study.groups import MOST_GROUPS, most_like_a_control
from tissuetime.study.roles import FEWEST_IN_GROUP
from tissuetime.study.study import Study, crossed


def with_formula(run: Run, study: Study, formula: Formula, reference: str | None) -> Study:
    """The samples that have every variable. Each factor's reference comes first among its categories."""
    with about("design"):
        for variable in formula.variables:
            study = leave_out(run, study, _read(study, variable).isna().to_numpy(), f"having no '{variable.column}'")
        columns = [_read(study, variable) for variable in formula.variables]
        for variable, column in zip(formula.variables, columns, strict=True):
            _check_and_note(run, variable, column)

    factors = [column for column in columns if column.dtype.kind != "f"]
    stated = _stated_references(factors, reference) if reference else set()
    typed = [standardised(own.to_numpy()) if own.dtype.kind == "f" else _factor(run, own, stated) for own in columns]
    variables = study.variables.assign(**{variable_name(place): column for place, column in enumerate(typed)})
    references = [str(column.categories[0]) for column in typed if isinstance(column, pd.Categorical)]
    description = replace(study.description, design=str(formula), reference=", ".join(references) or None)
    study = replace(study, variables=variables, formula=formula, description=description)
    return _with_cells(run, study, [column for column in typed if isinstance(column, pd.Categorical)])


def _read(study: Study, variable: Variable) -> pd.Series:
    """Numbers or labels, with a gap where a sample has none."""
    sheet, column = study.sheet, variable.column
    if variable.kind == "numeric":
        require((numbers := sheet.numbers(column)) is not None, f"{sheet.place(column)} does not hold numbers.")
    else:
        numbers = None if variable.kind == "factor" else sheet.quantity(column)
    if numbers is not None:
        return pd.Series(numbers)
    labels = pd.Series(sheet.labels(column), dtype=object)
    return labels.where(labels != "")


def _check_and_note(run: Run, variable: Variable, column: pd.Series) -> None:
    name, count = variable.column, column.nunique()
    require(count > 1, f"'{name}' is the same for every sample, so it cannot be a term of {spell('design')}.")
    if column.dtype.kind == "f":
        run.decide(f"'{name}' is taken as a quantity, with a linear effect.")
        return
    require(count <= MOST_GROUPS, f"A factor can have at most {MOST_GROUPS} levels, and '{name}' has {count:,}.")
    trend = f" For a linear trend, write numeric({name})." * (count > 2 and all(map(is_number, column.unique())))
    run.decide(f"'{name}' is taken as a factor: {listing(sorted(column.unique()))}.{trend}")


def _stated_references(factors: list[pd.Series], reference: str) -> set[tuple[str, frozenset[str]]]:
    """Each level that is named, with all the levels of its factor. `reference` is a group, or levels and commas."""
    levels = [frozenset(factor) for factor in factors]
    for cell in set(zip(*factors, strict=True)):
        if simplified("_".join(cell)) == simplified(reference):
            return set(zip(cell, levels, strict=True))
    stated = set()
    for word in reference.split(","):
        found = {(level, own) for own in levels for level in own if label_value(level) == label_value(word)}
        known = listing(sorted(set().union(*levels)), 12) or "none"
        require(found, f"{spell('reference')} '{word.strip()}' is no level of a factor. They are {known}.", "reference")
        stated |= found
    return stated


def _factor(run: Run, labels: pd.Series, stated: set[tuple[str, frozenset[str]]]) -> pd.Categorical:
    levels = sorted(labels.unique())
    named = [level for level in levels if (level, frozenset(levels)) in stated]
    if all(map(is_number, levels)):
        levels.sort(key=lambda level: to_number(level) or 0.0)
        named.append(levels[0])
    first = named[0] if named else most_like_a_control(run, levels)
    return pd.Categorical(labels, [first, *(level for level in levels if level != first)])


def _with_cells(run: Run, study: Study, factors: list[pd.Categorical]) -> Study:
    """Each combination of the factors' levels is a group, if each is large enough to be fitted alone."""
    if not factors:
        return study
    cells: Array = crossed(*(factor.codes for factor in factors))
    first_samples, sizes = np.unique(cells, return_index=True, return_counts=True)[1:]
    names = ["_".join(str(factor[sample]) for factor in factors) for sample in first_samples]
    if len(names) > MOST_GROUPS or sizes.min() < FEWEST_IN_GROUP or len(set(names)) < len(names):
        run.decide("The combinations of the factors are too small or too many to be fitted each alone.")
        return study
    return replace(study, variables=study.variables.assign(group=pd.Categorical.from_codes(cells, names)))
