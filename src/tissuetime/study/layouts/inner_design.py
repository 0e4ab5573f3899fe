"""A design that stands in sample names or in the files' names, as columns of the sheet."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from tissuetime.core.errors import listing
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.request import Request
from tissuetime.study.layouts import traces
from tissuetime.study.layouts.sample_names import TIME, design_in_names

FILE = "file"
_NOTE = "The sample names give the column"


def with_design_in_names(data: Dataset, request: Request) -> Dataset:
    """What was inferred from fewer names before is inferred anew. Repeated names become replicates."""
    sheet = data.sheet.drop(columns=list(data.inferred_columns))
    pattern = request.reading.name_pattern
    design = design_in_names(data.samples.tolist(), data.layout == "features in rows", pattern)
    if design is None or (pattern is None and TIME in sheet and sheet[TIME].tolist() != design[TIME].tolist()):
        return data
    if pattern is None:
        stated = [name for name in design if name in sheet and design[name].tolist() != sheet[name].tolist()]
        design = design.drop(columns=stated)
    samples = data.samples
    if not samples.is_unique:
        replicate = pd.Series(samples).groupby(samples.to_numpy()).cumcount() + 1
        samples = pd.Index([f"{name}_rep{number}" for name, number in zip(samples, replicate, strict=True)])
    columns = "; ".join(f"'{name}': {listing(filter(None, design[name].unique()))}" for name in design)
    note = f"{_NOTE}{'s' * (design.shape[1] > 1)} {columns}. {spell('name_pattern')} overrides this."
    return replace(
        data,
        samples=samples,
        sheet=sheet.assign(**{str(name): design[name].tolist() for name in design}),
        inferred_columns=tuple(design.columns),
        notes=(*(old for old in data.notes if not old.startswith(_NOTE)), note),
    )


def with_file_column(parts: list[Dataset], request: Request) -> list[Dataset]:
    """Files that repeat one header of times are one group each. Their samples' names then start with the file's.

    Files that each hold a dense recording are one dish each.
    """
    repeat = not parts[0].samples.append([part.samples for part in parts[1:]]).is_unique
    one_header = repeat and all(TIME in part.sheet for part in parts)
    labels = _file_labels([Path(part.source) for part in parts])
    if labels and FILE not in request.sheet_columns and traces.are_dishes(parts):
        return traces.from_files(parts, labels)
    if len(parts) == 1 or not labels or not (one_header or FILE in request.sheet_columns):
        return parts
    return [
        replace(
            part,
            samples=f"{label}_" + part.samples if repeat else part.samples,
            sheet=part.sheet.assign(**{FILE: [label] * len(part.samples)}),
            inferred_columns=(*part.inferred_columns, FILE),
        ).noting(f"Each sample's file is the column '{FILE}': {listing(labels)}.")
        for part, label in zip(parts, labels, strict=True)
    ]


def _file_labels(paths: list[Path]) -> list[str]:
    """The files' names, or else their folders', or both, if those tell them apart."""
    names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    folders = [path.resolve().parent.name for path in paths]
    both = [f"{folder}_{name}" for folder, name in zip(folders, names, strict=True)]
    return next((labels for labels in (names, folders, both) if len(set(labels)) == len(paths)), [])
