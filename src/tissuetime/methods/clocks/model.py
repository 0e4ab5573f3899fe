"""A trained clock: plain numbers, as they stand in a model file."""

from typing import Literal, TypeAlias

import msgspec
import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.card import Card
from tissuetime.core.options import POSITIVE
from tissuetime.core.scale import Scale
from tissuetime.core.spelling import spell_template
from tissuetime.methods.clocks.method import ClockMethod
from tissuetime.methods.clocks.methods import METHODS, AnyPredictor
from tissuetime.modelling.phase.cohort import CohortSettings
from tissuetime.modelling.phase.likelihood import timeless_covariance
from tissuetime.modelling.phase.priors import Tissue, Variation
from tissuetime.modelling.phase.profile import Profile

Target: TypeAlias = Literal["melatonin", "clock", "zeitgeber", "other"]
_FEWEST_GENES = 4
_ALIKE, _TOO_WEAK, _RULED_OUT = 0.6, 0.35, 0.1  # a concentration, an amplitude, and what a 90% interval may leave out


class Trust(msgspec.Struct, frozen=True):
    """What held-out subjects showed about the model's errors, and how intervals follow from that."""

    levels: tuple[float, ...] = (0.5, 0.8, 0.9, 0.95, 0.99)
    spreads: tuple[float, ...] = (0, 0, 0, 0, 0)  # the blur that calibrates each level
    cohort_spreads: tuple[float, ...] | None = None  # the same for samples of a new cohort, from whole held-out studies
    cohort_widening: float = 1.15  # in their absence: a new lab's genes also follow the curves less well
    weak_widening: float = 0.5  # a cohort's blur is divided by its amplitude to this power, where that is below 1
    subject_spread: float = 0.0  # the error that more draws of one subject do not remove
    misfit_limit: float = 1e9  # for a sample that has every gene
    misfit_tail: float = 0.00135  # three SDs: the quantile by which that limit is loosened for fewer genes
    unlike_spread: float = 1 / 48  # of the cycle: the SD added at the limit, as another tissue may run to another phase
    widest_unlike: float = 1 / 3  # of the cycle: the half-width beyond which that alone does not widen an interval
    draws_apart: float = 1 / 6  # of the cycle: a draw this far from its subject's others prompts a check of the gaps
    draws_evidence: tuple[float, float] = (8, 2)  # the log likelihood that rejects the gaps: in all, and for each draw

    def __post_init__(self) -> None:
        spreads = (*self.spreads, *(self.cohort_spreads or self.spreads))
        if len(spreads) != 2 * len(self.levels) or not self.levels or not 0 < self.misfit_tail < 1:
            raise ValueError("the measures of trust do not agree")
        if not (self.misfit_limit > 0 and all(-1 <= spread < 1e6 for spread in (*spreads, self.subject_spread))):
            raise ValueError("the measures of trust are out of range")

    def spread(self, level: float) -> float:
        """The blur that calibrates intervals at this level, interpolated between the levels that were validated."""
        return float(np.interp(level, self.levels, self.spreads))

    def weakness(self, amplitude: float) -> float:
        """The factor by which a cohort's blur grows when its amplitude is below 1.

        A weak clock is less tightly held to the day, as the brain's regions are.
        """
        return float(np.clip(amplitude, 0.2, 1) ** -self.weak_widening)


class Lab(msgspec.Struct, frozen=True, kw_only=True):
    """What was learnt of one lab's samples of one tissue and batch, for timing them and its later ones."""

    tissue: str  # empty where none was named
    batch: str
    samples: int  # that it was learnt from
    genes: int  # that those had
    offsets: Array  # (features,): taken off the values first
    profile: Profile  # whose scenarios hold the uncertainty about those offsets
    amplitude: float
    concentration: float  # of its samples' times: 0 if spread evenly, 1 if all alike
    phase_sd: float  # of the cycle: the uncertainty about the phase of its whole clock
    novelty: float  # from 0, where its offsets are within the noise, to 1
    timed: bool  # it was learnt from samples of known time
    misfit_limit: float  # a sample that fits worse is not from it
    foreign: bool  # its offsets or its scatter are so large that it may not be what the model is for

    def __post_init__(self) -> None:
        if not (0 <= self.phase_sd < 1 and self.misfit_limit > 0 and self.amplitude >= 0):
            raise ValueError("a lab's measures are out of range")

    @property
    def may_be_stopped(self) -> bool:
        """Whether the lab's untimed samples are all alike, and their mean leaves open a clock too weak to read."""
        scenarios = self.profile.scenarios
        too_weak = scenarios.weights[scenarios.amplitudes < _TOO_WEAK].sum()
        return bool(not self.timed and self.concentration > _ALIKE and too_weak > _RULED_OUT)

    def suits(self, tissue: str, batch: str) -> bool:
        """Whether this tissue and batch match the lab's, ignoring case. An empty name matches any."""
        pairs = ((self.tissue, tissue), (self.batch, batch))
        return all(own.casefold() == given.casefold() for own, given in pairs if own and given)


