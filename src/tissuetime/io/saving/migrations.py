"""From each released model format to the next, on the stored JSON.

The numbers here are those with which that release ran, when they still stood in its code. They must never change.
"""

import math
from collections.abc import Callable
from typing import Any

Stored = dict[str, Any]


def _from_format_1(model: Stored) -> Stored:
    model = model | {"scale": {"name": model.get("scale", "log"), "zeros": "values", "pseudocount": 0.5}}
    return _clock_from_format_1(model) if model["kind"] == "clock" else _timeline_from_format_1(model)


def _clock_from_format_1(model: Stored) -> Stored:
    mixture_components = {
        "noises": [0.8, 1.6, 4.0],
        "further_noises": [10.0, 100.0],
        "platforms": [0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 256, 2000],
        "platform_weights": [1] * 12,
        "familiar_platform": 0,
        "subject_share": 0.55,
        "stretch": 0.05,
        "usual_platform": 0.25,
    }
    scenarios = {"weights": [1.0], "amplitudes": [1.0], "offsets": [[0.0] * len(model["profile"]["within"])]}
    model = model | {
        "profile": model["profile"] | {"ladder": mixture_components, "scenarios": scenarios},
        "trust": model["trust"] | {"levels": [0.5, 0.8, 0.9, 0.95, 0.99]},
    }
    model["least_count"] = 0
    if (model.get("predictor") or {}).get("kind") == "zeitzeiger":
        model["predictor"] = model["predictor"] | {"grid_points": 480}
    return model


def _timeline_from_format_1(model: Stored) -> Stored:
    basis = {"largest_score": 4.0, "bump_centres": [-1.2, 0, 1.2], "first_landmark": 2, "landmark_step": 5}
    widening = {
        "spread_share": 0.25,
        "tolerated_misfit": 1.5,
        "doubt_weight": 0.75,
        "asynchrony_tail": 1.078e-4,
    }
    refiner = model["refiner"]
    course = refiner["course"] | {"tail_dof": 10.0}
    refiner = refiner | {"course": course, "basis": basis, "widening": widening}
    return model | {"refiner": refiner, "assay": {"other_chance": 0.0}, "call_limit": 1.5}


def _from_format_2(model: Stored) -> Stored:
    if model["kind"] != "clock":
        return model
    alone_power = model.get("cohort", {}).get("alone_power", 2.0)
    variation = {"phase_sd": 1.2 / 24} | model.get("variation", {})
    return model | {
        "profile": _profile_from_format_2(model["profile"]),
        "variation": variation,
        "trust": _trust_from_format_2(model["trust"], model["period"], variation["phase_sd"]),
        "labs": [_lab_from_format_2(lab, alone_power) for lab in model.get("labs", [])],
    }


def _profile_from_format_2(profile: Stored) -> Stored:
    return profile | {"mixture": profile["ladder"]}


def _trust_from_format_2(trust: Stored, period: float, lab_phase_sd: float) -> Stored:
    """It held a blur in hours for each level. Where studies were held out, that included a new lab's phase error."""
    included = lab_phase_sd if trust.get("cohort_spreads") else 0.0

    def own_sd(hours: float) -> float:
        return math.sqrt(max((max(hours, 0) / period) ** 2 - included**2, 0))

    at_90 = trust["levels"].index(0.9)
    return {
        "alone": own_sd(trust["spreads"][at_90]),
        "in_cohort": own_sd((trust.get("cohort_spreads") or trust["spreads"])[at_90]),
        "with_draws": max(trust["subject_spread"], 0) / period,
        "misfit_limit": trust["misfit_limit"],
    }


def _lab_from_format_2(lab: Stored, alone_power: float) -> Stored:
    share_alone = 0.0 if lab["timed"] else min(lab["concentration"], 1) ** alone_power
    return lab | {
        "profile": _profile_from_format_2(lab["profile"]),
        "may_be_stopped": not lab["timed"] and lab["concentration"] > 0.9,
        "share_alone": share_alone if share_alone > 0.05 else 0.0,
    }


MIGRATIONS: dict[int, Callable[[Stored], Stored]] = {1: _from_format_1, 2: _from_format_2}
