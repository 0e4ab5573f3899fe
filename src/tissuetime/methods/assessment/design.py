"""How an assessment's samples belong together, and which of its features are worth trying."""

import numpy as np

from tissuetime.core.arrays import Array, codes, group_means, observed_mean, observed_sd, varies
from tissuetime.modelling.least_squares import least_squares, residuals_of
from tissuetime.study.study import Study, crossed

FEWEST_DRAWS = 3  # of one subject, for a level of its own
_LEAST_SPREAD = 0.005  # the smaller variance of the labels' cosine and sine: about 6 h of the day
_MOST_FEATURES, _MOST_SAMPLES = 3000, 200
_LEAST_LEFT = 0.1  # of a wave's variance


def can_be_fitted(angles: Array) -> bool:
    """Whether these times tell a cosine from a sine, and both from a level."""
    return len(angles) >= 4 and bool(
        np.linalg.eigvalsh(np.cov(np.cos(angles), np.sin(angles), ddof=0))[0] > _LEAST_SPREAD
    )


def occasions_of(study: Study) -> Array:
    """A code for each time of each subject, which its replicates and tissues share."""
    return crossed(study.subjects, codes(np.nan_to_num(study.angles, nan=-1).round(6)))


def levels_of(study: Study) -> Array:
    """A code for each set of samples with one level: a subject's draws at several times, or else a stratum."""
    series = crossed(study.subjects, study.strata)
    one_of_each = np.unique(crossed(series, occasions_of(study)), return_index=True)[1]
    is_series = np.bincount(series[one_of_each])[series] >= FEWEST_DRAWS
    return codes(np.where(is_series, study.strata.max() + 1 + series, study.strata))


def adjusted(study: Study, columns: Array, levels: Array) -> Array:
    """These columns less the covariates, and less the mean of each code in `levels`. Gaps stay gaps."""
    centred, covariates = (part - group_means(part, levels)[levels] for part in (columns, study.covariates))
    return residuals_of(covariates, centred) if covariates.size else centred


def covariates_follow_time(study: Study) -> bool:
    """Whether the covariates follow time so closely, in some group, that no rhythm could be separated from them."""
    timed = ~np.isnan(study.angles)
    if not study.covariates.size or not timed.any():
        return False
    directions = np.cos(study.angles[timed, None] - np.arange(6) * np.pi / 6)
    in_group = np.eye(study.groups.max() + 1)[study.groups[timed]]
    waves = (in_group[:, :, None] * directions[:, None]).reshape(timed.sum(), -1)
    before, after = (
        least_squares(terms[timed], waves, codes(study.strata[timed])).residual_squares
        for terms in (np.ones((len(timed), 1)), study.covariates)
    )
    return bool(((after < _LEAST_LEFT * before) & (before > 1e-6)).any())


def most_variable(values: Array) -> Array:
    """The places of the features that are worth trying, best first."""
    if len(values) > _MOST_SAMPLES:  # the samples are chosen by their level, so that their order does not matter
        values = values[np.argsort(observed_mean(values, 1))[:: -(-len(values) // _MOST_SAMPLES)]]
    spread = np.nan_to_num(observed_sd(values)) * varies(values) * (np.isnan(values).mean(axis=0) < 0.3)
    return np.argsort(-spread, kind="stable")[: min(np.count_nonzero(spread), _MOST_FEATURES)]
