"""What the surfaces that take JSON have in common: the operations on offer, their input, and their errors."""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, get_args, get_type_hints

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from gatepost import operations
from gatepost.core.calls import own_commands
from gatepost.core.error import Exit, GatepostError
from gatepost.operations import Operation, Parameter, Range

AS_AGENT = "gatepost.agent"  # set in the scope of a request that did not bring the operator's token


@cache
def offered() -> dict[str, Operation]:
    return {it.name: it for it in operations.everything() if not it.local}


def path_of(operation: Operation) -> str:
    return "/api/" + operation.name.replace(" ", "/")


def identifier(operation: Operation) -> str:
    return own_commands.identifier(operation.name)


def results_of(operation: Operation) -> tuple[type[Struct], ...]:
    """The kinds of result that it may have."""
    result = get_type_hints(operation.function)["return"]
    return get_args(result) if isinstance(result, UnionType) else (result,)


@cache
def input_of(operation: Operation, *more: tuple[str, Any, Any]) -> type[Struct]:
    fields = [
        (it.name, Annotated[it.type, _described(it)], it.default) for it in operation.parameters
    ]
    return msgspec.defstruct(
        identifier(operation),
        [*fields, *more],
        kw_only=True,
        forbid_unknown_fields=True,
        rename=lambda name: name.rstrip("_"),
    )


def _described(parameter: Parameter) -> msgspec.Meta:
    bounds = zip(("minimum", "maximum"), astuple(parameter.range), astuple(Range()), strict=True)
    stated = {word: bound for word, bound, widest in bounds if bound != widest}
    return msgspec.Meta(description=parameter.help, extra_json_schema=stated)


def arguments_for(
    operation: Operation, given: Mapping[str, object], *, strict: bool
) -> dict[str, object]:
    try:
        parsed = msgspec.convert(given, input_of(operation), strict=strict)
    except msgspec.ValidationError as error:
        raise misuse(operation, f"{error}.") from None
    except UnicodeEncodeError:
        raise misuse(operation, "An argument is not valid Unicode.") from None
    arguments = {it.name: getattr(parsed, it.name) for it in operation.parameters}
    for name, value in arguments.items():
        if any("\0" in str(it) for it in (value if isinstance(value, tuple) else [value])):
            raise misuse(operation, f"`{name}` holds a NUL character.")
    return arguments


def misuse(operation: Operation, message: str) -> GatepostError:
    return GatepostError("usage", message, f"gatepost {operation.name} --help", Exit.USAGE)
