"""The design of a study: a model matrix with named terms, and contrasts of its coefficients. It needs no values.

Two formulas describe it. One says what a feature's level depends on, and the other what its rhythm depends on:

    Design.from_formulas(variables, level="group + batch", rhythm="group")

Each column of the second is multiplied by the cosine and sine of time. A contrast is a matrix with one column for each
coefficient and one row for each combination of them that is to be estimated.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array
from tissuetime.modelling.bases import harmonic_design

INTERCEPT = "1"


@dataclass(frozen=True)
class Terms:
    """The model matrix of one formula."""

    columns: Array  # (samples, columns)
    names: tuple[str, ...]  # the term to which each column belongs

    @classmethod
    def from_formula(cls, formula: str, variables: pd.DataFrame) -> Self:
        """Categories are coded against their first. The formula is ours: a user's own text must never reach it."""
        if formula == INTERCEPT:
            return cls(np.ones((len(variables), 1)), (INTERCEPT,))
        from formulaic import model_matrix  # slow to import, and most of `predict` has no use for it

        matrix = model_matrix(formula, variables, output="numpy", context={}, na_action="raise")
        names = [str(term) for term, places in matrix.model_spec.term_indices.items() for _ in places]
        return cls(np.asarray(matrix, float), tuple(names))

    def with_term(self, name: str, columns: Array) -> Self:
        """With one more term, whose columns are already numbers."""
        return replace(self, columns=np.c_[self.columns, columns], names=self.names + (name,) * columns.shape[1])

    def of_term(self, name: str) -> Array:
        """Which columns belong to a term."""
        return np.array([own == name for own in self.names])


@dataclass(frozen=True)
class Design:
    """The level's columns come first. Then, for each of the rhythm's, the cosine and sine of each harmonic."""

    level: Terms
    rhythm: Terms
    harmonics: int = 1

    @classmethod
    def from_formulas(
        cls, variables: pd.DataFrame, level: str = INTERCEPT, rhythm: str = INTERCEPT, harmonics: int = 1
    ) -> Self:
        """`variables` has a row for each sample."""
        terms = {formula: Terms.from_formula(formula, variables) for formula in {level, rhythm}}
        return cls(terms[level], terms[rhythm], harmonics)

    @classmethod
    def cosinor(cls, samples: int, harmonics: int = 1) -> Self:
        """One level and one rhythm for all samples."""
        constant = Terms(np.ones((samples, 1)), (INTERCEPT,))
        return cls(constant, constant, harmonics)

    def adjusted_for(self, name: str, columns: Array) -> Self:
        """With one more term in the level."""
        return replace(self, level=self.level.with_term(name, columns))

    def with_shared_rhythm(self) -> Self:
        """The design under the null hypothesis that no term has an effect on the rhythm."""
        return replace(self, rhythm=Terms(self.rhythm.columns[:, :1], (INTERCEPT,)))

    def without_rhythm(self) -> Self:
        """The design under the null hypothesis that there is no rhythm."""
        return replace(self, rhythm=Terms(self.rhythm.columns[:, :0], ()))

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return len(self.level.names) + 2 * self.harmonics * len(self.rhythm.names)

    def matrix(self, cycles: Array) -> Array:
        """The model matrix at these times, which are in cycles. Shape: (samples, coefficients)."""
        waves = harmonic_design(cycles, 1, self.harmonics)[:, 1:]
        products = self.rhythm.columns[:, :, None] * waves[:, None, :]
        return np.asarray(np.c_[self.level.columns, products.reshape(len(cycles), self.size - len(self.level.names))])

    def wave(self) -> Array:
        """The contrast for the mean rhythm of the samples: a row for the cosine and sine of each harmonic."""
        return self.wave_at(self.rhythm.columns.mean(axis=0))

    def wave_at(self, conditions: Array) -> Array:
        """The same for each condition in turn. A condition is a row of the model matrix of the rhythm's formula."""
        of_rhythm = np.kron(conditions, np.eye(2 * self.harmonics))
        return np.asarray(np.c_[np.zeros((len(of_rhythm), len(self.level.names))), of_rhythm])

    def level_at(self, condition: Array) -> Array:
        """The contrast for what the rhythm's terms add to the level in one condition. The level must have them all."""
        contrast = np.zeros((1, self.size))
        for name in set(self.rhythm.names):
            contrast[0, np.flatnonzero(self.level.of_term(name))] = condition[self.rhythm.of_term(name)]
        return contrast

    def involves_rhythm(self, contrast: Array) -> bool:
        """Whether a contrast depends on the samples' times."""
        return bool(contrast[:, len(self.level.names) :].any())
