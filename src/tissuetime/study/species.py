"""The kind of animal that a file's gene ids show. A clock's time zero holds only for animals like its own."""

from typing import Literal, TypeAlias

import pandas as pd

from tissuetime.io.dataset import Dataset
from tissuetime.io.reference.identifiers import bundled_species, only_count_rows
from tissuetime.study.study import Study

# Rats are active by night and name their genes as mice do, so they count as mouse.
Species: TypeAlias = Literal["human", "mouse", "other"]

# Ensembl ids, UniProt entry names, and families of symbols that only one nomenclature has.
_PATTERNS: dict[Species, str] = {
    "human": r"(?:.*[|_: (])?ENS[GTP]\d{11}.*|.*_HUMAN|ZNF\d+|C\d+ORF\d+|LINC\d{5}|HLA-[A-Z]+\d?",
    "mouse": r"(?:.*[|_: (])?ENS(?:MUS|RNO)[GTP]\d{11}.*|.*_(?:MOUSE|RAT)|ZFP\d{3}|\w{7,}RIK|RGD\d{6,}|H2-[A-Z]+\d?",
    "other": r"(?:.*[|_: (])?ENS[A-Z]{3}[GTP]\d{11}.*|(?:SI|ZGC):.*",
}
_MOST_IDS = 5000
_FEWEST_SYMBOLS = 3


def species_by_ids(data: Dataset | Study) -> Species | None:
    """The species that most of the telling ids are from, whatever their case; None if none tells."""
    names = data.all_ids if isinstance(data, Dataset) and data.all_ids is not None else data.features
    names = names if data.symbols is None else names.append(data.symbols)
    names = names[:: -(-len(names) // _MOST_IDS)].append(data.features[:_MOST_IDS]).unique().str.upper()
    entrez = {} if data.opaque_ids or only_count_rows(data.features.tolist()) else bundled_species()
    clues = pd.Series(names.map(entrez.get), dtype=object)
    for species, pattern in _PATTERNS.items():
        clues[clues.isna().to_numpy() & names.str.fullmatch(pattern)] = species
    counts = clues.value_counts()
    most: Species | None = counts.index[0] if len(counts) else None
    return most


def species_by_case(symbols: pd.Index) -> Species | None:
    """Human symbols are in capitals, and those of mice have only the first. This is all that a small panel shows."""
    symbols = symbols[symbols.str.fullmatch(r"[A-Za-z]{2}[A-Za-z\d]{1,6}")]
    if len(symbols) < _FEWEST_SYMBOLS:
        return None
    if (symbols == symbols.str.upper()).all():
        return "human"
    return "mouse" if (symbols == symbols.str.capitalize()).all() else None
