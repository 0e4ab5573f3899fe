"""A cycle, found blind or from markers, with the samples placed on it."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components
from tissuetime.core.circle import TURN
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.placement import FittedCurves, fit_curves
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.search import Found, search
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.bases import harmonic_design


@dataclass(frozen=True)
class Cycle:
    """Each sample's angle in radians and point in the cycle's plane, with the features that placed it."""

    angles: Array
    plane: Array  # (samples, 2); a perfect ring has radius root 2
    scores: Array  # the features that it was sought in, at unit length
    ring: Found | None  # that a blind search found; None where the cycle came from markers

    @property
    def from_markers(self) -> bool:
        """Whether it started from the markers' known peaks, and not from a search."""
        return self.ring is None

    def turned(self, turn: circle.Alignment) -> "Cycle":
        """The same cycle with another origin and direction."""
        return replace(self, angles=turn(self.angles), plane=turned_plane(self.plane, turn))


def turned_plane(plane: Array, turn: circle.Alignment) -> Array:
    """The points rotated, and perhaps reflected, about the centre. Shapes: (samples, 2) in and out."""
    radius = np.linalg.norm(plane, axis=1, keepdims=True)
    return np.asarray(circle.to_point(turn(circle.to_time(plane, TURN)), TURN) * radius)


def aligned(angles: Array, reference: Array) -> Array:
    """An ordering, turned and perhaps reflected to lie as near as it can to another."""
    return circle.align(angles, reference, TURN)(angles)


def disagreement(first: Array, second: Array) -> float:
    """The mean distance between two orderings after the best alignment, in turns."""
    return circle.alignments(first, second, TURN)[0][0] / TURN


def blind(data: Prepared, searched: Array) -> Cycle | None:
    """The cycle that a search finds in the `searched` samples, with all samples placed on it; None if there is none."""
    if (ring := search(data.rows(searched))) is None:
        return None
    angles = ring.angles
    if len(searched) < len(data.scores):
        best = data.scores[:, ring.features]
        angles = circle.to_time(best @ np.linalg.pinv(ring.plane @ best[searched]), TURN)
    if (factors := _stronger_factors(data.scores, angles)).size:
        data = data.without(factors)
    return placed(data.scores, data.covariates, angles, SETTINGS.rounds, ring)


def _stronger_factors(scores: Array, angles: Array) -> Array:
    """Leading components that dwarf the cycle and have nothing to do with it, as a balanced batch has."""
    components, sizes = principal_components(scores, nuisance_count(len(scores)))
    waves = np.linalg.qr(harmonic_design(angles, TURN))[0][:, 1:]
    cycle_variance = ((waves.T @ scores) ** 2).sum()
    follows_cycle = ((waves.T @ components) ** 2).sum(axis=0) > SETTINGS.most_dependence
    return np.asarray(components[:, (sizes**2 > cycle_variance) & ~follows_cycle])


def nuisance_count(samples: int) -> int:
    """How many factors besides the cycle so many samples can show."""
    return int(np.clip(samples // 8, 1, SETTINGS.most_nuisances))


def from_markers(data: Prepared, markers: Markers) -> Cycle | None:
    """The cycle that starts from the markers' known peaks; None if those cannot fix an angle."""
    if not markers.span_a_plane:
        return None
    others = data.scores[:, ~np.isin(data.columns, markers.columns)]
    scores = np.c_[markers.scores.astype(np.float32), others]
    # A blind ring has had its rounds in the search. This start has had none, so it gets them too.
    return placed(scores, data.covariates, markers.angles(), 2 * SETTINGS.rounds)


def placed(scores: Array, covariates: Array, angles: Array, rounds: int, ring: Found | None = None) -> Cycle:
    """The cycle after fitting curves and angles in turn, now with the noise that the features share."""
    for _ in range(rounds):
        curves = fit_curves(scores, covariates, angles[None])
        angles = curves.angles(SETTINGS.shared_noise)[0].astype(float)
    return Cycle(circle.wrap(angles, TURN), plane_of(curves), scores, ring)


def plane_of(curves: FittedCurves) -> Array:
    """The samples' points under one ordering's curves, scaled to a mean squared radius of 2."""
    points = curves.points()[0]
    return np.asarray(points * np.sqrt(2 / (points**2).sum(axis=1).mean()))
