"""Learning a lab's offsets, from its untimed cohort or from a few timed samples, and saying which samples take them."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core.arrays import Array, canonical_order, chunks, groups_of, observed_mean
from tissuetime.core.errors import require
from tissuetime.core.metrics import covered, errors
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.methods.clocks.model import Clock, Lab
from tissuetime.methods.clocks.predict import ALONE, Labels, predict
from tissuetime.methods.clocks.reader import can_be_timed
from tissuetime.methods.clocks.splitting import unnamed_groups
from tissuetime.modelling.phase.lab import fit_lab
from tissuetime.modelling.phase.likelihood import Likelihood, nearest_platform
from tissuetime.modelling.phase.priors import Variation, for_tissue
from tissuetime.modelling.phase.profile import Profile

FEWEST_IN_COHORT, FEWEST_TIMED, MOST_LABS = 3, 3, 200
_FEWEST_GENES = 3
_RARE = 1e-3


@dataclass(frozen=True)
class Calibration:
    """A clock with the labs' offsets that were learnt, and the lab that each sample is assigned to."""

    model: Clock  # with the labs that were learnt
    lab_of: Array  # each sample's place among them, or ALONE
    saved: int = 0  # the first so many labs came with the model
    declined: str = ""  # why known times were not used

    @property
    def name(self) -> str:
        """What was done, in a word."""
        if self.declined:
            return "declined"
        if len(self.model.labs) > self.saved:
            return self._way(len(self.model.labs) - 1)
        return "saved" if (self.lab_of != ALONE).any() else "none"

    def _way(self, lab: int) -> str:
        return "saved" if lab < self.saved else "timed" if self.model.labs[lab].timed else "cohort"

    def ways(self) -> pd.Series:
        """For each sample, where its offsets came from."""
        ways = pd.Categorical([*map(self._way, range(len(self.model.labs))), "alone"])
        return pd.Series(ways[self.lab_of])

    def table(self) -> pd.DataFrame:
        """The labs that were learnt here."""
        rows = [
            (
                place + 1,
                self._way(place),
                lab.tissue,
                lab.batch,
                int((self.lab_of == place).sum()),
                lab.amplitude,
                lab.concentration,
            )
            for place, lab in enumerate(self.model.labs)
        ]
        columns = ["cohort", "calibration", "tissue", "batch", "samples", "amplitude", "concentration"]
        return pd.DataFrame(rows[self.saved :], columns=columns)


def from_saved(model: Clock, values: Array, labels: Labels) -> Calibration:
    """Assign samples to the model's saved labs. Nothing is learnt, so each is timed as in a file of its own."""
    return Calibration(model, assign(model, values, labels), len(model.labs))


def from_cohort(model: Clock, values: Array, labels: Labels, saved: Calibration | None = None) -> Calibration:
    """Each named group is calibrated apart, and so is any other that plainly differs within one.

    Samples that `saved` has placed keep their labs. Without it, those that the model came with are dropped.
    """
    labs: list[Lab] = []
    kept, lab_of = ([], np.full(len(values), ALONE)) if saved is None else (saved.model.labs, saved.lab_of)
    candidates = np.flatnonzero(can_be_timed(model, values) & (lab_of == ALONE))
    named = [members for members in groups_of(labels.codes[candidates]) if len(members) >= FEWEST_IN_COHORT]
    require(
        len(named) <= MOST_LABS,
        f"{spell('tissue')} and {spell('batch')} make {len(named):,} groups, and {MOST_LABS} is the most.",
        option="tissue",
    )
    for members in named:
        rows = _spread_of(values[:, : model.panel_size], candidates[members], model.cohort.most_fitted)
        tissue, batch = labels.of(rows[0])
        if _enough(model, values[rows], FEWEST_IN_COHORT):
            group = unnamed_groups(_prior(model, tissue)[0], model.cohort, values[rows, : model.panel_size])
            parts = sorted((rows[part] for part in groups_of(group)), key=len, reverse=True)
            labs += [
                _lab(model, values[part], tissue, batch)
                for part in parts
                if _enough(model, values[part], FEWEST_IN_COHORT)
            ]
    new = assign(msgspec.structs.replace(model, labs=labs), values, labels)
    lab_of = np.where((lab_of == ALONE) & (new != ALONE), len(kept) + new, lab_of)
    return Calibration(msgspec.structs.replace(model, labs=kept + labs), lab_of, len(kept))


def from_timed(model: Clock, values: Array, times: Array, labels: Labels) -> Calibration:
    """Each named group with enough timed samples gets its own offsets, and its own shift against those times."""
    timed = np.flatnonzero(can_be_timed(model, values) & ~np.isnan(times))
    named = [timed[members] for members in groups_of(labels.codes[timed])]
    named = [rows for rows in named if _enough(model, values[rows], FEWEST_TIMED)]
    require(
        named,
        f"{spell('calibrate', 'timed')} needs {FEWEST_TIMED} samples of known time in a group, and there are "
        f"{len(timed)} in all.",
        option="calibrate",
    )
    labs = [_lab(model, values[rows], *labels.of(rows[0]), times[rows] / model.period) for rows in named]
    calibrated, plain = msgspec.structs.replace(model, labs=labs), msgspec.structs.replace(model, labs=[])

    rows, lab_of = np.concatenate(named), np.repeat(np.arange(len(named)), [len(rows) for rows in named])
    before, after = predict(plain, values[rows]), predict(calibrated, values[rows], lab_of=lab_of)
    error = errors(after["time"].to_numpy(), times[rows], model.period).mean()
    familiar = not before["flags"].str.contains("unlike_training|wide_interval").any()
    inside = np.nanmean(covered(before["lower"].to_numpy(), before["upper"].to_numpy(), times[rows], model.period))
    if error > model.period / 5 or (familiar and inside <= 1 / 4 and error > model.period / 12):
        reason = (
            f"the known times contradict the samples, which stay {error:.1f} h from them even with offsets. Do those "
            f"times count from the model's zero ({model.card.time_zero})?"
        )
        return Calibration(plain, np.full(len(values), ALONE), declined=reason)
    return Calibration(calibrated, assign(calibrated, values, labels))


