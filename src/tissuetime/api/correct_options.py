"""The options of correct."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from tissuetime.api.models import ModelSource, model_option
from tissuetime.api.options import Computing, Level, Matrix, MaxMissing, Normalise, Period, SheetSource, Show
from tissuetime.core.errors import require
from tissuetime.core.options import Option, Range
from tissuetime.core.spelling import spell
from tissuetime.io.options import Reading
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.roles import RoleOptions, column_option
from tissuetime.study.species import Species


@dataclass(frozen=True, eq=False)
class CorrectOptions(RoleOptions, Computing, Reading):
    """The options of `correct`."""

    data: Matrix
    _: KW_ONLY
    samples: SheetSource = None
    model: Annotated[
        ModelSource | None,
        model_option("Estimate the times with this model: blood, human, mouse, endometrium, or a model.json file."),
    ] = None
    estimates: Annotated[
        EarlierSource | None,
        Option(
            "Take the times from these results of predict, order or refine.",
            typed_as=Path,
            python_type="result or path",
            results_with="estimates.csv",
        ),
    ] = None
    time: Annotated[
        str | None,
        column_option(
            "The column of recorded times. With a clock as $model, these are taken out, and the model says whether "
            "the groups' clocks differ too. With a model from refine, they are the reported times."
        ),
    ] = None
    period: Period = 24
    line: Annotated[bool, Option("The recorded times are on a line, such as days, and not on a cycle.")] = False
    species: Annotated[Species | None, Option("The samples' species, where their gene ids mislead the model.")] = None
    fdr: Annotated[float, Option("The q below which a difference is called.", Range(0, 1, open=True))] = 0.05
    max_missing: MaxMissing = 1.0
    normalise: Normalise = "auto"
    show: Show = ()
    level: Level = 0.9

    def check(self) -> None:
        """Refuse options that contradict each other."""
        require(
            self.estimates is None or (self.model is None and self.time is None),
            f"{spell('estimates')} gives the times, so leave out {spell('model')} and {spell('time')}.",
            option="estimates",
        )