class Clock(msgspec.Struct, frozen=True, tag_field="kind", tag="clock"):
    """A trained model that estimates a sample's time in the cycle from its features."""

    method: str
    period: float
    features: list[str]  # the panel first, then any that are needed only to normalise
    profile: Profile  # of the panel; for a published method it supplies the intervals and the misfit
    offsets: Array  # platforms x features
    predictor: AnyPredictor | None = None
    variation: Variation = Variation()
    cohort: CohortSettings = CohortSettings()
    labs: list[Lab] = []
    unsampled: tuple[float, float] | None = None  # the start and length of a long stretch with no training sample
    least_count: float = 0.0  # a gene of which a sample's depth promises fewer reads is left out of that sample
    trust: Trust = Trust()
    tuning: dict[str, float] = {}
    target: Target = "other"
    scale: Scale = Scale()  # of the training values
    card: Card = Card()

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"there is no method '{self.method[:40]}'")
        sound = (
            self.period in POSITIVE
            and 2 <= self.panel_size <= len(self.features)
            and self.offsets.ndim == 2
            and self.offsets.shape[1] == len(self.features)
            and all(lab.offsets.shape == (len(self.features),) for lab in self.labs)
            and all(lab.profile.mesor.shape == (self.panel_size,) for lab in self.labs)
            and all(
                tissue.offsets.shape == (self.panel_size,) and tissue.amplitude > 0 for tissue in self.variation.tissues
            )
            and isinstance(self.predictor, self.record.predictor or type(None))
            and (self.predictor is None or self.predictor.fits(len(self.features), self.panel_size))
        )
        if not sound:
            raise ValueError("the model's parts do not agree")

    @property
    def record(self) -> ClockMethod:
        """The record of the method that the clock was trained with."""
        return METHODS[self.method]

    @property
    def panel_size(self) -> int:
        """The number of features that predict time. They come first in `features`."""
        return len(self.profile.mesor)

    @property
    def fewest_features(self) -> int:
        """The least number of the model's features that a sample must have in order to be timed."""
        by_share = int(np.ceil(self.record.least_share * len(self.features)))
        return by_share if self.predictor else min(self.panel_size, max(_FEWEST_GENES, by_share))

    @property
    def needs(self) -> str:
        """What the clock requires of new data, in words for a message."""
        return spell_template(self.record.needs).format(fewest=self.fewest_features)

    def tissue(self, name: str) -> Tissue | None:
        """The training tissue of this name, whatever its case and punctuation."""
        key = _letters(name)
        return next((tissue for tissue in self.variation.tissues if key and key in map(_letters, tissue.names)), None)

    # What preparation asks of a model

    @property
    def levels(self) -> Array:
        """The mesor of each gene of the panel, in log2."""
        return self.profile.mesor

    @property
    def scatter(self) -> float:
        """The root mean square of the panel's SDs about their mesors, rhythm included, in log2."""
        return float(np.sqrt(np.diag(timeless_covariance(self.profile)).mean()))

    @property
    def uses_level(self) -> bool:
        """Whether a sample's overall level affects its estimated time."""
        return self.record.uses_level

    @property
    def tied_to_assay(self) -> bool:
        """Always false: a clock can be applied to values from another assay."""
        return False

    @property
    def reference_gene(self) -> None:
        """Always None: a clock does not normalise to a reference gene."""
        return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()
