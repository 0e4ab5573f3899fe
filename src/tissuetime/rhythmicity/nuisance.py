"""What the matrix as a whole shows besides its rhythms: drift, the precision of each value, and hidden factors."""

from dataclasses import dataclass, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, observed_mean, ratio
from tissuetime.core.curves import least_squares, p_between
from tissuetime.core.moderation import moderated, running_mean
from tissuetime.core.series import Series
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.rhythmicity.linear import Model
from tissuetime.rhythmicity.serial import serial_inflation

_MOST_FEATURES = 3000
_FEWEST_FOR_WEIGHTS, _FEWEST_FOR_FACTORS = 50, 300  # features
_DOF_FOR_EACH_FACTOR, _MOST_FACTORS = 4, 4
_PLAINLY_ONE_SERIES = 0.4  # separate animals show less correlation than this, from the order of their handling
_CYCLES_FOR_DRIFT = 1.25  # in a shorter series, a trend is too like a lopsided wave


@dataclass(frozen=True)
class Allowed:
    series: Series
    sample_weights: Array
    done: list[str]  # for the methods paragraph
    warnings: list[str]


def allowed_for(model: Model) -> Allowed:
    series = model.series
    done: list[str] = []
    warnings: list[str] = []
    some = _some_features(series)
    few = replace(model, series=series.columns(some))
    if not len(few.series.version):
        return Allowed(series, np.ones(len(series.values)), done, warnings)
    if not series.inferred:
        trends, warnings = _drift(few)
        if trends.size:
            series, few = series.adjusted_for(trends), replace(few, series=few.series.adjusted_for(trends))
            done.append(
                "A linear drift over the days was allowed for" + ", in each group" * (trends.shape[1] > 1) + "."
            )

    sample_weights = np.ones(len(series.values))
    if len(few.series.version) >= _FEWEST_FOR_WEIGHTS and series.depths is not None:
        series = replace(series, weights=_count_weights(replace(model, series=series), few))
        few = replace(few, series=series.columns(some))
        done.append("Counts were weighted by their precision, from the trend of variance on the fitted count.")
    correlation, inflation = (0.0, 1.0) if series.inferred else serial_inflation(few)
    lingers = f"Neighbouring samples' noise has a correlation of {correlation:.2f}"
    if inflation > 1 and (series.subjects is not None or correlation > _PLAINLY_ONE_SERIES):
        done.append(f"{lingers}, so variances were raised {inflation:.1f}-fold.")
        return Allowed(replace(series, inflation=inflation), sample_weights, done, warnings)
    if inflation > 1:
        warnings.append(f"{lingers}. If one culture or person was followed, p is too small: name it with --subject.")
    # On inferred times, the strongest factor of the residuals is those times' own error.
    if (
        not series.inferred
        and len(few.series.version) >= _FEWEST_FOR_FACTORS
        and (factors := _hidden_factors(few)).size
    ):
        series = replace(series, factors=factors)
        sample_weights = 1 - (np.linalg.qr(factors)[0] ** 2).sum(axis=1)  # a factor may be one bad sample
        done.append(
            f"Hidden factors of the residuals ({factors.shape[1]}) were found as in RUV-4; a rhythm's p is the "
            "geometric mean of the tests with and without them."
        )
    return Allowed(series, sample_weights, done, warnings)


