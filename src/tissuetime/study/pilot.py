"""What the results of rhythms say as a pilot for a larger study."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.errors import require
from tissuetime.core.record import Run
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.study.earlier import EarlierSource, open_earlier, whole_run
from tissuetime.study.feature_lists import rows_of_part


@dataclass(frozen=True)
class Tests:
    """The p-values of the features that were tested, and how much the samples could say."""

    p: Array
    is_called: Array
    information: float  # in evenly timed samples


@dataclass(frozen=True)
class Pilot:
    """With groups, its rhythms are those of all groups together."""

    rhythms: Tests
    differences: Tests | None  # where two groups were seen to differ
    samples: int
    dof: float  # of the typical feature's variance
    borrowed_dof: float  # the part of that which came from the other features
    noise: float  # the median SD of the features about their curves
    period: float
    subjects_repeat: bool


def read_pilot(run: Run, results: EarlierSource, part: str | None) -> Pilot:
    """Of one part, where each was analysed alone."""
    table = open_earlier(run, whole_run(results), "rhythms")
    require(
        table.facts.verb == "rhythms", f"{table.name}: give the results of {spell_verb('rhythms')}, with their summary."
    )
    rows, facts = rows_of_part(table, part)
    require(not facts.naive, f"{table.name}: a naive count is not evidence of rhythm, so no plan can rest on it.")
    plain = not facts.period_range and facts.harmonics == 1 and not facts.min_amplitude
    require(
        plain and table.facts.options.get("method") != "jtk",
        f"{table.name}: a plan is for one cosine of one period. Run the pilot without JTK, {spell('period_range')}, "
        f"{spell('harmonics')}, {spell('damping')} or {spell('min_amplitude')}.",
    )
    p, period = table.numbers("p"), facts.period or 24
    require((rows := rows & ~np.isnan(p)).any(), f"{table.name}: no feature was tested.")

    samples = open_earlier(run, whole_run(results), "tested_samples")
    own = np.flatnonzero(rows_of_part(samples, part)[0])
    own = own[np.unique(samples.numbers("unit")[own], return_index=True)[1]]  # repeated measurements count once
    times, groups = samples.numbers("time")[own], samples.text("group", required=False)[own]
    plain_dof = max(len(times) - 2 - max(len(facts.groups or ()), 1), 1)

    differences = None
    if len(facts.groups or ()) == 2 and "differences.csv" in table.facts.files:
        compared = open_earlier(run, whole_run(results), "differences")
        chosen = rows_of_part(compared, part)[0] & ~np.isnan(compared.numbers("p"))
        information = 1 / sum(1 / _information(times[groups == name], period) for name in groups.unique())
        is_called = compared.numbers("q")[chosen] < 0.05
        # With no call at all, a projection would only magnify noise.
        differences = Tests(compared.numbers("p")[chosen], is_called, information) if is_called.any() else None

    r2 = np.clip(table.numbers("r2")[rows], 1e-9, 1)
    noise = table.numbers("amplitude")[rows] * np.sqrt(_information(times, period) / 2 * (1 - r2) / r2 / plain_dof)
    return Pilot(
        Tests(p[rows], table.truths("rhythmic")[rows], _information(times, period)),
        differences,
        samples=len(times),
        dof=facts.dof or plain_dof,
        borrowed_dof=max((facts.dof or 0) - plain_dof, 0),
        noise=float(np.nanmedian(noise)),
        period=period,
        subjects_repeat=facts.subjects_repeat,
    )


def _information(times: Array, period: float) -> float:
    """The number of evenly timed samples that would say as much about a wave whose peak could be at any time."""
    return len(times) * (1 - circle.concentration(times, period) ** 2)
