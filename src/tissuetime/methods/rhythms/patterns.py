"""Which groups share each feature's rhythm, and with what probability.

A pattern says which groups have no rhythm, and sorts the others into sets that share one, as in dryR (Weger et al.
2021). Each set's wave has a normal prior, so every pattern has a Bayes factor in closed form. How common each pattern
and each size of wave is, is learnt from all the features by EM.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, chunks, small_inverses
from tissuetime.modelling.estimates import ContrastEstimate

MOST_GROUPS = 5
_PRIOR_VARIANCES = np.array([3, 9, 27, 81, 243, 1500], np.float32)  # of a wave, over that of one group's estimate
_LEARNT_FROM, _AT_ONCE, _ROUNDS = 3000, 1000, 60


@cache
def all_patterns(groups: int) -> Array:
    """Shape: (patterns, groups). 0 is no rhythm, and the rhythms are numbered as they first come."""
    rows = product(range(groups + 1), repeat=groups)
    return np.array([row for row in rows if all(own <= max((0, *row[:at])) + 1 for at, own in enumerate(row))])


@dataclass(frozen=True)
class _Waves:
    """Each group's first harmonic, in units of the typical standard error of that feature's."""

    precisions: Array  # (3, groups, features): the cosine's, the cross term, and the sine's
    scores: Array  # (2, groups, features): precision times estimate
    chi_square: Array  # (features,): summed over the groups
    dof: Array  # (features,): of the variances

    @classmethod
    def of(cls, estimates: list[ContrastEstimate], places: Array) -> Self:
        covariances = np.array([each.covariance[places, :2, :2] for each in estimates])
        unit = np.einsum("gfii->f", covariances) / (2 * len(estimates))
        values = np.array([each.value[places, :2] for each in estimates]) / np.sqrt(unit)[:, None]
        precisions = np.array([small_inverses(own / unit[:, None, None] + 1e-4 * np.eye(2)) for own in covariances])
        scores = np.einsum("gfij,gfj->igf", precisions, values)
        dof = np.mean([each.dof[places] for each in estimates], axis=0)
        entries = np.array([precisions[..., 0, 0], precisions[..., 0, 1], precisions[..., 1, 1]])
        return cls(entries, scores, np.einsum("igf,gfi->f", scores, values), dof)

    def likelihoods(self) -> Array:
        """Relative to each feature's greatest. Shape: (prior variances, patterns, features)."""
        groups = self.scores.shape[1]
        sets, has_set = _sets(groups)
        (cosine, cross, sine), (x, y) = sets @ self.precisions, sets @ self.scores
        exponent, in_single = (self.dof / 2 + groups).astype(np.float32), has_set.astype(np.float32)
        trace, determinant = cosine + sine, cosine * sine - cross**2
        length, turned = x**2 + y**2, sine * x**2 - 2 * cross * x * y + cosine * y**2
        logs = np.empty((len(_PRIOR_VARIANCES), len(has_set), len(self.dof)), np.float32)
        for place, variance in enumerate(_PRIOR_VARIANCES):
            # For each set, |I + variance * precision| and the chi-square that one shared wave explains.
            size = 1 + variance * trace + variance**2 * determinant
            explained = (variance * length + variance**2 * turned) / size
            left = ((self.chi_square - has_set @ explained) / self.dof).astype(np.float32)
            # The noise's variance is integrated out, which gives a t distribution's tails.
            misfit = np.log(1 + np.maximum(left, 0)) * exponent
            logs[place] = in_single @ (np.log(size) / -2).astype(np.float32) - misfit
        logs -= logs.max(axis=(0, 1))
        return np.asarray(np.exp(np.maximum(logs, -60, out=logs), out=logs))


