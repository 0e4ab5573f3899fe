"""The table of times on a line, with each sample's shift from its report and its call."""

import numpy as np
import pandas as pd
from scipy import special

from tissuetime.core.arrays import Array
from tissuetime.core.intervals import estimate_table
from tissuetime.methods.refinement.default import Refined
from tissuetime.methods.refinement.model import Timeline

CALLS = ("early", "on_time", "late", "uncertain")
SURE = 0.8  # the probability that a call needs


def usual_call_limit(reported: Array, unit: str) -> float:
    """The default shift beyond which a sample is called early or late: a day and a half.

    Where times are plainly not in days, it is 0.8 of their SD, as a day and a half is of a clinic's bookings.
    """
    spread = float(np.nanstd(reported))
    if unit == "days" or spread == 0 or (not unit and 0.5 <= spread <= 5):
        return 1.5
    return float(f"{0.8 * spread:.2g}")


def estimates(
    model: Timeline,
    values: Array,
    reported: Array,
    refined: Refined,
    time: Array,
    asynchrony: Array,
    level: float,
    raised: dict[str, Array],
) -> pd.DataFrame:
    """The table of each sample's time, interval, flags and call.

    The interval is centred on `time`. For a published method it is wide enough to hold the default's posterior.
    """
    half, absent = _half_widths(refined, time, level), np.isnan(values)
    raised = {
        "too_few_features": absent.all(axis=1) | np.isnan(time),
        "missing_features": absent.any(axis=1) & ~absent.all(axis=1) & ~np.isnan(time),
    } | raised
    table = estimate_table(time, time - half, time + half, raised, asynchrony=asynchrony)
    can_be_called = ~raised["too_few_features"] & ~np.isnan(reported) & model.refiner.informative
    return table.assign(**_calls(refined, time - reported, reported, model.call_limit, can_be_called))


def _half_widths(refined: Refined, time: Array, level: float) -> Array:
    """Quantiles of the distance from `time` to a normal truth. Its square is a noncentral chi-square."""
    offsets = np.linspace(0, 5, 51)
    beyond = np.sqrt(special.chndtrix(level, 1, offsets**2)) - offsets
    offset = np.abs(time - refined.time) / refined.sd
    return np.asarray(refined.sd * (offset + np.interp(offset, offsets, beyond)))


def _calls(refined: Refined, shift: Array, reported: Array, limit: float, can_be_called: Array) -> dict[str, Array]:
    """`early` is tissue that is behind its reported time. A published method's own shift must agree."""
    centre = np.where(can_be_called, refined.time - reported, np.nan)
    p_early, p_late = special.ndtr((-limit - centre) / refined.sd), special.ndtr((centre - limit) / refined.sd)
    is_sure = [
        (p_early >= SURE) & (shift < -limit),
        (1 - p_early - p_late >= SURE) & (np.abs(shift) <= limit),
        (p_late >= SURE) & (shift > limit),
        can_be_called,
    ]
    call = np.select(is_sure, CALLS, "")
    return {"reported": reported, "shift": shift, "call": call, "p_early": p_early, "p_late": p_late}


def count_calls(table: pd.DataFrame) -> dict[str, int]:
    """The number of samples that were called early, on time, late and uncertain."""
    return {call: int((table["call"] == call).sum()) for call in CALLS}
