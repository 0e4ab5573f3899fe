"""The core clock genes of the solid-tissue studies, from which the mouse and human clocks are built."""

import msgspec
import pandas as pd
from builds.shared import pooled, study

import tissuetime as tt
from tissuetime.core.record import Run
from tissuetime.io.options import Reading
from tissuetime.study.genes import bundled_names
from tissuetime.study.pipeline import Preparation

CLOCK_GENES = (
    "Bmal1", "Bhlhe40", "Bhlhe41", "Ciart", "Clock", "Cry1", "Cry2", "Dbp", "Hlf", "Nfil3", "Npas2", "Nr1d1", "Nr1d2",
    "Per1", "Per2", "Per3", "Rora", "Rorc", "Tef",
)  # fmt: skip
# Each tissue's other names: those in the studies' sheets, and those that users are likely to type.
OTHER_NAMES = {
    "adrenal gland": ("adrenal",),
    "aorta": ("thoracic aorta", "abdominal aorta", "aortic arch", "artery"),
    "brown adipose": ("bat", "brown fat", "brown adipose tissue"),
    "cortex": ("ba11", "ba47", "prefrontal cortex", "frontal cortex", "cerebral cortex", "brain"),
    "heart": ("heart tip", "left heart", "right heart", "ventricle", "atrium"),
    "hypothalamus": ("hypothalamus dorsomedial", "hypothalamus lateral", "hypothalamus ventromedial"),
    "intestine": ("gut", "small intestine", "duodenum", "jejunum", "ileum"),
    "kidney": ("kidney cortex", "kidney medulla"),
    "muscle": ("skeletal muscle", "gastrocnemius", "quadriceps", "soleus", "vastus lateralis"),
    "scn": ("suprachiasmatic nucleus",),
    "skin": ("epidermis", "dermis"),
    "white adipose": ("wat", "ewat", "iwat", "adipose", "fat", "white fat", "adipose tissue", "white adipose tissue"),
}
BRAIN = ("brain stem", "cerebellum", "hypothalamus", "scn")
_NAME_OF = {other: name for name, others in OTHER_NAMES.items() for other in others}


def clock_genes(name, label, scale, tissue=None, groups=None):
    """One data set's log2 values and a plain sheet. `groups` are those of its animals whose clocks are intact."""
    values, sheet = study(name)
    run = Run("build")
    data = Preparation.of(run, Reading(scale=scale)).log2_matrix(run, values, use="alone", needs_sign=True)
    logs = pd.DataFrame(data.values.T, data.features, name + sheet["sample"])
    logs = logs.groupby([bundled_names().genes(gene)[0] for gene in logs.index]).mean()
    logs = logs.reindex([gene.upper() for gene in CLOCK_GENES]).set_axis(CLOCK_GENES)
    site = pd.Series(tissue or sheet["tissue"], sheet.index).str.lower().str.replace("_", " ")
    plain = pd.DataFrame({"sample": logs.columns, "time": sheet["time_h"] % 24, "study": label})
    plain = plain.assign(site=site, tissue=site.replace(_NAME_OF), subject=plain["sample"])
    if "subject" in sheet and sheet.groupby("subject")["time_h"].nunique().max() > 1:  # one person's draws
        plain["subject"] = label + sheet["subject"].astype(str)
    return chosen((logs, plain), sheet["group"].isin(groups)) if groups else (logs, plain)


def chosen(part, rows):
    values, sheet = part
    return values.loc[:, rows.to_numpy()], sheet[rows.to_numpy()]


def tissue_clock(parts, target):
    values, sheet = pooled(parts)
    columns = {"time": "time", "study": "study", "tissue": "tissue", "subject": "subject"}
    return tt.train(values, samples=sheet, features="all", target=target, scale="log", **columns).model


def with_other_names(tissues):
    return [msgspec.structs.replace(t, names=(*t.names, *OTHER_NAMES.get(t.names[0], ()))) for t in tissues]
