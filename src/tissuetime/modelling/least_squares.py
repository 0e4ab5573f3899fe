"""Least squares for many features at once, each on the samples in which it was measured."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from tissuetime.core.arrays import Array, chunks, group_sums, ratio, small_inverses
from tissuetime.core.statistics import f_test

VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class LeastSquares:
    """The fits of many features. Where all share their weights and have no gaps, they share one covariance."""

    coefficients: Array  # (columns, features)
    unscaled_covariance: Array  # (features or 1, columns, columns); a pseudo-inverse where the design is singular
    is_singular: Array  # (features or 1,)
    residual_squares: Array
    count: Array
    rank: Array

    @property
    def residual_dof(self) -> Array:
        """Each feature's residual degrees of freedom."""
        return np.asarray(self.count - self.rank)


def least_squares(
    matrix: Array,
    values: Array,
    blocks: Array | None = None,
    weights: Array | None = None,
    block_penalty: float = 0.0,
    ridge: Array | None = None,
) -> LeastSquares:
    """Regress every feature on a model matrix. Shapes: (samples, columns) and (samples, features).

    Each code in `blocks` gets a level of its own. Those are swept out, not solved for, so they may be many. With a
    `block_penalty` they are random effects, and the penalty is the variance of the noise over theirs.
    `weights` has the values' shape, or one column for all features. `ridge` is a penalty on each coefficient.
    """
    parts = []
    for some in chunks(max(values.shape[1], 1), VALUES_AT_ONCE // (len(values) + matrix.shape[1] ** 2)):
        own_weights = weights if weights is None or weights.shape[1] == 1 else weights[:, some]
        parts.append(_fit(matrix, values[:, some], blocks, own_weights, block_penalty, ridge))
    return parts[0] if len(parts) == 1 else _joined(parts)


def _joined(parts: list[LeastSquares]) -> LeastSquares:
    def by_feature(name: str) -> Array:
        arrays = [(getattr(part, name), len(part.count)) for part in parts]
        return np.concatenate([np.broadcast_to(array, (count, *array.shape[1:])) for array, count in arrays])

    coefficients = np.hstack([part.coefficients for part in parts])
    names = ("unscaled_covariance", "is_singular", "residual_squares", "count", "rank")
    return LeastSquares(coefficients, *map(by_feature, names))


def _fit(
    matrix: Array, values: Array, blocks: Array | None, given: Array | None, penalty: float, ridge: Array | None
) -> LeastSquares:
    present = ~np.isnan(values)
    is_complete = present.all()
    weights = np.ones((len(values), 1)) if given is None else given
    if not is_complete:
        values, weights = np.where(present, values, 0.0), weights * present

    grams = _grams(matrix, weights)
    sizes = np.trace(grams, axis1=1, axis2=2)
    swept, block_levels = values, 0
    if blocks is not None:
        totals = group_sums(weights, blocks)
        shares = ratio(1, totals + penalty, 0.0)
        sums = np.stack([group_sums(weights * column[:, None], blocks) for column in matrix.T], axis=2)
        grams = grams - (sums * shares[..., None]).transpose(1, 2, 0) @ sums.transpose(1, 0, 2)
        swept = values - (group_sums(values * weights, blocks) * shares)[blocks]
        block_levels = 0 if penalty else (totals > 0).sum(axis=0)

    inverses, ranks = _inverses(grams if ridge is None else grams + np.diag(ridge), sizes)
    weighted = swept if given is None and (blocks is None or is_complete) else swept * weights
    moments = matrix.T @ weighted
    coefficients = inverses[0] @ moments if len(inverses) == 1 else np.einsum("fij,jf->if", inverses, moments)
    total_squares = np.einsum("ij,ij->j", weighted, values if penalty else swept, dtype=float)
    return LeastSquares(
        coefficients,
        unscaled_covariance=inverses,
        is_singular=ranks < matrix.shape[1],
        residual_squares=np.maximum(total_squares - (coefficients * moments).sum(axis=0), 0),
        count=present.sum(axis=0),
        rank=np.broadcast_to(ranks + block_levels, values.shape[1]),
    )


def _grams(matrix: Array, weights: Array) -> Array:
    """X'WX for each column of weights. Shape: (features or 1, columns, columns)."""
    if weights.shape[1] == 1:
        return np.asarray(matrix.T @ (matrix * weights))[None]
    samples, columns = matrix.shape

    def of_rows(rows: slice) -> Array:
        products = matrix[rows, :, None] * matrix[rows, None]
        return np.asarray(products.reshape(len(products), -1).T @ weights[rows])

    grams = reduce(np.add, map(of_rows, chunks(samples, VALUES_AT_ONCE // max(columns**2, 1))))
    # The features stay on the last axis in memory, where `small_inverses` wants them.
    return grams.reshape(columns, columns, weights.shape[1]).transpose(2, 0, 1)


def _inverses(grams: Array, sizes: Array) -> tuple[Array, Array]:
    """Pseudo-inverses and ranks. Only the few matrices that prove singular pay for an eigendecomposition.

    A tiny ridge is added to `grams` in place.
    """
    columns = grams.shape[-1]
    size = sizes[:, None, None] + 1e-100
    np.einsum("fii->fi", grams)[:] += 1e-14 * size[:, 0]
    inverses = small_inverses(grams)
    ranks = np.full(len(grams), columns)
    singular = ~(np.abs(np.einsum("fii->fi", inverses)).max(axis=1, initial=0) * size[:, 0, 0] < 1e8)
    if singular.any():
        squares, vectors = np.linalg.eigh(grams[singular])
        kept = squares > 1e-10 * size[singular, 0]
        scaled = vectors * np.where(kept, 1 / np.where(kept, squares, 1), 0)[:, None, :]
        inverses[singular], ranks[singular] = scaled @ vectors.transpose(0, 2, 1), kept.sum(axis=1)
    return inverses, ranks


def residuals_of(matrix: Array, values: Array) -> Array:
    """The values less their least-squares fit. Gaps stay gaps."""
    return np.asarray(values - matrix @ least_squares(matrix, values).coefficients)


def p_between(smaller: LeastSquares, larger: LeastSquares) -> Array:
    """For each feature, the F test of the columns that the larger model adds."""
    return f_test(smaller.residual_squares, larger.residual_squares, larger.rank - smaller.rank, larger.residual_dof)
