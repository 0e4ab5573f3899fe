"""predict: time new samples with a bundled or trained model."""

from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd

from tissuetime.api.models import FILE_NAME, Fitted, Model, ModelSource, WithModel, load_model, model_checksum
from tissuetime.api.options import Computing, Level, Matrix, Sheet, Subject, column
from tissuetime.api.result import with_ids
from tissuetime.api.verb import verb
from tissuetime.clocks import calibration, melatonin
from tissuetime.clocks import predict as clocks
from tissuetime.clocks.model import Clock
from tissuetime.core import metrics
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import require
from tissuetime.core.flags import count_flags, with_flag
from tissuetime.core.options import Option
from tissuetime.core.record import Run
from tissuetime.io.options import Reading
from tissuetime.io.writers import Writer
from tissuetime.preparation import draws
from tissuetime.preparation.columns import column_times, column_units, time_column
from tissuetime.preparation.for_model import ModelInput, read_for_model
from tissuetime.preparation.pipeline import Preparation
from tissuetime.refinement import refine as refinement
from tissuetime.refinement.model import Timeline
from tissuetime.report import prediction as report


@dataclass(frozen=True, eq=False)
class PredictOptions(Computing, Reading):
    data: Matrix
    model: Annotated[
        ModelSource,
        Option(
            "A bundled model's name (see `tissuetime models`), or a model.json file.",
            typed_as=str,
            python_type="name, path, Model, or a result of train or refine",
        ),
    ]
    _: KW_ONLY
    samples: Sheet = None
    subject: Subject = None
    collected: Annotated[
        str | None,
        column(
            "The column of collection times, as hours from any origin or as dates and times. A subject's draws are "
            "then timed together, from the gaps between them."
        ),
    ] = None
    clock_time: Annotated[
        str | None,
        column(
            "The column with each draw's clock time. Adds the clock time of melatonin onset, and when to sample for it."
        ),
    ] = None
    time: Annotated[str | None, column("A column of known times, to measure accuracy or for --calibrate timed.")] = None
    calibrate: Annotated[
        Literal["cohort", "timed"] | None,
        Option("Learn this lab's offsets from its whole untimed cohort, or from the samples that have a --time."),
    ] = None
    level: Level = 0.9

    def check(self) -> None:
        require(
            self.subject or not self.collected,
            "--collected gives the gaps between one person's draws, so it needs --subject.",
        )


class Prediction(WithModel):
    @property
    def failures(self) -> pd.DataFrame:
        """The files that could not be used, each with its reason."""
        return self.tables.get("failures", pd.DataFrame(columns=["file", "reason"]))


@dataclass(frozen=True)
class _Timed:
    estimates: pd.DataFrame
    model: Fitted  # with the lab's offsets, if those were learnt
    remarks: list[str]
    page: Any = report.clock_prediction_page
    files: dict[str, Writer] = field(default_factory=dict)


@verb(PredictOptions)
def predict(options: PredictOptions, run: Run) -> Prediction:
    """A result with `estimates`, `failures`, and `model`, which holds the lab's offsets if those were learnt."""
    given = load_model(options.model)
    run.reads(model_checksum(options.model, given))
    preparation = Preparation.of(run, options, options.samples)
    found = read_for_model(run, preparation, options.data, given.fitted, options.jobs)
    if isinstance(given.fitted, Clock):
        timed = _with_clock(options, run, given.fitted, found.data)
    else:
        timed = _with_timeline(options, given.fitted, found)

    model, data = Model(timed.model), found.data
    estimates = with_ids(timed.estimates, "sample", data.samples)
    estimates["flags"] = with_flag(estimates["flags"], "scale_differs", found.other_scale)
    if found.files is not None:
        estimates["file"] = found.files
    tables = {"estimates": estimates}
    if options.time and options.calibrate != "timed":
        truth = column_times(data, options.time, timed.model.period).values
        known = ~np.isnan(truth)
        scored = metrics.score(estimates[known], truth[known], timed.model.period)
        tables["estimates"] = estimates.join(scored[["true_time", "error"]])
        units = column_units(data, options.subject)[known]
        tables["accuracy"] = metrics.accuracy(scored, units, timed.model.period, options.seed)
    if found.failures is not None:
        tables["failures"] = found.failures

    run.facts |= {
        "period": timed.model.period,
        "time_zero": timed.model.card.time_zero,
        "level": options.level,
        "flags": count_flags(estimates["flags"]),
    }
    page = partial(timed.page, tables, model.card, timed.model.record, options.level, timed.remarks)
    return Prediction(run, tables, page, timed.files, model=model)


def _with_clock(options: PredictOptions, run: Run, clock: Clock, data: Dataset) -> _Timed:
    subjects = column_units(data, options.subject)
    remarks: list[str] = []
    files: dict[str, Writer] = {}
    if options.calibrate:
        if options.calibrate == "cohort":
            outcome = calibration.from_cohort(clock, data.values, subjects)
        else:
            times = column_times(data, time_column(data, options.time), clock.period).values
            outcome = calibration.from_timed(clock, data.values, times, subjects)
        run.facts["calibration"] = "declined" if outcome.model is None else options.calibrate
        remarks.append(outcome.reason)
        if outcome.model is not None:
            card = report.calibrated_card(clock.card, Path(data.source).name)
            clock = msgspec.structs.replace(outcome.model, card=card)
            remarks.append(report.OFFSETS_SAVED)
            files[FILE_NAME] = Model(clock).write

    together = None
    if clock.record.needs_draws:
        require(np.bincount(subjects).max() > 1, f"{data.source}: this model needs {clock.needs}.")
    elif options.subject and not options.collected:
        run.decide("Each sample is timed alone: using a subject's draws together needs --collected.")
    if options.subject:
        together = clocks.Draws(subjects, draws.collection_times(run, data, options.collected, subjects, clock.period))
    estimates = clocks.predict(clock, data.values, together, options.level, options.jobs)

    if clock.target == "melatonin" and clock.period == 24:
        if (hours := draws.clock_times(run, data, options.clock_time, options.collected)) is not None:
            estimates = estimates.join(melatonin.onset(estimates, hours))
    else:
        require(
            not options.clock_time,
            "--clock-time needs a model of melatonin phase, such as blood or one trained with --target melatonin.",
        )
    return _Timed(estimates, clock, remarks, files=files)


def _with_timeline(options: PredictOptions, timeline: Timeline, found: ModelInput) -> _Timed:
    require(
        not (options.collected or options.clock_time or options.calibrate == "timed"),
        "--collected, --clock-time and --calibrate timed are for clocks, and this model's time is a line.",
    )
    mapped = found.other_platform | bool(options.calibrate)
    values, mapped = refinement.on_models_platform(timeline, found.data, mapped)
    estimates = refinement.predict(timeline, values, options.level, mapped)
    panel = pd.DataFrame(values, columns=timeline.features, copy=False)
    page = partial(
        report.line_prediction_page, values=panel, likelihoods=partial(refinement.gene_likelihoods, timeline)
    )
    return _Timed(estimates, timeline, [report.MAPPED_BY_COHORT] if mapped.any() else [], page)
