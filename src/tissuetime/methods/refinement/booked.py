"""Reports that were booked: the day is fixed first, and the tissue is that day plus noise (Berkson error).

The truth is then more spread than the reports. Two estimates are averaged. One is the regression of the day on the
genes, with its shrinkage undone: it cannot drift, but flattens at the ends of the range. The other is the hidden-time
model's: it follows the curves' bends, but also whatever else the genes share.

Genes that move together could be tissue that is off its day, or one error in all of them. Only bends in the curves can
tell which. So days are moved only as far as the hidden-time model fits better with such tissue than without.
"""

import msgspec
import numpy as np
from scipy import special

from tissuetime.core.arrays import Array
from tissuetime.core.posterior import normalise
from tissuetime.methods.refinement.course import fit_course
from tissuetime.methods.refinement.estimated import Split
from tissuetime.methods.refinement.refiner import Booking, Refiner
from tissuetime.methods.refinement.regression import RidgeFit
from tissuetime.methods.refinement.settings import SETTINGS


def split(scores: Array, days: Array, fit: RidgeFit, noise: float | None, usual_noise: float) -> Split:
    """How much of the genes' scatter about the booked days is the tissue's own."""
    scatter = _scatter(fit, days)
    if noise is not None:  # the scatter is itself an estimate, so the genes' part is never taken to be nothing
        scatter = max(scatter, noise**2 / (1 - np.sqrt(2 / len(days))))
        share, share_variance, belief, unresolved = noise**2 / scatter, 0.0, 1.0, 0.0
    elif days.std() < SETTINGS.least_spread * usual_noise:  # such days cannot say how much of the curves is one day
        scatter = max(scatter, usual_noise**2 / SETTINGS.tissue_shares[-1])
        _, share_variance, belief, unresolved = _tissue_share(scores, days, scatter, usual_noise)
        share = usual_noise**2 / scatter
    else:
        share, share_variance, belief, unresolved = _tissue_share(scores, days, scatter, usual_noise)

    booking = Booking(
        mean=float(days.mean()),
        variance=float(days.var()),
        predicted_mean=float(fit.left_out.mean()),
        slope=_slope(fit, days),
        belief=belief,
        unresolved_share=unresolved,
        curve_variance=float(SETTINGS.curve_terms * share * scatter / len(days)),
    )
    return Split(float((1 - share) * scatter), float(np.sqrt(share * scatter)), share_variance, booking=booking)


def _slope(fit: RidgeFit, days: Array) -> float:
    return max(float(np.polyfit(days, fit.left_out, 1)[0]), SETTINGS.least_slope)


def _scatter(fit: RidgeFit, days: Array) -> float:
    """The variance of the genes' own times about the days."""
    unshrunk = days.mean() + (fit.left_out - fit.left_out.mean()) / _slope(fit, days)
    return max(float(np.mean((unshrunk - days) ** 2)), 1e-6 * float(days.var()))


def uninformed(days: Array, noise: float) -> Split:
    """The split for genes that say nothing of time: each sample keeps its day, give or take this noise."""
    mean = float(days.mean())
    booking = Booking(
        mean, float(days.var()), predicted_mean=mean, slope=1.0, belief=0.0, unresolved_share=1 / 3, curve_variance=0.0
    )
    return Split(2 * noise**2, noise, booking=booking)


def matched_to(booking: Booking, fit: RidgeFit, days: Array) -> Booking:
    """The booking updated for the final regression, whose shrinkage differs a little from that of the rough one."""
    return msgspec.structs.replace(booking, predicted_mean=float(fit.left_out.mean()), slope=_slope(fit, days))


def _tissue_share(scores: Array, days: Array, scatter: float, usual_noise: float) -> tuple[float, float, float, float]:
    """Its posterior mean and variance; the belief that it is not zero; and the largest that was tried."""
    some = slice(None, None, -(-len(days) // SETTINGS.most_for_split))
    widest = SETTINGS.widest_scatter * max(float(days.var()), usual_noise**2)
    variances = np.array(SETTINGS.tissue_shares) * min(scatter, widest)
    log_likelihoods = np.array([fit_course(scores[some], days[some], sd, True)[1] for sd in np.sqrt(variances)])
    shares, genes = variances / scatter, scores.shape[1]
    posterior = normalise(log_likelihoods / (1 + genes / 2))[0]
    share = float(posterior @ shares)

    # Hidden times let each further gene bend against the first, which gains about this much on straight lines.
    by_chance = max(SETTINGS.gain_for_each_gene * (genes - 1), SETTINGS.least_gain)
    gain = log_likelihoods[1:].max() - log_likelihoods[0]
    belief = float(special.expit(5 * (gain / by_chance - 1)))
    return share, float(posterior @ (shares - share) ** 2), belief, float(shares[-1])


def blend(
    refiner: Refiner, booking: Booking, scores: Array, predicted: Array, gene_variance: Array, reported: Array
) -> tuple[Array, Array]:
    """Each time and its variance. `predicted` is the regression's; `gene_variance` is that of the genes' own time."""
    from_genes = booking.mean + (predicted - booking.predicted_mean) / booking.slope
    time, variance = np.empty((2, len(scores)))
    booked = ~np.isnan(reported)
    time[booked], variance[booked] = _with_day(
        refiner, booking, scores[booked], from_genes[booked], gene_variance[booked], reported[booked]
    )
    time[~booked], variance[~booked] = _without_day(
        refiner, booking, scores[~booked], from_genes[~booked], gene_variance[~booked]
    )
    return time, booking.widening * variance + booking.curve_variance


def _with_day(
    refiner: Refiner, booking: Booking, scores: Array, from_genes: Array, gene_variance: Array, day: Array
) -> tuple[Array, Array]:
    own_variance, gap = refiner.noise**2, from_genes - day
    scatter = own_variance + refiner.gene_variance
    weight = own_variance / (own_variance + gene_variance)
    # The course does not know that a sample's genes are less sure than usual, so its move is cut to match.
    sureness = np.minimum(scatter / (own_variance + gene_variance), 1)
    on_course, course_variance = refiner.course.about_booked(scores, day, refiner.noise)
    by_regression, by_course = weight * gap, sureness * (on_course - day)
    course_variance = sureness * course_variance + (1 - sureness) * own_variance

    move = (by_regression + by_course) / 2
    variance = ((1 - weight) * own_variance + course_variance) / 2 + (by_regression - by_course) ** 2 / 4
    variance += refiner.doubt * gap**2 + ((1 - booking.belief) * move) ** 2
    if_unresolved = np.maximum(variance, booking.unresolved_share * (scatter + sureness * gap**2) / 2)
    return day + booking.belief * move, booking.belief * variance + (1 - booking.belief) * if_unresolved


def _without_day(
    refiner: Refiner, booking: Booking, scores: Array, from_genes: Array, gene_variance: Array
) -> tuple[Array, Array]:
    unbelieved = (1 - booking.belief) * refiner.noise**2  # which is then the genes' error
    spread = booking.variance + booking.belief * refiner.noise**2
    weight = spread / (spread + gene_variance + unbelieved)
    by_regression = booking.mean + weight * (from_genes - booking.mean)
    course = refiner.course
    by_course, course_variance = course.moments(normalise(course.log_joint(scores)[0])[0])
    course_variance += np.maximum(gene_variance - refiner.gene_variance, 0) + unbelieved

    variance = ((1 - weight) * spread + course_variance) / 2 + (by_regression - by_course) ** 2 / 4
    return (by_regression + by_course) / 2, variance + refiner.doubt * (refiner.noise**2 + refiner.gene_variance)
