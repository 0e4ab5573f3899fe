"""The process of one run. It imports the verbs, waits to be told which run, and calls that verb as Python users do."""

import os
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Any

import tissuetime
from tissuetime.api.result import Result
from tissuetime.app.options import FIGURES, keywords_from, offered
from tissuetime.app.preview import preview_of
from tissuetime.app.questions import QUESTIONS
from tissuetime.app.wording import PageSpelling, settings_of, without_folders
from tissuetime.app.workspace import Outcome, Progress, SavedRun, SavedStudy, Workspace
from tissuetime.core.errors import OUT_OF_MEMORY, InputError
from tissuetime.core.parallel import tracker
from tissuetime.core.spelling import COMMAND, PYTHON, current_spelling

_SLOW_IMPORTS = ("tissuetime.report.render", "scipy.interpolate", "scipy.stats", "pyarrow.csv", "joblib")
_BETWEEN_REPORTS = 0.2  # seconds


def carry_out(run: SavedRun, workspace: Workspace) -> Outcome:
    """Run the requested verb and save its results. A failure is returned as an outcome with a message.

    Files are named relative to the workspace, which must be the working folder.
    """
    verb = run.request.verb
    current_spelling.set(PageSpelling(verb))
    tracker.set(partial(_tracked, run))
    try:
        return _answered(run, workspace)
    except InputError as error:
        return Outcome(message=without_folders(str(error)), option=error.option or "")
    except MemoryError:
        return Outcome(message=OUT_OF_MEMORY)
    except OSError as error:
        return Outcome(message=f"A file could not be read or written: {error.strerror or error}.")
    except Exception as error:
        (log := run.folder / "fault.txt").write_text(traceback.format_exc(), "utf-8")
        return Outcome(message=f"tissuetime itself failed ({type(error).__name__}). The details are in {log}.")


def _answered(run: SavedRun, workspace: Workspace) -> Outcome:
    verb = run.request.verb
    keywords = keywords_from(verb, run.request.answers, workspace)
    repeat, settings = _how_to_repeat(verb, keywords), settings_of(verb, keywords)
    figures = keywords.pop(FIGURES, [])
    defaults = {each.name: each.option.command_default for each in offered(verb) if each.option.command_default}
    run.report_progress(Progress("Reading the data" if verb == "inspect" else "Reading and analysing"))
    result: Result = getattr(tissuetime, verb)(**defaults | keywords)
    if verb == "inspect":
        SavedStudy(run.folder.parent).keep_preview(preview_of(result))
    else:
        run.report_progress(Progress("Drawing the report"))
        result.save(run.results, figures=figures)
    return Outcome(result.page.headline, "", *repeat, settings)


def _how_to_repeat(verb: str, keywords: dict[str, Any]) -> tuple[str, str]:
    """The command, and the Python call."""
    first = offered(verb)[0]
    rest = {name: value for name, value in keywords.items() if name != first.name}
    sources = (
        keywords.get(first.name, []) if first.takes_several or first.name not in keywords else [keywords[first.name]]
    )
    call = PYTHON.call(verb, sources, {name: value for name, value in rest.items() if name != FIGURES})
    figures = f", figures={rest[FIGURES]!r}" if FIGURES in rest else ""
    python = f"import tissuetime as tt\n\nresult = {call}\nresult.save('repeated'{figures})"
    return COMMAND.call(verb, sources, rest | {"out": "repeated"}), python


def _tracked(run: SavedRun, steps: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    run.report_progress(Progress(label, 0, total))
    reported = monotonic()
    for done, step in enumerate(steps, 1):
        if monotonic() - reported > _BETWEEN_REPORTS:
            run.report_progress(Progress(label, done, total))
            reported = monotonic()
        yield step
    run.report_progress(Progress("Analysing"))


def _leave_with_the_server() -> None:
    """The server holds the other end of this pipe for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    """Import the verbs, read one run's folder from standard input, carry out that run and exit."""
    for name in (*(f"tissuetime.api.{verb}" for verb in QUESTIONS), *_SLOW_IMPORTS):
        import_module(name)
    workspace = Workspace(Path.cwd())
    name = sys.stdin.readline().strip()
    if name and (run := SavedRun.open(workspace.folder / name)):
        threading.Thread(target=_leave_with_the_server, daemon=True).start()
        run.end(carry_out(run, workspace))
        os._exit(0)  # all is written, and tidying the interpreter would only delay the next run's process


if __name__ == "__main__":
    main()
