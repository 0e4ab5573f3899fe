"""Reports that are estimates: the truth plus noise.

A regression of such reports on the genes estimates the true time, and cannot drift to whatever else the genes share.
Its residual variance is the genes' error plus the reports' noise. The hidden-time model is used only to split that
variance, and where it cannot, the reports keep most of the weight.
"""

from dataclasses import dataclass

import numpy as np

from tissuetime.core.arrays import Array
from tissuetime.core.posterior import normalise
from tissuetime.methods.refinement.course import fit_course
from tissuetime.methods.refinement.refiner import Booking, Refiner
from tissuetime.methods.refinement.regression import RidgeFit
from tissuetime.methods.refinement.settings import SETTINGS


@dataclass(frozen=True)
class Split:
    """How the variance between the genes' times and the reports divides into the genes' error and the noise."""

    gene_variance: float
    noise: float  # the SD between true and reported times
    share_variance: float = 0.0  # the variance of either's share
    caution: float = 1.0
    booking: Booking | None = None


def split(scores: Array, days: Array, fit: RidgeFit, noise: float | None) -> Split:
    """The posterior mean of the genes' share, from the hidden-time model's likelihood at each of several."""
    residual = float(np.clip(fit.mean_squared_error, 1e-6 * days.var(), days.var()))
    if noise is not None:  # the residual is itself an estimate, so the genes' part is never taken to be nothing
        return Split(residual * max(1 - noise**2 / residual, float(np.sqrt(2 / len(days)))), noise)
    some = slice(None, None, -(-len(days) // SETTINGS.most_for_split))
    shares = np.array(SETTINGS.gene_shares)
    log_likelihoods = [fit_course(scores[some], days[some], np.sqrt(residual * (1 - share)))[1] for share in shares]
    posterior = normalise(np.array(log_likelihoods) / SETTINGS.tempering)[0]
    share = float(posterior @ shares)
    # Above a half the data cannot show that the reports are good, only that the genes are no better.
    share_variance = float(posterior @ (shares - share) ** 2) + max(share - 0.5, 0) ** 2 / 2
    # Genes that explain little of the reports are not believed to know the time exactly, whatever they share.
    caution = max(1.0, float(residual / days.var() / 2 / share))
    return Split(share * residual, float(np.sqrt(residual * (1 - share))), share_variance, caution)


def blend(refiner: Refiner, from_genes: Array, variance: Array, reported: Array) -> tuple[Array, Array]:
    """Each time and its variance. The genes' time and the report, if any, are weighed by their precisions."""
    report_weight = variance / (variance + refiner.noise**2)
    gap, has_report = reported - from_genes, ~np.isnan(reported)
    residual = refiner.gene_variance + refiner.noise**2
    cautious = variance * refiner.caution
    blended = (1 - report_weight) ** 2 * cautious + report_weight**2 * refiner.noise**2
    blended += refiner.widening.doubt_weight * refiner.doubt * (gap**2 + residual)
    alone = cautious + np.sqrt(refiner.doubt) * residual / 2
    return np.where(has_report, from_genes + report_weight * gap, from_genes), np.where(has_report, blended, alone)
