"""The clock methods, by name."""

from typing import TypeAlias

from tissuetime.methods.clocks import plsr, selection, timemachine, timesignature, zeitzeiger

METHODS = {
    method.name: method
    for method in (
        selection.DEFAULT,
        timemachine.RATIO,
        timemachine.ZSCORE,
        timesignature.METHOD,
        plsr.METHOD,
        zeitzeiger.METHOD,
    )
}
AnyPredictor: TypeAlias = (
    timemachine.Ratios | timemachine.ZScores | timesignature.TimeSignature | plsr.Plsr | zeitzeiger.ZeitZeiger
)
