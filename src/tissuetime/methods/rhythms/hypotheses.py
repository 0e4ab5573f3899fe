"""What is compared: pairs of groups, and the terms of a formula. Both are weighted sums over conditions."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing
from tissuetime.core.spelling import spell
from tissuetime.modelling.design import Design, Terms
from tissuetime.study.formula import variable_name
from tissuetime.study.groups import Pair
from tissuetime.study.study import Study

_LOW_AND_HIGH = (0.1, 0.9)  # the quantiles of a quantity between which its effect is given


@dataclass(frozen=True, eq=False)
class Comparison:
    """One condition less another, or for an interaction a difference of such differences."""

    name: str
    conditions: Array  # (conditions, columns): each is a row of the model matrix of the rhythm's formula
    signs: Array  # (conditions,)
    # Where each condition is a mean over other factors' levels: the same sum over those cells, each with its share.
    by_cell: "Comparison | None" = None

    @property
    def row(self) -> Array:
        """The conditions' signed sum."""
        return np.asarray(self.signs @ self.conditions)


@dataclass(frozen=True)
class Hypothesis:
    """Comparisons that are tested together. A factor of three levels has two."""

    name: str
    comparisons: list[Comparison]

    def rhythm_contrast(self, design: Design) -> Array:
        """For the hypothesis that none of them changes the rhythm."""
        return np.vstack([design.wave_at(each.row) for each in self.comparisons])

    def level_contrast(self, design: Design) -> Array:
        """For the hypothesis that none of them changes the level."""
        return np.vstack([design.level_at(each.row) for each in self.comparisons])


def of_pairs(study: Study, pairs: list[Pair]) -> list[Hypothesis]:
    """Each group against its reference. They are compared at the same value of any quantity in the formula."""
    if not pairs:
        return []
    at_means = study.variables.assign(**{name: study.variables[name].mean() for name in study.quantities})
    columns, labels = Terms.from_formula(study.rhythm_formula, at_means).columns, study.labels("group")
    hypotheses = []
    for pair in pairs:
        conditions = np.array([columns[labels == name].mean(axis=0) for name in (pair.reference, pair.group)])
        hypotheses.append(Hypothesis(pair.name, [Comparison(pair.name, conditions, np.array([-1, 1]))]))
    return hypotheses


@dataclass(frozen=True)
class _Step:
    """From one value of a variable to another."""

    name: str
    values: tuple[object, object]


def of_terms(study: Study) -> list[Hypothesis]:
    """A term's conditions are averaged over the other factors' levels, and have other quantities at their means."""
    if (formula := study.formula) is None:
        return []
    names = [variable_name(place) for place in range(len(formula.variables))]
    steps = [_steps(study, name, each.column) for name, each in zip(names, formula.variables, strict=True)]
    means = {name: study.variables[name].mean() for name in study.quantities}
    grid = _grid(study, dict(zip(names, steps, strict=True)), means)
    columns = Terms.from_formula(study.rhythm_formula, grid).columns

    def cells(term: tuple[int, ...], values: tuple[object, ...]) -> Array:
        fixed = means | {names[place]: value for place, value in zip(term, values, strict=True)}
        rows = np.all([grid[name] == value for name, value in fixed.items()], axis=0)
        return np.asarray(columns[rows])

    def comparison(term: tuple[int, ...], chosen: tuple[_Step, ...]) -> Comparison:
        conditions = np.array([cells(term, values) for values in product(*(step.values for step in chosen))])
        signs = np.prod(list(product((-1, 1), repeat=len(term))), axis=1)
        name, count = ", by ".join(step.name for step in chosen), conditions.shape[1]
        by_cell = (
            Comparison(name, conditions.reshape(-1, columns.shape[1]), signs.repeat(count) / count)
            if count > 1
            else None
        )
        return Comparison(name, conditions.mean(axis=1), signs, by_cell)

    return [
        Hypothesis(formula.name_of(term), [comparison(term, own) for own in product(*(steps[place] for place in term))])
        for term in formula.terms
    ]


def _steps(study: Study, name: str, column: str) -> list[_Step]:
    """From a factor's reference to each other level, or from a low value of a quantity to a high one."""
    variable = study.variables[name]
    if name not in study.quantities:
        reference, *others = variable.cat.categories
        return [_Step(f"{other} against {reference}", (reference, other)) for other in others]
    quantiles = _LOW_AND_HIGH if np.ptp(np.quantile(variable, _LOW_AND_HIGH)) else (0, 1)
    low, high = np.quantile(np.asarray(study.sheet.numbers(column)), quantiles)
    return [_Step(f"{column} {high:.3g} against {low:.3g}", tuple(np.quantile(variable, quantiles)))]


def _grid(study: Study, steps: dict[str, list[_Step]], means: dict[str, float]) -> pd.DataFrame:
    """Every combination of the values at which some condition is taken."""
    values = {name: [value for step in own for value in step.values] for name, own in steps.items()}
    axes = [dict.fromkeys(own + ([means[name]] if name in means else [])) for name, own in values.items()]
    return pd.DataFrame(list(product(*axes)), columns=list(steps)).astype(study.variables.dtypes[list(steps)])


def require_estimable(study: Study, in_rhythm: bool = True) -> None:
    """Stop, naming the terms, if the samples cannot tell some term's effect on the rhythm from the others'.

    Where each sample stands for a whole trace, the effects are not `in_rhythm`: they are on the level of its figures.
    """
    if (formula := study.formula) is None:
        return
    design = study.design()
    matrix, names = design.level.columns, np.array(design.level.names)
    if in_rhythm:
        matrix = design.matrix(study.times / study.period)
        names = np.r_[[""] * len(names), np.repeat(design.rhythm.names, 2)]
    rank, lost = np.linalg.matrix_rank(matrix, rtol=1e-8), []
    for term, name in zip(formula.terms, formula.model_terms, strict=True):
        if rank - np.linalg.matrix_rank(matrix[:, names != name], rtol=1e-8) < np.sum(names == name):
            lost.append(term)
    if lost:
        terms = listing(map(formula.name_of, lost))
        raise InputError(
            f"The design cannot be estimated in {terms}. {_cause(study, lost[-1], 3 if in_rhythm else 1)}", "design"
        )
    if rank >= len(study):
        raise InputError(
            f"The design ({formula}) has {rank} coefficients, too many for {len(study)} samples. Drop a term from "
            f"{spell('design')}.",
            "design",
        )


def _cause(study: Study, term: tuple[int, ...], needed: int) -> str:
    factors = [name for name in map(variable_name, term) if name not in study.quantities]
    if factors:
        phases = pd.Series(study.phases).groupby([study.variables[name] for name in factors], observed=False).nunique()
        if len(short := phases[phases < needed]):
            cell = " and ".join(np.atleast_1d(short.index[0]))
            if short.iloc[0]:
                return f"The samples of {cell} are from {short.iloc[0]} time(s) of day, and a rhythm needs 3."
            return f"No sample is both {cell}. Write + in place of *, or leave a level out with {spell('only')}."
    return (
        f"The samples cannot tell them from each other, or from what is adjusted for. Drop one from {spell('design')}."
    )
