"""The constants for fitting a cohort, each with its reason. Lengths of time are shares of the cycle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CohortSettings:
    """Priors on how a cohort was sampled and how noisy it is, and limits on the work."""

    most_effective: float = 100.0  # no cohort follows the model exactly, so none counts as more samples than this
    most_fitted: int = 500  # samples; the rest could add nothing to that

    # The prior on sampling designs. What the whole cycle leaves is shared evenly among the windows.
    whole_cycle_share: float = 0.5
    window_half_widths: tuple[float, ...] = (0, 2 / 24, 4 / 24, 6 / 24, 8 / 24)
    narrow_half_width: float = 2 / 24  # a stopped clock, with its noise, passes for a window of up to this
    window_edge: float = 0.75 / 24  # the SD of individuals' phases about their sampling times
    stray_share: float = 0.1  # of samples that lie outside their cohort's design

    noise_log_sd: float = 0.7  # a lab's noise variance is usually within a factor of two of the training data's
    # In another lab, the noise along the curves can be twice that across them, and would pass for a wider design.
    noise_along_curves: float = 2.0
    most_spread: float = 100.0  # rhythm over noise, in variance; clearer than this, the grid of times is too coarse
    rounds: int = 4  # of expectation-maximisation, which starts from each design's own mean
    most_sizes: int = 3  # of offset that are carried along; the cohort's mean rules out the others
    most_scenarios: int = 32  # that are kept: enough for each hour of the day, and a few amplitudes

    def effective(self, samples: int) -> float:
        """The effective sample size of a cohort of this many samples, which levels off at `most_effective`."""
        return samples / (1 + (samples - 1) / self.most_effective)


SETTINGS = CohortSettings()
