"""The clock of melatonin phase in whole blood."""

import numpy as np
import pandas as pd
from builds.shared import figures, pooled, save, study, summary, tested

import tissuetime as tt
from tissuetime.core import circle
from tissuetime.core.card import Card
from tissuetime.methods.clocks.melatonin import USUAL_ONSET
from tissuetime.study.genes import bundled_names

STUDIES = {"moller": "Möller-Levet (array)", "archer": "Archer (array)", "braun": "Braun (RNA-seq)"}


def _panel(name):
    values, sheet = study(name)
    known = sheet["dlmo_phase_h"].notna().to_numpy()
    values = values.rename(lambda gene: bundled_names().genes(gene)[0])
    return values.loc[:, known], sheet[known].assign(time=sheet["dlmo_phase_h"])


def _both_panels(name):
    """The 23 genes have lost their samples' levels, which the genes that the panels share give back.

    The panels were processed differently, so a gene that is in both is taken from the larger alone.
    """
    small, small_sheet = _panel(f"blood23_{name}")
    if name == "braun":
        return small, small_sheet
    large, sheet = _panel(f"blood41_{name}")
    small = small.reindex(columns=large.columns)
    shared = small.index.intersection(large.index)
    level = (large.loc[shared] - small.loc[shared]).mean()
    return pd.concat([large, small.drop(shared) + level]), sheet


def _clock(parts, **options):
    values, sheet = pooled(parts)
    columns = {"time": "time", "subject": "subject", "study": "study"}
    return tt.train(values, samples=sheet, features="all", scale="log", target="melatonin", **columns, **options)


def build():
    studies = {name: _both_panels(name) for name in STUDIES}
    trained = _clock(studies.values(), hold_out="subjects")
    held_out = {"new subjects, known platform, each sample alone": figures(trained.accuracy)}
    guesses = []
    for name, label in STUDIES.items():
        model = _clock([part for other, part in studies.items() if other != name]).model
        held_out[f"study left out: {label}, as a cohort"] = summary(tested(model, *studies[name]))
        held_out[f"study left out: {label}, each sample alone"] = summary(
            tested(model, *studies[name], calibrate="none")
        )
        guesses.append(circle.distance(studies[name][1]["dlmo_clock_h"].to_numpy(), USUAL_ONSET, 24).mean())
    card = Card(
        title="Melatonin phase from human whole blood, on arrays or RNA-seq (TPM).",
        time_zero="dim-light melatonin onset",
        training_data=f"Trained on {len(trained.estimates)} samples from GSE39445, GSE48113 and GSE113883, on two "
        "published panels together. It uses whichever of their genes a file has.",
        credit="Data: Möller-Levet et al. 2013, Archer et al. 2014 and Braun et al. 2018, as processed in the GitHub "
        "repositories shijusisobhan/Allada_Lab_University_of_Michigan and hotstoneworks/hostone (no licence stated).",
        held_out=held_out,
        limits=[
            "Guessing that onset is at 22:00 needs no blood, and on these three studies is off by "
            f"{guesses[0]:.1f}, {guesses[1]:.1f} and {guesses[2]:.1f} h. Blood adds to such an expectation, and finds "
            "the people who are far from it.",
            "The genes were chosen for rhythm on these studies, so even the held-out figures are optimistic.",
            "23 of the genes were recovered from published log ratios, and only those were seen on RNA-seq. Some "
            "subject ids are inferred.",
            "The subjects were healthy adults in laboratory protocols. Patients, shift workers and children are "
            "untested.",
            "Errors are larger when sleep is out of phase with melatonin.",
            "On a platform that it has not seen, one sample says little: bring a cohort, or use two draws.",
        ],
    )
    clock = trained.model.fitted
    save(
        "blood",
        clock,
        card,
        species="human",
        offsets=np.vstack([clock.offsets[:1], *_small_panel_platforms(clock), clock.offsets[1:]]),
    )


def _small_panel_platforms(clock):
    """The arrays as the 23-gene panel's authors processed them are two more platforms that may come again."""
    for name in ("moller", "archer"):
        values, sheet = _panel(f"blood23_{name}")
        offsets = (values.reindex(clock.features).T - clock.profile.curves(sheet["time"].to_numpy(), 24)).mean()
        yield (offsets - offsets.mean()).fillna(0).to_numpy()
