"""The model of days after the LH surge."""

from builds.shared import figures, pooled, save, study

import tissuetime as tt
from tissuetime.core.card import Card
from tissuetime.core.statistics import rank_correlation


def build():
    inverted, its_sheet = study("endotime_set3")
    values, sheet = pooled([study("endotime_set1"), (-inverted, its_sheet)])
    others, their_sheet = study("endotime_set2")
    model = tt.refine(values, samples=sheet, time="lh_day", batch="batch", scale="delta-ct").model
    found = tt.predict(others, model, samples=their_sheet, time="lh_day", scale="delta-ct")
    check = figures(found.tables["accuracy"])
    check["rank_correlation"] = round(rank_correlation(*found.estimates[["time", "true_time"]].to_numpy().T), 2)
    check["flagged_unlike"] = round(float(found.estimates["flags"].str.contains("unlike").mean()), 2)
    card = Card(
        title="Days after the LH surge from six genes in luteal endometrium, as delta-Ct against L19.",
        time_zero="the day of the positive urinary LH test",
        training_data=(
            f"Trained on the {len(sheet)} biopsies of the EndoTime paper's Data Sets I and III, reported as LH+5 to "
            "LH+12."
        ),
        credit="Data: Lipecki et al. 2022, from the GitHub repository AE-Mitchell/EndoTime (GPL-3).",
        held_out={f"Data Set II ({len(their_sheet)} biopsies), against reported days": check},
        limits=[
            "No true times exist for these biopsies. The held-out error includes the reported days' own error, and the "
            "interval is for the true day, so its coverage of reported days is expected to be lower.",
            "The biopsies come from one clinic, mostly from women with recurrent pregnancy loss or implantation "
            "failure.",
            "Sets I and III differ by up to 3 cycles in some genes, and the model knows both. Another lab's offsets "
            "will differ again, and can shift times by 2 days unnoticed: refine your own cohort if you can.",
            "It cannot place a sample outside the mid-luteal phase, and it does not diagnose receptivity.",
        ],
    )
    save("endometrium", model.fitted, card, reference_gene="L19")
