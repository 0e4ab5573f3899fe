"""The one linear model, for all features at once:

    value = level(sample) + rhythm(sample, time) + subject + noise

A `Design` says what the level and the rhythm depend on. The noise may have a weight for each value, and a variance of
its own in each group. Variances may be moderated over the features.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tissuetime.core.arrays import Array, chunks, group_sums, groups_of, observed_mean, ratio
from tissuetime.modelling.design import Design
from tissuetime.modelling.estimates import ContrastEstimate, quadratic_form
from tissuetime.modelling.least_squares import VALUES_AT_ONCE, LeastSquares, least_squares, p_between
from tissuetime.modelling.moderation import VariancePrior, shrunk_variance, variance_prior
from tissuetime.modelling.subjects import SubjectLeverage, cluster_robust

_LEAST_RELATIVE_VARIANCE = 1e-4  # of a group in which a feature is constant, so that its weight stays finite


@dataclass(frozen=True)
class LinearFit:
    """What a model estimates, with one row for each feature."""

    estimates: list[ContrastEstimate]  # in the order of the contrasts
    unscaled_covariances: list[Array]  # of each
    residual_squares: Array
    residual_dof: Array

    @cached_property
    def explained_squares(self) -> Array:
        """By the first contrast."""
        return quadratic_form(self.estimates[0].value, self.unscaled_covariances[0])

    def r2(self) -> Array:
        """The share of variance that the first contrast explains, of what the rest of the model leaves."""
        return ratio(self.explained_squares, self.explained_squares + self.residual_squares, 0.0)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Values with their design and their times, and what is known of their noise."""

    values: Array  # (samples, features)
    design: Design
    cycles: Array  # the samples' times over the period: (samples,), or (samples, versions)
    version: Array | None = None  # each feature's column of `cycles`; inferred times and fitted periods differ
    weights: Array | None = None  # (samples, features)
    subjects: Array | None = None  # codes
    subject_penalty: float = 0.0  # see `least_squares`; zero gives each subject a fixed level
    is_cluster_robust: bool = False  # subjects may have rhythms of their own
    variance_groups: Array | None = None  # codes of groups that each keep their own variance
    is_moderated: bool = False
    inflation: float = 1.0  # of every covariance, for autocorrelated noise
    rhythm_inflation: Array | None = None  # (features,): of the rhythm's, for noise that inferred times share
    spent_dof: int = 0  # on a search for each feature's period

    @cached_property
    def means(self) -> Array:
        """Each feature's mean value."""
        return observed_mean(self.values)

    @property
    def usual_cycles(self) -> Array:
        """The first version of the times."""
        return self.cycles if self.cycles.ndim == 1 else self.cycles[:, 0]

    def features_by_times(self) -> Iterator[tuple[Array | slice, Array]]:
        """The places of features that share their times, with those times in cycles."""
        if self.version is None:
            yield slice(None), self.usual_cycles
        else:
            yield from ((places, self.cycles[:, self.version[places[0]]]) for places in groups_of(self.version))

    def take_features(self, places: Array) -> Self:
        """The model of some of the features."""

        def taken(array: Array | None) -> Array | None:
            return None if array is None else array[..., places]

        return replace(
            self,
            values=self.values[:, places],
            version=taken(self.version),
            weights=taken(self.weights),
            rhythm_inflation=taken(self.rhythm_inflation),
        )

    def adjusted_for(self, name: str, columns: Array) -> Self:
        """With one more term in the level."""
        return replace(self, design=self.design.adjusted_for(name, columns))

    def residuals(self) -> tuple[Array, Array]:
        """The residuals times the root of their weights, with NaN for gaps; and each feature's degrees of freedom."""
        residuals, dof = np.empty(self.values.shape), np.empty(self.values.shape[1])
        for part in self._parts():
            residuals[:, part.places], dof[part.places] = part.weighted_residuals, part.fit.residual_dof
        return residuals, dof

    def residual_squares_at(self, cycles: Array) -> Array:
        """The weighted sums of squared residuals under other times.

        Shapes: (samples, trials) in, (trials, features) out.
        """
        squares = np.empty((cycles.shape[1], self.values.shape[1]))
        for part in self._parts():
            for row, trial in zip(squares, cycles.T, strict=True):
                row[part.places] = part.fitted(self.design.matrix(trial)).residual_squares
        return squares

    def p_of_adding(self, columns: Array) -> Array:
        """For each feature, the plain F test of these columns beside the design. NaN where they add nothing."""
        p = np.empty(self.values.shape[1])
        for part in self._parts():
            p[part.places] = p_between(part.fit, part.fitted(np.c_[part.matrix, columns]))
        return p

    def fit(self, *contrasts: Array) -> LinearFit:
        """Estimate each contrast for every feature."""
        if self.variance_groups is not None:
            return self._with_group_variances(contrasts, self._contrast_fits([], []))
        leverages = [self._leverage(contrast) for contrast in contrasts]
        return self._with_one_variance(contrasts, leverages, self._contrast_fits(contrasts, leverages))

    def fit_each_way(self, *contrasts: Array) -> list[LinearFit]:
        """With one variance for all samples and then, if there are variance groups, with one for each."""
        leverages = [self._leverage(contrast) for contrast in contrasts]
        fits = self._contrast_fits(contrasts, leverages)
        pooled = self._with_one_variance(contrasts, leverages, fits)
        return [pooled] if self.variance_groups is None else [pooled, self._with_group_variances(contrasts, fits)]

    def _with_one_variance(
        self, contrasts: Sequence[Array], leverages: list[SubjectLeverage | None], fits: "_ContrastFits"
    ) -> LinearFit:
        squares, dof = fits.residual_squares, fits.residual_dof - self.spent_dof
        variance, total_dof = self._variance(squares, dof, self.means)

        estimates = []
        for place, (contrast, leverage) in enumerate(zip(contrasts, leverages, strict=True)):
            estimate = ContrastEstimate(fits.values[place], fits.unscaled[place] * variance[:, None, None], total_dof)
            if leverage is not None:
                estimate = cluster_robust(estimate, fits.sandwiches[place], leverage.dof, self.is_moderated)
            estimates.append(self._inflated(estimate, contrast))
        return LinearFit(estimates, fits.unscaled, squares, fits.residual_dof)

    def _variance(self, squares: Array, dof: Array, level: Array) -> tuple[Array, Array]:
        """Each feature's variance and its degrees of freedom, moderated if the model is."""
        variance = ratio(squares, np.maximum(dof, 0))
        prior = variance_prior(variance, dof, level) if self.is_moderated else VariancePrior.none(len(dof))
        return shrunk_variance(variance, dof, prior), np.maximum(dof, 0) + prior.dof

    def _inflated(self, estimate: ContrastEstimate, contrast: Array) -> ContrastEstimate:
        if self.inflation == 1 and self.rhythm_inflation is None:
            return estimate
        covariance = estimate.covariance * self.inflation
        if self.rhythm_inflation is not None and self.design.involves_rhythm(contrast):
            covariance *= self.rhythm_inflation[:, None, None]
        return replace(estimate, covariance=covariance)

    def _leverage(self, contrast: Array) -> SubjectLeverage | None:
        """None where the contrast's covariance is to be the model's own."""
        if self.subjects is None or not self.is_cluster_robust:
            return None
        matrix = self.design.matrix(self.usual_cycles)
        leverage = SubjectLeverage.of(matrix, contrast, self.subjects, self.subject_penalty)
        return leverage if leverage.shows_scatter else None

    def _with_group_variances(self, contrasts: Sequence[Array], plain: "_ContrastFits") -> LinearFit:
        """Weight each group by its own precision, and take Welch and Satterthwaite's degrees of freedom."""
        groups = self.variance_groups
        assert groups is not None
        solution = np.linalg.pinv(matrix := self.design.matrix(self.usual_cycles), 1e-8)
        variances, dofs = self._group_variances(plain, groups, matrix, solution)
        largest = variances.max(axis=0)
        precisions = 1 / np.maximum(variances / largest, _LEAST_RELATIVE_VARIANCE)
        weights = precisions[groups] if self.weights is None else precisions[groups] * self.weights
        weighted = replace(self, weights=weights, variance_groups=None)
        fits = weighted._contrast_fits(contrasts, [None] * len(contrasts))

        estimates = []
        for place, contrast in enumerate(contrasts):
            by_sample = ((contrast @ solution) ** 2).sum(axis=0)
            shares = variances * np.bincount(groups, by_sample)[:, None]  # of the contrast's variance
            dof = ratio(shares.sum(axis=0) ** 2, (shares**2 / np.maximum(dofs, 1e-9)).sum(axis=0), 0.0)
            estimate = ContrastEstimate(fits.values[place], fits.unscaled[place] * largest[:, None, None], dof)
            estimates.append(self._inflated(estimate, contrast))
        return LinearFit(estimates, fits.unscaled, fits.residual_squares, fits.residual_dof)

    def _group_variances(
        self, plain: "_ContrastFits", groups: Array, matrix: Array, solution: Array
    ) -> tuple[Array, Array]:
        """Each group's variances and their degrees of freedom. Shapes: (groups, features)."""
        squares, counts = plain.group_squares, group_sums(~np.isnan(self.values), groups)
        blocks = [solution[:, rows] @ matrix[rows] for rows in (groups == code for code in range(len(counts)))]
        leverages, squared = np.array([(np.trace(block), np.sum(block * block.T)) for block in blocks]).T[..., None]
        spare = np.maximum(counts - leverages, 1e-9)
        own_dofs = spare / spare.sum(axis=0) * np.maximum(plain.residual_dof - self.spent_dof, 0)
        # Terms that the groups share take a part of several residuals, and not the whole of a few (Satterthwaite).
        spread = np.maximum(spare / np.maximum(counts - 2 * leverages + squared, 1e-9), 1) ** (spare > 0.5)
        found = [self._variance(*own, self.means) for own in zip(squares * spread, own_dofs * spread, strict=True)]
        return np.array([variance for variance, _ in found]), np.array([dof for _, dof in found])

    def _contrast_fits(self, contrasts: Sequence[Array], leverages: list[SubjectLeverage | None]) -> "_ContrastFits":
        groups = 0 if self.variance_groups is None else self.variance_groups.max() + 1
        fits = _ContrastFits.empty(self.values.shape[1], [len(contrast) for contrast in contrasts], groups)
        for part in self._parts():
            if self.variance_groups is not None:
                squares = np.nan_to_num(part.weighted_residuals**2, copy=False)
                fits.group_squares[:, part.places] = group_sums(squares, self.variance_groups)
            fits.residual_squares[part.places] = part.fit.residual_squares
            fits.residual_dof[part.places] = part.fit.residual_dof
            for place, (contrast, leverage) in enumerate(zip(contrasts, leverages, strict=True)):
                fits.values[place][part.places] = part.estimate(contrast)
                fits.unscaled[place][part.places] = part.unscaled_covariance(contrast)
                if leverage is not None:
                    fits.sandwiches[place][part.places] = part.sandwich(contrast, leverage)
        return fits

    def _parts(self) -> Iterator["_Part"]:
        """Features that share their times, as many at once as keeps every array small."""
        samples, features = self.values.shape
        subjects = 0 if self.subjects is None else self.subjects.max() + 1
        at_once = VALUES_AT_ONCE // (samples + self.design.size * (self.design.size + subjects))
        for places, cycles in self.features_by_times():
            matrix = self.design.matrix(cycles)
            if isinstance(places, slice):  # which spares a copy
                yield from (_Part(self, matrix, some) for some in chunks(features, at_once))
            else:
                yield from (_Part(self, matrix, places[some]) for some in chunks(len(places), at_once))


