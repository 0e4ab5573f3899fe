"""Learning a lab's offsets, from its untimed cohort or from a few timed samples, and saying which samples take them."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array, canonical_order, chunks, groups_of, observed_mean
from tissuetime.core.errors import require
from tissuetime.core.metrics import covered, errors
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import reduced_chi_square
from tissuetime.methods.clocks.model import Clock, Lab
from tissuetime.methods.clocks.predict import ALONE, Labels, predict
from tissuetime.methods.clocks.reader import RARE, Reader, can_be_timed
from tissuetime.methods.clocks.settings import SETTINGS
from tissuetime.methods.clocks.splitting import heaped, unnamed_groups
from tissuetime.modelling.phase import settings as phase
from tissuetime.modelling.phase.group import fit_group
from tissuetime.modelling.phase.likelihood import Likelihood, nearest_platform
from tissuetime.modelling.phase.priors import new_lab_phase_sd

FEWEST_IN_COHORT, FEWEST_TIMED, MOST_LABS = 3, 3, 200
_FEWEST_GENES = 3
_ROWS_AT_ONCE = 20_000
_ONE_TIME = 0.9  # the concentration of times that lie within about 4 h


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

    def for_later_samples(self) -> Clock:
        """The model with its labs, as it is saved."""
        return msgspec.structs.replace(self.model, labs=[lab.for_later_samples() for lab in self.model.labs])

    def given_sampling_times(self, times: Array) -> "Calibration":
        """A cohort that is known to be from one time of day is expected to show no rhythm, and loses that warning."""
        labs = list(self.model.labs)
        for place, lab in enumerate(labs):
            if lab.may_be_stopped and len(own := times[self.lab_of == place]):
                # With any time unknown the concentration is NaN, and the warning stays.
                is_one_time = circle.concentration(own, self.model.period) > _ONE_TIME
                labs[place] = msgspec.structs.replace(lab, may_be_stopped=not is_one_time)
        return replace(self, model=msgspec.structs.replace(self.model, labs=labs))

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
        rows = spread_of(values[:, : model.panel_size], candidates[members], phase.SETTINGS.most_fitted)
        if _enough(model, values[rows], FEWEST_IN_COHORT):
            labs += _labs_among(model, values[rows], *labels.of(rows[0]))
    new = assign(msgspec.structs.replace(model, labs=labs), values, labels)
    lab_of = np.where((lab_of == ALONE) & (new != ALONE), len(kept) + new, lab_of)
    return Calibration(msgspec.structs.replace(model, labs=kept + labs), lab_of, len(kept))


def _labs_among(model: Clock, values: Array, tissue: str, batch: str) -> list[Lab]:
    """One for each set of samples that differs in its offsets, or whose clocks may have stopped; the largest first."""
    labs = []
    for members in groups_of(unnamed_groups(model.priors(tissue)[0], values[:, : model.panel_size])):
        if _enough(model, part := values[members], FEWEST_IN_COHORT):
            lab = _lab(model, part, tissue, batch)
            heap = heaped(Reader(model, lab.for_later_samples()).timing(part).posterior)
            apart = [part[heap], part[~heap]]
            can_split = all(_enough(model, some, FEWEST_IN_COHORT) for some in apart)
            labs += [_lab(model, some, tissue, batch) for some in apart] if can_split else [lab]
    return sorted(labs, key=lambda lab: -lab.samples)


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
    """For each sample, the likeliest of the model's labs that it fits, if any. Labs of another name are passed over."""
    lab_of, best = np.full(len(values), ALONE), np.full(len(values), -np.inf)
    if not model.labs:
        return lab_of
    named = groups_of(labels.codes)
    for place, lab in enumerate(model.labs):
        reader = Reader(model, lab)
        for members in (members for members in named if lab.suits(*labels.of(members[0]))):
            for part in chunks(len(members), _ROWS_AT_ONCE):
                rows = members[part][reader.relative_misfit(values[members[part]]) < 1]
                density = reader.log_density(values[rows]) if len(model.labs) > 1 and len(rows) else 0.0
                lab_of[rows[density > best[rows]]] = place
                best[rows] = np.maximum(best[rows], density)
    return lab_of


def _enough(model: Clock, values: Array, fewest: int) -> bool:
    return (
        len(values) >= fewest
        and ((~np.isnan(values[:, : model.panel_size])).mean(axis=0) >= 0.5).sum() >= _FEWEST_GENES
    )


def spread_of(panel: Array, rows: Array, most: int) -> Array:
    """At most about this many of the rows, chosen and ordered by their values, so that a file's order is no matter."""
    if len(rows) > 100 * most:  # a first cut that needs no copy of an archive
        key = np.nan_to_num(panel[rows, 0] - panel[rows, -1]) + 1e-3 * np.nan_to_num(panel[rows, 1] - panel[rows, -2])
        rows = rows[np.argsort(key, kind="stable")[:: len(rows) // (10 * most)]]
    rows = rows[canonical_order(panel[rows] - observed_mean(panel[rows], 1, keepdims=True))]
    return rows[:: -(-len(rows) // most)]


def _lab(model: Clock, values: Array, tissue: str, batch: str, cycles: Array | None = None) -> Lab:
    size, values = model.panel_size, values.astype(float)
    profile, variation = model.priors(tissue)
    platform = model.offsets[np.bincount(nearest_platform(profile, values[:, :size], model.offsets[:, :size])).argmax()]
    panel = values[:, :size] - platform[:size]
    fit = fit_group(profile, variation, panel, cycles)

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
    limit = max(SETTINGS.misfit_in_cohort * typical, float(reduced_chi_square(genes - 1, RARE)))
    of_new_lab = new_lab_phase_sd(variation, fit.size * profile.offsets_over_noise)
    return Lab(
        tissue=tissue,
        batch=batch,
        samples=len(values),
        genes=genes,
        offsets=offsets,
        profile=calibrated,
        amplitude=fit.amplitude,
        concentration=fit.concentration,
        phase_sd=float(of_new_lab) if cycles is None else fit.shift_sd,
        timed=cycles is not None,
        misfit_limit=limit,
        foreign=fit.scatter > SETTINGS.most_scatter,
        may_be_stopped=cycles is None and fit.unvarying > 0.5,
    )
