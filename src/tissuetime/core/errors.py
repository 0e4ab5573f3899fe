"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

OUT_OF_MEMORY = "There is not enough memory for this input. Split it, or keep fewer features."


class InputError(ValueError):
    """Bad or ambiguous input. The message names the cause and the fix.

    `option` is the keyword of the option to change, such as "scale", or None where the fault lies in no one option.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


def require(holds: object, message: str, option: str | None = None) -> None:
    """Raise an InputError unless the condition holds."""
    if not holds:
        raise InputError(message, option)


@contextmanager
def about(option: str) -> Iterator[None]:
    """A context in which an option's value is used, so that errors which name no other option are about it."""
    try:
        yield
    except InputError as error:
        error.option = error.option or option
        raise


def listing(names: Iterable[object], most: int = 6) -> str:
    """A few names for a message, and how many more there are."""
    everything = [str(name) for name in names]
    more = f" and {len(everything) - most:,} more" if len(everything) > most else ""
    return ", ".join(name[:60] for name in everything[:most]) + more
