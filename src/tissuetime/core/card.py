"""What a model says about itself."""

import msgspec


class Card(msgspec.Struct, frozen=True):
    """A model card: who made the model and from what data, its time origin, held-out accuracy and limits."""

    title: str = ""
    author: str = ""
    time_zero: str = ""
    unit: str = ""  # of time on a line, in the plural; empty where it is not known
    training_data: str = ""
    credit: str = ""
    held_out: dict[str, dict[str, float]] = {}  # what was held out, and the figures on it
    limits: list[str] = []
