"""A tool as a model is told of it. A tool is a struct of its arguments, with a `name` and a docstring."""

from typing import Any

from msgspec import Struct

from gatepost.agents.prompt import schema


class Described(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


def described(tool: Any) -> Described:
    parameters = schema(tool) or {}
    del parameters["title"]
    return Described(tool.name, parameters.pop("description"), parameters)
