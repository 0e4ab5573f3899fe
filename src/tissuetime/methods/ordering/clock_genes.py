"""Which clock genes the data have, and what a bundled model reads from those of a mammal."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, canonical_order, groups_of, observed_mean
from tissuetime.core.circle import TURN
from tissuetime.core.posterior import mean_point
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.ordering.organisms import ORGANISMS, PeakHours
from tissuetime.modelling.least_squares import residuals_of
from tissuetime.modelling.phase import settings as phase
from tissuetime.modelling.phase.group import GroupFit, fit_group
from tissuetime.modelling.phase.likelihood import Likelihood

FEWEST_CLOCK_GENES = 6
_LEAST_AMPLITUDE = 0.2  # in the mouse model; a fainter gene has no settled peak
_MOUSE_FAVOUR = 0.7  # the human model rests on two studies, so its offsets must be this much smaller
_LARGEST_OFFSETS = 3.0  # times those between labs; the model knows nothing so far off
_LEAST_SPREAD = 0.3  # of the genes' levels, in log2; centred values and ratios have lost theirs


@dataclass(frozen=True)
class KnownPeaks:
    """Genes of the data whose peak times are known."""

    genes: list[str]
    columns: Array
    peaks: Array  # radians
    time_zero: str
    trusted: bool = False  # they are the user's own
    models: dict[str, tuple[Clock, Array]] = field(default_factory=dict)  # with each gene's column, or -1


@dataclass(frozen=True)
class ModelReading:
    """Where a bundled model places each sample on the cycle, with BMAL1's peak at zero."""

    model: str
    points: Array  # (samples, 1 + folds, 2): from all genes, then without each fold's
    concentration: float  # of the samples' times: 0 if spread evenly, 1 if all alike

    def rows(self, keep: Array) -> "ModelReading":
        """The reading of the chosen samples. The concentration stays that of the whole cohort."""
        return replace(self, points=self.points[keep])


def names_to_find(models: Mapping[str, Clock]) -> list[str]:
    """Every gene name to look up in the data: the models' features, and the other organisms' clock genes."""
    in_tables = [name for table in ORGANISMS for names in table for name in names]
    return [*(gene for model in models.values() for gene in model.features), *in_tables]


def known_peaks(found: Mapping[str, int], models: Mapping[str, Clock]) -> KnownPeaks | None:
    """The clock genes of the organism of which the data have most, or None if they are too few.

    `found` gives the columns of `names_to_find`.
    """
    candidates = [_of_mammals(found, models), *(_of_organism(found, table) for table in ORGANISMS)]
    best = max(candidates, key=lambda known: len(known.genes))
    return best if len(best.genes) >= FEWEST_CLOCK_GENES else None


def _of_organism(found: Mapping[str, int], table: PeakHours) -> KnownPeaks:
    present = {names: next(found[name] for name in names if name in found) for names in table if found.keys() & names}
    peaks = circle.to_angle([table[names] for names in present], 24)
    columns = np.array(list(present.values()), int)
    return KnownPeaks([names[0] for names in present], columns, peaks, "lights on, as the clock genes place it")


def _of_mammals(found: Mapping[str, int], models: Mapping[str, Clock]) -> KnownPeaks:
    located = {
        name: (model, np.array([found.get(gene, -1) for gene in model.features])) for name, model in models.items()
    }
    mouse, columns = located["mouse"]
    cosines = mouse.profile.waves[:2].T
    used = (columns >= 0) & (np.linalg.norm(cosines, axis=1) >= _LEAST_AMPLITUDE)
    genes = [gene.upper() for gene, is_used in zip(mouse.features, used, strict=True) if is_used]
    peaks = circle.to_time(cosines[used], TURN) - _bmal1_peak(mouse)
    return KnownPeaks(
        genes, columns[used], peaks, "the peak of BMAL1 (ARNTL), as the clock genes place it", False, located
    )


def _bmal1_peak(model: Clock) -> float:
    place = [gene.upper() for gene in model.features].index("BMAL1")
    return float(circle.to_time(model.profile.waves[:2, place], TURN))


def read(
    known: KnownPeaks, values: Array, design: Array, tissues: Array, folds: Array, fold_count: int
) -> ModelReading | None:
    """Time the samples with the bundled model that fits them best, or return None if none fits.

    Each tissue is read as a cohort. The genes' levels then show whether it is from part of the day.
    """
    options = {}
    for name, (model, columns) in known.models.items():
        panel = np.where(columns >= 0, values[:, columns], np.nan)
        panels = [(rows, _less_covariates(panel[rows], design[rows])) for rows in groups_of(tissues)]
        fits = [(rows, part, fit) for rows, part in panels if (fit := _fit(model, part)) is not None]
        if len(fits) == len(panels):
            offsets = float(np.mean([fit.size for _, _, fit in fits]))
            options[offsets * (_MOUSE_FAVOUR if name == "mouse" else 1)] = name, fits
    if not options:
        return None

    name, fits = options[min(options)]
    model, columns = known.models[name]
    points = np.zeros((len(values), 1 + fold_count, 2))
    for rows, panel, fit in fits:
        likelihood = Likelihood(fit.profile.shifted(_bmal1_peak(model) / TURN))
        for fold in range(-1, fold_count):
            without = np.where(folds[columns] == fold, np.nan, panel)
            timed = (~np.isnan(without)).sum(axis=1) >= 3
            if timed.any():
                points[rows[timed], 1 + fold] = mean_point(likelihood.posterior(without[timed]))
    concentration = np.average([fit.concentration for _, _, fit in fits], weights=[len(rows) for rows, _, _ in fits])
    return ModelReading(name, points, float(concentration))


def _less_covariates(panel: Array, design: Array) -> Array:
    """Each gene keeps its level."""
    return np.asarray(residuals_of(design, panel) + observed_mean(panel))


def _fit(model: Clock, panel: Array) -> GroupFit | None:
    """None where the values are not the kind that the model knows."""
    panel = panel[(~np.isnan(panel)).sum(axis=1) >= model.fewest_features]
    if len(panel) < 3 or np.nanstd(observed_mean(panel)) < _LEAST_SPREAD:
        return None
    some = canonical_order(panel)[:: -(-len(panel) // phase.SETTINGS.most_fitted)]
    fit = fit_group(model.profile, model.variation, panel[some])
    return fit if fit.size <= _LARGEST_OFFSETS and fit.scatter <= SETTINGS.most_scatter else None
