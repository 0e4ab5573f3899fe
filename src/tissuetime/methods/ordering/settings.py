"""The default ordering's tuned constants, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OrderingSettings:
    """The constants for the search, for placing samples, for the verdict and for the intervals."""

    # The matrix that is searched
    pool: int = 500  # the most variable features, in which the cycle is sought
    fewest_for_level: int = 50  # with fewer features, a sample's median may itself be rhythmic
    filling_rounds: int = 3  # of components and the gaps that they fill

    # Candidate rings
    most_components: int = 6
    ring_rounds: int = 25  # of the alternating fit of a plane to a ring, which has converged by then
    same_plane: float = 0.93  # the mean squared cosine above which two planes count as one

    # Curves, and the samples' places on them
    sectors: int = 6  # of peak time, opposite peaks together: 2 h each, so that a line of features fills only one
    per_sector: int = 6  # features; few enough that a proteome's rhythms fill every sector
    rounds: int = 2  # more lets the chosen features and the angles drift together towards whatever else they share
    noise_floor: float = 0.05  # of a z-scored feature's variance; with few samples a fit can be exact by luck
    harmonic_ridge: float = 2.0  # samples' worth, holding the second harmonic back in small cohorts
    shared_noise: float = 0.5  # the weight of the features' measured covariance against its diagonal
    most_nuisances: int = 4  # factors besides the cycle that are set aside, or checked for leaks
    most_dependence: float = 0.5  # of such a factor on the angle; more, and it may be part of an open curve

    # A candidate's merit
    fit_floor: float = 0.05  # added before the log, so that one empty sector is costly but not fatal
    crowd: int = 150  # features; a batch moves this many alike, where a clock moves a few far more than the rest
    crowd_weight: float = 0.5
    start_weight: float = 0.25  # of the ring that a candidate began as, beside the one that its features then draw
    heaps_weight: float = 2.0  # clusters make the thinnest rings of all
    shape_samples: float = 50.0  # with so many, the ring's shape weighs as much as its features' fit

    # The verdict
    agreement: float = 1 / 12  # of a turn: two orderings this close are one
    fewest_supported: int = 8  # fewer samples can be put near a ring by chance
    most_tested: int = 200  # samples; more would only make the test see trivial departures from its null
    largest_p: float = 0.02
    least_closure: float = 0.065  # lines, arcs and clusters give 0.03 to 0.06, and cycles 0.07 to 0.28
    faint_component: float = 0.03  # of the cycle's variance: a component this weak counts half towards an opening

    # The verdict on markers
    fewest_with_markers: int = 6  # samples
    largest_pattern_p: float = 0.01
    least_pattern_share: float = 0.15  # where the clock is broken, its genes still share about 0.1 of their variance
    fewest_for_pattern: int = 6  # markers; fewer must show a ring
    same_cycle: float = 1 / 8  # of a turn: orderings found in different ways that are this close follow one cycle
    clean_ring: float = 0.5  # its hollowness; a fainter ring places its samples no better than markers do
    one_moment: float = 0.8  # the concentration of samples from about 8 h of the day
    open_loop: float = 0.5  # and that of samples from 14 h, which is assumed of any loop that is not closed

    # Intervals
    phase_sd: float = 1 / 30  # of a turn: a subject's own phase, and smooth stretching, which no ordering can see
    odds_of_no_rhythm: float = 0.05  # in a sample, before its values are seen

    # Tests of rhythm
    plain_leak: float = 0.1  # of a typical feature's wave: where other factors leave less, they have made the wave


SETTINGS = OrderingSettings()
