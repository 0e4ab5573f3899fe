"""What the default refinement learns, as it stands in a model file."""

import msgspec
import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.methods.refinement.course import Course
from tissuetime.methods.refinement.regression import Basis


class Widening(msgspec.Struct, frozen=True):
    """How a sample's own fit bears on its variance."""

    spread_share: float = 0.25  # of the variance, which follows the width of the sample's posterior on the course
    tolerated_misfit: float = 1.5  # times the typical misfit; beyond it, the variance grows in proportion
    doubt_weight: float = 0.75  # of the uncertainty about the genes' share, in a blended time's variance
    asynchrony_tail: float = 1e-4  # the share of normal samples that may be called asynchronous

    def __post_init__(self) -> None:
        shares = (self.spread_share, self.doubt_weight, self.asynchrony_tail)
        if not (all(0 <= share <= 1 for share in shares) and self.tolerated_misfit > 0):
            raise ValueError("the widening is out of range")


class Booking(msgspec.Struct, frozen=True):
    """What a refiner keeps when days were booked. The genes' own time is the regression's, with shrinkage undone."""

    mean: float  # of the booked days
    variance: float
    predicted_mean: float
    slope: float  # of the regression's predictions on the booked days
    belief: float  # that the tissue departs from its day at all, and that the genes do not merely share an error
    unresolved_share: float  # of the genes' scatter, that may be the tissue's own even without that belief
    curve_variance: float  # of a time, from the error in the curves
    widening: float = 1.15  # of the variance, as no real panel follows the model exactly

    def __post_init__(self) -> None:
        positive = (self.variance, self.slope, self.widening)
        shares = (self.belief, self.unresolved_share)
        in_range = all(0 < size < 1e30 for size in positive) and all(0 <= share <= 1 for share in shares)
        if not (in_range and 0 <= self.curve_variance < 1e30):
            raise ValueError("the booking is out of range")


class Refiner(msgspec.Struct, frozen=True):
    """The fitted default refinement: the genes' scaling and course, the regression's weights, and the variances."""

    means: Array
    sds: Array
    course: Course
    platforms: Array  # the offsets of batches that stand far apart, such as those with other primers
    weights: Array  # of the basis's terms
    gene_variance: float  # of a time from the genes alone, for a typical sample
    caution: float  # intervals take that variance to be this many times larger
    typical_spread: float  # the course's posterior variance for such a sample
    noise: float  # SD between true and reported times
    doubt: float  # variance of the genes' share, which widens intervals where the noise is poorly known
    informative: bool  # the genes predict the reports better than chance would
    typical_misfit: float
    asynchrony_limit: float
    basis: Basis = Basis()
    widening: Widening = Widening()
    booking: Booking | None = None  # none where the reports were estimates
    origin_variance: float = 0.0  # shared by all times: from groups whose labels disagree, or offsets that were learnt

    def __post_init__(self) -> None:
        genes = len(self.course.covariance)
        terms = self.basis.design(self.course, np.zeros((1, genes))).shape[1:]
        if not (
            self.means.shape == self.sds.shape == self.platforms.shape[1:] == (genes,) and self.weights.shape == terms
        ):
            raise ValueError("the refiner's arrays do not agree in shape")
        positive = (self.gene_variance, self.caution, self.typical_spread, self.typical_misfit, self.asynchrony_limit)
        at_least_zero = 0 <= self.noise < 1e15 and 0 <= self.origin_variance < 1e30
        if not (all(0 < number < 1e30 for number in positive) and at_least_zero and 0 <= self.doubt <= 1):
            raise ValueError("the refiner's variances are out of range")
