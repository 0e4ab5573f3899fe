"""A cycle, found blind or from markers, with the samples placed on it."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.search import GRID_DESIGN, RIDGE, mean_angles, refitted_angles, search
from tissuetime.methods.ordering.selection import select_features
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design


@dataclass(frozen=True)
class Cycle:
    """Each sample's angle in radians and point in the cycle's plane, with the features that placed it."""

    angles: Array
    plane: Array  # (samples, 2); a perfect ring has radius root 2
    scores: Array  # the features that it was sought in, at unit length
    from_markers: bool

    def turned(self, turn: circle.Alignment) -> "Cycle":
        """The same cycle with another origin and direction."""
        return replace(self, angles=turn(self.angles), plane=turned_plane(self.plane, turn))


def turned_plane(plane: Array, turn: circle.Alignment) -> Array:
    """The points rotated, and perhaps reflected, about the centre. Shapes: (samples, 2) in and out."""
    radius = np.linalg.norm(plane, axis=1, keepdims=True)
    return np.asarray(circle.to_point(turn(circle.to_time(plane, TURN)), TURN) * radius)


def disagreement(first: Array, second: Array) -> float:
    """The mean distance between two orderings after the best alignment, in turns."""
    return circle.alignments(first, second, TURN)[0][0] / TURN


def find(data: Prepared, markers: Markers | None) -> Cycle | None:
    """The cycle found from the markers if there are any, or else blind. None where the data allow no cycle."""
    return _blind(data) if markers is None else _from_markers(data, markers)


def _blind(data: Prepared) -> Cycle | None:
    if (found := search(data)) is None:
        return None
    scores, angles = data.scores(), found.angles
    if (factors := _stronger_factors(scores, angles)).size:
        data = data.features(np.arange(scores.shape[1])).without(factors)
        scores = data.scores()
        angles = placed(scores, data.design, angles)[0]  # the search's angles still hold some of those factors
    return Cycle(*placed(scores, data.design, angles), scores, False)


def _from_markers(data: Prepared, markers: Markers) -> Cycle | None:
    if not markers.span_a_plane:
        return None
    own, others, angles = markers.scores.astype(np.float32), data.scores(), markers.angles()
    if markers.reading is None:  # peak times from a table are rough, so the markers' own curves are learnt first
        for _ in range(SETTINGS.rounds):
            angles = refitted_angles(own, angles[None])[0]
    scores = np.c_[own, others[:, ~np.isin(data.columns[: others.shape[1]], markers.columns)]]
    return Cycle(*placed(scores, data.design, angles), scores, True)


def _stronger_factors(scores: Array, angles: Array) -> Array:
    """Leading components that dwarf the cycle and have nothing to do with it, as a balanced batch has."""
    components, sizes = principal_components(scores, int(np.clip(len(scores) // 8, 1, SETTINGS.most_nuisances)))
    waves = np.linalg.qr(harmonic_design(angles, TURN))[0][:, 1:]
    cycle_variance = ((waves.T @ scores) ** 2).sum()
    follows_cycle = ((waves.T @ components) ** 2).sum(axis=0) > SETTINGS.most_dependence
    return np.asarray(components[:, (sizes**2 > cycle_variance) & ~follows_cycle])


def placed(scores: Array, design: Array, angles: Array) -> tuple[Array, Array]:
    """Each sample's angle and point in the plane, by generalised least squares on the best features' curves."""
    count = len(scores)
    waves = harmonic_design(angles, TURN, 2)[:, 1:]
    # The covariates took a part of each curve with them, as a subject's mean does if it was sampled by day only.
    left_of_waves = waves - design @ (np.linalg.pinv(design) @ waves)
    z_scores = scores * np.sqrt(count)
    coefficients = np.linalg.solve(left_of_waves.T @ left_of_waves + RIDGE[1:, 1:], left_of_waves.T @ z_scores)
    residuals = z_scores - left_of_waves @ coefficients

    chosen = _best_features(waves @ coefficients + residuals, residuals, angles)
    coefficients, residuals = coefficients[:, chosen], residuals[:, chosen]
    covariance = shrunk_covariance(residuals.T @ residuals / count)
    weighted = np.linalg.solve(covariance, coefficients.T)  # (chosen, waves)

    information = coefficients @ weighted
    projections = waves @ information + residuals @ weighted  # (samples, waves)
    grid = GRID_DESIGN[:, 1:]
    log_likelihood = projections @ grid.T - ((grid @ information) * grid).sum(axis=1) / 2
    return mean_angles(log_likelihood), _points(waves[:, :2], coefficients[:2], residuals)


def shrunk_covariance(covariance: Array) -> Array:
    """The covariance of z-scored features' noise, shrunk towards its diagonal."""
    shrunk = SETTINGS.shared_noise * covariance
    np.fill_diagonal(shrunk, np.diag(covariance) + SETTINGS.noise_floor)
    return shrunk


def _points(on_ring: Array, cosines: Array, residuals: Array) -> Array:
    """The samples' places on the ring, moved by what their residuals add in its plane.

    The centre is that of the curves, so samples from part of the cycle lie on an arc. Features are weighed apart here:
    their measured covariance would explain away the very scatter that the intervals are read from.
    """
    weighted = cosines / ((residuals**2).mean(axis=0) + SETTINGS.noise_floor)
    points = on_ring + residuals @ weighted.T @ np.linalg.pinv(cosines @ weighted.T)
    return np.asarray(points * np.sqrt(2 / (points**2).sum(axis=1).mean()))


def _best_features(values: Array, residuals: Array, angles: Array) -> Array:
    """They are judged without the largest other factors, whose share of their noise the fit can take out."""
    nuisances = principal_components(residuals, int(np.clip(len(values) // 8, 1, SETTINGS.most_nuisances)))[0]
    cleared = values - nuisances @ (nuisances.T @ residuals)
    cleared -= cleared.mean(axis=0)
    scores = cleared / np.maximum(np.linalg.norm(cleared, axis=0), 0.3 * np.sqrt(len(values)))
    return select_features(scores.astype(np.float32), angles[None], SETTINGS.placing_per_sector).of(0)
