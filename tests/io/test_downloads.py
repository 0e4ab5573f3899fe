import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

import tissuetime as tt
from tissuetime import simulate
from tissuetime.io.reference.annotations import read_drug_targets
from tissuetime.io.reference.downloads import NAMED, locate

SERIES = (
    '!Series_title\t"simulated"\n!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\np1\t5.5\t6\n!series_matrix_table_end\n'
)
SERVED = {
    "/geo/series/GSE12nnn/GSE12345/matrix/GSE12345_series_matrix.txt.gz": gzip.compress(SERIES.encode()),
    "/geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz": gzip.compress(
        b"^Annotation\n#ID = probe\n!platform_table_begin\n"
        b"ID\tGene title\tGene symbol\np1\tx\tPER1\n!platform_table_end\n"
    ),
    "/Enrichr/geneSetLibrary?mode=text&libraryName=GO_Biological_Process_2023": b"set\t\tA\tB\n",
    "/geo/series/GSE12nnn/GSE12000/matrix/": b'<html><a href="GSE12000-GPL96_series_matrix.txt.gz">',
    "/geo/series/GSE12nnn/GSE12001/matrix/GSE12001_series_matrix.txt.gz": gzip.compress(SERIES.encode())[:-9],
    "/geo/query/acc.cgi?targ=self&acc=GPL7&form=text&view=full": b"^PLATFORM = GPL7\n"
    + b"!Platform_sample_id = GSM1\n" * 4000
    + b"!platform_table_begin\nID\tSEQUENCE\tGENE_SYMBOL\np1\tACGT\tPER2\n!platform_table_end\n",
    "/downloads/reports/MGI_Gene_Model_Coord.rpt": b"3. marker symbol\t11. Ensembl gene id\n"
    b"Trp53\tENSMUSG00000059552\t\n",
    "/downloads/reports/HOM_MouseHumanSequence.rpt": b"DB Class Key\tNCBI Taxon ID\tSymbol\n1\t10090\tTrp53\n"
    b"1\t9606\tTP53\n2\t10090\tAbc\n2\t9606\tX1\n3\t10090\tAbc\n3\t9606\tX2\n",
    "/Enrichr/geneSetLibrary?mode=text&libraryName=DisGeNET": b"disease\t\tA\n",
    "/DATA/interactions.tsv": b"<!DOCTYPE html><title>Sign in</title>",
}


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """The paths asked of a local server that stands in for every publisher."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            busy = self.path.endswith("DisGeNET") and len(asked) < 3
            self.send_response(503 if busy else 200 if self.path in SERVED else 404)
            self.end_headers()
            self.wfile.write(SERVED.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TISSUETIME_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TISSUETIME_CACHE", str(tmp_path))
        monkeypatch.setattr("tissuetime.io.reference.fetching._WAITS", (0, 0))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_nothing_is_fetched_unless_asked(requests):
    for name in ("GSE12345", *NAMED):
        with pytest.raises(tt.InputError, match="download=True"):
            locate(name, download=False)
    assert not requests


def test_a_series_and_its_platform_are_fetched_once(requests):
    for download in (True, False):
        assert tt.inspect("GSE12345", probe_map="GPL96", download=download).matrix.loc["PER1", "GSM1"] == 5.5
    assert len(requests) == 2
    assert locate("go", download=True).read_text().startswith("set")


@pytest.mark.parametrize(
    ("name", "words"),
    [("GSE999", "answered 404"), ("GSE12000", "GSE12000-GPL96"), ("GSE12001", "arrived cut"), ("gtopdb", "web page")],
)
def test_a_failed_download_leaves_nothing(requests, tmp_path, name, words):
    with pytest.raises(tt.InputError, match=words):
        locate(name, download=True)
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_tried_again(requests):
    assert locate("disgenet", download=True).read_text().startswith("disease")
    assert len(requests) == 3


def test_the_submitters_platform_stands_in_for_a_missing_annotation(requests):
    assert tt.inspect("GSE12345", probe_map="GPL7", download=True).matrix.loc["PER2", "GSM1"] == 5.5


def test_mouse_genes_keep_their_symbol_beside_their_one_orthologue(requests):
    study = simulate.time_course(12, 2)
    values = study.values.set_axis(["ENSMUSG00000059552", "abc"])
    found = tt.rhythms(values, samples=study.sheet, scale="log", id_map="mgi", download=True).rhythms
    assert found.set_index("symbol")["human_symbol"].to_dict() == {"Trp53": "TP53", "Abc": "ABC"}


def test_drugs_whose_target_is_a_ligand():
    rows = {"Target Gene Symbol": ["", "EGFR"], "Target Ligand Gene Symbol": ["IL1B", ""], "Ligand": ["a", "b"]}
    assert read_drug_targets(pd.DataFrame(rows))["gene"].tolist() == ["IL1B", "EGFR"]
