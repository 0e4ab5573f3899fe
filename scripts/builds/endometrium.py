"""The model of days after the LH surge."""

import msgspec
from builds.shared import pooled, save, study

import tissuetime as tt
from tissuetime.api.models import Model
from tissuetime.core.card import Card
from tissuetime.core.statistics import rank_correlation
from tissuetime.methods.refinement.assay import Assay


def against_reports(found, sheet):
    estimates, days = found.estimates, sheet["lh_day"].to_numpy()
    figures = {
        "mean_shift": (estimates["time"] - days).mean(),
        "mean_width": (estimates["upper"] - estimates["lower"]).mean(),
        "rank_correlation": rank_correlation(estimates["time"].to_numpy(), days),
    }
    return {name: round(float(value), 2) + 0.0 for name, value in figures.items()}


def build():
    inverted, its_sheet = study("endotime_set3")
    values, sheet = pooled([study("endotime_set1"), (-inverted, its_sheet)])
    model = tt.refine(values, samples=sheet, time="lh_day", batch="batch", scale="delta-ct").model
    # Whoever uses a bundled model is another lab, however well one biopsy may happen to fit.
    model = Model(msgspec.structs.replace(model.fitted, assay=Assay(other_chance=1)))

    others, their_sheet = study("endotime_set2")
    options = {"samples": their_sheet, "scale": "delta-ct"}
    own = tt.predict(others, model, reported_time="lh_day", **options).model
    name = f"Data Set II ({len(their_sheet)} biopsies) from genes alone"
    card = Card(
        title="Days after the LH surge from six genes in luteal endometrium, as delta-Ct against L19.",
        time_zero="the day of the positive urinary LH test",
        unit="days",
        training_data=(
            f"Trained on the {len(sheet)} biopsies of the EndoTime paper's Data Sets I and III, booked for LH+5 to "
            "LH+12."
        ),
        credit="Data: Lipecki et al. 2022, from the GitHub repository AE-Mitchell/EndoTime (GPL-3).",
        held_out={
            f"{name}, offsets unknown": against_reports(tt.predict(others, model, **options), their_sheet),
            f"{name}, offsets learnt on it": against_reports(tt.predict(others, own, **options), their_sheet),
        },
        limits=[
            "No true times exist for these biopsies, so the figures are against booked days, and in days.",
            "The biopsies come from one clinic, mostly from women with recurrent pregnancy loss or implantation "
            "failure.",
            "Labs' assays differ by up to 3 cycles in a gene. Intervals are wide until a lab's offsets have been "
            "learnt from ten or more of its biopsies with their booked days.",
            "It cannot place a sample far outside the mid-luteal phase, and it does not diagnose receptivity.",
        ],
    )
    save("endometrium", model.fitted, card, reference_gene="L19")
