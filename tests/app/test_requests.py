"""The app's guards and forms, without a browser. Runs are carried out in this process."""

import contextvars
import io
import re
import socket
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import pytest

pytest.importorskip("flask")

import tissuetime as tt
from tissuetime import simulate
from tissuetime.api import VERBS
from tissuetime.api.verb import Verb
from tissuetime.app import server, worker
from tissuetime.app.options import offered
from tissuetime.app.questions import QUESTIONS
from tissuetime.app.workspace import Workspace
from tissuetime.core.options import Option


class AtOnce:
    def __init__(self, workspace):
        self.workspace = workspace

    def start(self, run):
        run.end(contextvars.copy_context().run(worker.carry_out, run, self.workspace))

    def outcome(self, run):
        return run.outcome

    def cancel(self, run):
        pass


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    claimed = Workspace.claim(tmp_path / "kept")
    monkeypatch.chdir(claimed.folder)
    return claimed


@pytest.fixture
def client(workspace):
    return server.make_app(workspace, AtOnce(workspace), "token").test_client()


def post(client, address, **fields):
    return client.post(f"/token/{address}", data=fields, follow_redirects=True)


def upload(text, name):
    return io.BytesIO(text.encode()), name


def error_in(response, field):
    return re.search(rf'id="{field}-error"[^>]*>(.*?)</p>', response.text)[1]


def test_only_its_own_address_and_origin_are_answered(client, workspace):
    assert client.get("/token/").status_code == 200
    assert [client.get(address).status_code for address in ("/", "/other/", "/static/app.js")] == [403] * 3
    assert client.get("/token/", headers={"Host": "example.org"}).status_code == 400
    for origin in ("http://example.org", "http://localhost:81", "null"):
        assert client.post("/token/data", data={"example": "blood"}, headers={"Origin": origin}).status_code == 403
    assert workspace.studies() == []
    assert "default-src 'self'" in client.get("/token/").headers["Content-Security-Policy"]


def test_it_listens_on_loopback_with_a_new_token_each_time(tmp_path):
    with server.listening(tmp_path / "a") as (first, address), server.listening(tmp_path / "b") as (_, other):
        with pytest.raises(tt.InputError, match="already open"), server.listening(tmp_path / "a"):
            pass
        assert first.socket.getsockname()[0] == "127.0.0.1"
        assert urlsplit(address).path != urlsplit(other).path
        assert len(urlsplit(address).path) > 30


