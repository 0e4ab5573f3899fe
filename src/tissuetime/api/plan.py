"""plan: how many times and replicates a study needs."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd

from tissuetime.api.options import Part
from tissuetime.api.result import Result
from tissuetime.api.verb import verb
from tissuetime.core import circle
from tissuetime.core.errors import about, require
from tissuetime.core.options import POSITIVE, Option, Options, Range
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.methods.planning.effect_sizes import EffectSizes
from tissuetime.methods.planning.power import Question, power_table, smallest_design
from tissuetime.report.planning import PlanFacts, plan_page
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.pilot import Pilot, Tests, read_pilot

_PROBABILITY = Range(0, 1, open=True)


@dataclass(frozen=True, eq=False)
class PlanOptions(Options):
    """The options of `plan`."""

    results: Annotated[
        EarlierSource | None,
        Option(
            "The results of rhythms on a pilot study.",
            typed_as=Path,
            python_type="result or path",
            recorded=False,
            results_with="rhythms.csv",
        ),
    ] = None
    _: KW_ONLY
    amplitude: Annotated[
        float | None, Option("Plan for a rhythm of this amplitude: half of trough to peak, in log2 units.", POSITIVE)
    ] = None
    noise: Annotated[
        float | None, Option("The SD of samples about the curve, in the same units. By default, the pilot's.", POSITIVE)
    ] = None
    power: Annotated[float, Option("The power that is wanted.", _PROBABILITY)] = 0.8
    alpha: Annotated[
        float | None,
        Option("Call a feature at this p. By default 0.05 for one $amplitude, and else at $fdr.", Range(1e-12, 0.5)),
    ] = None
    fdr: Annotated[float, Option("The false discovery rate at which a pilot's features are called.", _PROBABILITY)] = (
        0.05
    )
    shift: Annotated[
        float | None,
        Option(
            "The difference between groups to find: hours between their peaks. By default, 3 in 24.", Range(-1000, 1000)
        ),
    ] = None
    amplitude_ratio: Annotated[
        float, Option("The difference between groups to find: one's amplitude over the other's.", Range(0, 1000))
    ] = 1
    part: Part = None

    def check(self) -> None:
        """Refuse options that contradict each other."""
        require(
            self.results is not None or (self.amplitude and self.noise),
            f"Give the results of {spell_verb('rhythms')} on a pilot, or {spell('amplitude')} and {spell('noise')}.",
            option="noise" if self.amplitude else "amplitude",
        )
        require(self.amplitude or not self.noise, f"{spell('noise')} needs {spell('amplitude')}.", "amplitude")
        require(
            self.shift != 0 or self.amplitude_ratio != 1,
            f"With no {spell('shift')} and an {spell('amplitude_ratio')} of 1, the groups do not differ.",
            option="shift",
        )


class Plan(Result):
    """The result of `plan`."""

    @property
    def power(self) -> pd.DataFrame:
        """One row for each number of times and of replicates."""
        return self.tables["power"]


@verb(PlanOptions, always_saves=False)
def plan(options: PlanOptions, run: Run) -> Plan:
    """A result with `power`, for finding a rhythm and for finding a difference."""
    with about("results"):
        pilot = None if options.results is None else read_pilot(run, options.results, options.part)
    period = pilot.period if pilot else 24
    shift = period / 8 * (options.amplitude_ratio == 1) if options.shift is None else options.shift
    change = complex(options.amplitude_ratio * np.exp(1j * circle.to_angle(shift, period)))
    noise = options.noise or (pilot.noise if pilot and options.amplitude else None)
    if options.amplitude and noise:
        question = Question(EffectSizes.known(options.amplitude, noise), change, options.alpha or 0.05, options.fdr)
    else:
        assert pilot is not None
        question = _from_pilot(pilot, change, options)

    table = power_table(question)
    facts = PlanFacts(
        wanted_power=options.power,
        alpha=question.alpha,
        fdr=None if question.alpha else options.fdr,
        amplitude=options.amplitude,
        noise=noise,
        shift=shift,
        amplitude_ratio=options.amplitude_ratio,
        pilot_samples=pilot.samples if pilot else None,
        pilot_rhythmic=int(pilot.rhythms.is_called.sum()) if pilot else None,
        subjects_repeat=bool(pilot and pilot.subjects_repeat),
        for_rhythm=smallest_design(table, "power", options.power),
        for_difference=smallest_design(table, "difference_power", options.power),
    )
    return Plan(run, {"power": table}, partial(plan_page, table, facts), answer=facts)


def _from_pilot(pilot: Pilot, change: complex, options: PlanOptions) -> Question:
    require(
        pilot.rhythms.is_called.any(),
        f"The pilot has no rhythmic feature to plan for. Give the {spell('amplitude')} that would matter; the noise "
        f"is then the pilot's ({pilot.noise:.2g}).",
        option="amplitude",
    )

    def sizes(tests: Tests) -> EffectSizes:
        return EffectSizes.from_pilot(tests.p, tests.is_called, pilot.dof, tests.information)

    differences = sizes(pilot.differences) if pilot.differences else None
    return Question(sizes(pilot.rhythms), change, options.alpha, options.fdr, pilot.borrowed_dof, differences)