@dataclass(frozen=True)
class _ContrastFits:
    """Least squares before any variance is known. Each list has an array for each contrast."""

    values: list[Array]
    unscaled: list[Array]
    sandwiches: list[Array]
    residual_squares: Array
    residual_dof: Array
    group_squares: Array  # (variance groups, features): of the residuals

    @classmethod
    def empty(cls, features: int, rows: list[int], groups: int) -> Self:
        values = [np.empty((features, count)) for count in rows]
        unscaled, sandwiches = ([np.empty((features, count, count)) for count in rows] for _ in range(2))
        return cls(values, unscaled, sandwiches, np.empty(features), np.empty(features), np.empty((groups, features)))


class _Part:
    """The least squares of some features that share a model matrix."""

    def __init__(self, model: LinearModel, matrix: Array, places: Array | slice) -> None:
        self.model, self.matrix, self.places = model, matrix, places
        self.values = model.values[:, places] - model.means[places]  # centred, so that no precision is lost
        self.given_weights = None if model.weights is None else model.weights[:, places]
        self.fit = self.fitted(matrix)

    def fitted(self, matrix: Array) -> LeastSquares:
        return least_squares(matrix, self.values, self.model.subjects, self.given_weights, self.model.subject_penalty)

    @cached_property
    def weights(self) -> Array:
        """Zero in the gaps."""
        return np.asarray(~np.isnan(self.values) * (1.0 if self.given_weights is None else self.given_weights))

    @cached_property
    def residuals(self) -> Array:
        """Less the subjects' levels, with NaN in the gaps."""
        residuals, subjects = self.values - self.matrix @ self.fit.coefficients, self.model.subjects
        if subjects is not None:
            sums = group_sums(self.weights * np.nan_to_num(residuals), subjects)
            residuals -= ratio(sums, group_sums(self.weights, subjects) + self.model.subject_penalty, 0.0)[subjects]
        return np.asarray(residuals)

    @property
    def weighted_residuals(self) -> Array:
        return (
            self.residuals if self.given_weights is None else np.asarray(self.residuals * np.sqrt(self.given_weights))
        )

    @cached_property
    def row_spaces(self) -> Array:
        """For each singular fit, the projection onto the combinations of coefficients that it can estimate."""
        inverses = self.fit.unscaled_covariance[self.fit.is_singular]
        return np.asarray(np.linalg.pinv(inverses, 1e-12, hermitian=True) @ inverses)

    def estimate(self, contrast: Array) -> Array:
        """NaN for a feature in which the contrast cannot be estimated. Shape: (features, rows)."""
        is_estimable = ~self.fit.is_singular
        if self.fit.is_singular.any():
            is_estimable[self.fit.is_singular] = np.abs(contrast @ self.row_spaces - contrast).max(axis=(1, 2)) < 1e-3
        return np.where(is_estimable[:, None], (contrast @ self.fit.coefficients).T, np.nan)

    def unscaled_covariance(self, contrast: Array) -> Array:
        """C B C' as one matrix product, which is far faster than one for each feature."""
        inverses, rows = self.fit.unscaled_covariance, len(contrast)
        products = inverses.reshape(len(inverses), -1) @ np.kron(contrast, contrast).T
        return np.asarray(products.reshape(-1, rows, rows))

    @cached_property
    def subject_scores(self) -> Array:
        """Shape: (features, columns, subjects)."""
        assert self.model.subjects is not None
        weighted = self.weights * np.nan_to_num(self.residuals)
        scores = [group_sums(weighted * column[:, None], self.model.subjects) for column in self.matrix.T]
        return np.stack(scores, axis=1).T

    def sandwich(self, contrast: Array, leverage: SubjectLeverage) -> Array:
        """The cluster-robust covariance of a contrast. Shape: (features, rows, rows)."""
        influence = contrast @ self.fit.unscaled_covariance @ self.subject_scores / np.sqrt(leverage.visible)
        return np.asarray(influence @ influence.mT)
