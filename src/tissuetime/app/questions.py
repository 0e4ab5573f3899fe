"""The verbs as the questions that they answer, and which answer leads on to which."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Question:
    """How the app presents a verb: the question that it answers, and which options its form shows first."""

    title: str
    needs: str  # what the user must have, and what comes back
    common: tuple[str, ...]  # the options in view; the rest are folded away
    inherits: tuple[str, ...] = ()  # options that mean the same as in the earlier run, and so start from its answers


_DESIGN = ("time", "group", "reference", "subject", "tissue", "only")
QUESTIONS = {
    "predict": Question(
        "What time is each sample?",
        "Melatonin onset from blood, the time of a human or mouse tissue, or the day of an endometrial biopsy; or use "
        "a clock that you trained. One sample will do.",
        ("model", "subject", "tissue", "clock_time", "expected_onset", "reported_time"),
        ("model", "subject", "clock_time", "reported_time"),
    ),
    "rhythms": Question(
        "Which genes cycle?",
        "Samples with times. Also for proteins or metabolites, and for how rhythms differ between groups.",
        (*_DESIGN, "design", "by"),
        (*_DESIGN, "design", "by"),
    ),
    "assess": Question(
        "Did the clock shift or stop?",
        "Two or more groups, with or without times; one draw from each person will do. Also finds samples whose "
        "time looks mislabelled.",
        (*_DESIGN, "model"),
        _DESIGN,
    ),
    "correct": Question(
        "What differs between my groups, with time taken out?",
        "Patients and controls that were sampled at different hours or days, recorded or not. A model can tell them.",
        ("group", "reference", "model", "time", "subject", "adjust", "only"),
        ("group", "reference", "subject", "only"),
    ),
    "order": Question(
        "Can untimed samples be put in order?",
        "A dozen or more samples that nobody timed. Says whether they lie on a cycle at all.",
        ("subject", "tissue", "adjust"),
        ("subject",),
    ),
    "refine": Question(
        "Can a cohort's reported days be corrected?",
        "Dozens of biopsies with reported days and a few marker genes. Also says whether a group's tissue is delayed. "
        "For just a few biopsies, ask what time each sample is.",
        ("time", "reported", "group", "reference", "batch"),
        ("time",),
    ),
    "train": Question(
        "Can I build a clock from these samples?",
        "Samples with known times. Gives a model for timing later samples, and its accuracy.",
        ("time", "subject", "tissue", "panel_size"),
        ("time", "subject"),
    ),
    "panel": Question(
        "Which few genes should my assay measure?",
        "Cuts a clock to a panel for qPCR or NanoString, and says what error to expect. It needs no samples.",
        ("model", "size", "keep", "drop", "tissue"),
    ),
    "compare": Question(
        "Which clock method is best here?",
        "Samples with known times. Tests our method and five published ones on the same folds.",
        ("time", "subject", "methods"),
        ("time", "subject"),
    ),
    "annotate": Question(
        "What do these genes do?",
        "Bring a file of gene sets to see which pathways the list is rich in. Without one, this finds only the genes "
        "that vary most closely with the others.",
        ("results", "which", "sets", "drugs"),
        ("sets", "drugs"),
    ),
    "overlap": Question(
        "Which rhythms do my studies share?",
        "Counts the genes in each combination of lists, and compares their peaks.",
        ("results", "which"),
    ),
    "plan": Question(
        "How many samples does the next study need?",
        "From these results as a pilot, or from an amplitude and noise of your own.",
        ("results", "power", "shift", "amplitude", "noise"),
    ),
    "evaluate": Question(
        "How close are these times to the truth?",
        "Needs a column of true times, or of measured melatonin onsets, in the sample sheet.",
        ("estimates", "time", "onset", "subject", "align"),
        ("subject",),
    ),
    "inspect": Question("Read the data", "", ("data", "samples", "scale", "samples_in", "time")),
}
# The others need an earlier answer.
OF_DATA = ("predict", "rhythms", "assess", "correct", "order", "refine", "train", "panel", "compare")


@dataclass(frozen=True)
class Step:
    """A follow-up that a result page offers: another verb, which takes these results as one of its options."""

    title: str
    verb: str
    option: str  # which takes the earlier results
    of_new_data: bool = False
    needs_sheet: bool = False
    answers: dict[str, str] = field(default_factory=dict)


_NEW_SAMPLES = Step("Time new samples with this model", "predict", "model", of_new_data=True)
_ACCURACY = Step(QUESTIONS["evaluate"].title, "evaluate", "estimates", needs_sheet=True)
_CORRECT = Step("What differs between groups, with these times taken out?", "correct", "estimates", needs_sheet=True)
NEXT_STEPS = {
    "train": [_NEW_SAMPLES, Step(QUESTIONS["panel"].title, "panel", "model")],
    "panel": [_NEW_SAMPLES],
    "refine": [_NEW_SAMPLES, _CORRECT],
    "predict": [
        _NEW_SAMPLES,
        _ACCURACY,
        _CORRECT,
        Step("Which genes cycle along these times?", "rhythms", "estimates", answers={"time": ""}),
    ],
    "correct": [Step(QUESTIONS["annotate"].title, "annotate", "results", answers={"which": "level"})],
    "order": [
        Step("Which genes cycle along this order?", "rhythms", "ordering", answers={"time": ""}),
        replace(_ACCURACY, answers={"align": "True"}),  # its origin may be arbitrary
        _CORRECT,
    ],
    "rhythms": [Step(QUESTIONS[verb].title, verb, "results") for verb in ("annotate", "overlap", "plan")],
}
