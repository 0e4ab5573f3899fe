"""How often factors that have nothing to do with each other give as good a ring."""

from functools import partial

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.parallel import parallel_map
from tissuetime.methods.ordering.markers import Markers
from tissuetime.methods.ordering.prepare import Prepared
from tissuetime.methods.ordering.rings import leading_components, orthonormal, ring_evidence, ring_planes
from tissuetime.methods.ordering.search import Found, best_of

# Data with no cycle are mostly beaten by one of the first few, which settles it.
_STAGES = ([1, 2], [4, 6], [18, 18])  # the sizes of batches of rotations, 49 in all


def independent_axes(plane: Array) -> Array:
    """The plane turned so that its axes are flattest or most two-humped, as in independent component analysis.

    Sex crossed with age, or four batches, then lie along the axes. Shape: (2, samples) in, (samples, 2) out.
    """
    turns = np.linspace(0, TURN / 4, 24, endpoint=False)
    rotations = circle.to_point(np.c_[turns, turns + TURN / 4], TURN)  # (turns, 2, 2)
    turned = rotations @ plane
    flatness = np.maximum(3 - (turned**4).mean(axis=2), 0)
    return np.asarray(turned[(flatness**2).sum(axis=1).argmax()].T)


def _frames(covariates: Array, axes: Array, rng: np.random.Generator) -> Array:
    """Orthonormal bases of what the covariates leave. Each starts with one pair of axes, and the rest is random."""
    count, (samples, fixed) = len(axes), covariates.shape
    rest = rng.standard_normal((count, samples, samples - fixed - 2))
    q, r = np.linalg.qr(np.concatenate([np.tile(covariates, (count, 1, 1)), axes, rest], axis=2))
    signs = np.where(np.einsum("cii->ci", r) < 0, -1, 1)
    return np.asarray((q * signs[:, None])[..., fixed:], np.float32)


def null_rotations(covariates: Array, axes: Array, count: int, rng: np.random.Generator) -> Array:
    """Rotations of the samples that shuffle each axis on its own, and turn all other directions at random."""
    shuffled = rng.permuted(np.tile(axes, (count, 1, 1)), axis=1)
    return np.asarray(_frames(covariates, shuffled, rng) @ _frames(covariates, axes[None], rng).mT)


def _null_merits(data: Prepared, components: Array, axes: Array, batch: tuple[int, list[int]]) -> list[float]:
    count, seed = batch
    rotations = null_rotations(data.covariates, axes, count, np.random.default_rng(seed))
    planes = ring_planes(rotations @ components)
    return [best_of(rotation @ data.scores, points).merit for rotation, points in zip(rotations, planes, strict=True)]


def cycle_p(data: Prepared, found: Found, seed: int, jobs: int | None) -> float:
    """How often the whole search does as well on the same data with the samples rotated.

    A rotation keeps every variance and correlation of the features. These ones also keep the spread of samples along
    each axis of the ring, however far from normal. All that is lost is what makes a cycle: that a sample in the
    middle of one axis is at an end of the other.
    """
    null = partial(_null_merits, data, leading_components(data), independent_axes(found.plane))
    merits: list[float] = []
    for stage, sizes in enumerate(_STAGES):
        batches = [(size, [seed, stage, place]) for place, size in enumerate(sizes)]
        merits += [merit for batch in parallel_map(null, batches, jobs, "Testing for a cycle") for merit in batch]
        if beaten := sum(merit >= found.merit for merit in merits):
            break
    return (1 + beaten) / (1 + len(merits))


def fixed_plane_p(markers: Markers) -> float:
    """The same null in the markers' plane. That was fixed beforehand, so there is no search to repeat."""
    own = orthonormal(np.linalg.pinv(circle.to_point(markers.peaks, TURN)) @ markers.scores.T)
    axes = independent_axes(own * np.sqrt(own.shape[1])).T
    shuffled = np.random.default_rng(0).permuted(np.tile(axes, (499, 1, 1)), axis=2)
    evidence = ring_evidence(orthonormal(np.concatenate([axes[None], shuffled])) * np.sqrt(own.shape[1]))
    return float(np.mean(evidence >= evidence[0]))
