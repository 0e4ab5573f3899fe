"""When each sample was drawn: the gaps between one person's draws, and their clock times."""

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run
from tissuetime.preparation.columns import column_times

_LATEST_CLOCK_HOUR = 96  # a protocol may count on from its first midnight, but not for weeks


def collection_times(run: Run, data: Dataset, column: str | None, subjects: Array, period: float) -> Array | None:
    """Hours from any origin, with NaN for unknown."""
    if column is None:
        return None
    times = column_times(data, column, period, gaps=True)
    by_subject = pd.Series(times.elapsed).groupby(subjects)
    longest = (by_subject.max() - by_subject.min()).max()
    could_be_days = times.kind == "number" and not times.unit and 0 < longest < period / 16 and longest % 0.25 != 0
    require(
        not could_be_days,
        f"In '{column}', no subject's draws span more than {longest:.2g}. If these are days, give hours; if they "
        "are hours, write them with the unit h.",
    )
    if (unknown := np.isnan(times.elapsed)).any():
        run.decide(f"Timed alone, for having no collection time: {listing(data.samples[unknown])}.")
    run.decide("A subject's draws are timed together. Only the gaps between them count, never their clock times.")
    return times.elapsed


def clock_times(run: Run, data: Dataset, clock_time: str | None, collected: str | None) -> Array | None:
    """Hours since midnight, from the column of clock times, or else from collection times that are dates."""
    if not (column := clock_time or collected):
        return None
    times = column_times(data, column, 24)
    if not clock_time and times.kind != "date":  # bare hours may count from any origin
        return None
    require(
        times.kind != "number" or np.nanmax(np.abs(times.values)) <= _LATEST_CLOCK_HOUR,
        f"'{column}' reaches {np.nanmax(times.values):g}, so it is not a clock time in hours. Write times like 18:15.",
    )
    run.decide(f"Melatonin onset is the clock time in '{column}' less the estimated phase.")
    return circle.wrap(times.values, 24)
