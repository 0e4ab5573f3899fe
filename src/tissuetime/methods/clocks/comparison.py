"""Several clock methods side by side."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from tissuetime.core import metrics
from tissuetime.methods.clocks import calibration
from tissuetime.methods.clocks.borrowing import for_cohort
from tissuetime.methods.clocks.predict import Labels, predict
from tissuetime.methods.clocks.train import Trained
from tissuetime.methods.clocks.validation import draws_for
from tissuetime.study.study import Study

_ESTIMATE_COLUMNS = ["test", "method", "sample", "time", "lower", "upper", "flags", "true_time", "error"]


@dataclass(frozen=True)
class TestSet:
    """A named study with known times, on which clocks are scored."""

    label: str
    timed: Study


def on_test_set(trained: Trained, test: Study, calibrate: bool) -> pd.DataFrame:
    """A trained clock's estimates for a test study, after calibrating on it as an untimed cohort if asked."""
    model, values, lab_of = trained.model, test.values[:, trained.columns], None
    labels = Labels.named(len(values), test.labels("tissue") if test.has("tissue") else None)
    if calibrate:
        if (chosen := for_cohort(model, values)) is not model:
            model, values = chosen, values[:, model.columns_of(chosen)]
        outcome = calibration.from_cohort(model, values, labels)
        model, lab_of = outcome.model, outcome.lab_of
    return predict(model, values, draws_for(model, test.subjects), lab_of=lab_of, labels=labels)


def comparison_tables(estimates: list[tuple[TestSet, dict[str, pd.DataFrame]]], seed: int) -> dict[str, pd.DataFrame]:
    """Tables of accuracy, paired tests and per-sample errors, from each test set's estimates by each method."""
    figures, pairs, samples = [], [], []
    for test, by_method in estimates:
        subjects, period = test.timed.subjects, test.timed.period
        errors = {}
        for method, table in by_method.items():
            scored = metrics.score(table, test.timed.times, period)
            accuracy = metrics.accuracy(scored, subjects, period, seed).set_index("metric")["value"]
            figures.append(
                {"test": test.label, "method": method, **accuracy, "untimed": int(table["time"].isna().sum())}
            )
            samples.append(
                scored.assign(test=test.label, method=method, sample=test.timed.samples.array)[_ESTIMATE_COLUMNS]
            )
            errors[method] = scored["error"].to_numpy()
        for first, second in combinations(errors, 2):
            difference = metrics.error_difference(errors[first], errors[second], subjects, seed)
            pairs.append({"test": test.label, "first": first, "second": second, **difference})
    return {
        "comparison": pd.DataFrame(figures),
        "rank_tests": pd.DataFrame(pairs, columns=None if pairs else ["test", "first", "second"]),
        "estimates": pd.concat(samples, ignore_index=True),
    }
