"""evaluate against measured melatonin onsets: clock times with clock times, one pair for each measurement."""

import numpy as np
import pandas as pd

from tissuetime.api.evaluate_options import EvaluateOptions
from tissuetime.core import circle, metrics
from tissuetime.core.arrays import Array, codes
from tissuetime.core.errors import about, listing, require
from tissuetime.core.record import Notice, Run
from tissuetime.core.spelling import spell
from tissuetime.methods.clocks import melatonin
from tissuetime.methods.clocks.agreement import OnsetFacts, agreement
from tissuetime.methods.clocks.melatonin import DAY
from tissuetime.study import draws, vocabulary
from tissuetime.study.describe import leave_out
from tissuetime.study.earlier import EarlierSource, EarlierTable, estimates_in, open_earlier, whole_run
from tissuetime.study.study import Study, crossed

_NIGHT = 6  # hours either side of the usual onset


def onset_column(options: EvaluateOptions, run: Run, study: Study) -> str | None:
    """The column of true times may hold onsets too. Its name must say so, and most of its times be at night."""
    if options.onset:
        with about("onset"):
            return study.sheet.find(options.onset)
    column = study.description.column_of("time")
    if study.period != DAY or not column or not vocabulary.names_onsets(column):
        return None
    if np.mean(circle.distance(study.times[~np.isnan(study.times)], melatonin.USUAL_ONSET, DAY) < _NIGHT) < 0.8:
        return None
    run.decide(
        Notice(f"'{column}' is taken as clock times of melatonin onset. If it holds phases, put 'phase' in its name.")
    )
    return column


def onset_tables(
    options: EvaluateOptions, run: Run, study: Study, column: str
) -> tuple[dict[str, pd.DataFrame], OnsetFacts]:
    """Draws that share a subject and a measured onset are one visit."""
    require(
        not options.align and not options.line,
        f"{spell('align', True)} and {spell('line', True)} are not for onsets.",
        option="onset",
    )
    with about("onset"):
        measured = draws.onset_hours(study.sheet, column, "onset")
    study, measured = (
        leave_out(run, study, np.isnan(measured), "having no measured onset"),
        measured[~np.isnan(measured)],
    )
    visits = crossed(study.subjects, codes(measured.round(3)))
    first = np.unique(visits, return_index=True)[1]
    if not study.has("subject") and len(np.unique(measured)) <= len(measured) / 2:
        run.decide(Notice(f"Many onsets repeat. If people gave several draws, name them with {spell('subject')}."))

    with about("estimates"):
        found = _visit_onsets(options, run, options.estimates, study, visits)
    expected = draws.expected_onsets(study.sheet, options.expected_onset or str(melatonin.USUAL_ONSET))
    assert expected is not None
    names = np.where(study.labels("subject") == "", study.samples, study.labels("subject"))
    table = pd.DataFrame({"subject": names[first], "measured_h": measured[first]}).join(found)
    table.insert(3, "difference", circle.difference(found["onset_h"].to_numpy(), measured[first], DAY))
    table["guess_h"] = np.nan_to_num(melatonin.mean_hours(expected, visits), nan=melatonin.USUAL_ONSET)
    rivals = {"guess": "guess_h"}
    if options.versus is not None:
        with about("versus"):
            table["versus_h"] = _visit_onsets(options, run, options.versus, study, visits)["onset_h"]
        rivals["versus"] = "versus_h"
    if study.has("group"):
        table.insert(1, "group", study.labels("group")[first])

    is_timed = table[["onset_h", *rivals.values()]].notna().all(axis=1).to_numpy()
    require(is_timed.any(), "No visit has both an estimated and a measured onset.")
    if not is_timed.all():
        run.decide(Notice(f"Left out for having no estimate: {listing(table['subject'][~is_timed])}."))
    table, subjects = table[is_timed].reset_index(drop=True), study.subjects[first][is_timed]
    tables = {"accuracy": _accuracy(table, subjects, rivals, options.seed), "onsets": table}
    if study.has("group"):
        tables["by_group"] = _by_group(table, subjects, options.seed)
    return tables, _facts(table, subjects, options)


