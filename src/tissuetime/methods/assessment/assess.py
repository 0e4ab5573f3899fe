"""A whole assessment: with times or without, its tables and its facts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.flags import WrongLabels, count_flags
from tissuetime.core.intervals import Estimate
from tissuetime.core.record import Notice, Run
from tissuetime.core.spelling import spell, spell_verb
from tissuetime.core.tables import with_ids
from tissuetime.methods.assessment import comparison, labels, one_draw, samples, untimed
from tissuetime.methods.assessment.design import can_be_fitted, covariates_follow_time, most_variable
from tissuetime.methods.assessment.panel import Panel
from tissuetime.methods.assessment.timed import TOO_FEW
from tissuetime.methods.assessment.wrong_labels import by_name, check_labels, on_features
from tissuetime.study.describe import without_role
from tissuetime.study.scale import require_sign
from tissuetime.study.study import Study
from tissuetime.study.time_course import normalised, time_course


@dataclass(frozen=True, kw_only=True)
class AssessmentFacts:
    """The settings and findings of an assessment, as summary.json holds them."""

    period: float
    timed: bool
    few_times: bool = False  # so a trained clock's curves stood in for the groups' own
    labels_from: str = ""  # the zero that their collection times are then taken to have
    measured: str
    genes: list[str]
    reference: str
    level: float
    flags: dict[str, int]


@dataclass(frozen=True)
class AssessedStudy:
    """All that an assessment found. The last two are None where there are no times."""

    tables: dict[str, pd.DataFrame]
    facts: AssessmentFacts
    gene_places: Array | None  # in the study, for each row of the table of genes
    wrong_labels: WrongLabels | None


def has_few_times(study: Study) -> bool:
    """Whether there are groups to compare, at too few times for their own curves to be fitted."""
    if not study.has("time") or len(study.group_names) < 2:
        return False
    is_timed = ~np.isnan(study.times)
    fitted = [can_be_fitted(study.angles[is_timed & (study.groups == code)]) for code in range(len(study.group_names))]
    return not (fitted[0] and any(fitted[1:]))


def checked_study(run: Run, study: Study) -> Study:
    """The study, normalised and adjusted for what the diagnostics find. Times that are of no use are dropped."""
    if has_few_times(study):
        return normalised(run, study)[0]
    is_timed = ~np.isnan(study.times)
    if study.has("time") and not (is_timed.sum() >= labels.FEWEST_SAMPLES and can_be_fitted(study.angles[is_timed])):
        needed = f"{labels.FEWEST_SAMPLES} timed samples, at three or more times that span a quarter of the cycle"
        require(
            not study.description.is_stated("time"),
            f"For one group, assess needs {needed}. For fewer, time them with {spell_verb('predict')}, or name groups "
            f"to compare with {spell('group')}.",
            option="time",
        )
        run.decide(Notice(f"The times in '{study.description.column_of('time')}' are not used: that needs {needed}."))
        study = without_role(study, "time")

    if study.has("time") and is_timed.all():
        course = time_course(run, study, normalise=True, adjust=True)
        run.decide(*map(Notice, course.warnings))
        study = course.study
    else:
        study = normalised(run, study)[0]
    if study.has("time") and not is_timed.all():
        run.decide(f"Not compared, for having no time: {listing(study.samples[~is_timed])}.")
    require(
        not covariates_follow_time(study),
        f"{listing(study.description.adjusted_for)} follows time so closely that its effects cannot be told from "
        f"rhythms. If it had none, leave it out of {spell('adjust')}, and give it as {spell('ignore')}.",
        option="adjust",
    )
    return study


def assess_study(run: Run, study: Study, measured: Panel, level: float) -> AssessedStudy:
    """Whether each group's clock runs, its strength and shift against the reference, and each sample's time."""
    if study.has("time") and measured.known is not None:  # correlations are the same for either sign, but peaks are not
        require_sign(study.description.scale, study.source)
    of_panel = on_features(study, measured.columns)
    few_times = has_few_times(study)
    # A cohort from one hour cannot show its own offsets, which would take its shift away.
    cohorts = of_panel.without("group") if few_times else of_panel
    reading = samples.by_model(measured, study.values, cohorts, level)
    by_model = None if reading is None else reading.estimates

    gene_places = wrong = None
    if few_times:
        tables = _few_times_tables(study, reading, level)
    elif study.has("time"):
        checked = check_labels(study, most_variable(study.values), measured.known)
        tables, wrong = _timed_tables(of_panel, measured, checked, level), by_name(checked, study.samples)
        gene_places = measured.columns[tables["genes"].pop("column")]
        if by_model is not None:
            tables["estimates"]["model_time"] = by_model["time"]
    else:
        tables = _untimed_tables(of_panel, measured, by_model, level)
    if reading is not None:
        column = "model_time" if study.has("time") and not few_times else "time"
        run.decide(f"`{column}` is a trained clock's reading; zero is {reading.clock.card.time_zero}.")

    names = np.array(study.group_names or ["all"])
    for table in tables.values():
        table["group"] = names[table["group"]]
    tables["estimates"] = with_ids(tables["estimates"], "sample", study.samples)
    facts = AssessmentFacts(
        period=study.period,
        timed=study.has("time"),
        few_times=few_times,
        labels_from=one_draw.zero_of_labels(reading.clock) if reading and few_times else "",
        measured=measured.kind,
        genes=[] if measured.known is None else measured.known.genes,
        reference=str(names[0]),
        level=level,
        flags=count_flags(tables["estimates"]["flags"]),
    )
    return AssessedStudy(tables, facts, gene_places, wrong)


def _few_times_tables(study: Study, reading: samples.ModelReading | None, level: float) -> dict[str, pd.DataFrame]:
    if reading is None:
        raise InputError(
            "With so few collection times, the groups can be compared only by a trained clock, and none fits these "
            f"data. Name one with {spell('model')}, such as blood, or make one with {spell_verb('train')}.",
            "model",
        )
    require(
        study.tissues.max() == 0,
        f"With so few collection times, compare one tissue at a time: choose it with {spell('only')}.",
        option="only",
    )
    rows = []
    for group in range(len(study.group_names)):
        found = one_draw.shift(study, reading.genes, reading.clock, group, level) if group else Estimate(0.0, 0.0, 0.0)
        own = (study.groups == group) & ~np.isnan(study.times)
        sizes = {"samples": int(own.sum()), "subjects": len(np.unique(study.subjects[own]))}
        rows.append({"group": group, "clock": TOO_FEW, **Estimate().named("strength"), **found.named("shift"), **sizes})
    groups = pd.DataFrame(rows)
    require(groups["p_shift"].count(), f"Each group needs {one_draw.FEWEST_SUBJECTS} subjects with a time.", "group")
    labelled = circle.wrap(study.times, study.period)
    return {"groups": groups, "estimates": reading.estimates.assign(group=study.groups, labelled=labelled)}


def _untimed_tables(
    study: Study, measured: Panel, by_model: pd.DataFrame | None, level: float
) -> dict[str, pd.DataFrame]:
    assert measured.known is not None
    groups = untimed.group_table(study, measured.known.peaks, measured.clarity, level)
    estimates = samples.untimed_table(by_model, study, groups["clock"].to_numpy())
    return {"groups": groups.rename_axis("group").reset_index(), "estimates": estimates}


def _timed_tables(study: Study, measured: Panel, checked: labels.LabelCheck, level: float) -> dict[str, pd.DataFrame]:
    peaks = None if measured.known is None else measured.known.peaks
    tissues = np.unique(study.labels("tissue"))
    compared = comparison.compare(study, checked.disagrees, peaks, tissues, study.period, level)
    genes = with_ids(compared.genes, "feature", study.features[compared.genes["column"]])
    if measured.known is not None:
        genes.insert(1, "symbol", np.array(measured.known.genes)[genes["column"]])
    estimates = samples.timed_table(checked, study, compared.states, level)
    tables = {"groups": compared.groups, "estimates": estimates, "genes": genes}
    return tables if compared.by_tissue is None else tables | {"tissues": compared.by_tissue}
