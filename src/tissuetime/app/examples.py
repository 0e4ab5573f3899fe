"""Simulated studies to try the page on."""

from dataclasses import dataclass

from tissuetime.api.demo import write_simulated
from tissuetime.app.workspace import Answers, SavedStudy, Workspace


@dataclass(frozen=True)
class Example:
    """A simulated study on the start page: its title, its files and any options needed to read them."""

    title: str
    files: dict[str, str]  # by option, among the demo's
    answers: dict[str, str]


EXAMPLES = {
    "course": Example(
        "Simulated time course in two groups",
        {"data": "tissue.csv", "samples": "tissue_samples.csv", "sets": "sets.gmt", "drugs": "drugs.csv"},
        {},
    ),
    "blood": Example(
        "Simulated blood draws",
        {"data": "blood.csv", "samples": "blood_samples.csv"},
        {},
    ),
    "untimed": Example("Simulated samples with no times", {"data": "tissue.csv"}, {}),
    "biopsies": Example(
        "Simulated biopsies with reported days",
        {"data": "biopsies.csv", "samples": "biopsies_samples.csv"},
        {"scale": "log"},
    ),
}


def add_example(example: Example, workspace: Workspace) -> tuple[SavedStudy, Answers]:
    """Write an example's files into a new study, and return the study with the answers that read them."""
    study = workspace.new_study(example.title)
    write_simulated(folder := study.new_upload())
    files = {option: workspace.name_of(folder / name) for option, name in example.files.items()}
    return study, {option: [answer] for option, answer in (files | example.answers).items()}
