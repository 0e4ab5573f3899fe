"""The best-connected features of a list, and the drugs that target them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tissuetime.methods.annotation.network import Network


@dataclass(frozen=True)
class Hubs:
    """A network's tables of nodes and edges, by feature id, with the hubs marked."""

    nodes: pd.DataFrame  # by degree; indexed by each feature's place in the network
    edges: pd.DataFrame  # source and target, by feature id


def hub_tables(network: Network, features: list[str], genes: list[str], most: int) -> Hubs:
    """Rank the nodes by degree and then connectivity, and mark as hubs the first `most` that have an edge."""
    nodes = network.nodes.assign(feature=features, gene=genes).sort_values(["degree", "connectivity"], ascending=False)
    nodes = nodes[["feature", "gene", "degree", "connectivity", "tom_sum"]]
    nodes["hub"] = (np.arange(len(nodes)) < most) & (nodes["degree"] > 0)
    ids = np.array(features, object)
    edges = network.edges.assign(first=ids[network.edges["first"]], second=ids[network.edges["second"]])
    return Hubs(nodes, edges.rename(columns={"first": "source", "second": "target"}))


def drugs_for(nodes: pd.DataFrame, candidates: list[list[str]], targets: pd.DataFrame) -> pd.DataFrame:
    """The drugs that target the hubs, approved ones first. `candidates` holds the genes each node may stand for."""
    hubs = nodes[nodes["hub"]]
    members = hubs[["feature"]].assign(gene=pd.Series(candidates, dtype=object)[hubs.index]).explode("gene")
    drugs = members.merge(targets)
    return drugs.sort_values("status", kind="stable", key=lambda status: ~status.str.startswith("approved"))
