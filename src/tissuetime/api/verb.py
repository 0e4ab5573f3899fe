"""From a verb's options and its body to the function that users call."""

import difflib
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from tissuetime.api import VERBS
from tissuetime.api.options import Computing
from tissuetime.core.errors import InputError, listing
from tissuetime.core.options import Declared, Options, declarations
from tissuetime.core.parallel import on_cluster
from tissuetime.core.record import Run
from tissuetime.core.spelling import PYTHON, flag_of, spell_template, spelling_as

Parameters = ParamSpec("Parameters")
Chosen = TypeVar("Chosen", bound=Options)
Returned = TypeVar("Returned")


class KeywordError(InputError, TypeError):
    """A call that does not fit the verb's options."""


@dataclass(frozen=True)
class Verb:
    """What an interface needs in order to offer a verb."""

    name: str
    options: type[Options]
    always_saves: bool  # or else the command writes files only with --out


def verb(
    options: Callable[Parameters, Chosen], always_saves: bool = True
) -> Callable[[Callable[[Chosen, Run], Returned]], Callable[Parameters, Returned]]:
    """Turn `body(options, run)` into a function that takes the options' fields, checks them, and documents them."""
    options_class = cast(type, options)
    declared = declarations(options_class)

    def make(body: Callable[[Chosen, Run], Returned]) -> Callable[Parameters, Returned]:
        name = body.__name__
        signature = _signature(declared, inspect.signature(body).return_annotation)

        def function(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            _check_call(name, signature, arguments, keywords)
            chosen = options(*arguments, **keywords)
            recorded = {
                each.name: _as_recorded(getattr(chosen, each.name)) for each in declared if each.option.recorded
            }
            with on_cluster(chosen.cluster if isinstance(chosen, Computing) else None):
                return body(chosen, Run(name, recorded))

        vars(function).update(__signature__=signature, verb=Verb(name, options_class, always_saves))
        function.__name__ = function.__qualname__ = name
        function.__module__ = body.__module__
        function.__doc__ = _docstring(name, declared, inspect.getdoc(body) or "")
        return function

    return make


def _signature(declared: Sequence[Declared], returns: Any) -> inspect.Signature:
    parameters = [
        inspect.Parameter(
            each.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD if each.positional else inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if each.default is MISSING else each.default,
        )
        for each in declared
    ]
    return inspect.Signature(parameters, return_annotation=returns)


def _check_call(name: str, signature: inspect.Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    for keyword in keywords:
        if keyword not in signature.parameters:
            close = [name for name in signature.parameters if flag_of(name) == flag_of(keyword)]
            close += difflib.get_close_matches(keyword, signature.parameters, 1)
            fix = f"Did you mean '{close[0]}'?" if close else f"help(tt.{name}) lists its options."
            raise KeywordError(f"{name} has no option '{keyword}'. {fix}")
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise KeywordError(f"{name}: {error}. help(tt.{name}) lists its options.") from None


def _docstring(name: str, declared: Sequence[Declared], returns: str) -> str:
    lines = [VERBS[name], "", "Parameters", "----------"]
    for each in declared:
        lines.append(f"{each.name} : {_type_in_words(each)}")
        lines += textwrap.wrap(_python_help(each), 100, initial_indent="    ", subsequent_indent="    ")
    return "\n".join([*lines, "", "Returns", "-------", returns])


def _python_help(declared: Declared) -> str:
    with spelling_as(PYTHON):  # a verb may first be imported by the command or the page
        return spell_template(declared.option.help)


def _type_in_words(declared: Declared) -> str:
    if declared.choices:
        kind = "{" + listing(map(repr, declared.choices), 20) + "}"
    elif declared.takes_pairs:
        kind = "pair of str"
    else:
        kind = declared.option.python_type or declared.item_kind.__name__
    if declared.takes_several:
        kind += ", or a list of them"
    elif declared.kind is not declared.item_kind:
        kind = f"pair of {kind}"
    if declared.default is MISSING:
        return kind
    return f"{kind}, optional" if declared.default in (None, ()) else f"{kind}, default {declared.default!r}"


def _as_recorded(value: Any) -> Any:
    """An object in memory is recorded by its type; its checksum is among the run's inputs."""
    if isinstance(value, list | tuple):
        return [_as_recorded(inner) for inner in value]
    return value if value is None or isinstance(value, str | int | float | Path) else f"<{type(value).__name__}>"
