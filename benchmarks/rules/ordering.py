"""The rules of the default ordering, each with a way to take it out, and the figures by which they are judged.

    python benchmarks/rules/run.py ordering [RULE ...]
    python benchmarks/rules/ordering.py                   the figures for each kind of case, with every rule in

`error` is in hours after the best alignment. `coverage` and `width` are of the 90% intervals of supported orderings.
`wrongly_supported` is the share of data sets with no cycle that are called supported.
`false_rhythms` is the share of flat features with p < 0.01 on the inferred times.
"""

import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parents[1]))  # for the benchmarks' shared modules

import numpy as np
import pandas as pd
from ordering_cases import all_cases

import tissuetime as tt
from tissuetime.core import circle
from tissuetime.methods.ordering import (
    case,
    cycle,
    groups,
    nulls,
    order,
    rings,
    search,
    sheet,
    uncertainty,
    verdict,
)
from tissuetime.methods.ordering.methods import DEFAULT
from tissuetime.methods.ordering.settings import SETTINGS
from tissuetime.modelling.cosinor import cosinor

# Most rules leave the searches as they were, and many the verdicts too. Those take most of the time.
_searches, _verdicts = {}, {}


def remembering(owner, name, known, key):
    function = getattr(owner, name)

    def recalled(*arguments):
        if (place := (function, key(*arguments))) not in known:
            known[place] = function(*arguments)
        return known[place]

    return patch.object(owner, name, recalled)


def fingerprint(data):
    return hash(data.scores.tobytes())


@cache
def cohorts():
    """Each case with the cohort that `order` makes of it and the places of its samples, so that it is read once."""
    found = []
    for each in all_cases():
        with (
            patch.object(groups, "order", side_effect=StopIteration) as ordering,
            patch.object(groups.Cohort, "rows", autospec=True, side_effect=groups.Cohort.rows) as taking,
            suppress(StopIteration),
        ):
            tt.order(each.values, samples=each.sheet, **each.options)
        found.append((each, ordering.call_args.args[0], taking.call_args.args[1]))
    return found


def false_rhythms(each, cohort, ordered):
    p = np.full(len(cohort.folds), np.nan)
    for fold, angles in enumerate(ordered.crossfit.T):
        if not np.isnan(angles).any():
            p[cohort.folds == fold] = cosinor(cohort.values[:, cohort.folds == fold], angles, circle.TURN).p
    return np.mean((p ** (1 / ordered.inflation))[~each.rhythmic] < 0.01)


def figures(each, cohort, rows):
    ordered = order.order(cohort, DEFAULT, None, seed=0, jobs=1)
    supported = ordered.verdict.supported
    if each.hours is None:
        return {"wrongly_supported": float(supported)}
    hours, truth = ordered.angles * 24 / circle.TURN, each.hours[rows]
    errors = circle.distance(circle.align(hours, truth, 24)(hours), truth, 24)
    found = {"error": errors.mean(), "supported": float(supported)}
    if supported:
        half_widths = 24 * ordered.half_widths(0.9)
        found |= {"coverage": np.mean(errors <= half_widths), "width": 2 * half_widths.mean()}
        if each.rhythmic is not None:
            found["false_rhythms"] = false_rhythms(each, cohort, ordered)
    return found


def folds_if_supported(case, judged, jobs, find=order.without_each_fold):
    """No figure here needs the folds of an unsupported ordering."""
    return find(case, judged, jobs) if judged.verdict.supported else judged.cycle.angles[None]


def measure():
    with (
        remembering(cycle, "search", _searches, fingerprint),
        remembering(nulls, "cycle_p", _searches, lambda data, *_: fingerprint(data)),
        remembering(order, "judge", _verdicts, lambda case, *_: (fingerprint(case.data), case.cohort.known is None)),
        patch.object(order, "without_each_fold", folds_if_supported),
        remembering(order, "without_each_fold", _verdicts, lambda case, judged, _: judged.cycle.angles.tobytes()),
    ):
        rows = [figures(*each) for each in cohorts()]
    names = [{"study": each.study, "name": each.name, "kind": each.kind} for each, *_ in cohorts()]
    return pd.DataFrame(names).join(pd.DataFrame(rows))