def test_a_busy_port_or_a_folder_of_other_things_is_refused(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("")
    assert "holds other files" in cli("app", "--folder", tmp_path).err
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "cannot be used" in cli("app", "--folder", "new", "--port", busy.getsockname()[1]).err


@pytest.mark.parametrize("name", ["{outside}", "../outside.csv", "data-1/upload-1/../../../outside.csv", "GSE1", "\0"])
def test_only_uploads_are_read(client, tmp_path, name):
    simulate.time_course(12, 9).values.to_csv(outside := tmp_path / "outside.csv")
    post(client, "data", **{"data-file": upload("gene,a,b\nPER1,100,200\n", "small.csv")})
    response = post(client, "data/1", data=name.format(outside=outside))
    assert "only files that were added here" in error_in(response, "data")
    assert "gene_1" not in response.text


def test_uploads_stay_in_their_folder_and_keep_each_file(client, workspace):
    names = ["../../up.csv", "/root.csv", "C:\\temp\\win.csv", "twice.csv", "twice.csv"]
    post(client, "data", **{"data-file": [upload("x", name) for name in names]})
    kept = list(workspace.folder.parent.rglob("*.csv"))
    assert len(kept) == 5
    assert all(path.is_relative_to(workspace.folder / "data-1" / "upload-1") for path in kept)


def test_uploads_are_limited(client, workspace):
    client.application.config["MAX_CONTENT_LENGTH"] = 1000
    response = post(client, "data", **{"data-file": upload("x" * 2000, "large.csv")})
    assert response.status_code == 413
    assert "The limit is" in response.text
    assert workspace.studies() == []


def test_a_bad_file_is_named_beside_its_field_and_the_other_is_kept(client):
    files = {"data-file": upload("gene,a,b\nPER1,100,x1\nPER2,3,4\nPER3,3,4\n", "genes.csv")}
    response = post(client, "data", **files, **{"samples-file": upload("id,hour\na,1\nb,2\n", "sheet.csv")})
    assert error_in(response, "data").startswith("genes.csv: row 2")
    assert "selected>sheet.csv" in response.text


@pytest.mark.parametrize(
    ("answers", "field", "words"),
    [
        ({"period": "a day"}, "period", "“Period” takes a number"),
        ({"period": "1,440"}, "period", "decimals or thousands"),
        ({"period_range": ["30", "20"]}, "period_range", "the shortest period and then"),
        ({"level": "5"}, "level", "“Interval level” must be from"),
        ({"time": "subject"}, "time", "is not a time"),
        ({"group": "group", "reference": "nobody"}, "reference", "nobody"),
    ],
)
def test_messages_stand_by_their_field(client, answers, field, words):
    post(client, "data", example="course")
    files = {"data": "data-1/upload-1/tissue.csv", "samples": "data-1/upload-1/tissue_samples.csv"}
    assert words in error_in(post(client, "data/1/ask/rhythms", **files, **answers), field)


def test_every_verb_and_option_is_offered_without_flags_or_the_network(client):
    assert set(QUESTIONS) == set(VERBS) - {"demo", "models"}
    post(client, "data", example="course")
    for verb in QUESTIONS:
        page = client.get("/token/data/1" + f"/ask/{verb}" * (verb != "inspect")).text
        assert all(re.search(f'name="{each.name}(-file)?"', page) for each in offered(verb))
        assert not re.search(r'--[a-z]|name="(download|cluster)"', page)


def test_a_new_option_appears_by_itself(client, monkeypatch):
    @dataclass(frozen=True, eq=False, kw_only=True)
    class Wider(tt.order.verb.options):
        moon_phase: Annotated[float, Option("A new option.")] = 0.25

    monkeypatch.setattr(tt.order, "verb", Verb("order", Wider, True))
    post(client, "data", example="untimed")
    assert re.search(r'Moon phase</label>\s*<input[^>]* value="0.25"', client.get("/token/data/1/ask/order").text)


@pytest.mark.parametrize(("example", "verb"), [("blood", "predict"), ("biopsies", "refine")])
def test_each_example_suggests_its_question(client, example, verb):
    assert f'value="{verb}" class="suggested"' in post(client, "data", example=example).text


def test_deleting_data_leaves_nothing_of_them(client, workspace):
    post(client, "data", example="blood")
    post(client, "data/1/delete")
    assert [path.name for path in workspace.folder.rglob("*") if path.is_file()] == ["ABOUT.txt"]
    post(client, "data", example="blood")
    assert client.get("/token/data/1").status_code == 404


def selected(page, field):
    menu = re.search(rf'<select id="{field}".*?</select>', page.text, re.S)[0]
    return "".join(re.findall(r'value="([^"]*)" selected', menu))


def test_answers_carry_over_and_a_corrected_sheet_is_used(client):
    study = simulate.time_course(24, 400)
    sheet = study.sheet.rename(columns={"group": "line"})
    typo = sheet.replace({"simulated_005": "simulated_OO5"}).to_csv(index=False)
    page = post(
        client, "data", **{"data-file": upload(study.values.to_csv(), "a.csv"), "samples-file": upload(typo, "b.csv")}
    )
    assert re.search(r'class="doubt">Samples with no row in b.csv: simulated_005. .*simulated_OO5', page.text)
    files = {"data": "data-1/upload-1/a.csv", "samples": "data-1/upload-2/b.csv"}
    post(client, "data/1/ask/assess", **files, time="time", group="line")
    assert selected(client.get("/token/data/1/ask/rhythms"), "group") == "line"

    post(client, "data/1", **files, **{"samples-file": upload(sheet.to_csv(index=False), "c.csv")})
    assert "The files have been changed" in client.get("/token/data/1/run/2").text
    again = client.get("/token/data/1/ask/assess?after=2")
    assert 'value="data-1/upload-3/c.csv"' in again.text
    assert selected(again, "group") == "line"


def test_files_in_the_wrong_box_can_be_moved_from_a_menu(client):
    study = simulate.time_course(24, 400)
    both = [upload(study.values.to_csv(), "genes.csv"), upload(study.sheet.to_csv(index=False), "sheet.csv")]
    page = post(client, "data", **{"data-file": both})
    assert page.text.count('<option value="data-1/upload-1/sheet.csv"') == 2
    post(client, "data/1", data="data-1/upload-1/genes.csv", samples="data-1/upload-1/sheet.csv")
    form = client.get("/token/data/1/ask/rhythms")
    assert [selected(form, field) for field in ("time", "group", "subject")] == ["time", "group", "subject"]


def test_a_scale_that_is_corrected_later_holds_for_the_next_step(client):
    post(client, "data", example="course")
    files = {"data": "data-1/upload-1/tissue.csv", "samples": "data-1/upload-1/tissue_samples.csv"}
    post(client, "data/1/ask/rhythms", **files, scale="linear")
    post(client, "data/1", **files, scale="log")
    assert "read differently" in client.get("/token/data/1/run/2").text
    for verb in ("rhythms", "annotate"):
        assert selected(client.get(f"/token/data/1/ask/{verb}?after=2"), "scale") == "log"


def test_a_new_sheet_has_its_own_time_column_guessed(client):
    post(client, "data", example="course")
    sheet = simulate.time_course(48, 3).sheet.rename(columns={"time": "ZT"}).to_csv(index=False)
    page = post(
        client, "data/1", data="data-1/upload-1/tissue.csv", time="time", **{"samples-file": upload(sheet, "b.csv")}
    )
    assert selected(page, "time") == "ZT"


@pytest.mark.parametrize("damage", [None, "", '{"headline": "12 of', "{}"])
def test_a_damaged_outcome_costs_no_results(client, workspace, damage):
    post(client, "data", example="course")
    files = {"data": "data-1/upload-1/tissue.csv", "samples": "data-1/upload-1/tissue_samples.csv"}
    post(client, "data/1/ask/rhythms", **files)
    run = workspace.folder / "data-1" / "run-2"
    (run / "outcome.json").unlink()
    if damage is not None:
        (run / "outcome.json").write_text(damage)
    post(client, "data/1/ask/rhythms", **files, period="12")
    assert "tested features" in client.get("/token/data/1/run/2").text
    assert client.get("/token/data/1/run/2/files").status_code == 200
    assert (run / "results" / "rhythms.csv").is_file()


def test_a_design_with_pairs_leads_on_to_a_plan(client, workspace):
    post(client, "data", example="course")
    files = {"data": "data-1/upload-1/tissue.csv", "samples": "data-1/upload-1/tissue_samples.csv"}
    assert "pairs such as" in error_in(post(client, "data/1/ask/rhythms", **files, contrast="treated"), "contrast")
    answer = post(client, "data/1/ask/rhythms", **files, design="group + batch", contrast="treated_1 vs control_1")
    assert "--contrast treated_1 control_1" in answer.text and "ask/plan" in answer.text
    for given in ({"results": "data-1/run-3/results"}, {"amplitude": "0,5", "noise": "0.4"}):
        assert "with 80% power takes" in post(client, "data/1/ask/plan", **given).text


def test_a_corrected_comparison_leads_on_to_its_genes_and_a_panel_needs_no_samples(client, workspace):
    post(client, "data", example="course")
    files = {"data": "data-1/upload-1/tissue.csv", "samples": "data-1/upload-1/tissue_samples.csv"}
    answer = post(client, "data/1/ask/correct", **files, group="group", time="time")
    assert "With time taken out" in answer.text and "which=level" in answer.text
    assert "A panel of 8 genes" in post(client, "data/1/ask/panel", model="blood", size="8").text
