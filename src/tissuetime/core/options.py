"""Options, declared once. The Python functions, their help and the command are all made from these declarations.

An option is a field of an `Options` dataclass, annotated with its type and an `Option`:

    period: Annotated[float, Option("The cycle's length in hours.", within=POSITIVE)] = 24
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin, get_type_hints

from tissuetime.core.errors import InputError, about, listing, require
from tissuetime.core.method import Method
from tissuetime.core.spelling import flag_of, spell


@dataclass(frozen=True)
class Range:
    """The numbers that an option accepts. It supports `in`, and prints as words for error messages."""

    least: float
    most: float
    open: bool = False  # the ends themselves are not allowed

    def __contains__(self, number: float) -> bool:
        return self.least < number < self.most if self.open else self.least <= number <= self.most

    def __str__(self) -> str:
        if self.open:
            return f"above {self.least:,.10g} and below {self.most:,.10g}"
        return f"from {self.least:,.10g} to {self.most:,.10g}"


POSITIVE = Range(1e-6, 1e6)  # wide enough for any real quantity, and narrow enough that no square overflows
SHARE = Range(0, 1)


@dataclass(frozen=True, eq=False)
class Option:
    """The annotation that declares an option: its help text, its valid values and how the interfaces take it."""

    help: str  # it names other options as $scale
    within: Range | None = None
    typed_as: Any = None  # what a command line gives, where Python also takes objects such as DataFrames
    python_type: str = ""  # those objects in words, for the docstring
    names_columns: bool = False  # of the sample sheet
    or_value: bool = False  # one value for all samples may stand in place of a column
    built_in: tuple[str, ...] = ()  # names that may stand in place of a file
    results_with: str = ""  # an earlier run's results will do, if they hold one of these files, parted by spaces
    uses_network: bool = False
    methods: Mapping[str, Method] | None = None  # the choices, for an option that names a method
    command_default: int | None = None  # where the command's differs from Python's
    recorded: bool = True  # false for inputs, which have checksums, and for what cannot change a result

    def takes(self, results: Path) -> bool:
        """Whether a folder of results will do."""
        return any((results / name).is_file() for name in self.results_with.split())


@dataclass(frozen=True)
class Declared:
    """An option together with the name, type, default and help section of its dataclass field."""

    name: str
    option: Option
    type: Any
    default: Any  # MISSING if it is required
    positional: bool
    section: str

    @property
    def flag(self) -> str:
        """The option's name on the command line, such as `--panel-size`."""
        return flag_of(self.name)

    @property
    def command_default(self) -> Any:
        """The default on the command line and on the page."""
        return self.option.command_default or self.default

    @property
    def optional(self) -> bool:
        """Whether the option's type accepts None."""
        return NoneType in _alternatives(self.type)

    @property
    def kind(self) -> Any:
        """The type without its None; Any where several types will do."""
        kinds = [kind for kind in _alternatives(self.type) if kind is not NoneType]
        return kinds[0] if len(kinds) == 1 else Any

    @property
    def takes_several(self) -> bool:
        """Whether the option takes a sequence of any number of values."""
        return get_origin(self.kind) is Sequence

    @property
    def takes_pairs(self) -> bool:
        """Whether each of its several values is a pair."""
        return self.takes_several and get_origin(self.item_kind) is tuple

    @property
    def item_kind(self) -> Any:
        """The type of one value: the element type of a sequence or tuple, and otherwise `kind`."""
        return get_args(self.kind)[0] if self.takes_several or get_origin(self.kind) is tuple else self.kind

    @property
    def choices(self) -> tuple[str, ...]:
        """The method names or literal values that the option is limited to; empty if it has no such list."""
        if self.option.methods:
            return tuple(self.option.methods)
        return get_args(self.item_kind) if get_origin(self.item_kind) is Literal else ()

    def checked(self, value: Any) -> Any:
        """The value as the verb uses it: plain numbers, and a tuple where several are taken."""
        if value is None and self.takes_several:
            return ()
        if value is None:
            require(self.optional, f"{spell(self.name)} needs a value.")
            return None
        if self.takes_pairs:
            alone = not isinstance(value, Sequence) or any(isinstance(item, str) for item in value)
            return tuple(map(self._checked_pair, [value] if alone else value))
        if self.takes_several:
            alone = isinstance(value, str | Path | Mapping) or not isinstance(value, Iterable) or _is_table(value)
            return tuple(self._checked_item(item, self.item_kind) for item in ([value] if alone else value))
        if get_origin(self.kind) is tuple:
            return self._checked_pair(value)
        return self._checked_item(value, self.item_kind)

    def _checked_pair(self, value: Any) -> Any:
        kinds = get_args(self.item_kind if self.takes_pairs else self.kind)
        is_pair = isinstance(value, Sequence) and not isinstance(value, str) and len(value) == len(kinds)
        require(is_pair, f"{spell(self.name)} takes {len(kinds)} values.")
        return tuple(map(self._checked_item, value, kinds))

    def _checked_item(self, value: Any, kind: Any) -> Any:
        given = type(value).__name__
        if self.choices:
            if not (isinstance(value, str) and value in self.choices):
                raise InputError(f"{spell(self.name)} cannot be '{value}'. Choose from {listing(self.choices, 20)}.")
        elif kind is bool:
            require(given.startswith("bool"), f"{spell(self.name)} is True or False, not a {given}.")
            return bool(value)
        elif kind in (int, float):
            return self._checked_number(value, kind)
        elif kind is str and not isinstance(value, str):
            fix = (
                (f" Put the values in the sheet, and give that as {spell('samples')}.")
                if self.option.names_columns
                else ""
            )
            what = "a column's name" if self.option.names_columns else "text"
            raise InputError(f"{spell(self.name)} takes {what}, not a {given}.{fix}")
        return value

    def _checked_number(self, value: Any, kind: type) -> Any:
        wanted, words = (Integral, "a whole number") if kind is int else (Real, "a number")
        require(
            isinstance(value, wanted) and not isinstance(value, bool),
            f"{spell(self.name)} takes {words}, not {value!r}.",
        )
        allowed = self.option.within or Range(-math.inf, math.inf, open=True)
        require(value in allowed, f"{spell(self.name)} must be {allowed}, not {value}.")
        return kind(value)


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_table(value: object) -> bool:
    """A DataFrame or an AnnData, which is one input although it can be iterated."""
    return len(getattr(value, "shape", ())) == 2


