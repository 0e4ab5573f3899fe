"""The posterior over a sample's time, given a profile.

A new sample may be noisier than the training data, and may carry offsets from another platform. Neither is known, so
the likelihood is a mixture of normals, one for each pair of rungs on the profile's ladder:

    covariance = noise * within + subject_share * between + platform * platform_covariance

A sample that fits only the high rungs gets a flat posterior, and so a wide interval, with no rule to say so.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tissuetime.clocks.mixture import Quadratics, mixture_posterior, normal_log_likelihood
from tissuetime.clocks.profile import Profile
from tissuetime.core.arrays import Array, missing_patterns
from tissuetime.core.posterior import CIRCLE_POINTS, circle_grid, normalise

_MOST_PATTERNS_KEPT = 8
_FREE_LEVEL = 1e4  # a variance shared by all genes, so large that their level says nothing


@dataclass(frozen=True)
class Evidence:
    posterior: Array  # (samples, grid)
    misfit: Array  # squared Mahalanobis distance per degree of freedom, at the time that fits best


@dataclass(frozen=True)
class Eigenbasis:
    """Contrasts of the genes that are independent under one covariance, and under a platform's offsets too.

    A platform's offsets have unit variance along each, so adding a rung of them only adds to `variances`.
    """

    contrasts: Array  # (genes present, genes present - 1)
    variances: Array  # (genes present - 1,)


def platform_contrasts(profile: Profile, present: Array) -> Array:
    """Contrasts of the genes present: blind to their shared level, and with independent unit platform offsets."""
    count = int(present.sum())
    contrasts = np.vstack([np.eye(count - 1), -np.ones(count - 1)])
    covariance = contrasts.T @ profile.platform_covariance[np.ix_(present, present)] @ contrasts
    return np.asarray(np.linalg.solve(np.linalg.cholesky(covariance), contrasts.T).T)


def level_free_precision(covariance: Array, present: Array) -> Array:
    """The inverse covariance of the genes present, ignoring their shared level; zero for the others."""
    inverse = np.zeros(covariance.shape)
    inverse[np.ix_(present, present)] = np.linalg.inv(covariance[np.ix_(present, present)])
    totals = inverse.sum(axis=0)
    return np.asarray(inverse - np.outer(totals, totals) / totals.sum())


class Likelihood:
    """Keeps the factorisations for each pattern of missing genes, since an archive's chunks share them."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._bases: dict[bytes, list[Eigenbasis]] = {}

    def single_draws(self, values: Array) -> Evidence:
        """Each sample on its own. Missing genes are integrated out. Shape: (samples, genes)."""
        posterior = np.empty((len(values), CIRCLE_POINTS), np.float32)
        misfit = np.empty(len(values))
        platforms = np.array(self.profile.ladder.platforms)
        for rows, present in missing_patterns(values):
            centred = (values[rows] - self.profile.mesor)[:, present]
            waves = self.profile.waves[:, present]
            as_trained, *by_noise = self._bases_for(present)
            misfit[rows] = _misfit(centred, waves, as_trained)
            rungs = [_on_basis(centred, waves, basis, platforms) for basis in by_noise]
            posterior[rows] = mixture_posterior(Quadratics.joined(rungs))
        return Evidence(posterior, misfit)

    def _bases_for(self, present: Array) -> list[Eigenbasis]:
        """For the training covariance, and then for each rung of noise."""
        if (bases := self._bases.get(present.tobytes())) is not None:
            return bases
        profile, ladder = self.profile, self.profile.ladder
        rungs = [noise * profile.within + ladder.subject_share * profile.between for noise in ladder.noises]
        contrasts = platform_contrasts(profile, present)
        bases = []
        for covariance in (profile.covariance, *rungs):
            variances, directions = np.linalg.eigh(contrasts.T @ covariance[np.ix_(present, present)] @ contrasts)
            bases.append(Eigenbasis(contrasts @ directions, variances))
        if len(self._bases) < _MOST_PATTERNS_KEPT:
            self._bases[present.tobytes()] = bases
        return bases

    @cached_property
    def _offset_factors(self) -> tuple[Array, Array]:
        """Independent factors of an offset: their loadings (genes, genes), and a subject's variance in each.

        A platform has unit variance in each.
        """
        root = np.linalg.cholesky(self.profile.platform_covariance)
        whitened = np.linalg.solve(root, np.linalg.solve(root, self.profile.between).T)
        variances, directions = np.linalg.eigh(whitened)
        return root @ directions, np.maximum(variances, 0)

    def several_draws(self, values: Array, gaps: Array, period: float) -> Array:
        """The log likelihood of the first draw's time, from draws that share one subject's and platform's offsets.

        The shared offset is integrated out by the Woodbury identity. Shapes: (draws, genes) and (draws,) to (grid,).
        """
        profile, ladder = self.profile, self.profile.ladder
        grid, genes = circle_grid(period), values.shape[1]
        squares = np.zeros(len(grid))  # the residuals' squared Mahalanobis length, with no offset
        score = np.zeros((len(grid), genes))  # the gradient of the log likelihood in the offset, at no offset
        information = np.zeros((genes, genes))  # Fisher's, about the offset
        for rows, present in missing_patterns(values):
            precision = level_free_precision(profile.within, present)
            residuals = np.nan_to_num(values[rows, None] - profile.curves(grid + gaps[rows, None], period))
            weighted = residuals @ precision
            squares += np.einsum("dtg,dtg->t", weighted, residuals)
            score += weighted.sum(axis=0)
            information += len(rows) * precision

        loadings, subject_variances = self._offset_factors
        score, information = score @ loadings, loadings.T @ information @ loadings
        dof = np.count_nonzero(~np.isnan(values)) - len(values)
        rungs = []
        for platform in ladder.platforms:
            prior_sd = np.sqrt(subject_variances + platform)
            eigenvalues, directions = np.linalg.eigh(information * np.outer(prior_sd, prior_sd))
            squared_score = ((score * prior_sd) @ directions) ** 2
            for noise in (*ladder.noises, *ladder.further_noises):
                unexplained = (squares - squared_score @ (1 / (noise + eigenvalues))) / noise
                log_determinant = np.log1p(eigenvalues / noise).sum() + dof * np.log(noise)
                rungs.append(-0.5 * (unexplained + log_determinant))
        return normalise(np.array(rungs).T)[1]


