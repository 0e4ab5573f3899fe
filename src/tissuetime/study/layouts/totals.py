"""Rows and columns that sum up a table or restate it, and would pass for features or samples."""

import re
from dataclasses import replace

import numpy as np

from tissuetime.core.errors import listing, require
from tissuetime.core.spelling import spell
from tissuetime.io.dataset import Dataset
from tissuetime.io.request import Request

_TOTALS = r"(?i)(grand |row |column )?(totals?|sum|mean|average|avg|median|sd|stdev|sem)\s*:?"
_CENTRES = r"(?i)(?:^|[ _.(-])(?:mean|average|avg|median$)(?:$|[ _.)-])"
_SPREADS = r"(?i)(?:^|[ _.(-])(?:sd|stdev|std|sem|se|cv)(?:$|[ _.)-])"
_QUANTITIES = r"(?i)(?:^|[ _.(-])(count|tpm|fpkm|rpkm|cpm)s?(?:$|[ _.)-])"
_HTSEQ_SUMMARIES = ("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique")


def without_htseq_summaries(data: Dataset) -> Dataset:
    """Without HTSeq's rows of reads that belong to no gene."""
    if not (summaries := data.features.isin(_HTSEQ_SUMMARIES)).any():
        return data
    return replace(data.take_features(~summaries), features_in_file=None).noting("HTSeq's summary rows are left out.")


def without_summaries(data: Dataset, request: Request) -> Dataset:
    """Spreadsheets often end with totals, or have a mean and an SD beside each set of replicates."""
    samples, features = (
        np.r_[np.zeros(max(len(names) - 6, 0), bool), names[-6:].str.fullmatch(_TOTALS)].astype(bool)
        for names in (data.samples, data.features)
    )
    if features.any() and all(
        re.fullmatch(_SPREADS, name) for name in data.features[features]
    ):  # with no mean or total beside it, sd is a fly's gene
        features[:] = False
    if data.layout == "features in rows" and len(data.samples):
        centres, spreads = (np.asarray(data.samples.str.contains(words)) for words in (_CENTRES, _SPREADS))
        if centres.any():  # without a mean, SD and SE may be groups: sleep deprived, say
            samples |= spreads if (centres | spreads).all() else centres | (spreads & (spreads.sum() <= centres.sum()))
    if samples.any():  # a sample that the sheet lists is one, whatever its name
        samples &= ~data.samples.isin(request.sheet_cells)
    if samples.all() or not (samples.any() or features.any()):
        return data
    note = f"Left out as summaries of the table: {listing([*data.samples[samples], *data.features[features]])}."
    count = data.feature_count - int(features.sum())
    return replace(data.take_samples(~samples).take_features(~features), features_in_file=count).noting(note)


def with_one_quantity(data: Dataset, request: Request) -> Dataset:
    """Sequencing services give each sample's counts and FPKM side by side."""
    if data.layout != "features in rows" or not len(data.samples):
        return data
    quantities = data.samples.str.extract(_QUANTITIES, expand=False).str.lower()
    if quantities.nunique() < 2:
        return data
    chosen = np.asarray(quantities == (request.reading.value_column or "").lower().removesuffix("s"))
    require(
        chosen.any(),
        f"{data.source}: its columns hold more than one quantity ({listing(quantities.dropna().unique())}). Name one "
        f"with {spell('value_column')}.",
        option="value_column",
    )
    return data.take_samples(chosen)
