"""How much of each sample was loaded: a level that all of its features share, which is not biology."""

from dataclasses import replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, observed_mean, observed_median, observed_sd
from tissuetime.core.curves import harmonic_design, least_squares
from tissuetime.core.dataset import Dataset
from tissuetime.core.record import Run
from tissuetime.core.statistics import f_test
from tissuetime.preparation.scale import SMALLEST_TABLE

_MOST_FEATURES = 4000
_NEGLIGIBLE = 0.2  # of a steady feature's SD, in up to 48 samples: too little to move its test
_NOTICEABLE = 0.02  # log2 units of amplitude


def loadings(values: Array) -> Array:
    """Each sample's median over the steadier half of the well-measured features, so that rhythms do not move it."""
    measured = (~np.isnan(values)).mean(axis=0)
    varied = np.fmax.reduce(values) > np.fmin.reduce(values)
    places = np.flatnonzero(varied & (measured >= min(0.9, np.quantile(measured, 0.75))))
    if not len(places):
        return np.zeros(len(values))
    # Chosen by level, so that the order of the features is no matter.
    places = places[np.argsort(-observed_mean(values[:, places]), kind="stable")]
    centred = values[:, places[:: -(-len(places) // _MOST_FEATURES)]]
    centred = centred - observed_mean(centred)
    loading = np.nan_to_num(observed_median(centred, 1))
    for _ in range(3):
        scatter = observed_sd(centred - loading[:, None])
        loading = np.nan_to_num(observed_median(centred[:, scatter <= np.median(scatter)], 1))
    return np.asarray(loading - loading.mean())


def normalised(run: Run, data: Dataset, wanted: bool) -> tuple[Dataset, Array | None]:
    """The values without their loading, and that loading. Counts have lost theirs already."""
    if data.depths is not None:
        return data, np.log2(data.depths)
    if not wanted:
        return data, None
    if (~np.isnan(data.values).all(axis=0)).sum() < SMALLEST_TABLE:
        run.decide(f"Not normalised for loading: in a panel of under {SMALLEST_TABLE} features, all may move together.")
        return data, None
    loading = loadings(data.values)
    # In a table that is normalised already, what is left is the features' own rhythms, and is best left in.
    scatter = observed_sd(data.values[:, :: -(-data.values.shape[1] // _MOST_FEATURES)] - loading[:, None])
    if loading.std() < _NEGLIGIBLE * np.quantile(np.nan_to_num(scatter), 0.25) * min(1, (48 / len(loading)) ** 0.5):
        run.decide("The samples' loading is even, so the values are used as they are.")
        return data, None
    run.decide(
        f"Normalised for loading, which spans {np.ptp(loading):.2f} log2 units between samples. Add --normalise none "
        "if most features are expected to move together."
    )
    return replace(data, values=data.values - loading[:, None]), loading


def loading_rhythm(loading: Array, times: Array, period: float) -> list[str]:
    """A sentence, if the loading that was removed follows the cycle."""
    fit = least_squares(harmonic_design(times, period), loading[:, None])
    waves, total = fit.coefficients[1:, 0], np.nansum((loading - observed_mean(loading)) ** 2)
    p = f_test(np.array([total]), fit.residual_squares, fit.rank - 1, fit.residual_dof)[0]
    if not (p < 0.01 and np.linalg.norm(waves) > _NOTICEABLE):
        return []
    return [
        f"The samples' loading or depth follows time (amplitude {np.linalg.norm(waves):.2f} log2 units, peak at "
        f"{float(circle.to_time(waves, period)):.1f} h, p = {p:.1g}). It was removed, and with it any rhythm that all "
        "features share."
    ]
