"""What predict says of the offsets that it learnt, or did not."""

import msgspec
import pandas as pd

from tissuetime.core.card import Card
from tissuetime.core.spelling import spell
from tissuetime.report.page import counted

_ONE_MOMENT, _WEAK = 0.8, 0.15  # a cohort's concentration, and its amplitude
_WAYS = {
    "cohort": "with offsets learnt from this cohort",
    "timed": "with offsets learnt from the samples of known time",
    "saved": "with the offsets saved in the model",
    "alone": "alone",
}


def calibrated_card(card: Card, source: str) -> Card:
    """A clock's card, with a note among its limits that it holds offsets learnt from `source`."""
    limit = f"It holds the offsets of {source}, and uses them for samples that fit them."
    return msgspec.structs.replace(card, limits=list(dict.fromkeys([*card.limits, limit])))


def remarks(ways: pd.Series, cohorts: pd.DataFrame, declined: str, tissue_would_help: bool) -> list[str]:
    """Sentences on how the samples were calibrated, with any cautions.

    `ways` is each sample's calibration, and `cohorts` has a row for each group whose offsets were learnt.
    """
    counts = ways.value_counts()
    said = [f"No offsets were learnt: {declined}"] if declined else []
    said.append(
        "Timed "
        + "; ".join(f"{counted(counts[way], 'sample')} {text}" for way, text in _WAYS.items() if counts.get(way))
        + "."
    )
    if counts.get("cohort"):
        said.append(f"To time each sample alone, give {spell('calibrate', 'none')}.")
    if len(cohorts):
        groups = f"{len(cohorts)} groups were calibrated apart (cohorts.csv). " if len(cohorts) > 1 else ""
        said.append(f"{groups}model.json holds the offsets, for later samples from the same lab and platform.")
    untimed = cohorts[cohorts["calibration"] == "cohort"]
    still = (untimed["concentration"] > _ONE_MOMENT) | (untimed["amplitude"] < _WEAK)
    if still.any():
        said.append(
            f"{counted(untimed['samples'][still].sum(), 'sample')} differ little in their cohort's clock genes. "
            "They may be from one part of the day, or have a weak or stopped clock, as knock-outs and tumours do; the "
            "times hold only if the clock runs."
        )
    if tissue_would_help and (counts.get("alone") or still.any()):
        said.append(
            "Without a cohort from round the day, a tissue with a weak clock, such as brain, can pass for another at "
            f"some fixed hour. Name the tissue with {spell('tissue')}."
        )
    return said
