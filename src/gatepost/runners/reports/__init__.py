"""Reading the reports of a run. A candidate's code wrote them, so each reader has limits.

A reader yields the cases of one format, and raises `BadReport` where the report stops making sense.
The cases before that point still count.
"""

import itertools
import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import assert_never

import msgspec
from msgspec import Struct

from gatepost.config.runners import ReportFormat, Runner
from gatepost.runners.reports import events, go, jest, junit, libtest
from gatepost.runners.reports.errors import CUT_OFF, UNREADABLE, BadReport
from gatepost.runners.results import MOST_TESTS, Case

MOST_BYTES = 64 * 1024 * 1024  # of all the reports of a run
MOST_REPORTS = 10_000


class _Started(Struct, frozen=True):
    """What the launcher notes as a runner starts."""

    runner: str
    cwd: str


class Reading:
    """The cases of a run's reports, and the first thing that was wrong with any of them."""

    def __init__(self, root: Path) -> None:
        self.cases: list[Case] = []
        self.problem = ""
        self._root = root
        self._bytes_left = MOST_BYTES

    def add_started(self, folder: Path, runners: Mapping[str, Runner]) -> None:
        """Add the report of each runner that started, in the order in which they did."""
        for note in self._limited(folder.glob("*.started")):
            try:
                started = msgspec.json.decode(self._content(note), type=_Started)
                report_format = runners[started.runner].format
            except (BadReport, ValueError, KeyError, RecursionError):
                self.problem = self.problem or UNREADABLE
            else:
                self._add(note.with_suffix(".report"), report_format, started)

    def add_junit(self, files: Iterator[Path], check: str) -> None:
        """Add the JUnit files that a check wrote of its own accord."""
        for file in self._limited(files):
            self._add(file, "junit", _Started(check, str(self._root)))

    def _limited(self, files: Iterator[Path]) -> list[Path]:
        found = sorted(itertools.islice(files, MOST_REPORTS + 1))
        if len(found) > MOST_REPORTS:
            self.problem = f"has more than {MOST_REPORTS:,} files"
            return []
        return found

    def _add(self, file: Path, report_format: ReportFormat, started: _Started) -> None:
        try:
            for case in self._read(self._content(file), report_format, Path(started.cwd)):
                if len(self.cases) == MOST_TESTS:
                    raise BadReport(f"has more than {MOST_TESTS:,} tests")
                if not case.file:
                    case = msgspec.structs.replace(case, file=started.runner)
                self.cases.append(case)
        except BadReport as error:
            self.problem = self.problem or str(error)
        except (ValueError, RecursionError):  # msgspec's errors are among the first
            self.problem = self.problem or UNREADABLE

    def _read(self, content: bytes, report_format: ReportFormat, cwd: Path) -> Iterator[Case]:
        match report_format:
            case "events":
                return events.read(content)
            case "junit":
                return junit.read(content)
            case "jest":
                return jest.read(content)
            case "go":
                return go.read(content, self._go_module(cwd))
            case "libtest":
                return libtest.read(content)
            case _:
                assert_never(report_format)

    def _go_module(self, cwd: Path) -> go.Module | None:
        for folder in (cwd, *cwd.parents):
            if folder.is_relative_to(self._root) and (folder / "go.mod").is_file():
                return go.module_of(self._content(folder / "go.mod"), folder)
        return None

    def _content(self, file: Path) -> bytes:
        """Return a regular file's bytes. A link could lead to what the check may not read."""
        try:
            descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            raise BadReport(CUT_OFF) from None
        except OSError:
            raise BadReport(UNREADABLE) from None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise BadReport(UNREADABLE)
            if status.st_size > self._bytes_left:
                raise BadReport(f"is larger than {MOST_BYTES // 2**20} MB")
            self._bytes_left -= status.st_size
            return os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
