"""A verb's declared options as the parameters of a command."""

import inspect
from collections.abc import Sequence
from dataclasses import MISSING
from typing import Annotated, Any, Literal, get_origin

from cyclopts import Group, Parameter

from tissuetime.core.options import Declared
from tissuetime.core.spelling import COMMAND, spell_template, spelling_as


def signature_of(declared: Sequence[Declared]) -> inspect.Signature:
    """The function signature from which Cyclopts builds a command. Only the first option is positional."""
    sections = dict.fromkeys(each.section for each in declared)
    groups = {name: Group(name or "Options", sort_key=place) for place, name in enumerate(sections, 1)}
    parameters = [_parameter(declared[0], Group("Input", sort_key=0), positional=True)]
    parameters += [_parameter(each, groups[each.section], positional=False) for each in declared[1:]]
    return inspect.Signature(parameters)


def _parameter(declared: Declared, group: Group, positional: bool) -> inspect.Parameter:
    kind = _type(declared)
    default = declared.command_default
    about = Parameter(
        name=None if positional else declared.flag,
        help=_help(declared),
        group=group,
        negative="--no-" + declared.flag.removeprefix("--") if default is True else (),
        consume_multiple=get_origin(kind) is list,
        show_default=default not in (None, (), False, MISSING) or (default == 0 and kind is not bool),
    )
    if default in (None, ()):
        kind, default = kind | None, None
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.POSITIONAL_ONLY if positional else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if default is MISSING else default,
        annotation=Annotated[kind, about],
    )


def _help(declared: Declared) -> str:
    with spelling_as(COMMAND):
        return spell_template(declared.option.help)


def _type(declared: Declared) -> Any:
    literal: Any = Literal
    several: Any = list
    if declared.choices:
        item = literal[declared.choices]
    else:
        item = declared.option.typed_as or (declared.item_kind if declared.takes_several else declared.kind)
    return several[item] if declared.takes_several else item
