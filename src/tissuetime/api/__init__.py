"""The verbs. Each module declares a verb's options, then reads, prepares, calls a method and returns a result.

Only each verb's first line stands here, so that the command can list them without importing any.
"""

VERBS = {
    "demo": "Run every verb on simulated samples, offline.",
    "inspect": "Show what was understood from a file, and what to run next.",
    "predict": "Time samples with a bundled or trained model.",
    "train": "Build a clock from timed samples, and validate it.",
    "panel": "Cut a clock to the best few genes for qPCR or NanoString, and say what error to expect.",
    "order": "Put untimed samples on a cycle, and say whether the data show one.",
    "refine": "Turn unreliable reported times on a line into continuous ones.",
    "rhythms": "Find rhythmic features, and how groups differ.",
    "correct": "Compare groups' levels with time taken out, whether or not it was recorded.",
    "plan": "Say how many times and replicates a study needs.",
    "assess": "Say whether the clock runs, how it differs between groups, and which labels look wrong.",
    "annotate": "Find enriched gene sets, hub features and their drugs.",
    "overlap": "Compare several runs of rhythms: the features that they share, and their peaks.",
    "evaluate": "Measure estimates against known times.",
    "compare": "Compare clock methods on the same folds, or on outside test sets.",
    "models": "Show each bundled model's card, or the card of a model file.",
}