@cache
def _sets(groups: int) -> tuple[Array, Array]:
    """Every set of groups (sets, groups), and which of them each pattern has (patterns, sets)."""
    sets, patterns = np.array(list(product((0, 1), repeat=groups))[1:]), all_patterns(groups)
    members = patterns[:, None, :] == np.arange(1, groups + 1)[:, None]
    return sets.astype(float), (members[:, :, None] == sets).all(axis=3).any(axis=1).astype(float)


def _learnt_prior(likelihoods: Array, groups: int, rhythmic: float, different: float) -> Array:
    """The share of each prior variance and pattern."""
    sizes, count, features = likelihoods.shape
    flat = likelihoods.reshape(-1, features)
    by_size, by_pattern = np.full(sizes, 1 / sizes), np.full(count, 1 / count)
    for _ in range(_ROUNDS):
        prior = np.outer(by_size, by_pattern).ravel().astype(np.float32)
        expected = (prior * (flat @ (1 / (prior @ flat)))).reshape(sizes, count)
        by_size = expected[:, 1:].sum(axis=1) + 1
        by_size /= by_size.sum()
        by_pattern = _bounded(expected.sum(axis=0) + 1 / count, groups, rhythmic, different)
    return np.outer(by_size, by_pattern).astype(np.float32)


def _bounded(counts: Array, groups: int, rhythmic: float, different: float) -> Array:
    """Shares in which the patterns with a rhythm, and those with a difference, have at most the given totals."""
    shares, patterns = counts / counts.sum(), all_patterns(groups)
    differs, has_rhythm = np.ptp(patterns, axis=1) > 0, patterns.any(axis=1)
    for members, most in ((differs, different), (has_rhythm, rhythmic)):
        if (total := shares[members].sum()) > most:
            shares = shares * np.where(members, most / total, (1 - most) / shares[~members].sum())
    return np.asarray(shares)


def pattern_table(waves: dict[str, ContrastEstimate], rhythmic: float, different: float) -> pd.DataFrame:
    """Each feature's likeliest pattern, from each group's own fit. Empty where some group could not be fitted.

    `rhythmic` and `different` bound the shares of features that may be taken to have a rhythm, and a difference.
    """
    names, estimates = list(waves), list(waves.values())
    patterns, features = all_patterns(len(names)), len(estimates[0].value)
    is_fitted = [~np.isnan(each.value[:, 0] + each.covariance[:, 0, 0]) & (each.dof > 0) for each in estimates]
    places = np.flatnonzero(np.all(is_fitted, axis=0))
    best, probability = np.zeros(len(places), int), np.zeros(len(places))
    if len(places):
        # Some features, evenly spread over the ranks of their size, whatever the order of the file.
        by_size = np.argsort(sum(np.abs(each.value[places]).sum(axis=1) for each in estimates))
        some = places[by_size[:: -(-len(places) // _LEARNT_FROM)]]
        prior = _learnt_prior(_Waves.of(estimates, some).likelihoods(), len(names), rhythmic, different)
        for part in chunks(len(places), _AT_ONCE):
            posterior = np.einsum("sp,spf->pf", prior, _Waves.of(estimates, places[part]).likelihoods())
            best[part], probability[part] = posterior.argmax(axis=0), posterior.max(axis=0) / posterior.sum(axis=0)

    words = np.array([_in_words(row, names) for row in patterns], object)
    table = pd.DataFrame({"probability": probability, "pattern": words[best]}, places)
    numbers = pd.DataFrame(patterns[best], places, [_column_for(name) for name in names], dtype="Int8")
    return pd.concat([table, numbers], axis=1).reindex(range(features)).fillna({"pattern": ""})


def _column_for(group: str) -> str:
    return f"group {group}" if group in ("feature", "probability", "pattern", "symbol", "test") else group


def _in_words(pattern: Array, names: list[str]) -> str:
    """Such as `WT = het | KO`. The groups with no rhythm are left out."""
    sets = (np.array(names)[pattern == number] for number in range(1, pattern.max() + 1))
    return " | ".join(" = ".join(members) for members in sets) or "no rhythm"
