"""Small array helpers. Matrices are samples x features throughout, with NaN for a missing value."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
_LARGEST_EXACT = 600  # rows and columns, beyond which a few principal components are found by random projection


def observed_mean(values: Array, axis: int = 0, keepdims: bool = False) -> Array:
    """The mean of the values present; NaN, without a warning, where there are none."""
    present = ~np.isnan(values)
    if values.size and present.all():
        return np.asarray(values.mean(axis, keepdims=keepdims))
    count = present.sum(axis, keepdims=keepdims)
    return ratio(values.sum(axis, where=present, keepdims=keepdims), count)


def observed_sd(values: Array, axis: int = 0, keepdims: bool = False) -> Array:
    """The population SD of the values present."""
    return np.sqrt(observed_mean((values - observed_mean(values, axis, keepdims=True)) ** 2, axis, keepdims))


def observed_median(values: Array, axis: int = 0) -> Array:
    """The median of the values present. Several times faster than `nanmedian` on many short rows."""
    ordered = np.moveaxis(np.sort(values, axis), axis, 0)
    count = (~np.isnan(ordered)).sum(0, keepdims=True)
    middle = [np.take_along_axis(ordered, np.maximum(place, 0), 0)[0] for place in ((count - 1) // 2, count // 2)]
    return np.asarray((middle[0] + middle[1]) / 2)


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Array:
    """`top / bottom`, with `otherwise` where the bottom is zero."""
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom))
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0))


def standardised(values: Array) -> Array:
    """Each feature's z-scores; zero for a feature that does not vary."""
    return ratio(values - observed_mean(values), observed_sd(values), 0.0)


def unit_length(columns: Array) -> Array:
    """Each column scaled to unit length, in its own precision. A column of zeros stays as it is."""
    lengths = np.linalg.norm(columns, axis=0)
    return np.asarray(columns / np.where(lengths > 0, lengths, 1))


def varies(values: Array) -> Array:
    """Which features take more than one value, rounding error apart."""
    return np.asarray(observed_sd(values) > 1e-10 * (1 + np.abs(observed_mean(values))))


def codes(labels: ArrayLike) -> Array:
    """0, 1, 2... for each distinct label, in sorted order."""
    return np.unique(np.asarray(labels), return_inverse=True)[1].ravel()


def codes_by_appearance(labels: Array, order: Array) -> Array:
    """0, 1, 2... for each distinct label, as they first appear when the samples are taken in this order."""
    distinct = codes(labels)
    first_places = np.unique(distinct[order], return_index=True)[1]
    return np.asarray(codes(first_places)[distinct])


def groups_of(labels: Array) -> list[Array]:
    """The positions of each distinct label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(labels[order][1:] != labels[order][:-1]) + 1) if len(order) else []


def group_sums(values: Array, group: Array) -> Array:
    """One row of sums for each code in `group`."""
    sums = np.zeros((group.max() + 1, *values.shape[1:]))
    if len(sums) <= 64:
        return np.tensordot((group == np.arange(len(sums))[:, None]).astype(float), values, 1)
    order = np.argsort(group, kind="stable")
    found, starts = np.unique(group[order], return_index=True)
    sums[found] = np.add.reduceat(values[order], starts, axis=0)
    return sums


def group_means(values: Array, group: Array) -> Array:
    """One row of means, of the values present, for each code in `group`."""
    present = ~np.isnan(values)
    return ratio(group_sums(np.where(present, values, 0), group), group_sums(present.astype(float), group))


def missing_patterns(values: Array) -> Iterator[tuple[Array, Array]]:
    """The rows that lack the same columns, with a mask of the columns that they have."""
    present = ~np.isnan(values)
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    pattern = np.zeros(len(values), int) if present.all() else codes(packed.view(f"V{packed.shape[1]}"))
    for rows in groups_of(pattern):
        yield rows, present[rows[0]]


def canonical_order(values: Array) -> Array:
    """An order of the samples set by their values alone, so that seeded methods ignore how a file was sorted."""
    return np.lexsort([observed_sd(values, 1), observed_sd(standardised(values), 1).round(9)])


def chunks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` items that together cover `range(count)`."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def principal_components(centred: Array, most: int | None = None) -> tuple[Array, Array]:
    """Unit-length left singular vectors and their singular values, largest first."""
    if most is not None and min(centred.shape) > _LARGEST_EXACT:
        from sklearn.utils.extmath import randomized_svd

        left, singular, _ = randomized_svd(centred, most, n_oversamples=12, n_iter=4, random_state=0)
        real = singular > singular[0] * 1e-5
        return left[:, real].astype(float), singular[real].astype(float)
    centred = centred.astype(float, copy=False)
    # The eigenvectors of the smaller Gram matrix cost far less than a full SVD.
    wide = centred.shape[0] <= centred.shape[1]
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(squares > max(squares[-1], 0) * 1e-11)[::-1][:most]
    singular = np.sqrt(squares[kept])
    return (vectors[:, kept] if wide else centred @ vectors[:, kept] / singular), singular


def small_inverses(matrices: Array) -> Array:
    """Invert many positive definite matrices. Shapes: (count, size, size) in and out.

    For many small matrices, bordering all of them at once, a row at a time, is faster than LAPACK.
    """
    count, size, _ = matrices.shape
    if size > 24 or count < 100:
        return np.linalg.inv(matrices)
    if count > (cached := 100_000 // size**2 + 200):
        return np.concatenate([small_inverses(matrices[part]) for part in chunks(count, cached)])
    inverse = matrices.transpose(1, 2, 0).copy()
    with np.errstate(all="ignore"):  # a singular one comes out huge or NaN, which callers can see
        for step in range(size):
            known, border = inverse[:step, :step], inverse[step, :step]
            slopes = np.einsum("ijf,jf->if", known, border)
            pivot = inverse[step, step] - np.einsum("if,if->f", slopes, border)
            scaled = slopes / pivot
            known += slopes[:, None] * scaled
            inverse[step, :step] = inverse[:step, step] = -scaled
            inverse[step, step] = 1 / pivot
    return inverse.transpose(2, 0, 1)


def spread_by_level(values: Array, among: Array | None = None, most: int = 3000) -> Array:
    """The indices of up to `most` well-measured features that vary, spread evenly over the ranks of their means.

    They are chosen by mean level, so that their order in the file does not matter.
    """
    usable = np.fmax.reduce(values) > np.fmin.reduce(values)
    if among is not None:
        usable &= among
    if not usable.any():
        return np.flatnonzero(usable)
    measured = len(values) - np.isnan(values).sum(axis=0)
    places = np.flatnonzero(usable & (measured >= np.median(measured[usable])))
    places = places[np.argsort(observed_mean(values)[places], kind="stable")]
    return places[:: -(-len(places) // most)]
