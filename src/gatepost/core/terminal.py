"""How an operation reaches whoever called it while it is still running."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct


class Progress(Struct, frozen=True):
    """A report on something that is still under way."""

    subject: str  # a later report on the same subject replaces this one in a live view
    state: str
    detail: str = ""
    live_only: bool = False  # it is not worth a line of its own in a log


class Terminal(Protocol):
    """A person at a keyboard."""

    def show(self, text: str, *, diff: bool = False) -> None: ...

    def choose(self, question: str, choices: Sequence[str], default: str | None = None) -> str: ...

    def ask(self, question: str) -> str: ...
