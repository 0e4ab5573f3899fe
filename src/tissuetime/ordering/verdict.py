"""Which cycle to report, and whether the data show one beyond what correlated noise or batches would give."""

from dataclasses import dataclass, field, replace

import numpy as np

from tissuetime.core import circle
from tissuetime.core.arrays import Array
from tissuetime.core.circle import TURN
from tissuetime.core.errors import InputError
from tissuetime.ordering import nulls, shape
from tissuetime.ordering.cycle import Cycle, disagreement, find
from tissuetime.ordering.markers import Markers
from tissuetime.ordering.prepare import Prepared
from tissuetime.ordering.rings import orthonormal, ring_evidence, widest_view
from tissuetime.ordering.search import search
from tissuetime.ordering.settings import SETTINGS

_MORE_SAMPLES = (
    "More samples, spread round the whole cycle, would help; so would known markers (--markers) or gene symbols."
)
_ADJUST = "If batch, day, age or another covariate is known, remove it with --adjust."


@dataclass(frozen=True)
class Verdict:
    supported: bool
    reason: str
    advice: str = ""
    evidence: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Judged:
    cycle: Cycle
    verdict: Verdict
    by_markers: bool  # the markers fixed direction and origin


def judge(data: Prepared, residuals: Array, markers: Markers | None, seed: int, jobs: int | None) -> Judged:
    cycle = find("sinusoids", data)
    if cycle is None:
        raise InputError("The samples differ along fewer than two directions, so there is no circle to put them on.")
    verdict = _on_sinusoids(data, cycle, seed, jobs)
    if not verdict.supported and (hidden := find("ring", data)) and (second := _on_ring(data, hidden, seed)).supported:
        cycle, verdict = hidden, second
    if markers is None or not markers.span_a_plane:
        return Judged(cycle, verdict, False)
    marker_p = markers.pattern_p(residuals)
    marked = find("markers", data, markers, residuals)
    if marked is None or not (markers.trusted or marker_p <= SETTINGS.marker_pattern_p):
        return Judged(cycle, verdict, False)
    if not (verdict.supported and disagreement(cycle.angles, marked.angles) < SETTINGS.agreement):
        cycle, verdict = marked, _on_markers(data, marked, markers, residuals, seed)
    turn = circle.align(cycle.angles, circle.to_time(markers.points(residuals), TURN), TURN)
    verdict = replace(verdict, evidence=verdict.evidence | {"marker_pattern_p": marker_p})
    return Judged(replace(cycle, angles=turn(cycle.angles)), verdict, True)


def _spaced(count: int, most: int) -> Array:
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


def _shape_of(cycle: Cycle) -> Verdict:
    some = _spaced(len(cycle.angles), 1000)
    twice, ramp = shape.rival_shares(cycle.scores, cycle.angles)
    step, hollow = (
        shape.largest_step(cycle.values[some], cycle.angles[some]),
        shape.hollowness(cycle.values, cycle.angles),
    )
    evidence = {"largest_step": step, "two_turn_share": twice, "ramp_share": ramp, "hollowness": hollow}
    for failed, reason, advice in (
        (len(some) < SETTINGS.fewest_supported, "so few samples can be put near a ring by chance", _MORE_SAMPLES),
        (
            hollow < SETTINGS.least_hollow,
            "the samples fill a cloud, as correlated noise does, and do not lie on a ring",
            f"{_ADJUST} {_MORE_SAMPLES}",
        ),
        (
            step > SETTINGS.largest_step,
            "the samples fall into separate clusters, as batches do, or leave part of the loop empty",
            f"{_ADJUST} A design with fewer than six time points cannot be told from batches.",
        ),
        (
            ramp > SETTINGS.rival_ramp,
            "features follow a trend from one end to the other about as well as a cycle",
            _ADJUST,
        ),
        (
            twice > SETTINGS.rival_turns,
            "other directions fit about as well as the ring, as they do in noise or among batches",
            f"{_ADJUST} {_MORE_SAMPLES}",
        ),
    ):
        if failed:
            return Verdict(False, reason, advice, evidence)
    return Verdict(True, "", evidence=evidence)


def _with_p(verdict: Verdict, p: float, largest: float, reason: str) -> Verdict:
    evidence = verdict.evidence | {"p": p}
    if p > largest:
        return Verdict(False, f"correlated noise gives as good a ring too often (p = {p:.2f})", _MORE_SAMPLES, evidence)
    return Verdict(
        True, f"{reason} (p = {p:.2f}), and it is closed and hollow, unlike batches or a trend", evidence=evidence
    )


def _on_sinusoids(data: Prepared, cycle: Cycle, seed: int, jobs: int | None) -> Verdict:
    if not (verdict := _shape_of(cycle)).supported:
        return verdict
    tested = data.rows(_spaced(len(cycle.angles), SETTINGS.most_tested))
    found = search(tested)
    p = 1.0 if found is None else nulls.rotation_p(tested, found, seed, jobs)
    return _with_p(
        verdict,
        p,
        SETTINGS.largest_p,
        "features peaking all round a ring follow it better than in randomly rotated data",
    )


def _on_ring(data: Prepared, cycle: Cycle, seed: int) -> Verdict:
    verdict = _shape_of(cycle)
    # Taking one coordinate of a horseshoe or a set of batches away can close it into a loop. A real nuisance does not
    # depend on the angle.
    pool = data.scores()
    removed = pool - cycle.scores * (pool * cycle.scores).sum(axis=0)
    sizes = np.linalg.norm(removed, axis=1, keepdims=True)
    if (
        not verdict.supported
        or max(shape.dependence(part, cycle.angles) for part in (removed, sizes - sizes.mean()))
        > SETTINGS.most_dependence
    ):
        return Verdict(False, "")
    some = _spaced(len(cycle.angles), SETTINGS.most_tested)
    p = nulls.ring_p(data.design[some], widest_view(data).shape[1], cycle.merit, seed)
    return _with_p(
        verdict,
        p,
        SETTINGS.largest_hidden_p,
        "behind stronger factors, the samples lie nearer a ring than correlated noise does",
    )


def _on_markers(data: Prepared, cycle: Cycle, markers: Markers, residuals: Array, seed: int) -> Verdict:
    """The markers' plane is fixed beforehand, so a much fainter ring counts as evidence."""
    count = len(cycle.angles)
    some = _spaced(count, 1000)
    hollow = float(ring_evidence(orthonormal(markers.points(residuals).T)[None] * np.sqrt(count))[0])
    p = nulls.ring_p(data.design[_spaced(count, SETTINGS.most_tested)], 2, hollow, seed)
    step = shape.largest_step(markers.scores(residuals)[some], cycle.angles[some])
    evidence = {"hollowness": hollow, "largest_step": step, "p": p}
    if p > SETTINGS.marker_ring_p or hollow < SETTINGS.marker_least_hollow:
        reason = "on the markers the samples fill a cloud, not a ring, so noise is about as large as any rhythm"
        return Verdict(False, reason, f"{_ADJUST} Known times for these samples would settle it.", evidence)
    if (
        step > SETTINGS.marker_largest_step
        or circle.largest_gap(cycle.angles, TURN) > SETTINGS.marker_largest_gap * TURN
    ):
        return Verdict(
            False,
            "on the markers the samples fall into a few clusters, or leave much of the loop empty",
            _MORE_SAMPLES,
            evidence,
        )
    return Verdict(
        True,
        "in the plane of the markers' known peaks, the samples lie nearer a ring than correlated noise does (p = "
        f"{p:.2f})",
        evidence=evidence,
    )
