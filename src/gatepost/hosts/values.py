"""Reading and building JSON whose shape is a host's to decide."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

Json = dict[str, Any]
T = TypeVar("T")


def decode(data: bytes, kind: type[T]) -> T:
    """Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(_well_formed(data), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None


def _well_formed(data: bytes) -> str:
    """JavaScript cuts strings inside a surrogate pair, and writes the half as U+FFFD when it uses one."""
    text = json.dumps(json.loads(data.decode("utf-8-sig", "replace")), ensure_ascii=False)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def find(value: object, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def member(kind: type[T], value: object, *keys: str) -> T:
    """What lies under these keys if it is of that kind, and else the kind's empty value."""
    found = find(value, *keys)
    return found if isinstance(found, kind) else kind()


def filled(**fields: object) -> Json:
    """A reply without its empty fields, which some hosts take for faults."""
    return {name: value for name, value in fields.items() if value}


def merged(base: Json, over: Json) -> Json:
    both = (key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict))
    return base | over | {key: merged(base[key], over[key]) for key in both}
