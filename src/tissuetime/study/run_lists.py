"""The lists of several runs of rhythms, under names that tell them apart, and on one set of ids."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tissuetime.study.feature_lists import FeatureList
from tissuetime.study.genes import bundled_names

_SAYS_NOTHING = ("", "results", "out", "expression", "counts", "data", "matrix")


def run_names(runs: Sequence[FeatureList]) -> list[str]:
    """The first of these that differs between all runs: the folder, the samples chosen, the data's file or folder."""
    choices = [_possible_names(each) for each in runs]
    for names in zip(*choices, strict=True):
        if len(set(names)) == len(runs) and not any(name.casefold() in _SAYS_NOTHING for name in names):
            return list(names)
    best = [next((name for name in own if name.casefold() not in _SAYS_NOTHING), "run") for own in choices]
    return [
        name if best.count(name) == 1 and name != "run" else f"{name} {number}" for number, name in enumerate(best, 1)
    ]


def _possible_names(found: FeatureList) -> list[str]:
    folder = Path(found.results).resolve() if isinstance(found.results, str | Path) else Path()
    only = " ".join(re.sub(r"^[^=!<>]+==?", "", condition) for condition in found.facts.options.get("only") or ())
    data = Path(found.facts.source if Path(found.facts.source).suffix else "")
    stem = data.name.split(".")[0]
    return [folder.name, only, stem, f"{stem} {only}".strip(), data.parent.name, found.facts.options.get("method", "")]


def on_shared_ids(lists: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], bool]:
    """Each list's rows for the features that all of them tested, in one order; and whether genes were matched by name.

    Ids are taken as they are, unless more features are shared as genes, whatever their case and kind of id.
    """
    by_id = _joined({name: table.set_index("feature", drop=False) for name, table in lists.items()})
    if 2 * len(next(iter(by_id.values()))) > min(map(len, lists.values())):
        return by_id, False
    names = bundled_names()
    genes = {
        name: names.of_features(own["feature"].tolist(), own["symbol"].tolist(), False) for name, own in lists.items()
    }
    in_lists = Counter(gene for own in genes.values() for gene in {gene for each in own for gene in each})
    keys = {name: [max(each, key=in_lists.__getitem__) for each in own] for name, own in genes.items()}
    by_gene = _joined({name: table.set_axis(keys[name]) for name, table in lists.items()})
    is_better = len(next(iter(by_gene.values()))) > len(next(iter(by_id.values())))
    return by_gene if is_better else by_id, is_better


def _joined(lists: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Of several features under one key, the clearest that is listed stands for all."""
    ranked = {name: table.sort_values(["listed", "p"], ascending=[False, True]) for name, table in lists.items()}
    shared = next(iter(lists.values())).index.unique()
    for table in ranked.values():
        shared = shared[shared.isin(table.index)]
    return {name: table[~table.index.duplicated()].loc[shared].reset_index(drop=True) for name, table in ranked.items()}
