"""HGNC's and MGI's tables, which say which gene each id stands for."""

import re
from dataclasses import dataclass

import pandas as pd

from tissuetime.core.errors import require
from tissuetime.core.spelling import spell
from tissuetime.io.options import Reading, TableSource
from tissuetime.io.tables.cells import simplified
from tissuetime.io.tables.files import open_table
from tissuetime.io.tables.table import Table

_MOUSE, _HUMAN = "10090", "9606"  # NCBI's taxon ids


@dataclass(frozen=True)
class GeneTable:
    """Lookups from gene ids to symbols, and from mouse symbols to their human orthologues."""

    own: dict[str, str]  # each upper-case id that points to one gene only, with that gene's symbol as it is spelt
    orthologues: dict[str, str]  # each mouse symbol that has one human orthologue, with the human symbol

    def __or__(self, other: "GeneTable") -> "GeneTable":
        return GeneTable(self.own | other.own, self.orthologues | other.orthologues)

    def human_symbols(self) -> dict[str, str]:
        """Each id's upper-case symbol, or that of its human orthologue, by which both species are matched."""
        return {name: self.orthologues.get(symbol, symbol).upper() for name, symbol in self.own.items()}


def read_gene_table(source: TableSource) -> GeneTable:
    """Read the ids, symbols and orthologues in an HGNC or MGI gene table, or in MGI's homology table."""
    table = open_table(source, Reading(), text=True)
    if table.find("DB Class Key") is None:
        pairs = pd.DataFrame({"mouse": _approved(table), "human": table.text_of("human orthologs")})
        pairs = pairs[(pairs["human"] != "") & ~pairs["human"].str.contains("|", regex=False)]
    else:
        table, pairs = _homology(table)
    return GeneTable(_symbols_by_id(table), dict(zip(pairs["mouse"], pairs["human"], strict=True)))


def _homology(table: Table) -> tuple[Table, pd.DataFrame]:
    """MGI's homology table has a row for each gene of either species. Returns the mouse rows, and their orthologues."""
    genes = pd.DataFrame({"class": table.text_of("DB Class Key"), "symbol": _approved(table)})
    taxon = table.text(table.need("NCBI Taxon ID"))
    mouse = genes[taxon == _MOUSE].rename(columns={"symbol": "mouse"})
    human = genes[taxon == _HUMAN].rename(columns={"symbol": "human"})
    pairs = mouse.merge(human, on="class")[["mouse", "human"]].drop_duplicates()
    return table.keep(taxon == _MOUSE), pairs[~pairs["mouse"].duplicated(keep=False)]


def _kinds(table: Table) -> list[str]:
    return [re.sub(r"^\d+", "", simplified(name)) for name in table.header]


def _approved(table: Table) -> pd.Index:
    places = [place for place, kind in enumerate(_kinds(table)) if kind in ("symbol", "approvedsymbol", "markersymbol")]
    require(
        places,
        f"{table.name}: no 'symbol' column. {spell('id_map')} takes a gene table from HGNC or MGI.",
        option="id_map",
    )
    return table.text(places[0])


def _symbols_by_id(table: Table) -> dict[str, str]:
    symbols = _approved(table).tolist()
    found: dict[str, str] = {}
    # Later tiers win: an approved symbol is never read as another gene's old one.
    for words in (
        ("alias", "synonym"),
        ("prev",),
        ("ensemblgeneid", "entrezid", "entrezgeneid", "ncbigeneid", "uniprot", "swissprot"),
    ):
        tier: dict[str, str] = {}
        for place in [place for place, kind in enumerate(_kinds(table)) if any(word in kind for word in words)]:
            for cell, symbol in zip(table.text(place).str.upper(), symbols, strict=True):
                for name in re.split(r"\||, ?", cell) if cell else ():
                    tier[name] = symbol if tier.get(name, symbol) == symbol else name
        found |= tier
    return found | {symbol.upper(): symbol for symbol in symbols}
