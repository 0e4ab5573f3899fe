"""How far estimates lie from known times."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of, observed_mean, observed_median
from tissuetime.core.statistics import groups_p

RESAMPLES = 1000
Metrics = dict[str, Callable[[Array], Array]]


def errors(estimate: Array, truth: Array, period: float | None) -> Array:
    """Absolute errors. On a circle an untimed sample counts as a guess would: a quarter of the period."""
    error = circle.distance(estimate, truth, period)
    return error if period is None else np.where(np.isnan(estimate), period / 4, error)


def covered(lower: Array, upper: Array, truth: Array, period: float | None) -> Array:
    """1 where the interval holds the truth, 0 where not, NaN where there is no interval."""
    inside = (
        (lower <= truth) & (truth <= upper) if period is None else circle.wrap(truth - lower, period) <= upper - lower
    )
    return np.where(np.isnan(lower), np.nan, inside)


def error_metrics(period: float | None) -> Metrics:
    """The summaries of absolute error, by name. Each takes errors with samples on the last axis, NaN for none."""

    def within(limit: float) -> Callable[[Array], Array]:
        return lambda error: observed_mean(np.where(np.isnan(error), np.nan, error <= limit + 1e-9), -1)

    near, far = (1, 2) if period is None else (period / 12, period / 6)
    unit = "" if period is None else "h"
    metrics: Metrics = {
        "mean_error": lambda error: observed_mean(error, -1),
        "median_error": lambda error: observed_median(error, -1),
        f"within_{near:.3g}{unit}": within(near),
        f"within_{far:.3g}{unit}": within(far),
    }
    if period is not None:
        metrics["auc"] = lambda error: 1 - observed_mean(error, -1) / (period / 2)
    return metrics


def bootstrap(values: Array, metrics: Metrics, units: Array, seed: int = 0) -> pd.DataFrame:
    """Each metric with a 95% interval from resampling whole units (subjects)."""
    members = groups_of(codes(units))
    sizes, flat = np.array([len(rows) for rows in members]), values[np.concatenate(members)]
    starts, rng = np.cumsum(sizes) - sizes, np.random.default_rng(seed)
    resamples = int(np.clip(20_000_000 // len(values), 100, RESAMPLES))
    block = max(1, min(resamples, 2_000_000 // len(values)))
    found: dict[str, list[Array]] = {name: [] for name in metrics}
    for _ in range(resamples // block):
        picks = rng.integers(len(members), size=(block, len(members)))
        lengths, totals = sizes[picks].ravel(), sizes[picks].sum(axis=1)
        index = np.repeat(starts[picks].ravel() - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        drawn = np.full((block, totals.max()), np.nan)
        drawn[np.arange(totals.max()) < totals[:, None]] = flat[index]
        for name, metric in metrics.items():
            found[name].append(metric(drawn))
    rows = []
    for name, metric in metrics.items():
        spread = pd.Series(np.concatenate(found[name])).quantile([0.025, 0.975]) if len(members) > 1 else [np.nan] * 2
        rows.append((name, float(metric(values)), *spread))
    return pd.DataFrame(rows, columns=["metric", "value", "lower", "upper"])


def accuracy(scored: pd.DataFrame, units: Array, period: float | None, seed: int = 0) -> pd.DataFrame:
    """The table of metrics for estimates that `score` has been through."""
    tables = [bootstrap(scored["error"].to_numpy(), error_metrics(period), units, seed)]
    if scored["covered"].notna().any():
        width = (scored["upper"] - scored["lower"]).to_numpy()
        for name, values in (("coverage", scored["covered"].to_numpy()), ("mean_width", width)):
            tables.append(bootstrap(values, {name: lambda drawn: observed_mean(drawn, -1)}, units, seed))
    return pd.concat(tables, ignore_index=True)


def score(estimates: pd.DataFrame, truth: Array, period: float | None) -> pd.DataFrame:
    """The estimates with `true_time`, `error` and `covered` beside them."""
    time, lower, upper = (estimates[name].to_numpy(float) for name in ("time", "lower", "upper"))
    return estimates.assign(
        true_time=truth if period is None else circle.wrap(truth, period),
        error=errors(time, truth, period),
        covered=covered(lower, upper, truth, period),
    )


def score_aligned(
    estimates: pd.DataFrame, truth: Array, period: float | None, align: bool
) -> tuple[pd.DataFrame, circle.Alignment | None]:
    """As `score`, after the best rotation and reflection if that is asked for; and what that was."""
    if not (align and period):
        return score(estimates, truth, period), None
    time = estimates["time"].to_numpy()
    turn = circle.align(time[~np.isnan(time)], truth[~np.isnan(time)], period)
    before, after = (time - estimates["lower"], estimates["upper"] - time)[:: turn.direction]
    turned = estimates.assign(time=turn(time), lower=turn(time) - before, upper=turn(time) + after)
    return score(turned, truth, period), turn


def by_group(scored: pd.DataFrame, labels: Array, units: Array, period: float | None, seed: int) -> pd.DataFrame:
    """A table of each group's accuracy, with rank tests of whether the groups differ.

    `p` compares the errors' sizes, and `p_signed` their signs too: a clock that is ahead reads late.
    """
    signed = circle.difference(scored["time"].to_numpy(), scored["true_time"].to_numpy(), period)
    if period and not np.isnan(signed).all():  # about the common offset, which may itself be near half a cycle
        common = float(circle.difference(circle.median(signed[~np.isnan(signed)], period), 0, period))
        signed = common + circle.difference(signed, common, period)
    rows = []
    for name in np.unique(labels[labels != ""]):
        own = labels == name
        figures = accuracy(scored[own], units[own], period, seed).set_index("metric")
        interval = figures.loc["mean_error", ["lower", "upper"]].add_prefix("mean_error_")
        rows.append({"group": str(name), "samples": own.sum(), **figures["value"], **interval})
        rows[-1]["mean_signed_error"] = float(observed_mean(signed[own]))
    p, p_signed = (group_difference_p(error, labels, units) for error in (scored["error"].to_numpy(), signed))
    return pd.DataFrame(rows).assign(p=p, p_signed=p_signed)


def by_phase(scored: pd.DataFrame, period: float) -> pd.DataFrame:
    """Error and amplitude in each twelfth of the cycle (2 h of 24)."""
    start = (scored["true_time"] // (period / 12) * (period / 12)).rename("phase_from")
    columns = {"samples": ("error", "size"), "mean_error": ("error", "mean"), "median_error": ("error", "median")}
    if "amplitude" in scored:
        columns["median_amplitude"] = ("amplitude", "median")
    table = scored.groupby(start).agg(**columns).reset_index()
    table.insert(1, "phase_to", table["phase_from"] + period / 12)
    return table


def chance_error(truth: Array, period: float, aligned: bool, seed: int = 0) -> float:
    """The lower of two mean errors: of random phases (after their best alignment), and of one constant answer."""
    constant = float(circle.distance(circle.median(truth, period), truth, period).mean())
    if not aligned:
        return min(constant, period / 4)
    guesses = np.random.default_rng(seed).uniform(0, period, (int(np.clip(200_000 // len(truth), 5, 500)), len(truth)))
    return min(constant, float(np.mean([circle.alignments(guess, truth, period)[0][0] for guess in guesses])))


def error_difference(first: Array, second: Array, units: Array, seed: int = 0) -> dict[str, float]:
    """Two methods on the same samples: the gap in mean error, the papers' rank-sum test, and a paired test by unit."""
    from scipy.stats import wilcoxon

    gap = bootstrap(first - second, {"gap": lambda drawn: observed_mean(drawn, -1)}, units, seed).iloc[0]
    by_unit = pd.Series(first - second).groupby(units).mean().dropna()
    return {
        "mean_error_difference": gap["value"],
        "lower": gap["lower"],
        "upper": gap["upper"],
        "rank_sum_p": groups_p([error[~np.isnan(error)] for error in (first, second)]),
        "paired_p": float(wilcoxon(by_unit).pvalue) if (by_unit != 0).sum() > 1 else np.nan,
    }


def group_difference_p(error: Array, labels: Array, units: Array) -> float:
    """A rank test on each subject's mean error; paired, where most subjects are in every group."""
    from scipy.stats import friedmanchisquare, wilcoxon

    means = pd.Series(error).groupby([units, labels]).mean().unstack().drop(columns="", errors="ignore")
    paired = means.dropna().to_numpy()
    if 2 * len(paired) <= len(means) or means.shape[1] < 2:
        return groups_p([column.dropna().to_numpy() for _, column in means.items()])
    test = wilcoxon if means.shape[1] == 2 else friedmanchisquare
    return float(test(*paired.T).pvalue) if len(paired) > 1 and np.ptp(paired, axis=1).any() else np.nan
