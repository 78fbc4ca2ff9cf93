from enum import IntEnum

from msgspec import Struct


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    BUG = 70
    INTERRUPTED = 130


class Problem(Struct, frozen=True):
    """What went wrong and the way on, as it is stored and printed."""

    code: str
    message: str
    next: str


class GatepostError(Exception):
    """The one error that users see. `next` is a command that works from the state that the error leaves."""

    def __init__(self, code: str, message: str, next: str, exit: Exit = Exit.FAILED) -> None:
        super().__init__(message)
        self.problem = Problem(code, message, next)
        self.exit = exit

    @property
    def code(self) -> str:
        return self.problem.code


class Outage(GatepostError):
    """The database or the remote is away. That is no fault of any goal's, and a fleet waits it out."""


class Stopped(Exception):
    """Work was abandoned because whoever started it no longer wants the result."""
