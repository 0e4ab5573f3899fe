"""What scale a table is on. This is decided here, once for each table, and nowhere else.

The evidence, strongest first: the user's word or the file's format; the values of the whole table; and, for a small
panel that is given to a model, the levels that the model expects of its genes.
"""

from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from tissuetime.core.arrays import Array, observed_mean, observed_median, observed_sd
from tissuetime.core.errors import InputError, require
from tissuetime.core.scale import Z_SCORES, Scale, ScaleName, Zeros
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.reference.identifiers import ARRAY_PROBES, UNIPROT_IDS, id_kind
from tissuetime.study.conversion import to_log2
from tissuetime.study.levels import DECISIVE, Expected, evidence_for_linear

LARGEST_LOG = 50.0  # above any log2 intensity or Ct value
SMALLEST_TABLE = 300  # features; fewer may well be a qPCR panel
_LARGEST_QPCR_CARD = 1000  # features
_LARGE_PANEL, _LOG_ODDS_AGAINST_QPCR = 20, 2.0  # few labs run qPCR on so many of one model's genes
_NEVER_A_LOG = 1000.0
_EVEN_DEPTH = 0.05  # the SD of log2 depths below which normalising changes no answer
_LEAST_RAW_CT = 18.0  # the median of a table of Ct values, before a reference gene is taken off
_LEAST_WHOLE_SHARE = 0.25  # of estimated counts; rounding to one decimal leaves a tenth of any values whole
_LOG_BASES: dict[ScaleName, float] = {"log": 2, "ln": np.e, "log10": 10}


def _ask_for_scale() -> str:
    return f"Set {spell('scale')} to log, linear, counts, ct or delta-ct."


@dataclass(frozen=True)
class Unclear:
    """A scale that the values cannot settle, with what the user can do about it."""

    reason: str
    fix: str = field(default_factory=_ask_for_scale)


def decide_scale(data: Dataset, expected: Expected | None = None) -> Scale | Unclear:
    """`expected` is what a model knows of its genes, where the data are given to one."""
    table = _overview(data)
    scale: Scale | Unclear
    if data.declared_scale is not None:
        _check_declared(data, data.declared_scale)
        scale = Scale(data.declared_scale, reason=f"as the file's format or {spell('scale')} says")
    else:
        scale = _from_values(data, table)
    if expected is not None:
        scale = _for_model(data, scale, expected)
    if isinstance(scale, Unclear):
        return scale
    return replace(scale, zeros=_meaning_of_zeros(data, table, scale, expected))


def settled(data: Dataset, scale: Scale | Unclear, needs_sign: bool) -> Scale:
    """The scale, or a question to the user. The sign of logs is asked for only where the answer depends on it."""
    if isinstance(scale, Unclear):
        raise InputError(f"{data.source}: {scale.reason}. {scale.fix}", option="scale")
    if needs_sign:
        require_sign(scale, data.source)
    return scale


def require_sign(scale: Scale | None, source: str) -> None:
    """Ask for the scale if it is not known whether higher values mean more."""
    require(
        scale is None or scale.sign_known,
        f"{source}: a small panel of such values could be logs, where higher means more, or delta-Ct, where "
        f"higher means less. That moves every peak by half a cycle, so set {spell('scale', 'log')} or "
        f"{spell('scale', 'delta-ct')}.",
        option="scale",
    )


def require_read_counts(data: Dataset, depths: Array) -> None:
    """Ask before a small panel is normalised for depth on a guess, since its features may all share one rhythm."""
    is_guess = data.declared_scale is None and data.feature_count < SMALLEST_TABLE
    require(
        not (is_guess and np.nanstd(np.log2(depths)) > _EVEN_DEPTH),
        f"{data.source}: these whole numbers could be read counts, which are normalised for depth, or other counts, "
        f"such as photons or cells, from which that would take a shared rhythm. Set {spell('scale', 'counts')} or "
        f"{spell('scale', 'linear')}.",
        option="scale",
    )


