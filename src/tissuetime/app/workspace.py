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
    """The content of request.json: the verb, the form's answers and when the run started."""

    verb: str
    answers: Answers
    started: datetime


class Outcome(msgspec.Struct):
    """The content of outcome.json: a finished run's headline and how to repeat it, or why it has no result."""

    headline: str = ""  # empty if there is no result
    message: str = ""  # why not
    command: str = ""
    python: str = ""
    settings: str = ""
    option: str = ""  # which the message is about


class Progress(msgspec.Struct):
    """The content of progress.json: a run's current stage, and how many of its steps are done."""

    label: str = "Starting"
    done: int = 0
    total: int = 0  # zero where the steps cannot be counted


class Preview(msgspec.Struct):
    """The content of preview.json: what `inspect` found in a study, for the data page to show."""

    notices: list[str]
    findings: list[str]
    matrix: list[list[str]]  # the first rows, under their header
    sheet: list[list[str]]
    levels: dict[str, list[str]]  # the sheet's columns, each with its labels if they are few
    suggested: str  # a verb
    guesses: Answers
    scale_doubt: str


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """Decode a JSON file as the given type; None if the file is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None


def write_record(path: Path, record: msgspec.Struct) -> None:
    """Write a record as JSON, replacing the file atomically."""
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
    """Delete the folder of a study or a run.

    The last of its kind stays as an empty folder: forms and commands refer to numbers, so none is used twice.
    """
    is_last = folder == _numbered(folder.parent, folder.name.rpartition("-")[0])[0]
    shutil.rmtree(folder)
    if is_last:
        folder.mkdir()


@dataclass(frozen=True)
class SavedRun:
    """One run's folder in the workspace, with the request that started it."""

    folder: Path
    request: RunRequest

    @classmethod
    def open(cls, folder: Path) -> "SavedRun | None":
        """The run in this folder, or None if the folder has no readable request."""
        request = read_record(folder / "request.json", RunRequest)
        return None if request is None else cls(folder, request)

    @property
    def number(self) -> int:
        """The N of the folder run-N, which is higher for later runs of a study."""
        return _number(self.folder)

    @property
    def results(self) -> Path:
        """The folder for the run's tables and report, which may not exist yet."""
        return self.folder / "results"

    @property
    def has_results(self) -> bool:
        """Whether the run wrote its results. Tables appear only once all of its files have been written."""
        return any(self.results.glob("*.csv"))

    @property
    def recorded_outcome(self) -> Outcome | None:
        """The outcome in outcome.json, or None if that file is missing or damaged."""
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
        """The progress that the worker last reported, or "Starting" if there is none."""
        return read_record(self.folder / "progress.json", Progress) or Progress()

    def report_progress(self, progress: Progress) -> None:
        """Save the run's progress where the page can poll it."""
        with suppress(PermissionError):  # on Windows, while the page is reading the last one
            write_record(self.folder / "progress.json", progress)

    def end(self, outcome: Outcome) -> None:
        """Record how the run ended, and delete any incomplete results."""
        if not self.has_results:
            shutil.rmtree(self.results, ignore_errors=True)
        write_record(self.folder / "outcome.json", outcome)


@dataclass(frozen=True)
class SavedStudy:
    """One data set's folder in the workspace, which holds its uploads, preview and runs."""

    folder: Path

    @property
    def number(self) -> int:
        """The N of the folder data-N, by which the pages' addresses refer to the study."""
        return _number(self.folder)

    @cached_property
    def title(self) -> str:
        """The name that the pages show, such as "Data 2: liver.csv"."""
        return f"Data {self.number}: " + (self.folder / "title.txt").read_text("utf-8")

    @property
    def preview(self) -> Preview | None:
        """What `inspect` last found in the data, or None if no reading has succeeded."""
        return read_record(self.folder / "preview.json", Preview)

    @property
    def levels(self) -> dict[str, list[str]]:
        """The sheet's columns, each with its labels if they are few."""
        preview = self.preview
        return preview.levels if preview else {}

    def keep_preview(self, preview: Preview) -> None:
        """Save what `inspect` found, replacing the earlier preview."""
        write_record(self.folder / "preview.json", preview)

    def runs(self) -> list[SavedRun]:
        """The study's runs, the newest first."""
        return [run for folder in _numbered(self.folder, "run") if (run := SavedRun.open(folder))]

    def reading(self) -> SavedRun | None:
        """The last run that read the data."""
        return next((run for run in self.runs() if run.request.verb == "inspect"), None)

    def new_run(self, verb: str, answers: Answers) -> SavedRun:
        """Create the next run's folder and save its request, without starting it."""
        run = SavedRun(_new_folder(self.folder, "run"), RunRequest(verb, answers, datetime.now()))
        write_record(run.folder / "request.json", run.request)
        return run

    def uploads(self) -> list[Path]:
        """Each file or folder that was added, the newest first."""
        return [path for folder in _numbered(self.folder, "upload") for path in sorted(folder.iterdir())]

    def new_upload(self) -> Path:
        """Create and return an empty numbered folder for uploaded files."""
        return _new_folder(self.folder, "upload")

    def add_files(self, files: Iterable[tuple[str, IO[bytes]]]) -> Path:
        """Save (name, stream) pairs in a new upload folder, and return that folder.

        Names are kept, with their folders, since samples are named after them.
        """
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
    """The app's folder, which holds every study with its uploads and results."""

    folder: Path

    @classmethod
    def claim(cls, folder: Path) -> "Workspace":
        """Create or reopen a workspace. A folder that holds other files is refused, since the app deletes in it."""
        folder = folder.expanduser().resolve()
        require(folder.is_dir() or not folder.exists(), f"{folder}: this is a file. --folder takes a folder.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark = folder / _MARK
        is_ours = mark.is_file() and mark.read_text("utf-8", "replace") == _ABOUT
        require(is_ours or not any(folder.glob("[!.]*")), f"{folder}: it holds other files. Choose a new --folder.")
        mark.write_text(_ABOUT, "utf-8")
        return cls(folder)

    def studies(self) -> list[SavedStudy]:
        """The saved studies, the newest first."""
        return [SavedStudy(folder) for folder in _numbered(self.folder, "data") if (folder / "title.txt").is_file()]

    def new_study(self, title: str) -> SavedStudy:
        """Create the next study's folder and save its title."""
        folder = _new_folder(self.folder, "data")
        (folder / "title.txt").write_text(title[:120], "utf-8", "replace")
        return SavedStudy(folder)

    def name_of(self, path: Path) -> str:
        """A path relative to the workspace, which is how forms and commands refer to a file."""
        return path.relative_to(self.folder).as_posix()

    def holds(self, name: str) -> bool:
        """Whether this is an upload or a run's results, and no way round to anything else."""
        path = self.folder / name
        return bool(_KEPT.fullmatch(name)) and "\0" not in name and path.exists() and path.resolve() == path

    def describe(self, name: str) -> str:
        """A menu's label for a stored path: its name, or for a whole upload the names of the first few files."""
        path = self.folder / name
        is_several = path.parent.parent == self.folder
        return listing(sorted(inner.name for inner in path.iterdir()), 3) if is_several else path.name
