"""The table of rhythms, by either method, on known or inferred times."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, codes, groups_of
from tissuetime.core.intervals import peak_half_width
from tissuetime.core.statistics import false_discovery_rate
from tissuetime.rhythmicity.cosinor import Cosinor, cosinor
from tissuetime.rhythmicity.design import distinct_phases
from tissuetime.rhythmicity.jtk import jtk


@dataclass(frozen=True)
class Rule:
    q: float = 0.05
    relative_amplitude: float = 0.0
    r2: float = 0.0
    period: float | None = None  # where the rule is for one

    def __str__(self) -> str:
        extra = f", relative amplitude at least {self.relative_amplitude:g} and R-squared at least {self.r2:g}"
        return f"q below {self.q:g}" + extra * bool(self.r2)


RULES = {"fdr": Rule(), "protect": Rule(0.05, 0.1, 0.1), "protect-12h": Rule(5e-4, 0.2, 0.6, 12)}


@dataclass(frozen=True)
class Criteria:
    rule: Rule
    difference_q: float = 0.05
    level: float = 0.9  # of intervals
    periods: tuple[float, float] | None = None  # the shortest and longest to try


@dataclass(frozen=True)
class Series:
    """Values and their times. On inferred times, each feature has the times that were found without it."""

    values: Array
    times: Array  # samples x versions
    version: Array  # each feature's column of `times`
    period: float
    covariates: Array
    subjects: Array | None
    untestable: Array  # for each feature, why it must not be tested, or ""

    def rows(self, keep: Array) -> "Series":
        subjects = None if self.subjects is None else codes(self.subjects[keep])
        return replace(
            self, values=self.values[keep], times=self.times[keep], covariates=self.covariates[keep], subjects=subjects
        )

    def parts(self) -> list[tuple[Array, Array, Array]]:
        """Features that share their times: their places, values and times."""
        shared = groups_of(self.version)
        return [
            (places, self.values[:, places] if len(shared) > 1 else self.values, self.times[:, self.version[places[0]]])
            for places in shared
        ]

    @cached_property
    def own_cosinor(self) -> Cosinor:
        return self.cosinor()

    def cosinor(self, period: float | None = None, beside: float | None = None) -> Cosinor:
        """At the series' period or another; `beside` is a second period to allow for."""
        parts, fits = self.parts(), []
        for _, values, times in parts:
            covariates = self.covariates if beside is None else np.c_[self.covariates, circle.to_point(times, beside)]
            fits.append(vars(cosinor(values, times, period or self.period, covariates, self.subjects)))
        back = np.argsort(np.concatenate([places for places, _, _ in parts]))
        joined = {name: np.concatenate([fit[name] for fit in fits])[back] for name in fits[0]}
        barred = self.untestable != ""
        for column in joined.values():
            if column.dtype.kind == "f":
                column[barred] = np.nan
        return Cosinor(**joined | {"reason": np.where(barred, self.untestable, joined["reason"])})


def cosinor_table(series: Series, criteria: Criteria) -> pd.DataFrame:
    table = _with_calls(_fit_table(series, criteria.level), criteria.rule)
    if series.period == 12:
        table["origin"] = np.where(table["rhythmic"], _origin_of_half_day(series), "")
    return table


def jtk_table(series: Series, criteria: Criteria) -> pd.DataFrame:
    periods = criteria.periods or (series.period, series.period)
    return _with_calls(_with_jtk(_fit_table(series, criteria.level), series, periods, criteria.level), criteria.rule)


def _fit_table(series: Series, level: float) -> pd.DataFrame:
    fit = series.own_cosinor
    half_width = peak_half_width(fit.peak_se, fit.dof, series.period, level)
    return pd.DataFrame(
        {
            "mesor": fit.mesor,
            "amplitude": fit.amplitude,
            "relative_amplitude": fit.relative_amplitude,
            "peak_time": fit.peak_time,
            "r2": fit.r2,
            "p": fit.p,
            "q": np.nan,
            "rhythmic": False,
            "peak_lower": fit.peak_time - half_width,
            "peak_upper": fit.peak_time + half_width,
            "n": fit.count,
            "reason": fit.reason,
        }
    )


def _with_calls(table: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    q = false_discovery_rate(table["p"].to_numpy())
    large = (table["relative_amplitude"] >= rule.relative_amplitude) & (table["r2"] >= rule.r2)
    return table.assign(q=q, rhythmic=(q < rule.q) & large)


def _with_jtk(table: pd.DataFrame, series: Series, periods: tuple[float, float], level: float) -> pd.DataFrame:
    """JTK gives p, period and lag. The other columns describe a cosine of that period."""
    found = np.full((4, len(table)), np.nan)
    for places, values, times in series.parts():
        result = jtk(values, times, *periods)
        found[:, places] = result.p, result.period, result.peak_time, result.tau
    for period in np.unique(found[1]):
        if abs(period - series.period) > 1e-9:
            own = found[1] == period
            part = replace(
                series,
                values=series.values[:, own],
                version=series.version[own],
                untestable=series.untestable[own],
                period=period,
            )
            table.loc[own] = _fit_table(part, level).set_axis(table.index[own])
    found[:, table["reason"] != ""] = np.nan
    return table.assign(p=found[0], period=found[1], lag=found[2], tau=found[3])


def _origin_of_half_day(series: Series) -> Array:
    """A 24 h rhythm that is not a pure cosine has a 12 h harmonic, nearly always smaller than itself."""
    if distinct_phases(series.times[:, 0], 24) < 6 or circle.largest_gap(series.times[:, 0], 24) > 6:
        return np.array("cannot tell")
    half_day, day = series.cosinor(12, beside=24), series.cosinor(24, beside=12)
    harmonic = ((day.p < 0.05) & (day.amplitude > half_day.amplitude)) | (half_day.p > 0.05)
    own = (half_day.p <= 0.05) & (day.amplitude < half_day.amplitude)
    return np.select([harmonic, own], ["harmonic of 24 h", "12 h"], "cannot tell")
