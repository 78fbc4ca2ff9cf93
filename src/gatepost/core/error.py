"""The errors that users see, and the exit statuses that go with them."""

from enum import IntEnum, StrEnum

from msgspec import Struct


class Exit(IntEnum):
    """The exit statuses of the command line."""

    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    BUG = 70
    INTERRUPTED = 130


class ErrorCode(StrEnum):
    """The error codes that other code branches on. Any other is written where it is raised."""

    APPROVAL_NEEDED = "approval-needed"
    CHECK_FAILED = "check-failed"
    CHECKOUT_BUSY = "checkout-busy"
    GIT_FAILED = "git-failed"
    GIT_TIMEOUT = "git-timeout"
    NO_REPOSITORY = "no-repository"
    OVERLAP = "overlap"
    PROVIDER_ERROR = "provider-error"
    REVIEW_FAILED = "review-failed"
    SECRET = "secret"
    SNAPSHOT_GONE = "snapshot-gone"
    STALLED = "stalled"
    TIMED_OUT = "timed-out"
    UNREADABLE_ANSWER = "unreadable-answer"
    UPGRADED = "upgraded"
    VERDICT_NEEDED = "verdict-needed"


class Problem(Struct, frozen=True):
    """What went wrong and the command to run next, as it is stored and printed."""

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
