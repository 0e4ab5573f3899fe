"""Genes' curves along a line of hidden true times.

    genes = curves(t) + Student-t(0, covariance)
    booked:     t = reported + N(0, noise^2)
    estimated:  reported = t + N(0, noise^2),    t ~ N(mean, sd^2)

The covariance is full, so a factor that the genes share is not mistaken for time.
"""

import msgspec
import numpy as np

from tissuetime.core.arrays import Array, missing_patterns
from tissuetime.core.posterior import normalise
from tissuetime.methods.refinement.settings import SETTINGS
from tissuetime.modelling.bases import spline_design


class Course(msgspec.Struct, frozen=True):
    """The genes' curves on a grid of true times, the prior over that grid, and the noise about the curves."""

    grid: Array
    log_prior: Array
    curves: Array  # grid x genes, as z-scores
    covariance: Array
    tail_dof: float = SETTINGS.tail_dof

    def __post_init__(self) -> None:
        if self.curves.shape != (len(self.grid), len(self.covariance)) or self.log_prior.shape != self.grid.shape:
            raise ValueError("the course's arrays do not agree in shape")
        if not 0 < self.tail_dof < 1e6:
            raise ValueError("the course's tails are out of range")
        np.linalg.cholesky(self.covariance)

    def distances(self, scores: Array) -> tuple[Array, Array]:
        """Squared Mahalanobis distances, samples x grid, on the genes present; and half of each log determinant."""
        squares, half_log_determinants = np.zeros((len(scores), len(self.grid))), np.zeros(len(scores))
        for rows, present in missing_patterns(scores):
            if present.any():
                whiten = np.linalg.inv(np.linalg.cholesky(self.covariance[np.ix_(present, present)])).T
                samples, curves = scores[rows][:, present] @ whiten, self.curves[:, present] @ whiten
                squares[rows] = (samples**2).sum(axis=1)[:, None] - 2 * samples @ curves.T + (curves**2).sum(axis=1)
                half_log_determinants[rows] = -np.log(np.diag(whiten)).sum()
        return np.maximum(squares, 0), half_log_determinants

    def log_joint(self, scores: Array) -> tuple[Array, Array]:
        """The log of prior times the genes' likelihood, and the distances behind it."""
        (squares, half_log_determinants), count = self.distances(scores), (~np.isnan(scores)).sum(axis=1, keepdims=True)
        return self.log_prior - (self.tail_dof + count) / 2 * np.log1p(squares / self.tail_dof) - half_log_determinants[
            :, None
        ], squares

    def moments(self, posterior: Array) -> tuple[Array, Array]:
        """Each sample's mean time, and its variance."""
        mean = posterior @ self.grid
        return mean, (posterior * (self.grid - mean[:, None]) ** 2).sum(axis=1)

    def about_booked(self, scores: Array, booked: Array, noise: float) -> tuple[Array, Array]:
        """The mean and variance of each sample's time, from its genes and the day that was booked."""
        log_likelihood = self.log_joint(scores)[0] - self.log_prior
        return self.moments(normalise(log_likelihood + _log_near(self.grid, booked, noise))[0])

    @property
    def well_known(self) -> Array:
        """A mask of the grid's times near which there were samples."""
        return np.asarray(self.log_prior > self.log_prior.max() - 3)

    def gene_times(self, scores: Array) -> Array:
        """For each sample and gene, the time at which that gene's curve is nearest to its value."""
        grid, times = self.grid[self.well_known], np.empty(scores.shape)
        for gene, curve in enumerate(self.curves[self.well_known].T):
            order = np.argsort(curve)
            midpoints = (curve[order][1:] + curve[order][:-1]) / 2
            times[:, gene] = grid[order][np.searchsorted(midpoints, scores[:, gene])]
        return np.where(np.isnan(scores), np.nan, times)

    def completed(self, scores: Array, posterior: Array) -> tuple[Array, Array]:
        """The scores with each missing well's expected value, and the summed covariance that those leave out."""
        filled, expected, unseen = scores.copy(), posterior @ self.curves, np.zeros(self.covariance.shape)
        for rows, present in missing_patterns(scores):
            if not present.all():
                cross = self.covariance[np.ix_(present, ~present)]
                weights = np.linalg.solve(self.covariance[np.ix_(present, present)], cross)
                surprise = (scores[rows] - expected[rows])[:, present]
                filled[np.ix_(rows, ~present)] = expected[rows][:, ~present] + surprise @ weights
                unseen[np.ix_(~present, ~present)] += len(rows) * (
                    self.covariance[np.ix_(~present, ~present)] - cross.T @ weights
                )
        return filled, unseen


