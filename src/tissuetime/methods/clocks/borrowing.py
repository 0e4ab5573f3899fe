"""What a clock from one lab borrows from a bundled one, so that it can time other labs' samples.

One study cannot show which of its genes hold in other tissues, how labs differ, or whether its own animals ran early or
late. A bundled clock of many studies knows all three. It is turned to the new clock's time zero, and kept beside it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array, group_means, observed_mean
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.fitting import remembers_platforms
from tissuetime.methods.clocks.model import Clock
from tissuetime.methods.clocks.predict import ALONE, Labels, predict
from tissuetime.methods.clocks.reader import Reader
from tissuetime.methods.clocks.train import Trained
from tissuetime.study.study import Study

_FEWEST_GENES = 6
_LARGEST_ERROR = 1 / 12  # of the cycle; clock genes that time the study worse, as in blood, are no help elsewhere
_SAME_ZERO = 0.8  # the prior probability that a lab counts time as the bundled model does
_LEAST_FAMILIAR = 0.25  # of a file's samples, for it to be from the training lab
_MOST_TRIED = 2000  # samples


@dataclass(frozen=True)
class _Loan:
    """A bundled clock on those of its genes that the training data have, and how it times them."""

    clock: Clock
    columns: Array  # in the training data
    shift: float  # in cycles; positive where the study's clock is ahead of its times
    error: float  # the mean that is left after the shift, in cycles


def with_borrowed(
    trained: Trained, training: Study, names: list[str], lenders: Iterable[tuple[Clock, Array]]
) -> Trained:
    """The trained clock, with the lender that times its study best, if any does so well.

    Each lender comes with the training data's column for each of its genes, or -1.
    """
    model = trained.model
    if model.predictor is not None or not remembers_platforms(training):  # many groups have shown how labs differ
        return trained
    usable = ((clock, columns) for clock, columns in lenders if (columns >= 0).sum() >= _FEWEST_GENES)
    loans = [_tried(clock, columns, training, names) for clock, columns in usable if clock.period == model.period]
    if not (loans := [loan for loan in loans if loan.error <= _LARGEST_ERROR]):
        return trained
    loan = min(loans, key=lambda loan: loan.error)
    extra = loan.columns[~np.isin(loan.columns, trained.columns)]
    model = msgspec.structs.replace(
        model,
        features=[*model.features, *(names[column] for column in extra)],
        offsets=np.pad(model.offsets, [(0, 0), (0, len(extra))]),
        borrowed=_on_own_zero(loan),
    )
    return replace(trained, model=model, columns=np.r_[trained.columns, extra])


def _tried(lender: Clock, columns: Array, training: Study, names: list[str]) -> _Loan:
    genes = np.flatnonzero(columns >= 0)
    clock = _on_genes(lender, genes, [names[column] for column in columns[genes]])
    values, labels = training.values[:, columns[genes]], Labels.named(len(training), None, training.strata.astype(str))
    cohorts = calibration.from_cohort(clock, values, labels)
    times = predict(cohorts.model, values, lab_of=cohorts.lab_of)["time"].to_numpy()
    gaps = (times - training.times) / clock.period
    # Each study, tissue or batch has one vote on the shift.
    mean_gap = observed_mean(group_means(circle.to_point(gaps, 1), training.strata))
    shift = float(circle.difference(circle.to_time(mean_gap, 1), 0, 1))
    error = np.nan_to_num(circle.distance(gaps, shift, 1), nan=1 / 4).mean()
    return _Loan(clock, columns[genes], shift, float(error))


def _on_genes(clock: Clock, genes: Array, names: list[str]) -> Clock:
    tissues = [msgspec.structs.replace(tissue, offsets=tissue.offsets[genes]) for tissue in clock.variation.tissues]
    return msgspec.structs.replace(
        clock,
        features=names,
        profile=clock.profile.take(genes),
        offsets=clock.offsets[:, genes],
        variation=msgspec.structs.replace(clock.variation, tissues=tissues),
    )


def _on_own_zero(loan: _Loan) -> Clock:
    """A small shift is this study's own, and other labs do not share it. A large one means another time zero."""
    variation = loan.clock.variation
    sd = variation.phase_sd
    same_zero = _SAME_ZERO * np.exp(-((loan.shift / sd) ** 2) / 2) / (sd * np.sqrt(circle.TURN))
    other_zero = float((1 - _SAME_ZERO) / (1 - _SAME_ZERO + same_zero))
    # Another zero is known only through this one study, whose own shift is then in it.
    variance = sd**2 * (1 + other_zero) + other_zero * (1 - other_zero) * loan.shift**2
    return msgspec.structs.replace(
        loan.clock,
        profile=loan.clock.profile.shifted(other_zero * loan.shift),
        variation=msgspec.structs.replace(variation, phase_sd=float(np.sqrt(variance))),
    )


def for_cohort(model: Clock, values: Array) -> Clock:
    """The clock to calibrate: the borrowed one, if few of the samples fit the training data or a saved lab."""
    if model.borrowed is None:
        return model
    some = calibration.spread_of(values[:, : model.panel_size], np.arange(len(values)), _MOST_TRIED)
    in_saved_lab = calibration.assign(model, values[some], Labels.named(len(some))) != ALONE
    is_familiar = in_saved_lab | (Reader(model).relative_misfit(values[some]) <= 1)
    if is_familiar.mean() >= _LEAST_FAMILIAR:
        return model
    return msgspec.structs.replace(model.borrowed, card=model.card, target=model.target, species=model.species)
