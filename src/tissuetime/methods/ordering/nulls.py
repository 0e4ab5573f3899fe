"""How often factors that have nothing to do with each other give as good a ring."""

from functools import partial

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, principal_components
from tissuetime.core.circle import TURN
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.rings import leading_components, orthonormal, ring_evidence, ring_planes
from tissuetime.methods.ordering.search import Found, best_of

# None of 49 settles it one way and two of any number the other. Only a single exception earns 50 more.
_STAGES = ([range(3), range(3, 9)], [range(9, 29), range(29, 49)], [range(49, 74), range(74, 99)])


def independent_axes(plane: Array) -> Array:
    """The plane turned so that its axes are flattest or most two-humped, as in independent component analysis.

    Sex crossed with age, or four batches, then lie along the axes. Shape: (2, samples) in, (samples, 2) out.
    """
    turns = np.linspace(0, TURN / 4, 24, endpoint=False)
    rotations = circle.to_point(np.c_[turns, turns + TURN / 4], TURN)  # (turns, 2, 2)
    turned = rotations @ plane
    flatness = np.maximum(3 - (turned**4).mean(axis=2), 0)
    return np.asarray(turned[(flatness**2).sum(axis=1).argmax()].T)


def _frame(covariates: Array, axes: Array, rng: np.random.Generator) -> Array:
    """An orthonormal basis of what the covariates leave. It starts with the axes, and the rest is random."""
    samples, fixed = covariates.shape
    q, r = np.linalg.qr(np.c_[covariates, axes, rng.standard_normal((samples, samples - fixed - 2))])
    return np.asarray((q * np.where(np.diag(r) < 0, -1, 1))[:, fixed:])


def null_rotation(covariates: Array, axes: Array, rng: np.random.Generator) -> Array:
    """A rotation of the samples that shuffles each axis on its own, and turns all other directions at random."""
    shuffled = rng.permuted(axes, axis=0)
    return np.asarray((_frame(covariates, shuffled, rng) @ _frame(covariates, axes, rng).T).astype(np.float32))


def _null_merits(data: Prepared, views: list[Array], axes: Array, seed: int, numbers: range) -> list[float]:
    scores, covariates = data.scores(), principal_components(data.design)[0]
    rotations = np.array([null_rotation(covariates, axes, np.random.default_rng([seed, number])) for number in numbers])
    planes = zip(*(ring_planes(rotations @ components) for components in views), strict=True)
    return [
        best_of(rotation @ scores, np.concatenate(found), data.independent).merit
        for rotation, found in zip(rotations, planes, strict=True)
    ]


def cycle_p(data: Prepared, found: Found, seed: int, jobs: int | None) -> float:
    """How often the whole search does as well on the same data with the samples rotated.

    A rotation keeps every variance and correlation of the features. These ones also keep the spread of samples along
    each axis of the ring, however far from normal. All that is lost is what makes a cycle: that a sample in the
    middle of one axis is at an end of the other.
    """
    null = partial(_null_merits, data, leading_components(data), independent_axes(found.plane), seed)
    merits: list[float] = []
    for batches in _STAGES:
        merits += [merit for batch in parallel_map(null, batches, jobs, "Testing for a cycle") for merit in batch]
        beaten = sum(merit >= found.merit for merit in merits)
        if beaten > 1 or (beaten == 0 and len(merits) == 49):
            break
    return (1 + beaten) / (1 + len(merits))


def fixed_plane_p(markers: Markers) -> float:
    """The same null in the markers' plane. That was fixed beforehand, so there is no search to repeat."""
    own = orthonormal(np.linalg.pinv(circle.to_point(markers.peaks, TURN)) @ markers.scores.T)
    axes = independent_axes(own * np.sqrt(own.shape[1])).T
    shuffled = np.random.default_rng(0).permuted(np.tile(axes, (499, 1, 1)), axis=2)
    evidence = ring_evidence(orthonormal(np.concatenate([axes[None], shuffled])) * np.sqrt(own.shape[1]))
    return float(np.mean(evidence >= evidence[0]))
