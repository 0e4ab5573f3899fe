"""Over-representation of a gene list in gene sets, by the hypergeometric test."""

import numpy as np
import pandas as pd

from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.core.statistics import false_discovery_rate

SMALLEST_SET, LARGEST_SET = 5, 500
FEW_SETS = 20


def chosen_background(tested: set[str], annotated: set[str], sets: int, wanted: str) -> tuple[str, set[str]]:
    """Its kind, and its genes.

    The genes that a collection for the whole genome lacks are little studied and faintly expressed, and so seldom
    called. Against those, every large set would seem enriched.
    """
    is_genome_wide = sets > FEW_SETS and 2 * len(tested & annotated) > len(tested)
    if wanted == "annotated" or (wanted == "auto" and is_genome_wide):
        return "annotated", tested & annotated
    return "tested", tested


def testable_sets(sets: dict[str, set[str]], measured: set[str]) -> dict[str, set[str]]:
    """Each set's measured genes. A large collection loses its smallest and largest sets; a user's few all count."""
    within = {name: genes & measured for name, genes in sets.items()}
    smallest, largest = (SMALLEST_SET, LARGEST_SET) if len(sets) > FEW_SETS else (1, len(measured))
    return {name: genes for name, genes in within.items() if smallest <= len(genes) <= largest}


def enrichment(listed: set[str], background: set[str], sets: dict[str, set[str]]) -> pd.DataFrame:
    """Test each gene set for over-representation among the `listed` genes.

    Set sizes count only the genes of the background. Only sets with a hit get a row.
    """
    from scipy.stats import hypergeom

    listed, tested = listed & background, testable_sets(sets, background)
    hits = [sorted(genes & listed) for genes in tested.values()]
    found, sizes = (
        np.array([len(genes) for genes in hits], int),
        np.array([len(genes) for genes in tested.values()], int),
    )
    pairs, where = np.unique(np.c_[found, sizes], axis=0, return_inverse=True)
    p = hypergeom.sf(pairs[:, 0] - 1, len(background), pairs[:, 1], len(listed))[where.ravel()]
    expected = sizes * len(listed) / max(len(background), 1)
    table = pd.DataFrame(
        {
            "set": list(tested),
            "found": found,
            "size": sizes,
            "expected": expected,
            "p": p,
            "q": false_discovery_rate(p),
            "genes": [" ".join(genes) for genes in hits],
        }
    )
    return table[table["found"] > 0].sort_values(["p", "set"])


def first_known(candidates: list[str], known: set[str]) -> str | None:
    """The first of the candidates that is known, or None. A protein group thus counts once."""
    return next((gene for gene in candidates if gene in known), None)


def check_ids(source: str, candidates: list[list[str]], known: set[str]) -> None:
    """Raise an input error if almost none of the features is among a collection's genes.

    `candidates` holds the genes that each feature may stand for, and `known` those of the collection.
    """
    recognised = sum(first_known(genes, known) is not None for genes in candidates)
    examples = listing(genes[0] for genes in candidates[:3])
    require(
        recognised > 0.02 * min(len(candidates), len(known)),
        f"{source}: almost none of the features ({examples}...) is among its genes. Map them with {spell('id_map')} "
        "and the table of their species: HGNC for human, MGI for mouse.",
        option="id_map",
    )
