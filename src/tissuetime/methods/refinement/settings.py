"""The default refinement's tuned constants, each with its reason.

Those on which a saved model's times depend are copied into it: see `course.Course`, `regression.Basis`, `assay.Assay`
and `refiner`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class RefinementSettings:
    """The constants for the hidden-time model, the regression, booked days and batches."""

    # The hidden-time model
    grid_points: int = 60  # finer than the genes can resolve
    margin: float = 0.25  # SDs of the reports by which the grid runs beyond them
    spline_pieces: int = 7  # about one for each day of the luteal window
    stiffness: float = 0.3  # the penalty on the splines' second differences, in samples' worth
    rounds: int = 20  # of expectation-maximisation; the likelihood is flat by then
    tail_dof: float = 10.0  # of the Student-t noise, so that one odd biopsy does not bend a curve

    # The regression of reported time on the genes; leave-one-out error chooses among these
    smooth_weights: tuple[float, ...] = (0, 0.5, 1.5)  # of the smooth terms beside the linear ones
    penalties: tuple[float, ...] = (0.1, 0.3, 1, 3, 10, 30, 100, 1e6)  # the last stands for using no gene

    # Splitting the residual variance between the genes and the reports
    gene_shares: tuple[float, ...] = (0.02, 0.05, 0.12, 0.27, 0.5, 0.73, 0.88, 0.95)  # evenly spaced in log odds
    tempering: float = 1.5  # divides their log likelihoods, as no real panel follows the model exactly
    most_for_split: int = 1000  # samples; more would not change it

    # Booked days
    tissue_shares: tuple[float, ...] = (0, 0.1, 0.25, 0.45, 0.6, 0.75)  # of the scatter; hidden times overstate more
    widest_scatter: float = 1.7  # times the days' variance, or the usual noise's; more could not be anchored
    least_spread: float = 0.5  # of the days, over the usual noise; with less, that noise is assumed
    least_slope: float = 0.005
    kept_factors: int = 2  # of the genes' covariance, which shrinkage leaves in place
    gain_for_each_gene: float = 2.0  # in log likelihood: the most that simulated straight-line panels gave by chance
    least_gain: float = 5.0
    curve_terms: float = 3.0  # the curves' error is about that of a quadratic

    # Batches and odd samples
    platform_distance: float = 4.0  # the squared Mahalanobis distance at which batches count as other platforms
    smallest_platform: int = 20  # samples; a smaller batch's offsets are too uncertain to keep
    asynchrony_multiple: float = 2.5  # times the distance from the cohort's median log misfit to its 85th percentile


SETTINGS = RefinementSettings()
