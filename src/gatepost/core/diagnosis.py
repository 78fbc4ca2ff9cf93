"""Errors that are not ours, in words that name the way on."""

import errno
import os
import shlex

from gatepost.core.error import ErrorCode, Exit, GatepostError, Problem


def installation(file: str) -> tuple[int, int] | None:
    """Installing any version writes each of its files anew, and for a moment there is none."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


_STARTED_FROM = installation(__file__)


def diagnose(error: BaseException, after_a_bug: str = "gatepost doctor") -> tuple[Problem, Exit]:
    match error:
        case GatepostError():
            return error.problem, error.exit
        case OSError():
            return _refusal(error), Exit.FAILED
    # what is imported late then belongs to another version
    if installation(__file__) != _STARTED_FROM:
        message = (
            "Gatepost was upgraded while this was running. Restart it, or for an agent's tools, "
            "the session."
        )
        return Problem(ErrorCode.UPGRADED, message, "gatepost status"), Exit.FAILED
    return Problem(
        "bug", f"This is a bug in Gatepost: {type(error).__name__}: {error}", after_a_bug
    ), Exit.BUG


def _refusal(error: OSError) -> Problem:
    cause = error.strerror or str(error)
    if not isinstance(error.filename, str | bytes | os.PathLike):
        return Problem("system", f"{cause}.", "df -h ~ ." if _is_full(error) else "gatepost doctor")
    path = os.path.abspath(os.fsdecode(error.filename))
    return Problem("system", f"{cause}: {path}", _look(error, path))


def _look(error: OSError, path: str) -> str:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return (
        f"{'df -h' if _is_full(error) or error.errno == errno.EROFS else 'ls -ld'} "
        f"{shlex.quote(path)}"
    )


def _is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)
