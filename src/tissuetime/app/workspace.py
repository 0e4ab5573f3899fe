"""The folder in which the page keeps everything. Nothing else is remembered, so a restart loses nothing.

data-1/title.txt                   one set of measurements
      /preview.json                what was last understood from it
      /upload-1/FILES              as they were dropped in
      /run-1/request.json          a verb and the form's answers
            /outcome.json          written last, once the run has ended
            /results/              as the command would write them
"""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

import msgspec

from tissuetime.core.errors import listing, require
from tissuetime.io.saving.writers import read_summary, write_file

Answers: TypeAlias = dict[str, list[str]]
Record = TypeVar("Record", bound=msgspec.Struct)

_MARK = "ABOUT.txt"
_ABOUT = "`tissuetime app` keeps its copies of your files, and its results, in this folder.\n"
_KEPT = re.compile(r"data-\d+/(upload-\d+(/.+)?|run-\d+/results)")
_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f<>:"|?*]')


class RunRequest(msgspec.Struct):
    verb: str
    answers: Answers
    started: datetime


class Outcome(msgspec.Struct):
    headline: str = ""  # empty if there is no result
    message: str = ""  # why not
    command: str = ""
    python: str = ""
    settings: str = ""
    option: str = ""  # which the message is about


class Progress(msgspec.Struct):
    label: str = "Starting"
    done: int = 0
    total: int = 0  # zero where the steps cannot be counted


class Preview(msgspec.Struct):
    notices: list[str]
    findings: list[str]
    matrix: list[list[str]]  # the first rows, under their header
    sheet: list[list[str]]
    levels: dict[str, list[str]]  # the sheet's columns, each with its labels if they are few
    suggested: str  # a verb
    guesses: Answers
    scale_doubt: str


def read_record(path: Path, kind: type[Record]) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None


def write_record(path: Path, record: msgspec.Struct) -> None:
    write_file(path, lambda target: target.write_bytes(msgspec.json.encode(record)), overwrite=True)


def _number(folder: Path) -> int:
    return int(folder.name.rpartition("-")[2])


def _numbered(parent: Path, kind: str) -> list[Path]:
    """The newest first."""
    folders = [path for path in parent.glob(f"{kind}-*") if re.fullmatch(rf"{kind}-\d+", path.name)]
    return sorted(folders, key=_number, reverse=True)


def _new_folder(parent: Path, kind: str) -> Path:
    while True:
        number = 1 + max(map(_number, _numbered(parent, kind)), default=0)
        with suppress(FileExistsError):  # another tab took that number just now
            (folder := parent / f"{kind}-{number}").mkdir()
            return folder


def discard(folder: Path) -> None:
    """The last of its kind stays as an empty folder: forms and commands refer to numbers, so none is used twice."""
    is_last = folder == _numbered(folder.parent, folder.name.rpartition("-")[0])[0]
    shutil.rmtree(folder)
    if is_last:
        folder.mkdir()


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    request: RunRequest

    @classmethod
    def open(cls, folder: Path) -> "SavedRun | None":
        request = read_record(folder / "request.json", RunRequest)
        return None if request is None else cls(folder, request)

    @property
    def number(self) -> int:
        return _number(self.folder)

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def has_results(self) -> bool:
        """Tables appear only once all of a run's files have been written."""
        return any(self.results.glob("*.csv"))

    @property
    def recorded_outcome(self) -> Outcome | None:
        return read_record(self.folder / "outcome.json", Outcome)

    @property
    def outcome(self) -> Outcome | None:
        """How the run ended. The results themselves show that it finished, even if its record is damaged."""
        recorded = self.recorded_outcome
        if (recorded and recorded.headline) or not self.has_results:
            return recorded
        return Outcome(headline=(read_summary(self.results) or {}).get("headline") or "Finished")

    @property
    def progress(self) -> Progress:
        return read_record(self.folder / "progress.json", Progress) or Progress()

    def report_progress(self, progress: Progress) -> None:
        with suppress(PermissionError):  # on Windows, while the page is reading the last one
            write_record(self.folder / "progress.json", progress)

    def end(self, outcome: Outcome) -> None:
        if not self.has_results:
            shutil.rmtree(self.results, ignore_errors=True)
        write_record(self.folder / "outcome.json", outcome)


