"""annotate: enrichment, hubs and their drugs for a list of features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import pandas as pd

from tissuetime.api.options import EARLIER, MATRIX, TABLE, Computing, Which
from tissuetime.api.result import Result
from tissuetime.api.verb import verb
from tissuetime.core.errors import require
from tissuetime.core.options import Option, Range
from tissuetime.core.record import Run, checksum
from tissuetime.core.spelling import spell
from tissuetime.io.options import Reading, TableSource
from tissuetime.io.reference.annotations import GeneSets, read_drug_targets, read_gene_sets, write_graphml
from tissuetime.io.reference.downloads import located
from tissuetime.io.saving.writers import Writer
from tissuetime.methods.annotation import hubs, network
from tissuetime.methods.annotation.enrichment import annotated_genes, check_ids, enrichment, first_known
from tissuetime.report.annotation import AnnotationFacts, annotation_page
from tissuetime.study.earlier import EarlierSource
from tissuetime.study.feature_lists import of_group, read_list, tested_values
from tissuetime.study.genes import GeneNames
from tissuetime.study.pipeline import Data, Preparation


@dataclass(frozen=True, eq=False)
class AnnotateOptions(Computing, Reading):
    """The options of `annotate`."""

    results: Annotated[
        EarlierSource,
        Option(
            "The results of a run of rhythms.",
            typed_as=Path,
            python_type=EARLIER,
            recorded=False,
            results_with="rhythms.csv",
        ),
    ]
    _: KW_ONLY
    which: Which = "rhythmic"
    group: Annotated[
        str | None, Option("Take this group's list or comparison, and build the network on its samples.")
    ] = None
    sets: Annotated[
        Sequence[GeneSets],
        Option(
            "Collections of gene sets: GMT files, or the names go and disgenet.",
            typed_as=str,
            python_type="path, dict of gene lists, or DataFrame with the columns set and gene",
        ),
    ] = ()
    data: Annotated[
        Data | None,
        Option(
            "The matrix that rhythms read, for the co-expression network.",
            typed_as=list[str],
            python_type=MATRIX,
            recorded=False,
        ),
    ] = None
    drugs: Annotated[
        TableSource | None,
        Option("A table with the columns gene, drug and status, or the name gtopdb.", typed_as=str, python_type=TABLE),
    ] = None
    hubs: Annotated[int, Option("How many hubs to name.", Range(1, network.MOST_FEATURES))] = 20
    power: Annotated[float, Option("The network's soft-threshold power.", Range(0.01, 50))] = 6
    edge_threshold: Annotated[
        float | None,
        Option(
            "The least topological overlap of an edge. By default, ten edges for each feature are kept.",
            Range(1e-12, 1),
        ),
    ] = None

    def check(self) -> None:
        """Refuse options that contradict each other."""
        require(
            self.sets or self.data is not None,
            f"Give {spell('sets')} for enrichment, {spell('data')} for hubs, or both.",
            option="sets",
        )
        require(
            self.drugs is None or self.data is not None,
            f"{spell('drugs')} looks up the hubs, so it needs {spell('data')}.",
            option="data",
        )


class Annotation(Result):
    """The result of `annotate`. Each table is None if it was not asked for."""

    by_feature = ("hubs",)

    @property
    def enrichment(self) -> pd.DataFrame | None:
        """One row for each gene set that has a listed gene."""
        return self.tables.get("enrichment")

    @property
    def hubs(self) -> pd.DataFrame | None:
        """The network's features, by degree."""
        return self.tables.get("hubs")

    @property
    def drugs(self) -> pd.DataFrame | None:
        """The drugs that target the hubs."""
        return self.tables.get("drugs")


@verb(AnnotateOptions)
def annotate(options: AnnotateOptions, run: Run) -> Annotation:
    """A result with `enrichment`, `hubs` and `drugs`, each None if it was not asked for."""
    preparation = Preparation.of(run, options)
    names = preparation.names
    found = read_list(run, options.results, options.which, bool(options.group), options.group)
    tested = of_group(found, options.group) if options.group and options.which == "rhythmic" else found.table
    genes = names.of_features(tested["feature"].tolist(), tested["symbol"].tolist(), opaque=False)
    tested = tested.assign(genes=pd.Series(genes, tested.index, dtype=object))
    listed = tested[tested["listed"]]
    facts = AnnotationFacts(options.which, len(listed), len(tested))

    tables: dict[str, pd.DataFrame] = {}
    if options.sets and len(listed):
        parts = [
            _enriched(run, located(source, options.download), number, names, tested)
            for number, source in enumerate(options.sets, 1)
        ]
        tables["enrichment"] = pd.concat(parts, ignore_index=True).sort_values("p", kind="stable")
    if options.data is None or len(listed) < 3:
        return Annotation(run, tables, partial(annotation_page, tables, None, facts, options.power), answer=facts)

    listed = listed.drop_duplicates("feature").nsmallest(network.MOST_FEATURES, "p")
    if len(listed) == network.MOST_FEATURES:
        run.decide(f"The network holds the {len(listed):,} most significant features of the list.")
    data = preparation.log2_matrix(run, options.data, use="cohort", needs_sign=False)
    values = tested_values(run, data, listed["feature"], found, options.group)
    built = network.network(values, options.power, options.edge_threshold)
    facts = replace(facts, edge_threshold=built.threshold)
    known = set(names.symbols.values())
    symbols = [first_known(own, known) or own[0] for own in listed["genes"]]
    connected = hubs.hub_tables(built, listed["feature"].tolist(), symbols, options.hubs)
    tables |= {"hubs": connected.nodes, "edges": connected.edges}
    if options.drugs is not None:
        targets = _drug_targets(run, located(options.drugs, options.download), names, genes)
        tables["drugs"] = hubs.drugs_for(connected.nodes, listed["genes"].tolist(), targets)
    graph: Writer = partial(write_graphml, connected.nodes.rename(columns={"feature": "name"}), built.edges)
    page = partial(annotation_page, tables, built.edges, facts, options.power)
    return Annotation(run, tables, page, {"network.graphml": graph}, answer=facts)


def _enriched(run: Run, source: GeneSets, number: int, names: GeneNames, tested: pd.DataFrame) -> pd.DataFrame:
    label = source.name if isinstance(source, Path) else f"collection {number}"
    symbol = cache(lambda gene: names.genes(gene)[0])
    sets = {name: set(map(symbol, genes)) for name, genes in read_gene_sets(source).items()}
    run.reads(checksum(source))
    known = set().union(*sets.values())
    check_ids(label, tested["genes"].tolist(), known)
    measured = annotated_genes(tested["genes"].tolist(), known)
    chosen = annotated_genes(tested["genes"][tested["listed"]].tolist(), known)
    run.decide(
        f"{label}: {len(chosen):,} listed genes against a background of {len(measured):,} tested genes that it "
        "annotates."
    )
    table = enrichment(chosen, measured, sets)
    table.insert(0, "collection", label.split(".")[0])
    return table


def _drug_targets(run: Run, source: TableSource, names: GeneNames, genes: list[list[str]]) -> pd.DataFrame:
    targets = read_drug_targets(source)
    run.reads(checksum(source))
    targets = targets.assign(gene=[names.genes(gene)[0] for gene in targets["gene"]]).drop_duplicates(["gene", "drug"])
    check_ids(str(source) if isinstance(source, Path) else spell("drugs"), genes, set(targets["gene"]))
    return targets