def assign(model: Clock, values: Array, labels: Labels) -> Array:
    """For each sample, the model's lab that it fits best, if it fits any. Labs of another name are passed over."""
    lab_of, best = np.full(len(values), ALONE), np.ones(len(values))
    if not model.labs:
        return lab_of
    candidates = np.flatnonzero(can_be_timed(model, values))
    named = [candidates[members] for members in groups_of(labels.codes[candidates])]
    for place, lab in enumerate(model.labs):
        likelihood = Likelihood(lab.profile)
        for members in (members for members in named if lab.suits(*labels.of(members[0]))):
            for part in chunks(len(members), 20_000):
                rows = members[part]
                panel = values[rows, : model.panel_size] - lab.offsets[: model.panel_size]
                # Fewer genes give a misfit that varies more.
                genes = (~np.isnan(panel)).sum(axis=1)
                limit = lab.misfit_limit * np.maximum(
                    reduced_chi_square(genes - 1, _RARE) / reduced_chi_square(lab.genes - 1, _RARE), 1
                )
                misfit = likelihood.misfit(panel) / limit
                better = rows[misfit < best[rows]]
                best[rows] = np.minimum(best[rows], misfit)
                lab_of[better] = place
    return lab_of


def _enough(model: Clock, values: Array, fewest: int) -> bool:
    return (
        len(values) >= fewest
        and ((~np.isnan(values[:, : model.panel_size])).mean(axis=0) >= 0.5).sum() >= _FEWEST_GENES
    )


def _spread_of(panel: Array, rows: Array, most: int) -> Array:
    """At most about this many of the rows, chosen and ordered by their values, so that a file's order is no matter."""
    if len(rows) > 100 * most:  # a first cut that needs no copy of an archive
        key = np.nan_to_num(panel[rows, 0] - panel[rows, -1]) + 1e-3 * np.nan_to_num(panel[rows, 1] - panel[rows, -2])
        rows = rows[np.argsort(key, kind="stable")[:: len(rows) // (10 * most)]]
    rows = rows[canonical_order(panel[rows] - observed_mean(panel[rows], 1, keepdims=True))]
    return rows[:: -(-len(rows) // most)]


def _prior(model: Clock, tissue: str) -> tuple[Profile, Variation]:
    known = model.tissue(tissue)
    return (model.profile, model.variation) if known is None else for_tissue(model.profile, model.variation, known)


def _lab(model: Clock, values: Array, tissue: str, batch: str, cycles: Array | None = None) -> Lab:
    size, values = model.panel_size, values.astype(float)
    profile, variation = _prior(model, tissue)
    platform = model.offsets[np.bincount(nearest_platform(profile, values[:, :size], model.offsets[:, :size])).argmax()]
    panel = values[:, :size] - platform[:size]
    fit = fit_lab(profile, variation, model.cohort, panel, cycles)

    # The offsets' mean is taken out of the values, for a published method's sake; the scenarios keep the rest.
    scenarios = fit.profile.scenarios
    mean_offset = scenarios.mean_offset
    level = float(observed_mean(observed_mean(panel - profile.mesor - mean_offset)))
    offsets = platform + level
    offsets[:size] += mean_offset
    scenarios = msgspec.structs.replace(scenarios, offsets=scenarios.offsets - mean_offset)
    calibrated = msgspec.structs.replace(fit.profile, scenarios=scenarios)

    genes = int(((~np.isnan(panel)).mean(axis=0) >= 0.5).sum())
    typical = float(np.median(Likelihood(calibrated).misfit(panel - mean_offset)))
    limit = max(model.cohort.misfit_over_median * typical, float(reduced_chi_square(genes - 1, _RARE)))
    # Offsets no larger than the noise suggest the training study's own conditions, and so its phase.
    excess = fit.size * np.median(np.diag(profile.platform_covariance)) / np.median(np.diag(profile.covariance))
    novelty = float(excess / (1 + excess))
    phase_sd = fit.shift_sd if cycles is not None else variation.phase_sd * novelty
    too_far = fit.size > profile.ladder.platforms[-1] / 2 and cycles is None
    return Lab(
        tissue=tissue,
        batch=batch,
        samples=len(values),
        genes=genes,
        offsets=offsets,
        profile=calibrated,
        amplitude=fit.amplitude,
        concentration=fit.concentration,
        phase_sd=float(phase_sd),
        novelty=novelty,
        timed=cycles is not None,
        misfit_limit=limit,
        foreign=bool(too_far or fit.scatter > model.cohort.most_scatter),
    )
