"""What refined times go with: clinical groups, covariates and other genes."""

import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, codes, observed_mean, observed_sd, principal_components, ratio
from tissuetime.core.statistics import f_test, false_discovery_rate, groups_p, rank_correlation
from tissuetime.methods.refinement.estimates import CALLS
from tissuetime.modelling.bases import smooth_design
from tissuetime.modelling.least_squares import least_squares


def _frequency_p(call: Array, labels: Array, seed: int) -> float:
    """A chi-square test by permutation, since early and late calls are often too few for its table."""
    from scipy.stats import random_table

    table = pd.crosstab(call, labels).to_numpy()
    if min(table.shape) < 2:
        return np.nan
    null = random_table(table.sum(axis=1), table.sum(axis=0), seed=np.random.default_rng(seed))
    statistics = ((np.concatenate([table[None], null.rvs(9999)]) - null.mean()) ** 2 / null.mean()).sum(axis=(1, 2))
    return float(np.mean(statistics >= statistics[0] - 1e-9))


def _correlation_p(correlation: float, count: int) -> float:
    return (
        float(f_test(np.ones(1), np.array([1 - correlation**2]), 1, count - 2)[0])
        if not np.isnan(correlation)
        else np.nan
    )


def against(estimates: pd.DataFrame, columns: dict[str, Array], seed: int) -> pd.DataFrame:
    """Tests of time, shift, asynchrony and the calls against each column: labels (text) or numbers."""
    rows, call = [], estimates["call"].to_numpy(str)
    for name, column in columns.items():
        numeric = column.dtype.kind == "f"
        known = ~np.isnan(column) if numeric else column != ""
        for measure in ("time", "shift", "asynchrony"):
            values = estimates[measure].to_numpy()
            both = known & ~np.isnan(values)
            if numeric:
                correlation = rank_correlation(values, column)
                rows.append(
                    (name, measure, "Spearman", f"rho {correlation:.2f}", _correlation_p(correlation, int(both.sum())))
                )
            else:
                groups = {label: values[both & (column == label)] for label in np.unique(column[both])}
                medians = ", ".join(f"{label} {np.median(group):.2f}" for label, group in groups.items())
                rows.append((name, measure, "rank test", f"medians: {medians}", groups_p(list(groups.values()))))
        called = known & (call != "")
        if numeric:
            groups = {kind: column[called & (call == kind)] for kind in CALLS if (called & (call == kind)).any()}
            medians = ", ".join(f"{kind} {np.median(group):.3g}" for kind, group in groups.items())
            rows.append((name, "call", "rank test", f"medians: {medians}", groups_p(list(groups.values()))))
        else:
            counts = {
                label: "/".join(str((called & (column == label) & (call == kind)).sum()) for kind in CALLS)
                for label in np.unique(column[called])
            }
            detail = "early/on time/late/uncertain: " + ", ".join(f"{label} {text}" for label, text in counts.items())
            rows.append(
                (
                    name,
                    "call",
                    "chi-square by permutation",
                    detail,
                    _frequency_p(codes(call[called]), column[called], seed),
                )
            )
    table = pd.DataFrame(rows, columns=["column", "measure", "test", "detail", "p"])
    return table.assign(q=false_discovery_rate(table["p"].to_numpy(float)))


def profiles(values: Array, time: Array) -> pd.DataFrame:
    """How closely each gene follows a smooth curve of refined time."""
    centred = values - observed_mean(values)
    fit, total = least_squares(smooth_design(time, time), centred), np.nansum(centred**2, axis=0)
    grid = np.linspace(np.quantile(time, 0.02), np.quantile(time, 0.98), 50)
    curves = smooth_design(grid, time) @ fit.coefficients
    p = np.where(total > 0, f_test(total, fit.residual_squares, fit.rank - 1, fit.residual_dof), np.nan)
    table = pd.DataFrame(
        {
            "peak_time": grid[curves.argmax(axis=0)],
            "log2_range": np.ptp(curves, axis=0),
            "r2": 1 - ratio(fit.residual_squares, total),
        }
    )
    return table.mask(pd.Series(np.isnan(p)), axis=0).assign(p=p, q=false_discovery_rate(p))


def leading_components(values: Array) -> tuple[Array, Array] | None:
    """The first two principal components of the most variable genes: scores (samples, 2) and shares of variance."""
    variable = np.argsort(-np.nan_to_num(observed_sd(values)))[:5000]
    centred = np.nan_to_num(values[:, variable] - observed_mean(values[:, variable]))
    components, sizes = principal_components(centred, 2)
    if len(sizes) < 2 or len(variable) < 10:
        return None
    return components * sizes, sizes**2 / (centred**2).sum()