@dataclass(frozen=True, eq=False)
class Options:
    """The base class for a set of options, which checks its fields against their declarations when it is made."""

    section: ClassVar[str] = ""  # a heading in the help, for options that many verbs share

    def __post_init__(self) -> None:
        for declared in self.declared:
            with about(declared.name):
                object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))
        self._check_method_options()
        for base in reversed(type(self).__mro__):
            if "check" in vars(base):
                vars(base)["check"](self)

    @property
    def declared(self) -> "tuple[Declared, ...]":
        """The declaration of each of this object's fields, with the positional ones first."""
        own_class: type = type(self)
        return declarations(own_class)

    def check(self) -> None:
        """Refuse options that contradict each other. Each class checks its own; all of their checks are run."""

    def _check_method_options(self) -> None:
        everything = {declared.name: declared for declared in self.declared}
        if "method" not in everything:
            return
        methods = everything["method"].option.methods or {}
        chosen = getattr(self, "method")  # noqa: B009 (only some subclasses have it)
        for name, declared in everything.items():
            takers = [method.name for method in methods.values() if name in method.options]
            if takers and chosen not in takers and getattr(self, name) != declared.default:
                raise InputError(
                    f"{spell(name)} is for {' or '.join(spell('method', taker) for taker in takers)}; {chosen} does "
                    "not take it.",
                    option=name,
                )

    @classmethod
    def within(cls, options: "Options") -> Self:
        """This class's part of a larger set of options."""
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})

    @property
    def columns(self) -> tuple[str, ...]:
        """The sheet's columns that the options name."""
        named: list[str] = []
        for declared in self.declared:
            value = getattr(self, declared.name)
            if declared.option.names_columns and value:
                named += value if isinstance(value, list | tuple) else [str(value)]
        return tuple(named)


@cache
def declarations(options: type) -> tuple[Declared, ...]:
    """The options that a class declares: the positional ones, then the verb's own, then the shared sections."""
    hints = get_type_hints(options, include_extras=True)
    found = []
    for field in fields(options):
        annotation, option = get_args(hints[field.name])
        owner = next(
            base
            for base in reversed(options.__mro__)
            if hasattr(base, "__dataclass_fields__") and field.name in base.__dataclass_fields__
        )
        section = vars(owner).get("section", "")
        found.append(Declared(field.name, option, annotation, field.default, not field.kw_only, section))
    return tuple(sorted(found, key=lambda declared: (not declared.positional, bool(declared.section))))
