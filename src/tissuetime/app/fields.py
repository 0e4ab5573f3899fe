"""A verb's options as the fields of a form."""

from dataclasses import MISSING, dataclass, field
from typing import Literal, get_origin

from tissuetime.api.options import MATRIX
from tissuetime.app import wording
from tissuetime.app.options import FILES, default_answer, offered, takes_files
from tissuetime.app.questions import QUESTIONS
from tissuetime.app.workspace import Answers, Outcome, SavedStudy, Workspace
from tissuetime.core.options import Declared

Widget = Literal["menu", "ticks", "switch", "text", "pair", "files"]
_MOST_UPLOADS = 12
_RESULTS_OF = {
    ("panel", "model"): "The panel",
    ("train", "model"): "Your clock",
    ("refine", "model"): "Your model",
    ("predict", "model"): "Your lab's offsets",
}


@dataclass(frozen=True)
class Field:
    """One option as a form displays it: its label, widget, current values, choices and error message."""

    name: str
    label: str
    help: str
    widget: Widget
    values: list[str]
    choices: dict[str, str]  # each value with its words; for text, these are suggestions
    several: bool  # more than one choice may be ticked
    many_files: bool
    required: bool
    changed: bool
    error: str


@dataclass
class Form:
    """A question's fields, sorted into those in view, those folded away and those that belong to the data."""

    in_view: list[Field] = field(default_factory=list)
    folded: dict[str, list[Field]] = field(default_factory=dict)
    of_the_data: list[Field] = field(default_factory=list)  # chosen on the data's own page
    error: str = ""  # one that belongs to no field


@dataclass(frozen=True)
class Menus:
    """The source of a form's choices: the sample sheet's columns and the workspace's files."""

    workspace: Workspace
    study: SavedStudy | None = None

    def columns(self) -> list[str]:
        """The names of the sample sheet's columns; empty if no study has been read."""
        return list(self.study.levels) if self.study else []

    def files(self, verb: str, declared: Declared, values: list[str]) -> dict[str, str]:
        """The built-in names, earlier results and uploads that a file option can take, each with its label."""
        workspace, needed = self.workspace, declared.option.results_with
        choices = {name: wording.choice_of(declared.name, name) for name in declared.option.built_in}
        for study in workspace.studies() if needed else ():
            for run in study.runs():
                if declared.option.takes(run.results):
                    kind = _RESULTS_OF.get((run.request.verb, declared.name), "Results")
                    choices[workspace.name_of(run.results)] = f"{kind}, from answer {run.number} on {study.title}"
        names = list(values)
        if self.study and verb == "inspect" and declared.name in FILES:  # one may be in the wrong box
            names += map(workspace.name_of, self.study.uploads()[:_MOST_UPLOADS])
        return choices | {
            name: workspace.describe(name) for name in names if name not in choices and workspace.holds(name)
        }


def form_for(verb: str, answers: Answers, menus: Menus, outcome: Outcome | None = None) -> Form:
    """A question's fields, filled in. A failed run's message stands by the field that it is about."""
    message, at_fault = (outcome.message, outcome.option) if outcome else ("", "")
    if at_fault not in (declared.name for declared in offered(verb)):
        at_fault = ""
    form, common = Form(error="" if at_fault else message), QUESTIONS[verb].common
    for declared in offered(verb):
        made = _field(verb, declared, answers, menus, message * (declared.name == at_fault))
        follows_on = bool(declared.option.results_with) and made.changed
        if declared.name in FILES and declared.name not in common:
            form.of_the_data.append(made)
        elif declared.name in common or made.required or follows_on:
            form.in_view.append(made)
        else:
            form.folded.setdefault(declared.section or "More options", []).append(made)
    form.in_view.sort(key=lambda each: common.index(each.name) if each.name in common else -1)
    return form


def _field(verb: str, declared: Declared, answers: Answers, menus: Menus, error: str) -> Field:
    values = answers.get(declared.name, default_answer(declared))
    widget, choices = _widget(verb, declared, [value for value in values if value], menus)
    many_files = declared.takes_several or declared.option.python_type == MATRIX
    label, help = wording.label_of(verb, declared.name), wording.help_of(verb, declared)
    changed = [value for value in values if value][-1:] != default_answer(declared)
    required = declared.default is MISSING
    return Field(
        declared.name,
        label,
        help,
        widget,
        values,
        choices,
        declared.takes_several,
        many_files,
        required,
        changed,
        error,
    )


def _widget(verb: str, declared: Declared, values: list[str], menus: Menus) -> tuple[Widget, dict[str, str]]:
    if takes_files(declared):
        return "files", menus.files(verb, declared, values)
    if declared.kind is bool:
        return "switch", {}
    if declared.choices:
        choices = {choice: wording.choice_of(declared.name, choice) for choice in declared.choices}
    elif declared.option.names_columns:
        choices = {name: name for name in (*menus.columns(), *values)}
    else:
        return "pair" if get_origin(declared.kind) is tuple else "text", {}
    if declared.option.or_value:
        return "text", choices
    if declared.takes_several:
        return "ticks", choices
    return "menu", choices if default_answer(declared) else {"": "(none)", **choices}
