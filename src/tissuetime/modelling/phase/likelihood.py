"""The posterior over a sample's time, given a profile.

A new sample may be noisier than the training data, its clock may be weaker or stronger, and it may carry offsets from
another platform or tissue. None of that is known, so the likelihood is a mixture of normals, one for each scenario with
each noise level and each size of platform offset in the profile's `MixtureGrid`:

    mean = mesor + offset + amplitude * curve(t)
    covariance = noise * within + subject_share * between + platform * platform_covariance

A sample that fits only the widest components gets a flat posterior, and so a wide interval, with no rule to say so.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array, missing_patterns
from tissuetime.core.posterior import CIRCLE_POINTS
from tissuetime.modelling.phase.mixture import Quadratics, mixture_posterior, normal_log_likelihood
from tissuetime.modelling.phase.profile import Profile

_MOST_PATTERNS_KEPT = 8
_FREE_LEVEL = 1e4  # a variance shared by all genes, so large that their level says nothing


@dataclass(frozen=True)
class Eigenbasis:
    """Contrasts of the genes that are independent under one covariance, and under a platform's offsets too.

    A platform's offsets have unit variance along each, so adding a multiple of them only adds to `variances`.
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
    """The likelihood of single samples' times under a profile.

    It caches the factorisations for each pattern of missing genes, since an archive's chunks share them.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._bases: dict[bytes, list[Eigenbasis]] = {}

    def posterior(self, values: Array) -> Array:
        """Of each sample's time. Missing genes are integrated out. Shape: (samples, genes) in, (samples, grid) out."""
        posterior = np.empty((len(values), CIRCLE_POINTS), np.float32)
        mixture, scenarios = self.profile.mixture, self.profile.scenarios
        log_weights = np.log(np.outer(mixture.platform_weights, scenarios.weights))
        log_prior = (log_weights[..., None] + scenarios.log_time_priors()).reshape(-1, CIRCLE_POINTS)
        for rows, present in missing_patterns(values):
            by_noise = [
                self._on_basis(values[rows], present, basis, np.array(mixture.platforms)).with_prior(log_prior)
                for basis in self._bases_for(present)[1:]
            ]
            posterior[rows] = mixture_posterior(Quadratics.joined(by_noise))
        return posterior

    def misfit(self, values: Array) -> Array:
        """The squared Mahalanobis distance per degree of freedom, at the time and in the scenario that fit best."""
        misfit, familiar = np.empty(len(values)), self.profile.mixture.familiar_platform
        for rows, present in missing_patterns(values):
            basis = self._bases_for(present)[0]
            best = self._on_basis(values[rows], present, basis, np.array([familiar])).largest()
            squared_distance = -2 * best - np.log(basis.variances + familiar).sum()
            misfit[rows] = np.maximum(squared_distance, 0) / len(basis.variances)
        return misfit

    def log_density(self, values: Array) -> Array:
        """Of each sample, at the time and in the scenario that fit best. It can be compared between profiles."""
        density, familiar = np.empty(len(values)), np.array([self.profile.mixture.familiar_platform])
        log_prior = self.profile.scenarios.log_time_priors()
        for rows, present in missing_patterns(values):
            basis = self._bases_for(present)[0]
            log_jacobian = np.linalg.slogdet(basis.contrasts[:-1])[1]
            density[rows] = self._on_basis(values[rows], present, basis, familiar).with_prior(log_prior).largest()
            density[rows] += log_jacobian
        return density

    def _on_basis(self, values: Array, present: Array, basis: Eigenbasis, platforms: Array) -> Quadratics:
        profile, scenarios = self.profile, self.profile.scenarios
        centre = scenarios.mean_offset  # measured from here, large offsets do not swamp single precision
        return normal_log_likelihood(
            (values - profile.mesor - centre)[:, present] @ basis.contrasts,
            profile.waves[:, present] @ basis.contrasts,
            basis.variances + platforms[:, None],
            scenarios.amplitudes,
            (scenarios.offsets - centre)[:, present] @ basis.contrasts,
        )

    def _bases_for(self, present: Array) -> list[Eigenbasis]:
        """For the training covariance, and then for each noise level."""
        if (bases := self._bases.get(present.tobytes())) is not None:
            return bases
        profile, mixture = self.profile, self.profile.mixture
        by_noise = [noise * profile.within + mixture.subject_share * profile.between for noise in mixture.noises]
        contrasts = platform_contrasts(profile, present)
        bases = []
        for covariance in (profile.covariance, *by_noise):
            variances, directions = np.linalg.eigh(contrasts.T @ covariance[np.ix_(present, present)] @ contrasts)
            bases.append(Eigenbasis(contrasts @ directions, variances))
        if len(self._bases) < _MOST_PATTERNS_KEPT:
            self._bases[present.tobytes()] = bases
        return bases


def timeless_covariance(profile: Profile, platform: float = 0.0) -> Array:
    """How samples drawn at any time scatter round the mesors."""
    rhythm = profile.waves.T @ profile.waves / 2
    return np.asarray(profile.covariance + rhythm + platform * profile.platform_covariance)


def nearest_platform(profile: Profile, values: Array, offsets: Array) -> Array:
    """For each sample, the row of `offsets` (platforms, genes) that it lies nearest to, whatever its time."""
    nearest = np.zeros(len(values), int)
    if len(offsets) == 1:
        return nearest
    covariance = timeless_covariance(profile, profile.mixture.usual_platform)
    for rows, present in missing_patterns(values):
        weights = level_free_precision(covariance, present) @ offsets.T
        discriminant = np.nan_to_num(values[rows] - profile.mesor) @ weights - np.diag(offsets @ weights) / 2
        nearest[rows] = discriminant.argmax(axis=1)
    return nearest


def impute(profile: Profile, values: Array) -> Array:
    """Each missing gene's expected value given the sample's other genes."""
    covariance = timeless_covariance(profile, profile.mixture.usual_platform) + _FREE_LEVEL
    filled = values.copy()
    for rows, present in missing_patterns(values):
        if not present.all():
            centred = (values[rows] - profile.mesor)[:, present]
            level = centred.mean(axis=1, keepdims=True)
            slopes = np.linalg.solve(covariance[np.ix_(present, present)], covariance[np.ix_(present, ~present)])
            filled[np.ix_(rows, ~present)] = profile.mesor[~present] + level + (centred - level) @ slopes
    return filled
