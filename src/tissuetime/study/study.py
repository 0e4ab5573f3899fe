"""A study: its values, its samples' variables, and the description of both."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes
from tissuetime.modelling.design import INTERCEPT, Design, Terms
from tissuetime.study.description import Description, Role
from tissuetime.study.formula import Formula, variable_name
from tissuetime.study.sheet import Sheet

_COVARIATE = "covariate_"


@dataclass(frozen=True, eq=False)
class Study:
    """`variables` is the typed sheet. It has a column for each role in use, named after the role, and numbered
    covariates. Times are numbers, labels are categories, and quantities are z-scores.
    """

    values: Array  # (samples, features), log2, with NaN for a gap
    features: pd.Index
    sheet: Sheet
    variables: pd.DataFrame
    period: float = np.nan  # in hours; NaN where time is a line
    description: Description = field(default_factory=Description)
    source: str = "the data"
    symbols: pd.Index | None = None  # gene symbols, beside the features' own ids
    depths: Array | None = None  # of counts, relative to the usual depth
    opaque_ids: bool = False  # ids that must not be taken for Entrez ids
    formula: Formula | None = None  # what the rhythm depends on, where that is more than the group

    @classmethod
    def from_arrays(cls, values: Array, times: Array, period: float) -> Self:
        """A study of numbered samples and features."""
        samples, features = (pd.RangeIndex(count) for count in values.shape)
        return cls(values, features, Sheet(samples), pd.DataFrame({"time": times}), period)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def samples(self) -> pd.Index:
        """The samples' ids."""
        return self.sheet.samples

    def take(self, samples: Array | None = None, features: Array | None = None) -> Self:
        """Some samples, some features, or both. Each is a mask or places. What is whole is not copied."""
        rows, columns = _places(samples, len(self)), _places(features, len(self.features))
        taken = self
        if columns is not None:
            values = self.values[:, columns] if rows is None else self.values[np.ix_(rows, columns)]
            symbols = None if self.symbols is None else self.symbols[columns]
            taken = replace(taken, values=values, features=self.features[columns], symbols=symbols)
        if rows is not None:
            taken = replace(
                taken,
                values=self.values[rows] if columns is None else taken.values,
                sheet=self.sheet.take(rows),
                variables=self.variables.iloc[rows].reset_index(drop=True),
                depths=None if self.depths is None else self.depths[rows],
            )
        return taken

    def has(self, role: Role) -> bool:
        """Whether a variable fills this role."""
        return role in self.variables

    def with_times(self, times: Array) -> Self:
        """With these times, in hours."""
        return replace(self, variables=self.variables.assign(time=times))

    def with_labels(self, role: Role, labels: ArrayLike) -> Self:
        """With these labels or codes in a role."""
        return replace(self, variables=self.variables.assign(**{role: pd.Categorical(labels)}))

    def with_covariate(self, column: Array | pd.Categorical) -> Self:
        """With one more covariate."""
        return replace(self, variables=self.variables.assign(**{f"{_COVARIATE}{len(self._covariates)}": column}))

    def without(self, *roles: Role) -> Self:
        """Without the variables in these roles."""
        return replace(self, variables=self.variables.drop(columns=list(roles), errors="ignore"))

    def of_group(self, code: int) -> Self:
        """One group as a study of its own. A formula's quantities become covariates."""
        part = self.take(self.groups == code)
        for name in self.quantities:
            part = part.with_covariate(part.variables[name].to_numpy())
        return replace(part.without("group"), formula=None)

    def labels(self, role: Role) -> Array:
        """Each sample's label in a role, or "" where it has none."""
        if not self.has(role):
            return np.full(len(self), "")
        column = self.variables[role].array
        return np.asarray(column.categories.to_numpy(str)[column.codes])

    def _codes(self, role: Role) -> Array:
        return self.variables[role].array.codes.astype(int) if self.has(role) else np.zeros(len(self), int)

    @cached_property
    def times(self) -> Array:
        """NaN for a sample with no time."""
        return self.variables["time"].to_numpy(float) if self.has("time") else np.full(len(self), np.nan)

    @cached_property
    def angles(self) -> Array:
        """The times in radians."""
        return circle.to_angle(self.times, self.period)

    @cached_property
    def subjects(self) -> Array:
        """Codes. A sample with no subject is its own."""
        if not self.has("subject"):
            return np.arange(len(self))
        named = self._codes("subject")
        return codes(np.where(self.labels("subject") == "", named.max() + 1 + np.arange(len(self)), named))

    @property
    def subjects_repeat(self) -> bool:
        """Whether any subject has more than one sample."""
        return bool(self.subjects.max() + 1 < len(self))

    @property
    def group_names(self) -> list[str]:
        """The reference's comes first. Empty where there are no groups."""
        return [str(name) for name in self.variables["group"].array.categories] if self.has("group") else []

    @cached_property
    def groups(self) -> Array:
        """Places in `group_names`, which stay the same in any part of the study."""
        return self._codes("group")

    @cached_property
    def tissues(self) -> Array:
        """Codes from 0, in the order of the tissues' names."""
        return codes(self._codes("tissue"))

    @cached_property
    def batches(self) -> Array:
        """Codes from 0."""
        return codes(self._codes("batch"))

    @cached_property
    def studies(self) -> Array:
        """Codes from 0, where samples come from several studies or platforms."""
        return codes(self._codes("study"))

    @cached_property
    def strata(self) -> Array:
        """A code for each tissue of each group of each study. Each has its own usual levels."""
        factors = (self.variables[name].array.codes for name in self._terms if name not in self.quantities)
        return crossed(self.studies, self.groups, *factors, self.tissues)

    @cached_property
    def time_points(self) -> Array:
        """A code for each distinct time. Samples with none share one."""
        return codes(self.times.round(6))

    @cached_property
    def phases(self) -> Array:
        """A code for each distinct time of the cycle."""
        return codes(circle.wrap(self.times.round(6), self.period).round(6))

    @property
    def _covariates(self) -> list[str]:
        return [name for name in self.variables if name.startswith(_COVARIATE)]

    @cached_property
    def covariates(self) -> Array:
        """The model matrix of the batches and covariates, with no intercept. Shape: (samples, columns)."""
        formula = " + ".join([INTERCEPT, *["batch"] * self.has("batch"), *self._covariates])
        return Terms.from_formula(formula, self._present_variables).columns[:, 1:]

    @property
    def _terms(self) -> list[str]:
        return [variable_name(place) for place in range(len(self.formula.variables))] if self.formula else []

    @property
    def quantities(self) -> list[str]:
        """The variables of the formula that are numbers."""
        return [name for name in self._terms if self.variables[name].dtype.kind == "f"]

    @property
    def rhythm_formula(self) -> str:
        """What the rhythm depends on, in the names of `variables`."""
        return " + ".join([INTERCEPT, *(self.formula.model_terms if self.formula else ["group"] * self.has("group"))])

    def design(self, harmonics: int = 1) -> Design:
        """The level depends on all that the rhythm does, and on tissues, batches and covariates."""
        roles: list[Role] = ["tissue", "batch"]
        level = [self.rhythm_formula, *filter(self.has, roles), *self._covariates]
        if self.formula is None and self._has_every_tissue_in_every_group:
            # With sum coding, the term `group` stays the mean difference over the tissues.
            level[1] = "group * C(tissue, contr.sum)"
        return Design.from_formulas(self._present_variables, " + ".join(level), self.rhythm_formula, harmonics)

    @property
    def _has_every_tissue_in_every_group(self) -> bool:
        groups, tissues = len(np.unique(self.groups)), self.tissues.max() + 1
        return bool(min(groups, tissues) > 1 and crossed(self.groups, self.tissues).max() + 1 == groups * tissues)

    @property
    def _present_variables(self) -> pd.DataFrame:
        """A category with no sample would leave a column of zeros."""
        labelled = self.variables.select_dtypes("category")
        return self.variables.assign(
            **{name: column.cat.remove_unused_categories() for name, column in labelled.items()}
        )


def crossed(*factors: Array) -> Array:
    """A code for each combination of several sets of codes, in sorted order."""
    combined = np.zeros(len(factors[0]), int)
    for factor in factors:
        combined = codes(combined * (factor.max() + 1) + factor)
    return combined


def _places(chosen: Array | None, count: int) -> Array | None:
    """None where all are chosen, in their order."""
    if chosen is None:
        return None
    places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return None if len(places) == count and np.array_equal(places, np.arange(count)) else places