@dataclass(frozen=True)
class SavedStudy:
    folder: Path

    @property
    def number(self) -> int:
        return _number(self.folder)

    @cached_property
    def title(self) -> str:
        return f"Data {self.number}: " + (self.folder / "title.txt").read_text("utf-8")

    @property
    def preview(self) -> Preview | None:
        return read_record(self.folder / "preview.json", Preview)

    @property
    def levels(self) -> dict[str, list[str]]:
        """The sheet's columns, each with its labels if they are few."""
        preview = self.preview
        return preview.levels if preview else {}

    def keep_preview(self, preview: Preview) -> None:
        write_record(self.folder / "preview.json", preview)

    def runs(self) -> list[SavedRun]:
        return [run for folder in _numbered(self.folder, "run") if (run := SavedRun.open(folder))]

    def reading(self) -> SavedRun | None:
        """The last run that read the data."""
        return next((run for run in self.runs() if run.request.verb == "inspect"), None)

    def new_run(self, verb: str, answers: Answers) -> SavedRun:
        run = SavedRun(_new_folder(self.folder, "run"), RunRequest(verb, answers, datetime.now()))
        write_record(run.folder / "request.json", run.request)
        return run

    def uploads(self) -> list[Path]:
        """Each file or folder that was added, the newest first."""
        return [path for folder in _numbered(self.folder, "upload") for path in sorted(folder.iterdir())]

    def new_upload(self) -> Path:
        return _new_folder(self.folder, "upload")

    def add_files(self, files: Iterable[tuple[str, IO[bytes]]]) -> Path:
        """Names are kept, with their folders, since samples are named after them. Returns the folder of them all."""
        folder = self.new_upload()
        try:
            for name, stream in files:
                with _free_place(folder, name).open("xb") as target:
                    shutil.copyfileobj(stream, target)
        except BaseException:
            shutil.rmtree(folder)
            raise
        return folder


def _free_place(folder: Path, name: str) -> Path:
    parts = [_UNSAFE_IN_NAMES.sub("_", part).strip() for part in re.split(r"[/\\]", name)]
    path = folder.joinpath(*([part for part in parts if part.strip(".")] or ["unnamed"]))
    while path.exists():
        path = path.with_name(f"another {path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def claim(cls, folder: Path) -> "Workspace":
        """The page deletes inside its folder, so it never takes one that holds other things."""
        folder = folder.expanduser().resolve()
        require(folder.is_dir() or not folder.exists(), f"{folder}: this is a file. --folder takes a folder.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark = folder / _MARK
        is_ours = mark.is_file() and mark.read_text("utf-8", "replace") == _ABOUT
        require(is_ours or not any(folder.glob("[!.]*")), f"{folder}: it holds other files. Choose a new --folder.")
        mark.write_text(_ABOUT, "utf-8")
        return cls(folder)

    def studies(self) -> list[SavedStudy]:
        return [SavedStudy(folder) for folder in _numbered(self.folder, "data") if (folder / "title.txt").is_file()]

    def new_study(self, title: str) -> SavedStudy:
        folder = _new_folder(self.folder, "data")
        (folder / "title.txt").write_text(title[:120], "utf-8", "replace")
        return SavedStudy(folder)

    def name_of(self, path: Path) -> str:
        """How forms and commands refer to a file."""
        return path.relative_to(self.folder).as_posix()

    def holds(self, name: str) -> bool:
        """Whether this is an upload or a run's results, and no way round to anything else."""
        path = self.folder / name
        return bool(_KEPT.fullmatch(name)) and "\0" not in name and path.exists() and path.resolve() == path

    def describe(self, name: str) -> str:
        path = self.folder / name
        is_several = path.parent.parent == self.folder
        return listing(sorted(inner.name for inner in path.iterdir()), 3) if is_several else path.name
