"""Turns any exception into a problem with a next command, and saves the report of a crash.

Every surface's handler of errors calls `diagnose`. A process that has no handler calls
`report_uncaught` as it starts.
"""

import errno
import os
import shlex
import sys
import threading

from gatepost.core.error import ErrorCode, Exit, GatepostError, Problem
from gatepost.core.text import printable
from gatepost.system.crash_reports import save_report


def installation(file: str) -> tuple[int, int] | None:
    """Return a value that changes whenever a version of the file is installed.

    It is None for the moment in which an installer has removed the file.
    """
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


_STARTED_FROM = installation(__file__)


def diagnose(error: BaseException, after_a_bug: str = "gatepost doctor") -> tuple[Problem, Exit]:
    """Return what to tell the user about an exception. A bug's traceback is saved."""
    match error:
        case GatepostError():
            return error.problem, error.exit
        case OSError():
            return _refusal(error), Exit.FAILED
    # After an upgrade, a module that is imported late belongs to another version.
    if installation(__file__) != _STARTED_FROM:
        message = (
            "Gatepost was upgraded while this was running. Restart it, or for an agent's tools, "
            "the session."
        )
        return Problem(ErrorCode.UPGRADED, message, "gatepost status"), Exit.FAILED
    return Problem("bug", f"This is a bug in Gatepost: {save_report(error)}", after_a_bug), Exit.BUG


def report_uncaught() -> None:
    """Have each exception that ends this process, or one of its threads, diagnosed on stderr."""

    def report(error: BaseException | None) -> None:
        if isinstance(error, Exception):
            problem, _ = diagnose(error)
            sys.stderr.write(f"{printable(problem.message)}\n")

    sys.excepthook = lambda _kind, error, _traceback: report(error)
    threading.excepthook = lambda uncaught: report(uncaught.exc_value)


def _refusal(error: OSError) -> Problem:
    """Describe what the operating system refused, with a command that shows why."""
    cause = error.strerror or str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    if not isinstance(error.filename, str | bytes | os.PathLike):
        return Problem("system", f"{cause}.", "df -h ~ ." if is_full else "gatepost doctor")
    path = os.path.abspath(os.fsdecode(error.filename))
    existing = path
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    program = "df -h" if is_full or error.errno == errno.EROFS else "ls -ld"
    return Problem("system", f"{cause}: {path}", f"{program} {shlex.quote(existing)}")
