"""A model of time on a line, as it stands in a model file."""

import msgspec
import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.card import Card
from tissuetime.core.scale import Scale
from tissuetime.methods.refinement.assay import Assay
from tissuetime.methods.refinement.endotime import Profiles
from tissuetime.methods.refinement.methods import METHODS, RefinementMethod
from tissuetime.methods.refinement.refiner import Refiner


class Timeline(msgspec.Struct, frozen=True, tag_field="kind", tag="timeline"):
    """A trained model that estimates a sample's time on a line, such as the day of the luteal phase."""

    method: str
    features: list[str]
    refiner: Refiner  # for EndoTime it supplies the intervals
    profiles: Profiles | None = None
    scale: Scale = Scale()  # of the training values
    reference_gene: str | None = None
    card: Card = Card()
    assay: Assay = Assay()
    call_limit: float = 1.5  # the shift beyond which a sample is early or late
    is_calibrated: bool = False  # its one platform holds the offsets of another lab than that of its training data

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"there is no method '{self.method[:40]}'")
        if (self.profiles is None) != (self.record.fit is None):
            raise ValueError("the model's parts do not suit its method")
        counts = {
            len(self.features),
            len(self.refiner.means),
            len(self.profiles.lowest if self.profiles else self.features),
        }
        if len(counts) > 1 or (self.refiner.sds <= 0).any() or not self.call_limit > 0:
            raise ValueError("the model's parts do not agree")

    @property
    def record(self) -> RefinementMethod:
        """The record of the method that the model was fitted with."""
        return METHODS[self.method]

    @property
    def period(self) -> None:
        """Always None: time on a line does not repeat."""
        return None

    @property
    def panel_size(self) -> int:
        """The number of genes that predict time, which is all of the model's features."""
        return len(self.features)

    @property
    def fewest_features(self) -> int:
        """The least number of genes that a sample must have in order to be timed: half, rounded up."""
        return -(-len(self.features) // 2)

    @property
    def needs(self) -> str:
        """What the model requires of new data, in words for a message."""
        return (
            f"one sample on the {self.scale.name} scale, with at least {self.fewest_features} of its genes; or a "
            "cohort from another platform"
        )

    # What preparation asks of a model

    @property
    def levels(self) -> Array:
        """Each gene's mean in the training data, in log2."""
        return self.refiner.means

    @property
    def scatter(self) -> float:
        """The median of the genes' SDs in the training data, in log2."""
        return float(np.median(self.refiner.sds))

    @property
    def uses_level(self) -> bool:
        """Always true: a sample's overall level affects its estimated time."""
        return True

    @property
    def tied_to_assay(self) -> bool:
        """Always true: the model reads absolute levels, which another assay would shift."""
        return True

    @property
    def knows_brain(self) -> bool:
        """Always false: a model of time on a line knows one tissue."""
        return False

    @property
    def least_count(self) -> float:
        """Always zero: no gene is left out of a sample for having too few reads."""
        return 0.0