def settings(**changed):
    return partial(patch.dict, vars(SETTINGS), changed)


def replaced(owner, name, other):
    return partial(patch.object, owner, name, other)


@contextmanager
def forgetting(caches, switch):
    with ExitStack() as stack:
        for known in caches:
            stack.enter_context(patch.dict(known, clear=True))
        stack.enter_context(switch())
        yield


def never(*_):
    return np.zeros(0)


def on_z_scores(data, components=rings.leading_components):
    return components(replace(data, residuals=data.scores.astype(float)))


@contextmanager
def searching_z_scores():
    with (
        patch.object(search, "leading_components", on_z_scores),
        patch.object(nulls, "leading_components", on_z_scores),
    ):
        yield


def without_reading(markers=case.Case.markers):
    return patch.object(
        case.Case, "markers", lambda *given: (found := markers(*given)) and replace(found, reading=None)
    )


def markers_first(case, seed, jobs, judge=order.judge):
    marked = verdict._by_markers(case)
    return marked if marked is not None and marked.verdict.supported else judge(case, seed, jobs)


def only_the_whole(model, judged, folds, reported, mixed=order.mixed_posterior):
    return mixed(model, judged, folds[:0], reported)


def without_rivals(model, judged, folds, reported, mixed=order.mixed_posterior):
    return mixed(model, replace(judged, rivals=()), folds, reported)


def without_marker_floor(plane, least, share=uncertainty.noise_share):
    return share(plane, 0.0)


def closed(cycle, some, shape_of=verdict._shape_of):
    """No loop is refused for being open, but the intervals still know how open it is."""
    return shape_of(cycle, some) | {"closure": max(shape_of(cycle, some)["closure"], SETTINGS.least_closure)}


SEARCH = {
    "each sample's level": settings(fewest_for_level=np.inf),
    "gaps filled from components": settings(filling_rounds=0),
    "components of unscaled values": searching_z_scores,
    "ridge on the second harmonic": settings(harmonic_ridge=0.01),
    "the ring's shape": settings(shape_samples=np.inf),
    "the starting ring and the penalty for heaps": settings(start_weight=0.0, heaps_weight=0.0),
    "penalty for a crowd of features": settings(crowd_weight=0.0),
}
ORDERING_AND_VERDICT = {
    "stronger factors set aside": replaced(cycle, "_stronger_factors", never),
    "shared noise": settings(shared_noise=0.0),
    "a bundled model's reading": without_reading,
    "a ring before the markers' cycle": replaced(order, "judge", markers_first),
    "rotation test": replaced(nulls, "cycle_p", lambda *_: 0.0),
    "closure": replaced(verdict, "_shape_of", closed),
    "replicates count once": replaced(case, "units", lambda scores, angles: np.arange(len(angles))),
    "the markers' least share": settings(least_pattern_share=-np.inf),
    "markers from one part of the day": settings(one_moment=np.inf),
}
AFTERWARDS = {
    "the sheet's columns": replaced(sheet, "suspects", lambda *_: []),
    "mixing over folds": replaced(order, "mixed_posterior", only_the_whole),
    "mixing over rival orderings": replaced(order, "mixed_posterior", without_rivals),
    "the centre's variance": replaced(uncertainty, "centre_variances", lambda *_: 0.0),
    "a hidden gap": settings(open_loop=0.0),
    "the markers' floor on noise": replaced(uncertainty, "noise_share", without_marker_floor),
    "odds of no rhythm": settings(odds_of_no_rhythm=1e-30),
    "the phase SD": settings(phase_sd=0.0),
    "inflation": replaced(order, "inflation", lambda case, *_: np.ones(len(case.cohort.folds))),
    "plain leaks in full": settings(plain_leak=0.0),
}
RULES = {
    name: partial(forgetting, caches, switch)
    for rules, caches in ((AFTERWARDS, []), (ORDERING_AND_VERDICT, [_verdicts]), (SEARCH, [_searches, _verdicts]))
    for name, switch in rules.items()
}

if __name__ == "__main__":
    cases = measure()
    print(cases.groupby("kind", sort=False).mean(numeric_only=True).round(3).to_string())
