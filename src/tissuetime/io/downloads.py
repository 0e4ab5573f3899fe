"""Files fetched by name into a cache, only when the user allows it."""

import os
import re
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from tissuetime.core.errors import InputError, listing, require

Source = TypeVar("Source")
_GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
_ENRICHR = "https://maayanlab.cloud/Enrichr/geneSetLibrary?mode=text&libraryName="
NAMED = {
    "hgnc": ("hgnc.tsv", "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"),
    "mgi": ("mgi.tsv", "https://www.informatics.jax.org/downloads/reports/MGI_Gene_Model_Coord.rpt"),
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


def locate(name: str | Path, download: bool) -> Path:
    """A local file as it is; otherwise the cached copy of a name, fetched first if that is allowed."""
    if Path(name).exists() or (found := address_of(str(name))) is None:
        known = f" Names that can be downloaded: {listing(NAMED)}, or a GEO accession." if download else ""
        require(Path(name).exists(), f"{name}: no such file.{known}")
        return Path(name)
    import pooch

    file, address = found
    cache = Path(os.environ.get("TISSUETIME_CACHE") or pooch.os_cache("tissuetime"))
    if (cache / file).exists():
        return cache / file
    require(download, f"{name}: not a file, and not in the cache. Add --download to fetch it from {address}")
    if mirror := os.environ.get("TISSUETIME_MIRROR"):
        address = urlsplit(address)._replace(scheme="", netloc="").geturl()
        address = mirror.rstrip("/") + address
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(address, None, file, cache, downloader=pooch.HTTPDownloader(timeout=60))
    except OSError as error:
        hint = " A series on several platforms is named like GSE14520-GPL571." if "GSE" in file else ""
        raise InputError(f"{name}: could not download {address} ({type(error).__name__}).{hint}") from error
    with (cache / file).open("rb") as stream:
        start = stream.read(200).lstrip().lower()
    if not start or start.startswith((b"<!doctype", b"<html")):
        (cache / file).unlink()
        raise InputError(f"{name}: {address} sent a web page, not the table. Download it by hand and give its path.")
    return cache / file


def located(source: Source, download: bool) -> Source | Path:
    """As `locate` for a path or a name. A table in memory is left as it is."""
    return locate(source, download) if isinstance(source, str | Path) else source