def _log_near(grid: Array, centres: Array, sd: float) -> Array:
    """A normal distribution over the grid about each centre, no narrower than the grid can hold."""
    log_density = -0.5 * ((centres[:, None] - grid) / max(sd, (grid[1] - grid[0]) / 2)) ** 2
    return np.asarray(log_density - normalise(log_density)[1][:, None])


def _priors(reported: Array, noise: float, booked: bool) -> tuple[Array, Array, Array]:
    """The grid; the log prior of a sample with no report; and what each sample's report adds to that."""
    margin = SETTINGS.margin * reported.std() + booked * 2 * noise
    grid = np.linspace(reported.min() - margin, reported.max() + margin, SETTINGS.grid_points)
    if booked:
        smooth = np.exp(_log_near(grid, reported, max(noise, reported.std() / 2))).mean(axis=0)
        log_prior = np.log(smooth + 1e-30)
        return grid, log_prior, _log_near(grid, reported, noise) - log_prior
    step = grid[1] - grid[0]
    noise = max(noise, step / 2)
    log_prior = -0.5 * (grid - reported.mean()) ** 2 / max(reported.var() - noise**2, 0.1 * reported.var())
    log_reported = -0.5 * ((reported[:, None] - grid) / noise) ** 2 - np.log(noise / step)
    return grid, log_prior - normalise(log_prior)[1], log_reported


def _shrinkage_target(covariance: Array, factors: int) -> Array:
    """The variances, and the covariances that the leading factors make."""
    target, sds = np.zeros_like(covariance), np.sqrt(np.diag(covariance)) + 1e-12
    if factors:
        sizes, directions = np.linalg.eigh(covariance / np.outer(sds, sds))
        excess = np.maximum(sizes[-factors:] - sizes[:-factors].mean(), 0)
        loadings = directions[:, -factors:] * np.sqrt(excess) * sds[:, None]
        target = loadings @ loadings.T
    np.fill_diagonal(target, np.diag(covariance))
    return target


def fit_course(scores: Array, reported: Array, noise: float, booked: bool = False) -> tuple[Course, float]:
    """Expectation-maximisation for a given noise between true and reported times. Returns the log likelihood too."""
    count, genes = scores.shape
    grid, log_prior, log_reported = _priors(reported, noise, booked)
    basis = spline_design(grid, grid[0], grid[-1], SETTINGS.spline_pieces)
    second_differences = np.diff(np.eye(basis.shape[1]), 2, axis=0)
    # If a shared factor were shrunk away, hidden times would be called on to explain it.
    factors = min(SETTINGS.kept_factors, genes - 1) if booked else 0
    posterior = weights = normalise(log_prior + log_reported)[0]
    filled, unseen = np.nan_to_num(scores), np.diag(np.isnan(scores).sum(axis=0) / 2)
    shrinkage = genes**2 / (genes**2 + 20 * count)
    for _ in range(SETTINGS.rounds):
        mass, sums = weights.sum(axis=0), weights.T @ filled
        gram = (basis.T * mass) @ basis
        inverse = np.linalg.inv(gram + SETTINGS.stiffness * second_differences.T @ second_differences)
        curves = basis @ (inverse @ (basis.T @ sums))
        scatter = (
            (filled.T * weights.sum(axis=1)) @ filled - sums.T @ curves - curves.T @ sums + (curves.T * mass) @ curves
        )
        covariance = (scatter + unseen) / (count - np.trace(inverse @ gram))
        covariance += shrinkage * (_shrinkage_target(covariance, factors) - covariance) + 0.005 * np.eye(genes)
        course = Course(grid, log_prior, curves, (covariance + covariance.T) / 2)
        log_joint, squares = course.log_joint(scores)
        posterior, evidence = normalise(log_joint + log_reported)
        weights = (
            posterior
            * (SETTINGS.tail_dof + (~np.isnan(scores)).sum(axis=1, keepdims=True))
            / (SETTINGS.tail_dof + squares)
        )
        if unseen.any():
            filled, unseen = course.completed(scores, posterior)
    return course, float(evidence.sum())
