"""The fields of an operation's form."""

from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from msgspec import NODEFAULT, Struct

from gatepost.operations import Operation, Parameter


class Field(Struct, frozen=True):
    name: str
    help: str
    kind: str  # how the script reads it: text, number, flag or list
    choices: tuple[str, ...]
    required: bool
    value: str


def fields(operation: Operation, given: Mapping[str, str]) -> list[Field]:
    return [_field(it, given) for it in operation.parameters]


def _field(parameter: Parameter, given: Mapping[str, str]) -> Field:
    kind, name = parameter.type, parameter.name.rstrip("_")
    if get_origin(kind) in (UnionType, Union):
        (kind,) = (it for it in get_args(kind) if it is not NoneType)
    many = get_origin(kind) is tuple
    read = "list" if many else {bool: "flag", int: "number", float: "number"}.get(kind, "text")
    choices = _choices(get_args(kind)[0] if many else kind)
    return Field(name, parameter.help, read, choices, parameter.default is NODEFAULT, given.get(name, ""))


def _choices(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return get_args(kind)
    return tuple(it.value for it in kind) if issubclass(kind, Enum) else ()
