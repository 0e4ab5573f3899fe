"""Batch offsets of a marker panel, learnt beside the reported times so that an early batch stays early."""

import numpy as np

from tissuetime.core.arrays import Array, codes, group_means, observed_mean, standardised
from tissuetime.methods.refinement.course import Course
from tissuetime.methods.refinement.settings import SETTINGS
from tissuetime.modelling.least_squares import least_squares


def batch_offsets(scores: Array, reported: Array, batches: Array) -> Array:
    """One row for each batch: its mean residual, shrunk most along directions in which samples vary anyway.

    Time is such a direction, so a batch that is late by chance is not corrected back.
    """
    timed = ~np.isnan(reported)
    if len(np.unique(batches[timed])) < 2:
        return np.zeros((batches.max() + 1, scores.shape[1]))
    # The curves are fitted within batches. Else a batch that holds the late days would hide its offsets in them.
    design = np.vander(standardised(reported[timed]), 4)[:, :-1]
    fit = least_squares(design, scores[timed], codes(batches[timed]))
    residuals = np.full(scores.shape, np.nan)
    residuals[timed] = scores[timed] - design @ fit.coefficients
    residuals -= observed_mean(residuals)
    means, sizes = np.nan_to_num(group_means(residuals, batches)), np.bincount(batches, timed)
    within = np.nan_to_num(residuals - means[batches])
    variances, axes = np.linalg.eigh(within.T @ within / max(timed.sum() - np.count_nonzero(sizes), 1))
    error_variances, along = (np.maximum(variances, 0) + 1e-3) / np.maximum(sizes, 1e-9)[:, None], means @ axes
    priors = np.geomspace(1e-5, 10, 50)[:, None, None]
    prior = priors[
        (along**2 / (error_variances + priors) + np.log(error_variances + priors)).sum(axis=(1, 2)).argmin(), 0, 0
    ]
    return np.asarray((along * prior / (prior + error_variances)) @ axes.T)


def distinct_platforms(offsets: Array, course: Course) -> Array:
    """The mean offsets of sets of batches that lie far apart in ways that time cannot account for; else just zero.

    Shapes: (batches, genes) in, (platforms, genes) out.
    """
    precision = np.linalg.inv(course.covariance + np.atleast_2d(np.cov(course.curves.T)))
    platforms: list[list[Array]] = []
    for offset in offsets:
        for members in platforms:
            if (offset - members[0]) @ precision @ (offset - members[0]) < SETTINGS.platform_distance:
                members.append(offset)
                break
        else:
            platforms.append([offset])
    if len(platforms) < 2:
        return np.zeros((1, offsets.shape[1]))
    return np.array([np.mean(members, axis=0) for members in platforms])
