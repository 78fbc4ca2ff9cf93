"""What each role must hand in.

A result that fits says what a helper claims, and authorises nothing.
"""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from gatepost.core.error import GatepostError
from gatepost.core.staffing import Role
from gatepost.core.text import headline
from gatepost.system import secrets

MOST_CHARACTERS = 64_000
_OPENING = re.compile(r"^[ \t]*(?=\{)", re.MULTILINE)
_TRIED = 20

Text = Annotated[str, Meta(pattern=r"\S")]
Some = Annotated[tuple[Text, ...], Meta(min_length=1)]


class Contract(Struct, frozen=True, forbid_unknown_fields=True):
    summary: Text


class Scouted(Contract, frozen=True):
    findings: tuple[Text, ...] = ()


class Researched(Contract, frozen=True):
    sources: Some


class CheckerResult(Contract, frozen=True):
    verdict: Literal["pass", "fail"]
    checks: Some


class WorkerResult(Contract, frozen=True):
    status: Literal["done", "blocked"]
    changed: tuple[Text, ...] = ()


CONTRACTS: dict[Role, type[Contract]] = {
    Role.SCOUT: Scouted,
    Role.RESEARCHER: Researched,
    Role.VERIFIER: CheckerResult,
    Role.WORKER: WorkerResult,
    Role.SMART_WORKER: WorkerResult,
}


class Broken(GatepostError):
    def __init__(self, role: Role, fault: str) -> None:
        message = (
            f"The result breaks the {role}'s contract: {headline(secrets.redact(fault), 300)}."
        )
        super().__init__("broken-contract", message, f"gatepost delegate {role} TASK")


def read(role: Role, text: str) -> Contract:
    if len(text) > MOST_CHARACTERS:
        raise Broken(
            role, f"it is longer than {MOST_CHARACTERS:,} characters; put the detail in a file"
        )
    try:
        return msgspec.json.decode(text, type=CONTRACTS[role])
    except (ValueError, RecursionError) as error:
        raise Broken(role, str(error)) from None


def at_end_of(role: Role, message: str) -> Contract:
    """The last JSON object that starts a line.

    The model may have fenced it, and the host wrapped it.
    """
    found = ""
    covered = 0
    tail = message[-2 * MOST_CHARACTERS :]
    for opening in list(_OPENING.finditer(tail))[-_TRIED:]:
        with suppress(ValueError, RecursionError):  # that brace opens something else
            if opening.end() >= covered:
                covered = json.JSONDecoder().raw_decode(tail, opening.end())[1]
                found = tail[opening.end() : covered]
    if not found:
        raise Broken(role, "it yielded nothing, and its last message holds no JSON object")
    return read(role, found)


def redacted(fields: Mapping[str, object], known_secrets: Collection[str] = ()) -> str:
    """A result as it is stored."""

    def clean(value: object) -> object:
        if isinstance(value, tuple):
            return list(map(clean, value))
        return secrets.redact(value, known_secrets) if isinstance(value, str) else value

    return json.dumps(
        {name: clean(field_value) for name, field_value in fields.items()}, ensure_ascii=False
    )
