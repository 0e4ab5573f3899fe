"""The default ordering's tuned constants, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OrderingSettings:
    # The matrix that is searched
    pool: int = 1000  # the most variable features, among which the sinusoidal ones are sought
    narrow_pool: int = 300  # a second view: a strong cycle shows most cleanly in the very top features
    most_features: int = 5000  # beyond these, features add noise and time but no signal
    fewest_for_level: int = 50  # with fewer features, a sample's median may itself be rhythmic

    # The search
    sectors: int = 6  # of peak time, opposite peaks together: 2 h each, so that a line of features fills only one
    per_sector: int = 6  # features; few enough that a proteome's rhythms fill every sector
    rounds: int = 2  # more lets the chosen features and the angles drift together towards whatever else they share
    ring_rounds: int = 25  # of the alternating fit of a plane to a ring, which has converged by then
    same_plane: float = 0.93  # the mean squared cosine above which two planes count as one
    ring_weight: float = 0.2  # of a candidate's ring shape beside its features' fit: enough to break ties
    best_r2: float = 0.99  # caps a feature's fit, so that one perfect feature cannot carry a sector
    fit_floor: float = 0.05  # added before the log, so that one empty sector is costly but not fatal
    noise_floor: float = 0.05  # of a z-scored feature's variance; with few samples a fit can be exact by luck
    harmonic_ridge: float = 2.0  # samples' worth, holding the second harmonic back in small cohorts
    widest_log_likelihood: float = 60.0  # features share their noise, so their product overstates what they know

    # The verdict
    agreement: float = 1 / 12  # of a turn: two orderings this close are one
    fewest_supported: int = 8  # fewer samples can be put near a ring by chance
    largest_p: float = 0.02  # of the rotation test
    largest_hidden_p: float = 0.01  # stricter, since looking behind stronger factors is a second try
    largest_step: float = 0.47  # four batches at the corners of a square give 0.5, and six time points 0.25
    rival_turns: float = 0.4  # five or more batches fit two turns per cycle about as well as one
    rival_ramp: float = 0.7  # a true cycle's features follow a ramp about 0.6 as well
    least_hollow: float = 0.35  # a filled square reaches about 0.2
    most_dependence: float = 0.3  # of a removed factor on the angle; more means that it was part of a horseshoe
    most_tested: int = 200  # samples; more would only make the tests see trivial departures from normality

    # The verdict on markers, whose plane is fixed beforehand, so that a fainter ring counts
    marker_pattern_p: float = 0.01
    marker_ring_p: float = 0.05
    marker_least_hollow: float = 0.1
    marker_largest_step: float = 0.8
    marker_largest_gap: float = 0.3  # of a turn

    # Intervals
    warp: float = 1 / 48  # of a turn: the SD of the smooth stretching that an ordering cannot see in itself
    shift_to_sd: float = 1.5  # a median absolute move is two thirds of a normal SD


SETTINGS = OrderingSettings()
