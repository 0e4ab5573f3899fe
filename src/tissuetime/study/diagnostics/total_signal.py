"""Each sample's total signal: a level that all of its features share, from how much was loaded or sequenced."""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, group_means, observed_mean, observed_median, observed_sd, spread_by_level
from tissuetime.modelling.cosinor import cosinor

_MOST_FEATURES = 4000
_NEGLIGIBLE = 0.2  # of a steady feature's SD, in up to 48 samples: too little to move its test
_NOTICEABLE = 0.02  # log2 units of amplitude


def total_signal(values: Array, strata: Array) -> Array | None:
    """In log2: each sample's median over the steadier half of the features, so that rhythms do not move it.

    None if it is even. In a table that is normalised already, what is left is the features' own rhythms.
    """
    some = values[:, spread_by_level(values, most=_MOST_FEATURES)]
    if not some.size:
        return None
    # Differences between tissues or groups would hide which features are steady, so they are judged apart.
    levels = group_means(some, strata)
    within, scatter = _steady_median(some - levels[strata])
    between = _steady_median(levels - observed_mean(levels))[0][strata] if strata.max() else np.zeros(len(some))
    negligible = _NEGLIGIBLE * np.nanquantile(scatter, 0.25) * min(1, (48 / len(some)) ** 0.5)
    signal = within + between
    return None if signal.std() < negligible else np.asarray(signal - signal.mean())


def _steady_median(centred: Array) -> tuple[Array, Array]:
    """Each row's median over the steadier half of the columns, and each column's SD about that."""
    signal = np.nan_to_num(observed_median(centred, 1))
    for _ in range(3):
        scatter = observed_sd(centred - signal[:, None])
        signal = np.nan_to_num(observed_median(centred[:, scatter <= np.nanmedian(scatter)], 1))
    return signal, scatter


@dataclass(frozen=True)
class RhythmicSignal:
    """The total signal follows time, so normalising took a rhythm from every feature."""

    amplitude: float  # in log2 units
    peak_time: float
    p: float

    def __str__(self) -> str:
        return (
            f"The samples' total signal or depth follows time (amplitude {self.amplitude:.2f} log2 units, peak at "
            f"{self.peak_time:.1f} h, p = {self.p:.1g}). It was removed, and with it any rhythm that all features "
            "share."
        )


def rhythmic_signal(signal: Array, times: Array, period: float) -> RhythmicSignal | None:
    """None unless the total signal follows the cycle."""
    fit = cosinor(signal[:, None], times, period)
    found = RhythmicSignal(float(fit.amplitude[0]), float(fit.peak_time[0]), float(fit.p[0]))
    return found if found.p < 0.01 and found.amplitude > _NOTICEABLE else None