def _on_basis(centred: Array, waves: Array, basis: Eigenbasis, platforms: Array) -> Quadratics:
    return normal_log_likelihood(
        centred @ basis.contrasts, waves @ basis.contrasts, basis.variances + platforms[:, None]
    )


def _misfit(centred: Array, waves: Array, basis: Eigenbasis) -> Array:
    best = _on_basis(centred, waves, basis, np.zeros(1)).on_grid(rung=0).max(axis=1)
    squared_distance = -2 * best - np.log(basis.variances).sum()
    return np.asarray(np.maximum(squared_distance, 0) / len(basis.variances))


def timeless_covariance(profile: Profile, platform: float = 0.0) -> Array:
    """How samples drawn at any time scatter round the mesors."""
    rhythm = profile.waves.T @ profile.waves / 2
    return np.asarray(profile.covariance + rhythm + platform * profile.platform_covariance)


def nearest_platform(profile: Profile, values: Array, offsets: Array) -> Array:
    """For each sample, the row of `offsets` (platforms, genes) that it lies nearest to, whatever its time."""
    nearest = np.zeros(len(values), int)
    if len(offsets) == 1:
        return nearest
    covariance = timeless_covariance(profile, profile.ladder.usual_platform)
    for rows, present in missing_patterns(values):
        weights = level_free_precision(covariance, present) @ offsets.T
        discriminant = np.nan_to_num(values[rows] - profile.mesor) @ weights - np.diag(offsets @ weights) / 2
        nearest[rows] = discriminant.argmax(axis=1)
    return nearest


def impute(profile: Profile, values: Array) -> Array:
    """Each missing gene's expected value given the sample's other genes."""
    covariance = timeless_covariance(profile, profile.ladder.usual_platform) + _FREE_LEVEL
    filled = values.copy()
    for rows, present in missing_patterns(values):
        if not present.all():
            centred = (values[rows] - profile.mesor)[:, present]
            level = centred.mean(axis=1, keepdims=True)
            slopes = np.linalg.solve(covariance[np.ix_(present, present)], covariance[np.ix_(present, ~present)])
            filled[np.ix_(rows, ~present)] = profile.mesor[~present] + level + (centred - level) @ slopes
    return filled
