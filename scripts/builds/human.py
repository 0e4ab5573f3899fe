"""The clock of human solid tissues. Three human studies set its origin; mouse and baboon lend their shape."""

import msgspec
import numpy as np
from builds import mouse
from builds.shared import pooled, save, summary, tested
from builds.tissues import chosen, clock_genes, tissue_clock, with_other_names

from tissuetime.core import circle
from tissuetime.core.card import Card
from tissuetime.core.scale import Scale

SUNRISE = 6  # the cortex's times count from it


def _moved(part, hours, **columns):
    return part[0], part[1].assign(time=(part[1]["time"] + hours) % 24, **columns)


def _mean_time(times):
    return float(circle.to_time(circle.to_point(np.asarray(times), 24).mean(axis=0), 24))


def _lag(model, part, **options):
    """How many hours the true times are later than the model's."""
    estimates = tested(model, *part, batch="site", **options)["time"].to_numpy()
    return float(circle.difference(_mean_time(part[1]["time"].to_numpy() - estimates), 0, 24))


def _clock(people, mouse_clock):
    origin = _mean_time([_lag(mouse_clock, part) for part in people])
    baboon = clock_genes("baboon_atlas_mure2018", "baboon", "linear")
    # All mice together get one study's vote, and so must come from one platform.
    mice = chosen(mouse.atlas(), mouse.atlas()[1]["study"] == "Zhang")
    lenders = [_moved(part, origin - _lag(mouse_clock, part)) for part in (mice, baboon)]
    return tissue_clock([*people, *lenders], "clock")


def people_by_tissue():
    regions = [clock_genes(f"rna_human_{region}_235_chen2016", "Chen", "log") for region in ("ba11", "ba47")]
    return {
        "muscle": clock_genes("rna_human_muscle_lundell2020", "Lundell", "log"),
        "cortex": _moved(pooled(regions), SUNRISE),
        "skin": clock_genes("human_epidermis_wu2018", "Wu", "linear"),
    }


def clock_without(name, people, mouse_clock):
    return _clock([part for other, part in people.items() if other != name], mouse_clock)


def build():
    people, mouse_clock, held_out = people_by_tissue(), tissue_clock([mouse.atlas()], "zeitgeber"), {}
    for name, part in people.items():
        model = clock_without(name, people, mouse_clock)
        held_out[f"tissue left out: {name}, as a cohort"] = summary(tested(model, *part, batch="site"))
        held_out[f"tissue left out: {name}, each sample alone"] = summary(tested(model, *part, calibrate="none"))
    lags = {name: _lag(mouse_clock, part) for name, part in people.items()}
    gap = {name: float(circle.distance(lag, lags["muscle"], 24)) for name, lag in lags.items()}
    card = Card(
        title="Clock time from the core clock genes of a human solid-tissue biopsy, on arrays or RNA-seq.",
        time_zero="midnight",
        training_data=f"Trained on {len(people['muscle'][1])} muscle biopsies of 11 men, {len(people['skin'][1])} "
        "samples of epidermis from 19 men, and two regions of cortex from 146 donors. Mouse and baboon tissues lend "
        "the curves' shape.",
        credit="Data: Lundell et al. 2020 (GSE129843), Chen et al. 2016 (GSE71620), Wu et al. 2018 (GSE112660), and, "
        "as collected by Laloum and Robinson-Rechavi 2020, Zhang et al. 2014 (GSE54650) and Mure et al. 2018 "
        "(GSE98965).",
        held_out=held_out,
        limits=[
            "Only muscle, skin and cortex were seen in people, one study of each. Every other tissue is untested, and "
            "what the model knows of it is an amplitude from animals.",
            f"The skin's clock is within {gap['skin']:.1f} h of the muscle's, and the cortex's runs "
            f"{gap['cortex']:.1f} h behind it. Name the tissue; without a name the origin lies between them, nearer to "
            "muscle.",
            "One sample alone says little. Bring a cohort, best from round the day.",
            "The cortex's times count from sunrise, which was taken as 06:00. It is post-mortem, and its genes were "
            "chosen for rhythm in the same donors.",
            "It reads the tissue's clock, as the time of day of someone on an ordinary schedule. It is not for blood, "
            "tumours or cultured cells.",
        ],
    )
    model = _clock(list(people.values()), mouse_clock)
    clock, tissues = model.fitted, []
    for tissue in with_other_names(clock.variation.tissues):
        if part := people.get(tissue.names[0]):  # with one study of each, the whole of its shift is put down to it
            tissue = msgspec.structs.replace(tissue, shift=tissue.shift - _lag(model, part, tissue="tissue") / 24)
        else:
            tissue = msgspec.structs.replace(tissue, offsets=0 * tissue.offsets, shift=0.0)
        tissues.append(tissue)
    variation = msgspec.structs.replace(clock.variation, tissues=tissues)
    save(
        "human",
        clock,
        card,
        scale=Scale("mixed"),
        species="human",
        variation=variation,
        features=[gene.upper() for gene in clock.features],
    )
