"""From each released model format to the next, on the stored JSON.

The numbers here are those with which that release ran, when they still stood in its code. They must never change.
"""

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
    trust = {
        "levels": [0.5, 0.8, 0.9, 0.95, 0.99],
        "misfit_tail": 0.00135,
        "unlike_spread": 1 / 48,
        "widest_unlike": 1 / 3,
        "draws_apart": 1 / 6,
        "draws_evidence": [8, 2],
    }
    scenarios = {"weights": [1.0], "amplitudes": [1.0], "offsets": [[0.0] * len(model["profile"]["within"])]}
    model = model | {
        "profile": model["profile"] | {"ladder": mixture_components, "scenarios": scenarios},
        "trust": model.get("trust", {}) | trust,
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


MIGRATIONS: dict[int, Callable[[Stored], Stored]] = {1: _from_format_1}
