"""The default clock's tuned constants, each with its reason.

Those on which a saved model's times depend are not here but in the model: `profile.Ladder` and `model.Trust`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClockSettings:
    # Fitting the profile
    rounds: int = 6  # of reweighting; the fit has settled by then
    tail_dof: float = 5.0  # of the Student-t noise: real studies have a few wild samples
    subject_prior: float = 0.5  # a subject's effect is shrunk as if by this many samples at zero
    harmonic_ridge: float = 1.0  # holds the second harmonic at zero where there are few distinct times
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

    # The limit of misfit, beyond which a sample is unlike the training data
    misfit_over_median: float = 2.5  # held-out samples' misfit has a long tail
    misfit_over_rare: float = 1.2  # times its 95th percentile, so that few familiar samples are flagged

    # Learning a lab's offsets
    fewest_in_cohort: int = 20  # samples; the mean of fewer is too far from the mesor
    fewest_subjects: int = 4  # with fewer, offsets are the subjects' own
    fewest_timed: int = 3
    least_cycle_evidence: float = 0.03  # log likelihood per sample by which the whole cycle must beat every arc
    unevenness: float = 0.1**2  # the variance of mean (cos t, sin t) in a cohort that passes that check


SETTINGS = ClockSettings()