def _some_features(series: Series) -> Array:
    """Well-measured ones of every level, chosen by level so that their order is no matter."""
    values = series.values
    measured = (~np.isnan(values)).mean(axis=0)
    usable = (series.untestable == "") & (np.fmax.reduce(values) > np.fmin.reduce(values))
    places = np.flatnonzero(usable & (measured >= np.median(measured[usable]) if usable.any() else usable))
    places = places[np.argsort(observed_mean(values)[places], kind="stable")]
    return places[:: -(-len(places) // _MOST_FEATURES) or 1]


def _added_p(model: Model, columns: Array) -> Array:
    """For each feature, the p-value of adding these columns."""
    return np.concatenate(
        [p_between(piece.fit, piece.fitted(np.c_[piece.design, columns])) for piece in model.pieces()]
    )


def _drift(model: Model) -> tuple[Array, list[str]]:
    """Columns for the trends that the values show, where the series is long enough to tell them; or else a warning."""
    times, period = model.series.times[:, 0], model.series.period
    trend, none = (times - times.mean())[:, None] / period, np.empty((len(times), 0))
    if np.ptp(times) >= _CYCLES_FOR_DRIFT * period:
        by_group = trend * np.eye(model.groups.max() + 1)[model.groups]
        beside = replace(model, series=model.series.adjusted_for(trend))
        if model.groups.max() > 0 and (false_discovery_rate(_added_p(beside, by_group)) < 0.05).mean() > 0.005:
            return by_group, []
        p = _added_p(model, trend)
        return (trend if (false_discovery_rate(p) < 0.05).any() or (p < 0.01).sum() > 0.02 * len(p) + 5 else none), []
    starts = np.unique(times)
    if not len(starts) >= 5 or len(model.series.version) < _FEWEST_FOR_WEIGHTS:
        return none, []
    # Drift is a sawtooth that breaks where the series starts. Lopsided waves would as often break elsewhere.
    breaks = starts[np.linspace(0, len(starts), 5, endpoint=False).astype(int)[1:]]
    own, *others = (
        (_added_p(model, column) < 0.01).mean()
        for column in (trend, *(circle.wrap(times - at, period)[:, None] for at in breaks))
    )
    if own < max(0.1, 2 * np.median(others)):
        return none, []
    return none, [
        f"{own:.0%} of features seem to drift from the first sample to the last. Within one cycle that cannot be told "
        "from a rhythm, so distrust those that peak a quarter of the way from either end."
    ]


def _count_weights(model: Model, few: Model) -> Array:
    """As voom (Law et al. 2014): a value's weight is read from the trend of variance, at its fitted count."""
    series = model.series
    assert series.depths is not None
    residuals, dof = few.residuals()
    root_sd = ratio(np.nansum(residuals**2, axis=0), dof) ** 0.25
    usable, log_depths = ~np.isnan(root_sd), np.log2(series.depths)
    if usable.sum() < _FEWEST_FOR_WEIGHTS:
        return np.ones((len(log_depths), 1))
    levels = observed_mean(few.series.values)[usable] + observed_mean(log_depths)
    fitted = series.values - model.residuals()[0] + log_depths[:, None]
    grid = np.linspace(0, 24, 481)
    # Near zero the pseudocount hides the noise; such values are not the more precise for that.
    trend = np.maximum.accumulate(running_mean(levels, root_sd[usable], grid)[::-1])[::-1]
    precision = (trend.max() / np.maximum(trend, 0.1 * trend.max())) ** 4
    return np.asarray(precision[(np.clip(np.nan_to_num(fitted), 0, grid[-1]) / grid[1]).astype(int)])


def _in_sds(model: Model) -> tuple[Array, Array, Array]:
    """Weighted residuals over each feature's SD, those SDs, and the degrees of freedom."""
    residuals, dof = model.residuals()
    variance = moderated(ratio(np.nansum(residuals**2, axis=0), dof), dof, observed_mean(model.series.values)).variance
    sds = np.sqrt(np.where(dof > 0, variance, np.nan))
    return residuals / sds, sds, dof


def _hidden_factors(model: Model) -> Array:
    """The residuals' leading components, each with the part of it that happens to follow time.

    Residuals cannot show that part, and without it a factor would leave the noise but stay in the rhythm. It is found
    as in RUV-4 and CATE: most features have no rhythm, so their waves follow their loadings by just that much.
    """
    series = model.series
    if series.times.shape[1] > 1:  # features with different periods share no cosine for a factor to follow
        return np.empty((len(series.values), 0))
    if series.subjects is not None:  # the factors would be the subjects' own rhythms, whose scatter must stay in view
        return np.empty((len(series.values), 0))
    scaled, sds, dofs = _in_sds(model)
    scaled, dof = np.nan_to_num(scaled), float(np.median(dofs))
    samples, features = scaled.shape
    strengths, components = (part[..., ::-1] for part in np.linalg.eigh(scaled @ scaled.T / features))
    most = int(min(dof // _DOF_FOR_EACH_FACTOR, _MOST_FACTORS))
    if most < 1:
        return np.empty((samples, 0))
    noise = strengths[most:].sum() / (dof - most)
    count = int((strengths[:most] > 1.5 * noise * (1 + np.sqrt(dof / features)) ** 2).sum())
    if not count:
        return np.empty((samples, 0))
    loadings = scaled.T @ components[:, :count]

    coefficients = np.empty((features, model.waves(series.times[:, 0]).shape[1]))
    for piece in model.pieces():
        coefficients[piece.places] = piece.fit.coefficients[: coefficients.shape[1]].T
    weights = np.ones((samples, 1)) if series.weights is None else series.weights
    precision = np.sqrt(weights.mean(axis=0))
    shares = robust_slopes(loadings, np.nan_to_num(coefficients * precision[:, None] / sds[:, None]), noise)
    usual = (weights / precision**2).mean(axis=1)
    return np.asarray(components[:, :count] / np.sqrt(usual)[:, None] + model.waves(series.times[:, 0]) @ shares)


def robust_slopes(loadings: Array, waves: Array, noise: float) -> Array:
    """Of the waves on the loadings (terms, factors), heeding least the features with a rhythm of their own."""
    signal = np.maximum(1 - noise / np.mean(loadings**2, axis=0), 0.2)  # noise in the loadings flattens the slopes
    slopes = np.zeros((loadings.shape[1], waves.shape[1]))
    for _ in range(12):
        squares = ((waves - loadings @ slopes) ** 2).sum(axis=1)
        weights = 1 / (1 + squares / (2 * np.median(squares) + 1e-300)) ** 2
        slopes = least_squares(loadings, waves, weights=weights[:, None]).coefficients
    return np.asarray((slopes / signal[:, None]).T)
