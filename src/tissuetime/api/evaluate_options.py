"""The options of evaluate."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from tissuetime.api.options import EARLIER, TABLE, Computing
from tissuetime.core.errors import require
from tissuetime.core.options import POSITIVE, Option
from tissuetime.core.spelling import spell
from tissuetime.io.options import TableSource
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.roles import RoleOptions, column_option


@dataclass(frozen=True, eq=False)
class EvaluateOptions(RoleOptions, Computing):
    """The options of `evaluate`."""

    estimates: Annotated[
        EarlierSource,
        Option(
            "A results folder, or a table with the columns sample and time.",
            typed_as=Path,
            python_type=EARLIER,
            recorded=False,
            results_with="estimates.csv",
        ),
    ]
    _: KW_ONLY
    samples: Annotated[TableSource, Option("The sample sheet.", typed_as=Path, python_type=TABLE, recorded=False)]
    time: Annotated[str | None, column_option("The sheet's column of true times.")] = None
    group: Annotated[str | None, column_option("Compare the errors between this column's groups.")] = None
    versus: Annotated[
        EarlierSource | None,
        Option(
            "Compare with these other estimates of the same samples.",
            typed_as=Path,
            python_type=EARLIER,
            results_with="estimates.csv",
        ),
    ] = None
    align: Annotated[bool, Option("First find the best rotation and reflection, as an ordering needs.")] = False
    period: Annotated[
        float | None, Option("The cycle's length, if not that of the run which made the estimates (or 24).", POSITIVE)
    ] = None
    line: Annotated[bool, Option("Times are on a line, not a cycle.")] = False
    onset: Annotated[
        str | None, column_option("The column of measured melatonin onsets, as clock times, in place of $time.")
    ] = None
    clock_time: Annotated[
        str | None, column_option("With $onset: the column of each draw's clock time, if predict was not given it.")
    ] = None
    expected_onset: Annotated[
        str | None,
        column_option("With $onset: the guess that needs no blood, as a column or a time. 22:00 unless given.", True),
    ] = None

    def check(self) -> None:
        """Refuse options that contradict each other."""
        require(not (self.onset and self.time), f"Give {spell('time')} or {spell('onset')}, not both.", "onset")