def _visit_onsets(
    options: EvaluateOptions, run: Run, source: EarlierSource, study: Study, visits: Array
) -> pd.DataFrame:
    """Where predict gave each person one onset, that is used. Otherwise a visit's draws are averaged."""
    earlier = open_earlier(run, source, "estimates")
    zero = earlier.facts.time_zero
    require(
        not zero or "melatonin" in zero,
        f"{earlier.name}: its times count from {zero}, so they give no melatonin onset. Use a model such as blood.",
    )
    estimates = estimates_in(earlier).assign(onset=earlier.numbers("onset_h", np.nan)).set_index("sample")
    estimates = estimates.reindex(study.samples).fillna({"flags": ""}).reset_index(drop=True)
    hours = _clock_times(options, run, earlier, study, estimates)
    has_intervals = bool(estimates["lower"].notna().any())
    if not has_intervals:
        estimates = estimates.assign(lower=estimates["time"] - 1, upper=estimates["time"] + 1)
    found = melatonin.visit_onsets(estimates, hours, visits, None, earlier.facts.options.get("level") or 0.9)
    found = found[["onset_h", *["onset_lower", "onset_upper"] * has_intervals, "draws", "flags"]]

    if "subjects.csv" in earlier.facts.files and len(found) == len(np.unique(study.labels("subject"))):
        joint = open_earlier(run, whole_run(source), "subjects")
        people = study.labels("subject")[np.unique(visits, return_index=True)[1]]
        if (names := joint.text("subject")).is_unique and (rows := names.get_indexer(people)).min() >= 0:
            run.decide("Each person's onset is the one that predict gave in its table of subjects.")
            return found.assign(**{name: joint.numbers(name)[rows] for name in found.filter(like="onset")})
    return found


def _clock_times(
    options: EvaluateOptions, run: Run, earlier: EarlierTable, study: Study, estimates: pd.DataFrame
) -> Array:
    if (stated := draws.clock_times(run, study.sheet, options.clock_time, None)) is not None:
        return stated
    require(
        earlier.find("onset_h"),
        f"An onset is a draw's clock time less its phase. Name the column of clock times with {spell('clock_time')}.",
        option="clock_time",
    )
    return np.asarray(estimates["onset"] + estimates["time"])


def _accuracy(table: pd.DataFrame, subjects: Array, rivals: dict[str, str], seed: int) -> pd.DataFrame:
    measured = table["measured_h"].to_numpy()
    accuracy = agreement(table["onset_h"].to_numpy(), measured, subjects, seed)
    for name, column in rivals.items():
        accuracy[name] = agreement(table[column].to_numpy(), measured, subjects, seed)["value"]
    if "onset_lower" not in table:
        return accuracy
    covered = metrics.covered(table["onset_lower"].to_numpy(), table["onset_upper"].to_numpy(), measured, DAY)
    coverage = metrics.bootstrap(covered, {"coverage": metrics.error_metrics(DAY)["mean_error"]}, subjects, seed)
    return pd.concat([accuracy, coverage], ignore_index=True)


def _by_group(table: pd.DataFrame, subjects: Array, seed: int) -> pd.DataFrame:
    rows = []
    for name, own in table[table["group"] != ""].groupby("group"):
        figures = agreement(own["onset_h"].to_numpy(), own["measured_h"].to_numpy(), subjects[own.index], seed)
        rows.append({"group": name, "visits": len(own), **figures.set_index("metric")["value"]})
    return pd.DataFrame(rows)


def _facts(table: pd.DataFrame, subjects: Array, options: EvaluateOptions) -> OnsetFacts:
    guess_errors = circle.distance(table["guess_h"].to_numpy(), table["measured_h"].to_numpy(), DAY)
    gain = metrics.error_difference(guess_errors, table["difference"].abs().to_numpy(), subjects, options.seed)
    is_constant = table["guess_h"].round(6).nunique() == 1
    return OnsetFacts(
        period=DAY,
        guess=f"{circle.clock_face(table['guess_h'][0])} for everyone" if is_constant else "the expected onset",
        guess_error=float(guess_errors.mean()),
        gain_over_guess=(gain["mean_error_difference"], gain["lower"], gain["upper"]),
        visits=len(table),
        subjects=len(np.unique(subjects)),
        draws=int(table["draws"].sum()),
    )