def samples_on_another_scale(data: Dataset) -> Array:
    """Which samples are logs among linear ones, or linear among logs, as when two labs' tables are pasted together."""
    highest = np.fmax.reduce(data.values, axis=1, initial=-np.inf)
    linear, small = highest > LARGEST_LOG, np.isfinite(highest) & (highest <= LARGEST_LOG)
    none = np.zeros(len(highest), bool)
    if data.declared_scale is not None or data.values.shape[1] < 3 or not (linear.any() and small.any()):
        return none
    large_values, small_values = data.values[_spaced(np.flatnonzero(linear), 200)], data.values[small]
    levels = observed_mean(np.log2(np.where(large_values > 0, large_values, np.nan)))
    logged = none.copy()
    logged[small] = (evidence_for_linear(small_values, levels) < -DECISIVE) & ~_all_whole(small_values, axis=1)
    if logged.sum() <= 0.5 * small.sum():  # a few by chance, among linear samples whose values are all small
        return none
    # One mistyped cell does not make a sample linear: its other values still agree with the logs as they stand.
    differences = np.abs(large_values - observed_mean(data.values[_spaced(np.flatnonzero(logged), 200)]))
    if observed_median(observed_median(differences, 1)) < 1:
        return none
    return logged if logged.sum() < linear.sum() else np.asarray(linear)


