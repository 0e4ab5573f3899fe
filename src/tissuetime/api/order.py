"""order: untimed samples on a cycle, with a verdict."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from tissuetime.api.options import Adjust, Computing, Level, Match, Matrix, MaxMissing, Period, Sheet, Show, column
from tissuetime.api.result import Estimates, with_ids
from tissuetime.api.verb import verb
from tissuetime.core import circle
from tissuetime.core.dataset import Dataset
from tissuetime.core.errors import listing, require
from tissuetime.core.options import Option, Range
from tissuetime.core.record import Run, checksum
from tissuetime.io.annotations import read_peak_times
from tissuetime.io.options import Reading, TableSource
from tissuetime.ordering import groups as grouped
from tissuetime.ordering import order as ordering
from tissuetime.ordering import protect
from tissuetime.ordering.markers import FEWEST_CLOCK_GENES, Markers, clock_gene_peaks
from tissuetime.ordering.methods import METHODS
from tissuetime.ordering.network import Loss
from tissuetime.preparation import design
from tissuetime.preparation.columns import column_times
from tissuetime.preparation.genes import GeneNames, find_features, most_variable_features
from tissuetime.preparation.pipeline import Preparation
from tissuetime.preparation.scale import require_sign
from tissuetime.report.ordering import ordering_page
from tissuetime.report.verdict import FixedBy, Part, record_ordering


@dataclass(frozen=True, eq=False)
class OrderOptions(Computing, Reading):
    data: Matrix
    _: KW_ONLY
    samples: Sheet = None
    adjust: Adjust = ()
    period: Period = 24
    anchor: Annotated[str | None, Option("Put this feature's peak at time zero.")] = None
    time: Annotated[
        str | None, column("A column with known times for some samples, which fix the origin and direction.")
    ] = None
    markers: Annotated[
        TableSource | Mapping[str, float] | None,
        Option(
            "Your own marker genes: a table with the columns feature and peak_time.",
            typed_as=Path,
            python_type="path, DataFrame, or dict of peak times",
        ),
    ] = None
    clock_genes: Annotated[bool, Option("Use the core clock genes if they are present and behave like a clock.")] = True
    group: Annotated[
        str | None, column("Order this column's groups apart, then align them (on --anchor, if given).")
    ] = None
    match: Match = ()
    max_missing: MaxMissing = 1.0
    show: Show = ()
    method: Annotated[str, Option("Our own method, or the published PROTECT.", methods=METHODS)] = "default"
    q: Annotated[float, Option("PROTECT: the exponent of the loss.", Range(0.01, 10))] = 1.0
    regulariser: Annotated[Literal["none", "l1", "l2", "tv"], Option("PROTECT: the kind of penalty.")] = "none"
    penalty: Annotated[float, Option("PROTECT: the penalty's weight (lambda).", Range(0, 1e6))] = 0.0
    reduce: Annotated[Literal["variance", "kmeans"], Option("PROTECT: how wide data are cut to --max-features.")] = (
        "variance"
    )
    max_features: Annotated[int, Option("PROTECT: the most features to use.", Range(3, 1e7))] = 5000
    level: Level = 0.9

    def check(self) -> None:
        require(not (self.anchor and self.time), "--anchor and --time both set time zero. Give one.")
        require((self.regulariser == "none") == (self.penalty == 0), "Give --regulariser and --penalty together.")


@dataclass(repr=False, eq=False, kw_only=True)
class Ordering(Estimates):
    verdict: Literal["supported", "unsupported"]

    by_feature = ("features",)


@verb(OrderOptions)
def order(options: OrderOptions, run: Run) -> Ordering:
    """A result with `verdict` and `estimates`."""
    preparation, period = Preparation.of(run, options, options.samples), options.period
    data = preparation.study(run, options.data, use="cohort", needs_sign=False)
    shown = find_features(data, options.show, preparation.names, "--show")
    anchor = find_features(data, [options.anchor], preparation.names, "--anchor")[0] if options.anchor else None
    known = circle.to_angle(column_times(data, options.time, period).values, period) if options.time else None
    labels, left_out = design.grouping(run, data, options.group, options.match)
    left_out["too_few_features"] = design.barely_measured(data)
    used = ~np.any(list(left_out.values()), axis=0)
    require(used.any(), f"{data.source}: no sample has enough values to be ordered.")
    if (lacking := design.too_often_missing(run, data.values[used], labels[used], options.max_missing)).any():
        data = replace(data, values=np.where(lacking, np.nan, data.values))
    covariates = np.c_[np.ones(len(labels)), design.covariates(run, data, options.adjust)]
    markers = _markers(options, run, data, preparation.names)
    if markers or options.anchor or options.time:  # an arbitrary origin is as good half a cycle on
        require_sign(data)

    method, folds = METHODS[options.method], grouped.feature_folds(data.features)
    published = protect.Options(
        Loss(options.q, options.regulariser, options.penalty), options.reduce, options.max_features
    )
    groups = []
    for name in np.unique(labels[used]):
        rows = np.flatnonzero(used & (labels == name))
        ordered = ordering.order(
            data.values[rows], covariates[rows], markers, folds, method, published, options.seed, options.jobs
        )
        groups.append(grouped.Group(str(name), rows, ordered))
    groups, origin = grouped.with_one_origin(groups, data.values, anchor, known)

    estimates = with_ids(grouped.sample_table(groups, left_out, period, options.level), "sample", data.samples)
    tables = {
        "estimates": estimates.assign(group=labels) if options.group else estimates,
        "features": grouped.feature_table(groups, data.values, data.features, period),
    }
    supported = all(group.ordered.verdict.supported for group in groups)
    if supported:
        tables["crossfit"] = with_ids(grouped.crossfit_table(groups, covariates, period), "sample", data.samples)
    parts = [
        Part(group.name, group.rows, group.ordered.plane, group.ordered.resampled, **vars(group.ordered.verdict))
        for group in groups
    ]
    fixed_by = FixedBy(
        markers=[]
        if markers is None
        else [preparation.names.genes(name)[0] for name in data.features[markers.columns]],
        own_markers=options.markers is not None,
        anchor=None if anchor is None else data.features[anchor],
        known_times=known is not None,
        **vars(origin),
    )
    record_ordering(run, tables, parts, fixed_by, period, options.level)
    page = partial(ordering_page, tables, parts, data, shown, run.facts, method)
    return Ordering(run, tables, page, verdict="supported" if supported else "unsupported")


def _markers(options: OrderOptions, run: Run, data: Dataset, names: GeneNames) -> Markers | None:
    """The user's own, or else the core clock genes if enough of them are there."""
    if options.markers is not None:
        peaks = read_peak_times(options.markers)
        run.reads(checksum(options.markers))
    else:
        peaks = (
            clock_gene_peaks(options.period) if options.clock_genes and METHODS[options.method].uses_clock_genes else {}
        )
    columns = most_variable_features(data, list(peaks), names)
    angles = circle.to_angle([peaks[gene] for gene in columns], options.period)
    markers = Markers(np.array(list(columns.values()), int), angles, trusted=options.markers is not None)
    if not markers.trusted and len(columns) < FEWEST_CLOCK_GENES:
        return None
    require(
        markers.span_a_plane or not markers.trusted,
        f"--markers: the data have {listing(columns) or 'none of them'}. Two or more are needed, whose peaks are "
        "neither together nor half a cycle apart.",
    )
    if markers.trusted and len(columns) < len(peaks):
        run.decide(f"Markers not in the data: {listing(gene for gene in peaks if gene not in columns)}.")
    return markers
