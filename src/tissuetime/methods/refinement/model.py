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
        return METHODS[self.method]

    @property
    def period(self) -> None:
        return None

    @property
    def panel_size(self) -> int:
        return len(self.features)

    @property
    def fewest_features(self) -> int:
        return -(-len(self.features) // 2)

    @property
    def needs(self) -> str:
        return (
            f"one sample on the {self.scale.name} scale, with at least {self.fewest_features} of its genes; or a "
            "cohort from another platform"
        )

    # What preparation asks of a model

    @property
    def levels(self) -> Array:
        return self.refiner.means

    @property
    def scatter(self) -> float:
        return float(np.median(self.refiner.sds))

    @property
    def uses_level(self) -> bool:
        return True

    @property
    def tied_to_assay(self) -> bool:
        return True

    @property
    def least_count(self) -> float:
        return 0.0
