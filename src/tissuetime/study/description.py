"""What the files mean: their layout, their scale, and the role of each of the sheet's columns."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

from tissuetime.core.scale import Z_SCORES, Scale

# A `term` is a column of the design's formula.
# `other` is a column that one verb's own option names, such as each draw's clock time.
Role: TypeAlias = Literal["time", "subject", "group", "term", "tissue", "batch", "study", "covariate", "other", "none"]
# What gave a column its role: an option, the column's name, the names of the samples or files, or the values.
Basis: TypeAlias = Literal["option", "name", "sample names", "values"]


@dataclass(frozen=True)
class ColumnRole:
    """One column's role. It is not `used` if the verb has no use for that role, or takes it only when asked."""

    column: str
    role: Role
    basis: Basis
    used: bool = True


@dataclass(frozen=True)
class Description:
    """It is shown in the first lines of every answer, and saved in summary.json."""

    format: str = "table"
    layout: str = "features in rows"
    scale: Scale | None = None
    time_unit: str = ""  # in which the times were given, in the plural; empty where nothing says
    columns: tuple[ColumnRole, ...] = ()
    reference: str | None = None  # the group that others are compared with
    only: tuple[str, ...] = ()  # the conditions that chose the samples
    design: str = ""  # the formula, with its terms written out
    by: str = ""  # the column whose parts were each analysed alone

    @property
    def units(self) -> str:
        """Of amplitudes and differences."""
        return "SDs" if self.scale is not None and self.scale.reason == Z_SCORES else "log2 units"

    def columns_of(self, role: Role) -> list[str]:
        """The columns that are used in a role."""
        return [each.column for each in self.columns if each.role == role and each.used]

    @property
    def adjusted_for(self) -> list[str]:
        """The columns that add to each feature's level."""
        return [*self.columns_of("tissue"), *self.columns_of("batch"), *self.columns_of("covariate")]

    def column_of(self, role: Role) -> str | None:
        """The one column that is used in a role, if any is."""
        return next(iter(self.columns_of(role)), None)

    def is_stated(self, role: Role) -> bool:
        """Whether an option named the column for this role."""
        return any(each.role == role and each.basis == "option" for each in self.columns)

    @property
    def open_columns(self) -> list[ColumnRole]:
        """The columns that are not used, and of which the user has said nothing."""
        return [each for each in self.columns if not each.used and each.basis != "option"]

    def with_column(self, new: ColumnRole) -> Self:
        """With a column in another role."""
        return replace(self, columns=tuple(new if each.column == new.column else each for each in self.columns))
