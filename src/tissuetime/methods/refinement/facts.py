"""What a run of refine found, beside its tables."""

from dataclasses import dataclass

from tissuetime.methods.refinement.estimates import count_calls
from tissuetime.methods.refinement.refine import RefinedCohort, RefinementSetup


@dataclass(frozen=True)
class DisagreeingLabel:
    """A batch or group whose tissue is ahead of others with the same reported time, by `gap`."""

    column: str
    label: str
    gap: float


@dataclass(frozen=True, kw_only=True)
class RefinementFacts:
    """The settings and findings of a refinement, as summary.json holds them."""

    period: None = None  # time is a line
    time_zero: str
    unit: str
    genes: list[str]
    level: float
    reported: str
    call_limit: float
    noise_stated: bool
    reported_noise_sd: float
    genes_informative: bool
    noise_unclear: bool
    labels_disagree: DisagreeingLabel | None
    iterations: int | None
    converged: bool
    asynchrony_limit: float
    calls: dict[str, int]


def refinement_facts(refined: RefinedCohort, setup: RefinementSetup, time_zero: str, unit: str) -> RefinementFacts:
    """Collect what summary.json records of one refined cohort."""
    refiner, profiles, found = refined.model.refiner, refined.model.profiles, refined.disagreement
    return RefinementFacts(
        time_zero=time_zero,
        unit=unit,
        genes=refined.model.features,
        level=setup.level,
        reported="booked" if setup.booked else "estimated",
        call_limit=setup.call_limit,
        noise_stated=setup.noise is not None,
        reported_noise_sd=refiner.noise,
        genes_informative=refiner.informative,
        noise_unclear=refiner.doubt > 0.03 if refiner.booking is None else refiner.booking.belief < 0.8,
        labels_disagree=None if found is None else DisagreeingLabel(found.column, found.label, found.gap),
        iterations=refined.iterations,
        converged=refined.converged,
        asynchrony_limit=profiles.threshold if profiles else refiner.asynchrony_limit,
        calls=count_calls(refined.table),
    )
