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
from tissuetime.modelling.phase.likelihood import timeless_covariance
from tissuetime.modelling.phase.priors import Tissue, Variation, for_tissue
from tissuetime.modelling.phase.profile import Profile
from tissuetime.study import brain
from tissuetime.study.species import Species

Target: TypeAlias = Literal["melatonin", "clock", "zeitgeber", "other"]
_FEWEST_GENES = 4


class Trust(msgspec.Struct, frozen=True):
    """What held-out samples showed: the phase SD that calibrates each way of timing, in cycles, and how well they fit.

    A new lab's own phase error is not in these, and is added to them.
    """

    alone: float = 0.0
    in_cohort: float = 0.0
    with_draws: float = 0.0  # the error that more draws of one subject do not remove
    misfit_limit: float = 1e9  # for a sample that has every gene

    def __post_init__(self) -> None:
        if not (self.misfit_limit > 0 and all(0 <= sd < 1e6 for sd in (self.alone, self.in_cohort, self.with_draws))):
            raise ValueError("the measures of trust are out of range")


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
    timed: bool  # it was learnt from samples of known time
    misfit_limit: float  # a sample that fits worse is not from it
    foreign: bool  # its scatter is so large that it may not be what the model is for
    may_be_stopped: bool  # its samples all show one state of the clock, and are not known to be from one time
    share_alone: float = 0.0  # in files of format 2, the weight that a sample's posterior alone was given

    def __post_init__(self) -> None:
        if not (
            0 <= self.phase_sd < 3 and self.misfit_limit > 0 and self.amplitude >= 0 and 0 <= self.share_alone <= 1
        ):
            raise ValueError("a lab's measures are out of range")

    def for_later_samples(self) -> "Lab":
        """The lab without the prior that its cohort gave on times, since later samples may be from any time."""
        scenarios = msgspec.structs.replace(self.profile.scenarios, mean_times=None)
        return msgspec.structs.replace(self, profile=msgspec.structs.replace(self.profile, scenarios=scenarios))

    def suits(self, tissue: str, batch: str) -> bool:
        """Whether this tissue and batch match the lab's, ignoring case. An empty name matches any."""
        pairs = ((self.tissue, tissue), (self.batch, batch))
        return all(own.casefold() == given.casefold() for own, given in pairs if own and given)


class Clock(msgspec.Struct, frozen=True, tag_field="kind", tag="clock"):
    """A trained model that estimates a sample's time in the cycle from its features."""

    method: str
    period: float
    features: list[str]  # the panel first, then any that are needed only to normalise or by `borrowed`
    profile: Profile  # of the panel; for a published method it supplies the intervals and the misfit
    offsets: Array  # platforms x features
    predictor: AnyPredictor | None = None
    variation: Variation = Variation()
    labs: list[Lab] = []
    unsampled: tuple[float, float] | None = None  # the start and length of a long stretch with no training sample
    least_count: float = 0.0  # a gene of which a sample's depth promises fewer reads is left out of that sample
    trust: Trust = Trust()
    tuning: dict[str, float] = {}
    target: Target = "other"
    scale: Scale = Scale()  # of the training values
    species: Species | None = None  # of the training data, where their ids show it
    borrowed: "Clock | None" = None  # a bundled clock on this one's time zero, for samples unlike the training data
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
            and (self.borrowed is None or self._can_borrow(self.borrowed))
            and isinstance(self.predictor, self.record.predictor or type(None))
            and (self.predictor is None or self.predictor.fits(len(self.features), self.panel_size))
        )
        if not sound:
            raise ValueError("the model's parts do not agree")

    def _can_borrow(self, other: "Clock") -> bool:
        is_plain = other.borrowed is None and other.predictor is None and self.predictor is None
        return is_plain and other.period == self.period and set(other.features) <= set(self.features)

    def columns_of(self, other: "Clock") -> Array:
        """Where the features of a borrowed clock stand among this one's."""
        places = {feature: place for place, feature in enumerate(self.features)}
        return np.array([places[feature] for feature in other.features])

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
        by_share = int(np.ceil(self.record.least_share * self.features_read))
        return by_share if self.predictor else min(self.panel_size, max(_FEWEST_GENES, by_share))

    @property
    def features_read(self) -> int:
        """How many of the first features the clock's own method reads."""
        return len(self.features) if self.predictor else self.panel_size

    @property
    def needs(self) -> str:
        """What the clock requires of new data, in words for a message."""
        return spell_template(self.record.needs).format(fewest=self.fewest_features)

    def tissue(self, name: str) -> Tissue | None:
        """The training tissue of this name, whatever its case and punctuation."""
        key = _letters(name)
        return next((tissue for tissue in self.variation.tissues if key and key in map(_letters, tissue.names)), None)

    def priors(self, tissue: str) -> tuple[Profile, Variation]:
        """For a sample and for a cohort of this tissue, or of any if the model does not know it."""
        known = self.tissue(tissue)
        return (self.profile, self.variation) if known is None else for_tissue(self.profile, self.variation, known)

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
    def knows_brain(self) -> bool:
        """Whether the clock times brain in a way of its own, so that it matters which samples are brain."""
        return self.tissue(brain.TISSUE) is not None or (self.borrowed is not None and self.borrowed.knows_brain)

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
