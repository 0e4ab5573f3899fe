"""What is tested, and what counts as a rhythm."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """The thresholds that a feature must pass to be called rhythmic."""

    q: float = 0.05
    relative_amplitude: float = 0.0
    r2: float = 0.0
    period: float | None = None  # where the rule is for one

    def __str__(self) -> str:
        extra = f", relative amplitude at least {self.relative_amplitude:g} and R-squared at least {self.r2:g}"
        return f"q below {self.q:g}" + extra * bool(self.r2)


RULES = {"fdr": Rule(), "protect": Rule(0.05, 0.1, 0.1), "protect-12h": Rule(5e-4, 0.2, 0.6, 12)}


@dataclass(frozen=True)
class Criteria:
    """The user's choices that every method reads."""

    rule: Rule
    period: float = 24
    difference_q: float = 0.05
    level: float = 0.9  # of intervals
    periods: tuple[float, float] | None = None  # the shortest and longest to try
    harmonics: int = 1
    min_amplitude: float = 0.0  # the null hypothesis is that a wave is no larger

    @property
    def period_range(self) -> tuple[float, float] | None:
        """None unless each feature's own period is to be found."""
        return self.periods if self.periods and self.periods[0] < self.periods[1] else None
