"""Files fetched by name into a cache, only when the user allows it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from tissuetime.core.errors import InputError, listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.reference.fetching import NotThereError, fetch

Source = TypeVar("Source")
_GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
_SUBMITTERS_PLATFORM = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={}&form=text&view=full"
_ENRICHR = "https://maayanlab.cloud/Enrichr/geneSetLibrary?mode=text&libraryName="
NAMED = {
    "hgnc": ("hgnc.tsv", "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"),
    "mgi": ("mgi.tsv", "https://www.informatics.jax.org/downloads/reports/MGI_Gene_Model_Coord.rpt"),
    "mgi-homology": (
        "mgi-homology.tsv",
        "https://www.informatics.jax.org/downloads/reports/HOM_MouseHumanSequence.rpt",
    ),
    "go": ("go.gmt", _ENRICHR + "GO_Biological_Process_2023"),
    "disgenet": ("disgenet.gmt", _ENRICHR + "DisGeNET"),
    "gtopdb": ("gtopdb.tsv", "https://www.guidetopharmacology.org/DATA/interactions.tsv"),
}


def address_of(name: str) -> tuple[str, str] | None:
    """The file name and address of a named table, GEO series or GEO platform."""
    if not (match := re.fullmatch(r"(GSE|GPL)(\d+)(-GPL\d+)?", name.upper())):
        return NAMED.get(name.lower())
    folder = f"{match[1]}{match[2][:-3]}nnn/{match[1]}{match[2]}"
    if match[1] == "GSE":
        file = f"{match[0]}_series_matrix.txt.gz"
        return file, f"{_GEO}/series/{folder}/matrix/{file}"
    return f"{match[0]}.annot.gz", f"{_GEO}/platforms/{folder}/annot/{match[0]}.annot.gz"


def _cache() -> Path:
    import pooch

    return Path(os.environ.get("TISSUETIME_CACHE") or pooch.os_cache("tissuetime"))


def is_cached(name: str) -> bool:
    """Whether a named table or GEO accession has already been downloaded."""
    found = address_of(name)
    return found is not None and (_cache() / found[0]).exists()


def locate(name: str | Path, download: bool) -> Path:
    """A local file as it is; otherwise the cached copy of a name, fetched first if that is allowed."""
    if Path(name).exists() or (found := address_of(str(name))) is None:
        known = f" Names that can be downloaded: {listing(NAMED)}, or a GEO accession." if download else ""
        require(Path(name).exists(), f"{name}: no such file.{known}")
        return Path(name)
    file, address = found
    path, accession = _cache() / file, str(name).upper()
    if path.exists():
        return path
    require(
        download,
        f"{name}: not a file, and not in the cache. Add {spell('download', True)} to fetch it from {address}",
        option="download",
    )
    try:
        fetch(address, path)
    except NotThereError:
        if accession.startswith("GPL"):  # GEO annotates only some platforms itself
            fetch(_SUBMITTERS_PLATFORM.format(accession), path, last_line=b"!platform_table_end")
        elif accession.startswith("GSE") and (parts := _parts_of_series(address)):
            raise InputError(
                f"{name}: this series is on several platforms. Name one of {listing(parts, 20)}."
            ) from None
        else:
            raise
    return path


def _parts_of_series(address: str) -> list[str]:
    """From the listing of the folder in which the series' one matrix would be."""
    with TemporaryDirectory() as scratch, suppress(InputError):
        fetch(address.rpartition("/")[0] + "/", page := Path(scratch, "listing"), is_page=True)
        return sorted(set(re.findall(r"(GSE\d+-GPL\d+)_series_matrix", page.read_text("latin-1"))))
    return []


def located(source: Source, download: bool) -> Source | Path:
    """As `locate` for a path or a name. A table in memory is left as it is."""
    return locate(source, download) if isinstance(source, str | Path) else source
