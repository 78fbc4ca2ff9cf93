"""What each role must hand in. A result that fits says what a helper claims, and authorises nothing."""

import json
import re
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from gatepost.core.error import Problem
from gatepost.core.staffing import Role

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


class Checked(Contract, frozen=True):
    verdict: Literal["pass", "fail"]
    checks: Some


class Worked(Contract, frozen=True):
    status: Literal["done", "blocked"]
    changed: tuple[Text, ...] = ()


CONTRACTS: dict[Role, type[Contract]] = {
    Role.SCOUT: Scouted,
    Role.RESEARCHER: Researched,
    Role.VERIFIER: Checked,
    Role.WORKER: Worked,
    Role.SMART_WORKER: Worked,
}


def read(role: Role, text: str) -> Contract:
    """Raises ValueError, saying what is wrong."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"it is longer than {MOST_CHARACTERS:,} characters; put the detail in a file")
    try:
        return msgspec.json.decode(text, type=CONTRACTS[role])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def ending(role: Role, message: str) -> Contract:
    """The result at the end of a message, which the model may have fenced and the host wrapped."""
    found, covered = "", 0
    tail = message[-2 * MOST_CHARACTERS :]
    for opening in list(_OPENING.finditer(tail))[-_TRIED:]:
        with suppress(ValueError, RecursionError):
            if opening.end() >= covered:
                covered = json.JSONDecoder().raw_decode(tail, opening.end())[1]
                found = tail[opening.end() : covered]
    if not found:
        raise ValueError("it yielded nothing, and its last message holds no JSON object")
    return read(role, found)


def broken(role: Role, fault: object) -> Problem:
    message = f"The result breaks the {role}'s contract: {fault}."
    return Problem("broken-contract", message, f"gatepost delegate {role} TASK")
