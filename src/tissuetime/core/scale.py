"""What a table's values are. `preparation.scale` decides it, and a model keeps that of its training data."""

from typing import Literal, TypeAlias

import msgspec

ScaleName: TypeAlias = Literal["log", "ln", "log10", "linear", "counts", "ct", "delta-ct", "mixed"]
Zeros: TypeAlias = Literal["values", "gaps", "troughs"]

Z_SCORES = "each feature has been z-scored, so amplitudes are in SDs and not in log2 units"
_TREATMENTS = {
    "log": "log2 values, used as they are",
    "ln": "natural logs, converted to log2",
    "log10": "log10 values, converted to log2",
    "linear": "linear values, converted to log2",
    "counts": "read counts, normalised for depth and converted to log2",
    "ct": "Ct values, negated so that higher means more",
    "delta-ct": "delta-Ct values, negated so that higher means more",
    "mixed": "values of several kinds, each converted to log2",
}


class Scale(msgspec.Struct, frozen=True):
    """The scale on which values were given, such as counts or log2, and how their zeros are treated."""

    name: ScaleName = "log"
    zeros: Zeros = "values"  # a zero is a measurement, stands for a missing one, or lies below detection
    sign_known: bool = True  # false for a small panel that could as well be delta-Ct, in which higher means less
    pseudocount: float = 0.5  # added to counts that are converted one sample at a time
    reason: str = ""

    def __post_init__(self) -> None:
        if not self.pseudocount > 0:
            raise ValueError("the pseudocount must be positive")

    @property
    def is_logged(self) -> bool:
        """Whether the values were given on a logarithmic scale, which includes qPCR cycles."""
        return self.name not in ("linear", "counts")

    @property
    def is_cycles(self) -> bool:
        """Whether the values are qPCR cycles, which fall as expression rises."""
        return self.name in ("ct", "delta-ct")

    def __str__(self) -> str:
        return f"{_TREATMENTS[self.name]} ({self.reason})" if self.reason else _TREATMENTS[self.name]
