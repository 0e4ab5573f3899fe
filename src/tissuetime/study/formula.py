"""A user's formula, such as `genotype * diet + age`. It can name the sheet's columns, and can run no code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from tissuetime.core.errors import InputError, require
from tissuetime.core.spelling import spell
from tissuetime.io.tables.cells import simplified

MOST_VARIABLES, _LONGEST = 5, 500
_NAME = r"`[^`]+`|[^`+*:()\s][^`+*:()]*"
_VARIABLE = re.compile(rf"(?P<kind>factor|numeric)\s*\(\s*(?P<inner>{_NAME})\s*\)|(?P<plain>{_NAME})")


@dataclass(frozen=True)
class Variable:
    """A column in a formula."""

    column: str  # as the formula spells it
    kind: str = ""  # "factor" or "numeric", where the formula says which


@dataclass(frozen=True)
class Formula:
    """Each term is a tuple of places in `variables`: one for a main effect, and more for an interaction."""

    variables: tuple[Variable, ...]
    terms: tuple[tuple[int, ...], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Columns joined by +, * and :, with brackets. Backquotes enclose a name that has such signs in it."""
        require(len(text) <= _LONGEST, f"A formula can have at most {_LONGEST} characters.")
        require("|" not in text, f"A formula takes no random effects. Name that column with {spell('subject')}.")
        variables: dict[str, Variable] = {}

        def stand_in(found: re.Match[str]) -> str:
            column = (found["inner"] or found["plain"]).strip().strip("`")
            if column == "1":
                return column
            key = simplified(column)
            if key not in variables or found["kind"]:
                variables[key] = Variable(column, found["kind"] or "")
            return f" {variable_name(list(variables).index(key))} "

        # The parser sees only our own names and the signs, so nothing that a user wrote is evaluated.
        safe = _VARIABLE.sub(stand_in, text.strip().removeprefix("~"))
        require(len(variables) <= MOST_VARIABLES, f"A formula can name at most {MOST_VARIABLES} columns.")
        return cls._checked(tuple(variables.values()), _terms_of(safe, text))

    @classmethod
    def crossing(cls, columns: Sequence[str]) -> Self:
        """These columns as factors, with all their interactions."""
        return cls.parse(" * ".join(f"factor(`{column}`)" for column in columns))

    @classmethod
    def _checked(cls, variables: tuple[Variable, ...], terms: tuple[tuple[int, ...], ...]) -> Self:
        formula, present = cls(variables, terms), set(map(frozenset, terms))
        for term in (term for term in terms if len(term) > 1):
            crossed = " * ".join(variables[place].column for place in term)
            require(
                present.issuperset(map(frozenset, combinations(term, len(term) - 1))),
                f"The interaction {formula.name_of(term)} needs its columns as terms too. Write {crossed}.",
            )
        return formula

    def name_of(self, term: tuple[int, ...]) -> str:
        """A term as the user spells it, such as `genotype:diet`."""
        return ":".join(self.variables[place].column for place in term)

    def __str__(self) -> str:
        return " + ".join(map(self.name_of, self.terms))

    @property
    def model_terms(self) -> list[str]:
        """The terms under the names that their variables have in a study."""
        return [":".join(map(variable_name, term)) for term in self.terms]


def variable_name(place: int) -> str:
    """The name, in a study, of a formula's variable."""
    return f"term_{place}"


def _terms_of(safe: str, text: str) -> tuple[tuple[int, ...], ...]:
    from formulaic import Formula as Parsed
    from formulaic import SimpleFormula
    from formulaic.errors import FormulaicError

    fault = InputError(
        f"'{text}' is not a formula. Join columns by +, * or :, as in genotype * diet + age. Put backquotes round a "
        "name that has brackets or those signs in it."
    )
    if "`" in safe or re.search(r"\*\s*\*|[\d)]\s*\(", safe):  # a power, or a call
        raise fault
    try:
        parsed = Parsed(safe)
    except FormulaicError:
        raise fault from None
    assert isinstance(parsed, SimpleFormula)
    names = ([factor.expr for factor in term.factors if factor.expr != "1"] for term in parsed)
    if not (terms := tuple(tuple(int(name.removeprefix("term_")) for name in term) for term in names if term)):
        raise fault
    return terms