def _spaced(items: Array, most: int) -> Array:
    return items[:: max(1, len(items) // most)]


def _overview(data: Dataset) -> Array:
    """Enough samples to judge the table by, with all of their features."""
    table = data.values if data.glimpse is None else data.glimpse
    some = _spaced(table, max(20, min(500, 1_000_000 // max(table.shape[1], 1))))
    return table if np.isnan(some).all() else some


def _all_whole(values: Array, axis: int | None = None) -> Array:
    return np.asarray(((values == np.round(values)) | np.isnan(values)).all(axis=axis))


def _check_declared(data: Dataset, name: ScaleName) -> None:
    some = _spaced(data.values, 1000)
    highest = np.fmax.reduce(some, axis=1, initial=-np.inf)
    if not Scale(name).is_logged:
        negative = (some < 0).sum() > 0.4 * (~np.isnan(some)).sum() and highest.max() < _NEVER_A_LOG
        require(
            not negative,
            f"{data.source}: many values are negative, so they are not {name}. Try {spell('scale', 'log')}.",
            option="scale",
        )
    elif np.mean(highest > _NEVER_A_LOG) > 0.5:
        raise InputError(
            f"{data.source}: values reach {highest.max():,.0f}, which is too high for {spell('scale')} {name}. They "
            f"look like raw counts or intensities: use {spell('scale', 'counts')} or {spell('scale', 'linear')}.",
            option="scale",
        )


def _from_values(data: Dataset, table: Array) -> Scale | Unclear:
    seen = table[~np.isnan(table)]
    lowest = min(np.fmin.reduce(data.values, axis=None, initial=np.inf), seen.min(initial=np.inf))
    highest = max(np.fmax.reduce(data.values, axis=None, initial=-np.inf), seen.max(initial=-np.inf))
    span = f"values run from {lowest:.3g} to {highest:.3g}"
    if highest > LARGEST_LOG:
        return _from_large_values(data, table, seen, lowest, highest)
    if lowest >= 0 and _all_whole(seen):
        sparse = data.feature_count >= SMALLEST_TABLE or np.mean(seen == 0) > 0.1
        if sparse and highest > 0:
            return Scale("counts", reason=f"whole numbers up to {highest:.0f}")
    elif lowest == 0 and (base := _base_of_log1p(table, seen)):
        return Scale(base, reason="undoing that log gives whole counts, or the same total in every sample")
    elif data.log_base is not None and lowest >= 0:
        return Scale(data.log_base, reason="as the AnnData says")
    elif -LARGEST_LOG < lowest < 0 or (lowest >= 0 and _spread_as_logs(data, table, seen)):
        return _as_logs(data, table, seen, span)
    return Unclear(f"{span}, which could be on more than one scale")


def _from_large_values(data: Dataset, table: Array, seen: Array, lowest: float, highest: float) -> Scale | Unclear:
    if lowest >= 0 and not data.intensities:
        if _all_whole(seen) and np.quantile(seen[seen > 0], 0.1) < 1000:
            return Scale("counts", reason=f"whole numbers up to {highest:,.0f}")
        if (share := _whole_share(seen)) > _LEAST_WHOLE_SHARE:
            return Scale("counts", reason=f"estimated counts: {share:.0%} of the small values are whole numbers")
    ordinary = np.where(table > LARGEST_LOG, np.nan, table)
    strays = np.count_nonzero(seen > LARGEST_LOG)
    if strays <= max(1, 0.001 * len(seen)) < len(seen) / 20 and (data.values > LARGEST_LOG).any():
        rest = seen[seen <= LARGEST_LOG]
        if highest > 2 * rest.max() and np.median(rest) >= 2.5 and not _spread_grows_with_mean(ordinary):
            row, column = np.argwhere(data.values > LARGEST_LOG)[0]
            cell = f"feature '{data.features[column]}', sample '{data.samples[row]}' is {data.values[row, column]:g}"
            return Unclear(f"{cell}, where the other values look like logs", f"Correct it, or set {spell('scale')}.")
    if lowest > -highest / 2:
        return Scale("linear", reason=f"values reach {highest:,.0f}, too high for logs")
    return Unclear(f"values run from {lowest:.3g} to {highest:.3g}, which could be on more than one scale")


def _whole_share(seen: Array) -> float:
    """Of the small values, where rounding to a few significant digits cannot have made them whole."""
    floor = seen.min()  # some pipelines raise every low value to 1
    for top in (100, 1000):
        small = seen[(seen > max(floor, 0)) & (seen >= 1) & (seen < top)]
        if len(small) >= 50:
            return float(np.mean(small == np.round(small)))
    return 0.0


def _base_of_log1p(table: Array, seen: Array) -> ScaleName | None:
    """The base of log(1 + x), where x was counts, or was scaled to one total as TPM and CPM are."""
    least = np.unique(seen[seen > 0])[:20]
    for name, base in _LOG_BASES.items():
        counts = base**least - 1
        nearly_whole = np.abs(counts / np.maximum(np.round(counts), 1) - 1) < 0.01
        # Only small counts are evidence: beyond 50, any number is within 1% of a whole one.
        if np.count_nonzero(counts < 20) >= 5 and nearly_whole.all():
            return name
        totals = np.nansum(base**table - 1, axis=1)
        if any(np.abs(totals / total - 1).max() < 0.005 for total in (1e4, 1e5, 1e6)):
            return name
    return None


def _spread_as_logs(data: Dataset, table: Array, seen: Array) -> bool:
    """Whether positive values below LARGEST_LOG scatter as logs do."""
    genome_wide = data.feature_count >= SMALLEST_TABLE and seen.max() < 25 and np.nanstd(observed_mean(table)) > 0.75
    return bool(genome_wide or (np.median(seen) >= 2.5 and not _spread_grows_with_mean(table)))


def _spread_grows_with_mean(table: Array) -> bool:
    """On a linear scale a feature's SD is about proportional to its mean; on a log scale it is not."""
    means, sds = observed_mean(table), observed_sd(table)
    usable = (means > 0) & (sds > 0)
    if usable.sum() < 4 or np.ptp(np.log(means[usable])) < 1:
        return False
    x, y = np.log(means[usable]), np.log(sds[usable])
    return bool(np.polyfit(x, y, 1)[0] > 0.5 and np.corrcoef(x, y)[0, 1] > 0.7)


def _as_logs(data: Dataset, table: Array, seen: Array, span: str) -> Scale | Unclear:
    middle = float(np.median(seen[seen != 0]))
    if _are_z_scores(data.values):
        span = Z_SCORES
    if not _could_be_qpcr(data, table, raw=middle > _LEAST_RAW_CT):
        return Scale("log", reason=span if span == Z_SCORES else f"{span}, as logs do")
    if middle > _LEAST_RAW_CT:
        return Unclear(f"values near {middle:.3g} could be Ct values or log intensities")
    return Scale("log", sign_known=False, reason=span if span == Z_SCORES else f"{span}, as logs and delta-Ct both do")


def _are_z_scores(values: Array) -> bool:
    some = values[:, :200]
    if not 3 <= len(some) <= 100_000:
        return False
    return bool(
        np.mean((np.abs(observed_mean(some)) < 0.02) & (np.abs(observed_sd(some) - 1) < 1 / len(some) + 0.02)) > 0.8
    )


def _could_be_qpcr(data: Dataset, table: Array, raw: bool) -> bool:
    """`raw` says that the values are as high as Ct values are."""
    if data.intensities or data.log_base or data.feature_count > _LARGEST_QPCR_CARD:
        return False
    if id_kind(data.features) in (ARRAY_PROBES, UNIPROT_IDS):  # any id of a gene could be a qPCR target's
        return False
    if data.feature_count < SMALLEST_TABLE:
        return True
    # Noise rises with Ct, as the molecules run out. Among log intensities, which are as high, it plainly falls.
    means, sds = observed_mean(table), observed_sd(table)
    usable = sds > 0
    trend = np.corrcoef(means[usable], np.log(sds[usable]))[0, 1] if usable.sum() > 10 else 0.0
    return bool(trend > (-0.1 if raw else 0.5))


def _for_model(data: Dataset, scale: Scale | Unclear, expected: Expected) -> Scale | Unclear:
    """Let the model settle what the values of a small panel leave open, and check the sign of what they do not."""
    own = expected.scale
    panel = _spaced(data.values, 500)[:, expected.places]
    guessed = data.declared_scale is None and data.log_base is None
    if guessed and (isinstance(scale, Unclear) or not scale.sign_known):
        scale = scale if (np.abs(panel) > LARGEST_LOG).any() else _by_levels(panel, expected)
    elif isinstance(scale, Scale):
        if guessed and scale.name == "log":
            scale = _table_of_logs(data, panel, scale, expected)
        is_panel = data.feature_count < SMALLEST_TABLE
        if isinstance(scale, Scale) and (not own.sign_known or (expected.same_assay and is_panel and scale.is_logged)):
            scale = _sign_checked(panel, scale, expected)
    return scale if isinstance(scale, Unclear) else replace(scale, pseudocount=own.pseudocount)


def _table_of_logs(data: Dataset, panel: Array, scale: Scale, expected: Expected) -> Scale | Unclear:
    """Values do not show their base, nor whether a few hundred features are a large qPCR card. The model may."""
    own = expected.scale
    as_trained = replace(scale, name=own.name, reason="as the model's training values were")
    if data.feature_count <= _LARGEST_QPCR_CARD and expected.evidence_for_sign(panel) < -DECISIVE:
        return as_trained if own.is_cycles and not expected.same_assay else _wrong_sign("log")
    return as_trained if own.name in ("ln", "log10") else scale


def _by_levels(panel: Array, expected: Expected) -> Scale | Unclear:
    own = expected.scale
    name = own.name if own.is_logged and own.name != "mixed" else "log"
    factor = np.log2(_LOG_BASES[name]) if name in _LOG_BASES else -1
    panel = np.where(panel == 0, np.nan, panel)  # a zero may stand for anything
    for_linear = float(observed_median(evidence_for_linear(panel, expected.levels, factor)))
    if for_linear > DECISIVE:
        return Scale("linear", reason="read so, the genes' levels match the model's")
    for_sign = expected.evidence_for_sign(panel * factor)
    if for_sign < -DECISIVE:
        return _wrong_sign(name)
    if not own.is_cycles and len(expected.places) >= _LARGE_PANEL:
        for_sign += _LOG_ODDS_AGAINST_QPCR
    if for_linear < -DECISIVE and (for_sign > DECISIVE or expected.fits_without_pattern(panel * factor)):
        return Scale(name, reason="read so, the genes' levels match the model's")
    return Unclear("the model's genes do not show what scale these values are on")


def _sign_checked(panel: Array, scale: Scale, expected: Expected) -> Scale | Unclear:
    logs = to_log2(panel, scale if scale.is_logged else Scale("linear"), use="alone")
    evidence = expected.evidence_for_sign(logs)
    if expected.scale.sign_known:
        return _wrong_sign(scale.name) if evidence < -DECISIVE else scale
    if evidence > DECISIVE or (scale.name == "log" and expected.fits_without_pattern(logs)):
        return scale
    return Unclear(
        f"the model was trained with no {spell('scale')}, on values that could be logs or delta-Ct, and these do not "
        "plainly run the same way as those",
        f"Train it again with {spell('scale')}.",
    )


def _wrong_sign(name: ScaleName) -> Unclear:
    other = (
        f"{spell('scale', 'log')}"
        if Scale(name).is_cycles
        else f"{spell('scale', 'delta-ct')} or {spell('scale', 'ct')}"
    )
    return Unclear(
        f"read as {name}, the values have the wrong sign for this model, which would give the wrong time",
        f"Delta-Ct is Ct(gene) - Ct(reference), so higher means less. These look like {other}.",
    )


def _meaning_of_zeros(data: Dataset, table: Array, scale: Scale, expected: Expected | None) -> Zeros:
    """One rule for every verb, so that a model is used as it was trained."""
    others = table[(table != 0) & ~np.isnan(table)]
    if scale.name == "counts" or not len(others):
        return "values"
    if scale.name == "linear":
        # Mass-spectrometry intensities are all far above 1, and there a zero was not measured. TPM run down to it.
        return "troughs" if not data.intensities and ((others > 0) & (others < 1)).any() else "gaps"
    if data.log_base is not None:
        return "values"
    if expected is not None and expected.scale.name == scale.name and expected.scale.zeros == "gaps":
        return "gaps" if (table == 0).any() and np.median(others) > 2.5 and others.min() > 0 else "values"
    # A true log of zero has neighbours: negative values, or the logs of one and two counts.
    zeros = np.count_nonzero(table == 0) or np.count_nonzero(data.values == 0)
    lonely = np.count_nonzero(others < 1.6) <= zeros / 10 and np.quantile(others, 0.01) > 2.5
    return "gaps" if zeros and lonely else "values"
