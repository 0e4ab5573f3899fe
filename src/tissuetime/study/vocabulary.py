"""What the name of a column or a group suggests. All such words stand here, and a name only ever proposes."""

import re
from typing import Literal, TypeAlias

from tissuetime.io.tables.cells import simplified

Kind: TypeAlias = Literal["time", "day", "subject", "animal", "group", "tissue", "batch", "replicate", "other"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A name is about its last word, before any preposition: `tmt_plex` is a batch, and `age_at_study` an age.
_HEAD_WORDS: dict[Kind, frozenset[str]] = {
    "subject": _set("subject patient participant donor person individual volunteer"),
    "animal": _set("mouse animal rat"),  # whose numbers often start again at each time
    "group": _set("group genotype condition treatment diet"),
    "tissue": _set("tissue organ"),
    "batch": _set(
        "batch plate plex tmt itraq run lane flowcell chip slide gel operator technician site centre center instrument "
        "machine sequencer kit lot extraction experiment prep session"
    ),
    "replicate": _set("replicate rep"),
    "other": _set(
        "timestamp datetime "
        "time timeh timepoint hour hours day days date phase zt dlmo age sex bmi pmi rin weight bodyweight dose parity "
        "losses cohort study visit sample id diagnosis strain cage litter order"
    ),
}
_NUMBERED = _set("cohort study strain cage litter id")  # numbers under these are labels too
_SUFFIXES = _set("id no nr num number code index name")
_PREPOSITIONS = _set("at in of on per since from to after before")

# A column of sampling times has one of the first words, and no word but these and a unit: `ischemic_time` is not one.
_TIME_WORDS = _set("time times timeh timepoint timestamp datetime hour hours zt ct tod phase")
_DAY_WORDS = _set("lh lhday day reportedday")
_TIME_QUALIFIERS = _set(
    "point of the day in collection collected sampling sample harvest draw sacrifice death clock local true zeitgeber "
    "circadian dlmo melatonin reported booked"
)
_PARTS_OF_THE_DAY = _set(
    "light lights dark night daytime am pm ampm dawn dusk morning noon midday afternoon evening midnight sleep asleep "
    "wake awake meal feeding fed fasted fasting phase photoperiod period zt ct"
)
_UNITS = {
    "s": _set("s sec secs second seconds"),
    "m": _set("min mins minute minutes"),
    "h": _set("h hr hrs hour hours hpf hpi"),
    "d": _set("d day days lh dpc dpf dpi dpo"),
    "w": _set("wk wks week weeks"),
}
_UNIT_WORDS = frozenset().union(*_UNITS.values(), _set("g kg mg y years rad"))

_ANNOTATION_NAMES = _set(
    "length genelength start end chr chromosome entrez entrezid entrezgeneid geneid id basemean log2foldchange lfcse "
    "stat padj aveexpr logcpm average mean total"
)
_ANNOTATION = re.compile(r"(?i)\b(mw|kda|mass|score|coverage|peptides|psms|[pq][ .-]?val(ue)?|fdr|log2?fc|fold)\b")

_CONTROL_WORDS = _set(
    "control controls ctrl ctl ctr con healthy normal wt wild wildtype vehicle veh dmso pbs saline sham mock placebo "
    "untreated none baseline standard std regular chow nc ncd lfd low lean adlib young flox littermate "
    "fertile pre before"
)
_CASE_WORDS = _set(
    "ko dko cko knockout kd knockdown null mutant mut case patient patients disease treated high hfd obese old aged "
    "tumor tumour cancer infertile post after"
)


def words_of(name: str) -> list[str]:
    """In lower case, split at punctuation, digits and inner capitals."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _head_word(name: str) -> str:
    words = words_of(name)
    words = words[: next((place for place, word in enumerate(words) if place and word in _PREPOSITIONS), None)]
    while len(words) > 1 and words[-1] in _SUFFIXES | _UNIT_WORDS | {"date"}:
        words.pop()
    if words[-2:] in (["flow", "cell"], ["tmt", "set"]):
        return "batch"
    return re.sub(r"(?<=\w{5})id$", "", words[-1]) if words else ""


def kind_of(name: str) -> Kind | None:
    """What a column's name says that it holds. None for a name that could be a feature's."""
    words = set(words_of(name))
    if words & _TIME_WORDS and words <= _TIME_WORDS | _TIME_QUALIFIERS | _UNIT_WORDS:
        return "time"
    if words & _DAY_WORDS and words <= _DAY_WORDS | _TIME_QUALIFIERS:
        return "day"
    head = _head_word(name)
    if unit_in(name) and head not in _HEAD_WORDS["other"]:  # `study_day` and `treatment_days` count time
        return "other" if mentions_samples(name) else None
    return next((kind for kind, heads in _HEAD_WORDS.items() if head in heads), None)


def names_labels(name: str) -> bool:
    """Whether numbers in such a column are labels: batches 1, 2 and 3, say."""
    if unit_in(name):
        return False
    return kind_of(name) in ("subject", "animal", "group", "tissue", "batch") or (
        _head_word(name) in _NUMBERED or words_of(name)[-1:] == ["id"]
    )


def mentions_batch(name: str) -> bool:
    """Whether a column of labels with this name, such as `plate` or `extraction_date`, holds batches."""
    return kind_of(name) == "batch" or (
        kind_of(name) in (None, "other") and not _HEAD_WORDS["batch"].isdisjoint(words_of(name))
    )


def mentions_samples(name: str) -> bool:
    """Whether a short name has any word that describes samples. `Tissue factor` has, so this proves nothing."""
    words = set(words_of(name))
    known = _DAY_WORDS.union(*(heads for kind, heads in _HEAD_WORDS.items() if kind != "batch"), ("batch", "plate"))
    return len(words) <= 4 and bool(words & known) and not re.search(r"\d", name)


def describes_samples(name: str) -> bool:
    """Whether a column of numbers with this name describes samples, whatever its values. `LH` may be the hormone."""
    return mentions_samples(name) and kind_of(name) is not None and simplified(name) != "lh"


def names_times(name: str) -> bool:
    """Whether a heading is such as `Time (h)`, and not a sample's name such as `ZT4` or a gene's such as `CT55`."""
    return mentions_samples(name) and kind_of(name) == "time"


def names_onsets(name: str) -> bool:
    """Whether a column is named like the time of melatonin onset, and not like hours since it."""
    words = set(words_of(name))
    return bool(words & _set("dlmo onset melatonin")) and not words & _set("phase since after from post relative")


def is_instruments_log(name: str) -> bool:
    """Whether a column beside a plate's wells is such as the temperature or the number of the reading."""
    return words_of(name)[:1] in (["temp"], ["temperature"], ["cycle"], ["read"], ["humidity"])


def names_samples(name: str) -> bool:
    """Whether such a column says which sample a row is, and not when or how it was taken."""
    return kind_of(name) in ("subject", "animal") or bool(re.search(r"(?i)id\b|sample", name))


def is_annotation(name: str) -> bool:
    """Whether a column beside the samples' describes the features."""
    return is_annotation_name(name) or bool(_ANNOTATION.search(name))


def is_annotation_name(name: str) -> bool:
    """The same, judged by the whole name alone."""
    return simplified(name) in _ANNOTATION_NAMES


def unit_in(name: str) -> str:
    """The unit of time that a heading ends in, as s, m, h, d or w; or nothing. A time of day is not in days."""
    words = words_of(name)
    if not words or words[-2:-1] in (["of"], ["the"]) or ":" in name:
        return ""
    return next((unit for unit, spellings in _UNITS.items() if words[-1] in spellings), "")


def unit_on_a_cycle(name: str) -> str:
    """The unit of a column of times: the heading's last word, or else a plural, as in `days_in_DD`; or nothing."""
    plurals = [word for word in words_of(name) if word.endswith("s") and len(word) > 2]
    named = [unit for unit, spellings in _UNITS.items() if not spellings.isdisjoint(plurals)]
    return named[0] if len(named) == 1 and not unit_in(name) and ":" not in name else unit_in(name)


def unit_on_a_line(name: str) -> str:
    """The one unit of time that any word of a heading gives, as in `days_after_trigger`; or nothing."""
    named = [unit for unit, spellings in _UNITS.items() if not spellings.isdisjoint(words_of(name))]
    return named[0] if len(named) == 1 else ""


def names_part_of_the_day(name: str) -> bool:
    """Whether a column's name is such as `lights_on` or `feeding`."""
    return not _PARTS_OF_THE_DAY.isdisjoint(words_of(name))


def is_part_of_the_day(label: str) -> bool:
    """Whether a label is such as `light`, `AM`, `ZT4` or `08:00`."""
    return names_part_of_the_day(label) or bool(re.fullmatch(r"(?i)day|l|d|\d\d?:\d\d.*|\d+ ?h", label))


def control_score(label: str) -> int:
    """How much a group's name is like a control's: `WT_chow` scores 2, `KO_chow` 0, and `high fat` -1."""
    words = words_of(label)
    scores = [(word in _CONTROL_WORDS) - (word in _CASE_WORDS) for word in words]
    negated = [before in ("non", "no", "not") for before in ["", *words]]
    return sum(-score if is_negated else score for score, is_negated in zip(scores, negated, strict=False))
