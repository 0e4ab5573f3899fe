"""Which features stand for the clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.methods.assessment.design import most_variable
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.ordering.clock_genes import KnownPeaks

_FEWEST_OF_MODEL = 5
_USUAL_CLARITY = 0.85  # of a clock gene that no model knows


@dataclass(frozen=True)
class Panel:
    """The features on which a clock is assessed, with their peak times where those are known."""

    kind: Literal["core clock genes", "the model's genes", "rhythmic features"]
    columns: Array
    known: KnownPeaks | None  # none where the rhythmic ones are still to be chosen
    clarity: Array  # each gene's correlation with its own curve in a healthy clock


def _clarity(model: Clock) -> Array:
    """Of each of the panel's genes."""
    rhythm = (model.profile.waves[:2] ** 2).sum(axis=0) / 2
    return np.asarray(np.sqrt(rhythm / (rhythm + np.diag(model.profile.covariance))))


def of_clock_genes(known: KnownPeaks) -> Panel:
    """The panel of core clock genes, with each one's clarity from the mouse model where that applies."""
    clarity = np.full(len(known.columns), _USUAL_CLARITY)
    if known.models:
        model, columns = next(iter(known.models.values()))
        by_column = dict(zip(columns.tolist(), _clarity(model), strict=True))
        clarity = np.array([by_column.get(column, _USUAL_CLARITY) for column in known.columns])
    return Panel("core clock genes", known.columns, known, clarity)


def of_model(model: Clock, found: Mapping[str, int]) -> Panel:
    """The panel of a trained clock's genes. `found` gives the data's column for each of them that it has."""
    columns = np.array([found.get(gene, -1) for gene in model.features])
    present = np.flatnonzero(columns[: model.panel_size] >= 0)
    require(
        len(present) >= _FEWEST_OF_MODEL,
        f"{spell('model')}: the data have {len(present)} of its genes, and {_FEWEST_OF_MODEL} are needed.",
        option="model",
    )
    genes, peaks = [model.features[place] for place in present], circle.to_time(model.profile.waves[:2].T, TURN)
    known = KnownPeaks(genes, columns[present], peaks[present], model.card.time_zero, True, {"own": (model, columns)})
    return Panel("the model's genes", known.columns, known, _clarity(model)[present])


def of_rhythmic_features(values: Array) -> Panel:
    """The panel of features that vary most, among which the rhythmic ones are chosen later."""
    columns = np.sort(most_variable(values))
    require(len(columns) >= 3, "assess needs three features that vary and are measured in most samples.")
    return Panel("rhythmic features", columns, None, np.empty(0))
