"""The fields of an operation's form."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from msgspec import NODEFAULT, Struct

from gatepost.operations import Operation, Parameter

_KINDS = {bool: "flag", int: "number", float: "number"}


class Field(Struct, frozen=True):
    """One parameter of an operation, as a form shows it."""

    name: str
    help: str
    kind: str  # how the script reads it: text, number, flag or list
    choices: tuple[str, ...]
    required: bool
    value: str


def fields(operation: Operation, given: Mapping[str, str]) -> list[Field]:
    return [_field(parameter, given) for parameter in operation.parameters]


def _field(parameter: Parameter, given: Mapping[str, str]) -> Field:
    name = parameter.name.rstrip("_")
    kind = "list" if parameter.many else _KINDS.get(parameter.item, "text")
    required = parameter.default is NODEFAULT
    return Field(
        name, parameter.help, kind, _choices(parameter.item), required, given.get(name, "")
    )


def _choices(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return get_args(kind)
    return tuple(member.value for member in kind) if issubclass(kind, Enum) else ()
