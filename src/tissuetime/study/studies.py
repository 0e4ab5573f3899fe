"""The timed samples that a clock learns from: several studies, on the genes that they share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from tissuetime.core.arrays import observed_mean, observed_sd
from tissuetime.core.errors import listing, require
from tissuetime.core.record import Run, file_checksum
from tissuetime.core.scale import Scale
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.merging import combine
from tissuetime.io.read import expand
from tissuetime.io.reference.annotations import read_gene_list
from tissuetime.study.describe import describe, leave_out, require_labels, timed_samples
from tissuetime.study.genes import GeneNames, among_features, one_column_per_gene, only
from tissuetime.study.layouts.read import as_one, check_unique_samples, read_one
from tissuetime.study.levels import DECISIVE, Expected
from tissuetime.study.pipeline import Data, Preparation, recorded, shared_scale
from tissuetime.study.roles import SOURCE_FILE, RoleOptions, RoleUse
from tissuetime.study.study import Study

Features = str | Path | Sequence[str]
FEWEST_SHARED = 3
_ROLES = RoleUse(unasked=("time", "subject", "tissue", "batch", "study"), needs_time=True)


def load_studies(run: Run, preparation: Preparation, sources: Data) -> Dataset:
    """Log2 values, one column for each gene. Files of several samples may each have their own scale and ids."""
    parts = [read_one(source, preparation.request) for source in expand(sources)]
    if min(len(part.samples) for part in parts) == 1:
        parts = [as_one(parts, preparation.request)]
    # A clock learns as well from values of either sign.
    parts = [preparation.logged(part, use="alone", needs_sign=False) for part in parts]
    parts = [one_column_per_gene(part) for part in parts]
    if len(parts) > 1:
        parts = _on_shared_genes(run, parts, preparation.names)
    data = replace(combine(parts), scale=shared_scale(parts))
    check_unique_samples(data)
    return recorded(run, preparation.chosen(run, data)[0])


def _on_shared_genes(run: Run, parts: list[Dataset], names: GeneNames) -> list[Dataset]:
    shared = parts[0].features.tolist()
    for part in parts[1:]:
        shared = among_features(part, shared, names)
    require(
        shared,
        f"{listing(part.source for part in parts)}: they share no feature. Their ids may need {spell('id_map')}.",
        option="id_map",
    )
    run.decide(f"Each file is taken as one study, on the {len(shared):,} features that all have.")
    parts = [only(part, shared, names) for part in parts]
    labelled = []
    for number, part in enumerate(_with_signs(parts)):
        sheet = part.sheet.reindex(range(len(part.samples))).assign(**{SOURCE_FILE: str(number)})
        labelled.append(replace(part, sheet=sheet))
    return labelled


def _with_signs(parts: list[Dataset]) -> list[Dataset]:
    """Small panels of logs must run the same way as the other files, which their genes' levels show."""
    reference = next((part for part in parts if part.scale and part.scale.sign_known), parts[0])
    levels, scatter = observed_mean(reference.values), float(np.nanmedian(observed_sd(reference.values)))
    expected = Expected(reference.scale or Scale(), [], levels, scatter, same_assay=False)
    signed = []
    for part in parts:
        if part is not reference and part.scale and not part.scale.sign_known:
            require(
                expected.evidence_for_sign(part.values) > DECISIVE or expected.fits_without_pattern(part.values),
                f"{part.source}: these values could be logs or delta-Ct, and do not plainly run the same way as those "
                f"of {reference.source}. Put all files on one scale, and state it with {spell('scale')}.",
                option="scale",
            )
            part = replace(part, scale=msgspec.structs.replace(part.scale, sign_known=expected.scale.sign_known))
        signed.append(part)
    return signed


def is_auto(features: Features) -> bool:
    """Whether the method is to choose the genes."""
    return isinstance(features, str) and features.lower() == "auto"


def chosen_features(
    run: Run, data: Dataset, features: Features, panels: Mapping[str, Sequence[str]], names: GeneNames
) -> Dataset:
    """`features` is auto or all, the name of one of the `panels`, a file of genes, or the genes themselves."""
    word = features.lower() if isinstance(features, str) else ""
    if word in ("auto", "all"):
        return data
    genes: Iterable[str]
    if word in panels:
        genes = panels[word]
    elif isinstance(features, str | Path):
        path = Path(features)
        require(
            path.is_file(),
            f"{path}: no such file. {spell('features')} takes auto, all, {listing(panels)} or a file of genes.",
            option="features",
        )
        run.reads(file_checksum(path))
        genes = read_gene_list(path)
    else:
        require(
            isinstance(features, Iterable),
            f"{spell('features')} takes a list of genes, not a {type(features).__name__}.",
            option="features",
        )
        genes = features.iloc[:, 0] if isinstance(features, pd.DataFrame) else features
    wanted = list(dict.fromkeys(map(str, genes)))
    present = among_features(data, wanted, names)
    require(
        len(present) >= FEWEST_SHARED,
        f"{data.source}: it has only {len(present)} of the {len(wanted)} genes in {spell('features')}.",
        option="features",
    )
    if absent := [gene for gene in wanted if gene not in present]:
        run.decide(
            f"Only {len(present)} of the {len(wanted)} named genes are in the data. Missing: {listing(absent, 25)}."
        )
    return only(data, present, names)


def on_genes_of_tests(run: Run, data: Dataset, tests: Sequence[Dataset], names: GeneNames) -> Dataset:
    """The training data on the genes that every test set has too."""
    for test in tests:
        shared = among_features(test, data.features.tolist(), names)
        require(
            len(shared) >= FEWEST_SHARED,
            f"{test.source}: it shares only {len(shared)} features with the training data.",
        )
        data = only(data, shared, names)
    if tests:
        run.decide(
            f"Methods choose among the {len(data.features):,} features that the training and test sets all have."
        )
    return data


def training_study(run: Run, data: Dataset, options: RoleOptions, period: float) -> Study:
    """The samples that have a time and values."""
    study = timed_samples(run, describe(run, data, options, _ROLES, period))
    study = leave_out(run, study, np.asarray(np.isnan(study.values).all(axis=1)), "having no values")
    require_labels(study, "tissue", "study")
    if not study.has("subject"):
        run.decide(
            f"No {spell('subject')} was given, so samples count as independent. If people repeat, the error is "
            "understated."
        )
    return replace(study, values=np.ascontiguousarray(study.values))
