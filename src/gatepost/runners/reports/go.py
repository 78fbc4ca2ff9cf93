"""The events of `go test -json`. A package's folder stands in for a test's file."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.runners.reports.errors import CUT_OFF, BadReport
from gatepost.runners.results import Case, Outcome

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_FRAMING = ("=== ", "--- ", "FAIL", "PASS")


class Module(Struct, frozen=True):
    """A Go module: its import path, and where it is."""

    path: str
    folder: Path


class _Event(Struct, frozen=True, rename="pascal"):
    action: str
    package: str = ""
    import_path: str = ""  # in place of `package`, for the compiler's output
    test: str = ""
    output: str = ""
    elapsed: float = 0


_DECODER = msgspec.json.Decoder(_Event)


def module_of(go_mod: bytes, folder: Path) -> Module | None:
    """Return the module that a go.mod declares."""
    declared = re.search(rb'(?m)^module[ \t]+"?([^\s"]+)', go_mod)
    return Module(declared[1].decode(), folder) if declared else None


def read(content: bytes, module: Module | None) -> Iterator[Case]:
    """Yield the tests of a report."""
    said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running = set()
    with_failures = set()
    for line in io.BytesIO(content):
        if not line.startswith(b'{"'):  # what go itself prints, such as its downloads
            continue
        event = _DECODER.decode(line)
        package = event.package or event.import_path.partition(" ")[0]
        key = package, event.test
        if event.action == "start":
            running.add(key)
        if event.output and not event.output.lstrip().startswith(_FRAMING):
            said[key].append(event.output.lstrip())
        outcome = _OUTCOMES.get(event.action)
        if outcome is None:
            continue
        running.discard(key)
        message = "".join(said.pop(key, ()))
        if event.test or package not in with_failures:
            yield Case(_folder(package, module), event.test, outcome, message, event.elapsed)
        if outcome is Outcome.FAILED:
            with_failures.add(package)
    if running:
        raise BadReport(CUT_OFF)


def _folder(package: str, module: Module | None) -> str:
    if module and f"{package}/".startswith(f"{module.path}/"):
        return f"{module.folder}{package.removeprefix(module.path)}"
    return package
