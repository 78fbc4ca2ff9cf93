"""Saves a crash's traceback and versions when it happens, because a second run may not repeat it."""

import os
import platform
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.files import replace_file
from gatepost.core.text import printable
from gatepost.system import process, secrets
from gatepost.system.places import Places

KEPT = 20
_LONGEST_SUMMARY = 500
_LONGEST_TRACEBACK = 100_000


def save_report(error: BaseException) -> str:
    """Save a report, and return words that name the exception and say where the report is.

    Both are redacted. A crash that repeats replaces its own report, and so pushes no other out.
    """
    summary = _redacted(traceback.format_exception_only(error))[:_LONGEST_SUMMARY].strip()
    trace = _redacted(traceback.format_exception(error))[:_LONGEST_TRACEBACK]
    folder = Places.of(os.environ).state / "crashes"
    file = folder / f"{digest(trace)[:12]}.txt"
    try:
        for private in (folder.parent, folder):
            private.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(file, f"{_versions()}\n\n{trace}".encode(), 0o600)
    except OSError as refusal:
        return f"{summary}\nIts traceback could not be saved in {folder}: {refusal.strerror}"
    _remove_oldest(folder)
    return f"{summary}\nThe traceback and versions are in {file}"


def _redacted(lines: list[str]) -> str:
    return printable(secrets.redact("".join(lines), secrets.values_in(os.environ)))


def _versions() -> str:
    # Importing this takes as long as a short command does.
    from importlib.metadata import PackageNotFoundError, version

    lines = [time.strftime("%Y-%m-%d %H:%M:%S %z")]
    with suppress(PackageNotFoundError):
        lines.append(f"gatepost {version('gatepost')}")
    lines += [f"Python {platform.python_version()} at {sys.executable}", platform.platform()]
    with suppress(OSError):  # the crash may have come from a lack of processes or files
        git = process.run(["git", "--version"], cwd=Path("/"), env=os.environ, timeout=5)
        lines.append(git.stdout.strip())
    return printable("\n".join(lines))


def _remove_oldest(folder: Path) -> None:
    with suppress(OSError):  # another process may be removing them too
        newest_first = sorted(folder.glob("*.txt"), key=os.path.getmtime, reverse=True)
        for report in newest_first[KEPT:]:
            report.unlink()
