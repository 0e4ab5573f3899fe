"""The clock of each tissue of each group, as its samples are read, and the posterior over each sample's time."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tissuetime.core.arrays import Array, codes, groups_of, ratio
from tissuetime.core.circle import TURN
from tissuetime.core.posterior import circle_grid, normalise
from tissuetime.methods.assessment.template import Readings
from tissuetime.modelling.phase.curves import waves_at
from tissuetime.study.study import Study

SHIFTS = circle_grid(1, 48)
_MEDIAN_CHI_SQUARE, _BY_CHANCE = special.chdtri(2, [0.5, 0.001])  # on two degrees of freedom


@dataclass(frozen=True)
class Strata:
    """For each sample, the clock of its stratum."""

    amplitude: Array  # complex: its size, and how far it is ahead of the labels
    noise: Array  # the variance of the readings, over that which independent features would give
    tissue_noise: Array  # the same over all groups of the tissue


def fit_strata(study: Study, readings: Readings, teach: Array) -> Strata:
    """From the `teach` samples. Noise is measured by medians, so that a few wrong labels do not hide one another."""
    projection, cycles = readings.projection, np.nan_to_num(study.angles) / TURN
    amplitude = np.zeros(len(study), complex)
    for rows in groups_of(study.strata):
        if len(taught := rows[teach[rows]]) > 1:
            amplitude[rows] = projection.take(taught).at_times(cycles[taught], SHIFTS).best()
    amplitude *= (amplitude * readings.expected.conj()).real >= 0

    fitted = np.abs(amplitude)[:, None] * waves_at(cycles + np.angle(amplitude) / TURN, 1)
    explained = 2 * projection.scores - np.einsum("swv,sv->sw", projection.information, fitted)
    squared_distances = 2 * projection.best_fit() - (fitted * explained).sum(axis=1)

    def noise_in(labels: Array) -> Array:
        medians = [
            np.median(squared_distances[rows[teach[rows]]]) if teach[rows].any() else 1e6 for rows in groups_of(labels)
        ]
        return np.asarray(np.maximum(medians, 1e-6)[codes(labels)] / _MEDIAN_CHI_SQUARE)

    tissue_noise = noise_in(study.tissues)
    noise = np.maximum(noise_in(study.strata), tissue_noise)
    # An amplitude that chance could give must not contradict a label, so it is shrunk by that much.
    information = np.bincount(study.strata, teach * np.einsum("sww->s", projection.information) / 2)[study.strata]
    chi_square = np.abs(amplitude) ** 2 * information / noise
    return Strata(amplitude * np.clip(1 - ratio(_BY_CHANCE, chi_square, 1.0), 1e-3, 1), noise, tissue_noise)


def posterior(readings: Readings, strata: Strata) -> Array:
    """Over each sample's time on the reference group's clock. Shape: (samples, grid)."""
    projection = readings.projection.over(strata.noise)
    # Where no rhythm is seen, the slightest amplitude still gives the posterior a direction.
    amplitudes = np.maximum(np.abs(strata.amplitude), 1e-3)
    return normalise(projection.log_likelihood(amplitudes[:, None]))[0]
