"""The default clock's tuned constants, each with its reason.

Those on which a saved model's times depend are not here but in the model, as `MixtureGrid` and `Variation`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClockSettings:
    """The constants for fitting the profile, choosing genes, pooling studies and validating a clock."""

    # Fitting the profile
    rounds: int = 6  # of reweighting; the fit has settled by then
    tail_dof: float = 5.0  # of the Student-t noise: real studies have a few wild samples
    subject_prior: float = 0.5  # a subject's effect is shrunk as if by this many samples at zero
    harmonic_ridge: float = 1.0  # holds the second harmonic at zero where there are few distinct times
    largest_gap: float = 1 / 3  # of the cycle; across a longer stretch with no sample, the curves are a guess
    second_harmonic_variance: float = 0.05  # beside the first harmonic's, in real rhythms
    most_factors: int = 10  # shared by the genes' noise; more cannot be learnt from a few hundred samples
    most_sample_covariance: float = 0.7  # the weight of the raw covariance, however many samples there are
    variance_prior: int = 4  # samples' worth of the typical variance, so that no gene seems exact by luck

    # Choosing genes
    keep_all_up_to: int = 60  # a panel this small was chosen by someone already
    fewest_genes: int = 20  # enough that a few can be missing in new data
    usual_genes: int = 40  # beyond this, genes are added only while time is still uncertain
    most_genes: int = 100  # beyond this, their covariance is poorly known
    enough_certainty: float = 0.05  # the variance of (cos t, sin t) that is good enough: about an hour
    platform_variance: float = 0.2  # log2 units squared: a rhythm smaller than a platform's offsets does not travel

    least_count: float = 3.0  # reads expected of a gene; with fewer, counting noise is larger than most rhythms

    # The limit of misfit, beyond which a sample is unlike the training data
    misfit_over_median: float = 2.5  # held-out samples' misfit has a long tail
    misfit_over_rare: float = 1.2  # times its 95th percentile, so that few familiar samples are flagged
    clear_certainty: float = 0.9  # the length of a posterior's mean, above which it is clear in spite of a misfit

    # Cohorts
    most_scatter: float = 12.0  # times the training noise; labs and platforms alone do not explain more
    misfit_in_cohort: float = 3.0  # times its cohort's median; a sample that fits worse is timed alone
    # Groups that nobody named are split apart only if they differ by both of these, in mean square:
    split_over_noise: float = 3.0  # times their own scatter, which is more than people differ by
    split_over_offsets: float = 0.35  # times the offsets between labs, which is more than a gene's own rhythm gives

    # How studies and tissues differ
    group_rounds: int = 3  # of fitting the curves and the groups' effects in turn; more change nothing
    group_noise_prior: float = 20.0  # degrees of freedom that hold a small group's noise near the others'
    group_shift_sd: float = 2 / 24  # of the cycle: holds a group's shift at zero where its times cannot show one
    amplitude_sd: float = 0.6  # likewise holds its amplitude at the usual one
    least_amplitude: float = 0.05  # a group is never fitted with its clock upside down
    single_amplitudes: tuple[float, ...] = (0, 0.25, 0.6, 1, 1.6)  # enough for one sample, which says little of it
    amplitude_link_width: float = 0.4  # in logs: groups this near in amplitude share levels, as brain regions do
    amplitude_link_prior: float = 0.25  # groups' worth of no such link, for an amplitude that no group is near
    stretch: float = 0.2  # the weight, among offsets, of a stretch of all levels, as between arrays and sequencing
    gene_variance_prior: float = 2.0  # groups' worth of the typical offset, for a gene that few groups have
    covariance_rounds: int = 5  # of expectation-maximisation over the genes that some groups lack
    most_platforms: int = 8  # up to this many groups are remembered one by one, as platforms that may come again

    # Validation
    time_left_by_batches: float = 0.5  # of the times' variance; batches that leave less tell a sample's time
    fewest_held_out_times: int = 4  # with fewer, what is left when one is held out cannot be fitted


SETTINGS = ClockSettings()
