"""What is known about a method besides its mathematics."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method's name, description, citations and own options.

    Each method package adds the function that fits, and what that needs. Nothing else tests a method's name.
    """

    name: str  # as --method takes it, and as model files store it
    description: str  # for the report's methods paragraph
    citations: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # those of the verb's options that only some of its methods take
