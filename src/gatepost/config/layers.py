"""Reading config files, and laying one over another."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gatepost.config import Policy
from gatepost.config.organisation import organisations
from gatepost.config.roles import ROLES
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import edit_command, nearest

MAX_BYTES = 1024 * 1024
MAX_NUMBER = 9_000_000_000


class Layer(Struct, frozen=True):
    origin: str  # how a message names the file
    content: bytes
    repair: str  # the command that puts a mistake in it right


def file_layer(path: Path) -> Layer:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        content = b""
    return Layer(str(path), content, edit_command(path))


def load(layers: Iterable[Layer]) -> Policy:
    """Organisations come first. Later layers win by setting; a check or a role is replaced whole, and rules add up."""
    merged: dict[str, dict[str, Any]] = {}
    policy = Policy()
    for layer in (*(file_layer(it.policy_file) for it in organisations()), *layers):
        if not layer.content:
            continue
        for name, table in _tables(layer).items():
            earlier = merged.get(name, {})
            if name == "rules":
                table = {key: [*earlier.get(key, ()), *patterns] for key, patterns in table.items()}
            merged[name] = table if name == "on_error" else earlier | table
        policy = _convert(merged, layer)
    return policy


def _tables(layer: Layer) -> dict[str, dict[str, Any]]:
    if len(layer.content) > MAX_BYTES:
        raise _invalid(layer, "It is larger than 1 MB.")
    try:
        tables = tomllib.loads(layer.content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _invalid(layer, "It is not saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise _invalid(layer, f"{error}.") from None
    except RecursionError:
        raise _invalid(layer, "It is nested too deeply.") from None
    if isinstance(checks := tables.get("checks"), dict):
        tables["checks"] = {
            name: {"run": it} if isinstance(it, str) else it for name, it in checks.items()
        }
    policy = _convert(tables, layer)
    for role in policy.roles.keys() - {*ROLES, policy.on_error.role}:
        raise _invalid(layer, f"There is no role `{role}`. {nearest(role, ROLES)}")
    return {name: _usable(table, layer, name) for name, table in tables.items()}


def _usable(value: Any, layer: Layer, key: str) -> Any:
    """A value as a command line or a timer can take it."""
    match value:
        case dict():
            return {
                _usable(name, layer, key): _usable(it, layer, f"{key}.{name}")
                for name, it in value.items()
            }
        case list():
            return [_usable(it, layer, key) for it in value]
        case str() if "\0" in value:
            raise _invalid(layer, f"`{key}` holds a NUL character.")
        case int() | float() if value > MAX_NUMBER:
            return MAX_NUMBER
    return value


def _convert(tables: dict[str, Any], layer: Layer) -> Policy:
    try:
        return msgspec.convert(tables, Policy)
    except msgspec.ValidationError as error:
        raise _invalid(layer, _explain(str(error))) from None


def _explain(complaint: str) -> str:
    problem, _, path = complaint.partition(" - at `$")
    path = path.rstrip("`").lstrip(".")
    where = f" in `{path.replace('[...]', '.*')}`" if path else ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return f"Unknown key `{unknown[1]}`{where}. {nearest(unknown[1], _keys_at(path))}"
    return f"{problem}{where}."


def _keys_at(path: str) -> list[str]:
    """Return the keys of the table at a path as msgspec writes it, such as `roles[...]`."""
    from msgspec import inspect

    node: Any = inspect.type_info(Policy)
    for step in re.findall(r"\[[^]]*]|[^.[]+", path):
        if step.startswith("["):
            node = getattr(node, "value_type", None) or node.item_type
        else:
            node = next(field.type for field in node.fields if field.encode_name == step)
        if isinstance(node, inspect.Metadata):
            node = node.type
    return [field.encode_name for field in node.fields]


def _invalid(layer: Layer, why: str) -> GatepostError:
    return GatepostError(
        "bad-config", f"{layer.origin} is not valid. {why}", layer.repair, Exit.USAGE
    )
