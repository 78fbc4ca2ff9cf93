"""The JSON that Jest writes with `--json`, and Vitest with its `json` reporter."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from gatepost.runners.results import Case, Outcome

_STACK = re.compile(r"\n +at ")


class _Test(Struct, frozen=True, rename="camel"):
    title: str
    status: str
    ancestor_titles: tuple[str, ...] = ()
    duration: float | None = None  # in milliseconds
    failure_messages: tuple[str, ...] | None = None
    failing: bool = False  # it is declared with `test.failing`


class _File(Struct, frozen=True, rename="camel"):
    name: str
    status: str
    assertion_results: tuple[_Test, ...] = ()
    message: str = ""


class _Report(Struct, frozen=True, rename="camel"):
    test_results: tuple[_File, ...]


def read(content: bytes) -> Iterator[Case]:
    """Yield the tests of a report."""
    for file in msgspec.json.decode(content, type=_Report).test_results:
        counts: Counter[str] = Counter()
        for test in file.assertion_results:
            name = " > ".join(filter(None, [*test.ancestor_titles, test.title]))
            counts[name] += 1
            if counts[name] > 1:
                name += f" #{counts[name]}"
            message = _without_stack("\n".join(test.failure_messages or ()))
            yield Case(file.name, name, _outcome(test), message, (test.duration or 0) / 1000)
        a_test_failed = any(test.status == "failed" for test in file.assertion_results)
        if file.status == "failed" and not a_test_failed:
            yield Case(file.name, message=_without_stack(file.message))


def _outcome(test: _Test) -> Outcome:
    if test.status == "failed":
        return Outcome.FAILED
    if test.status != "passed":
        return Outcome.SKIPPED
    return Outcome.EXPECTED_TO_FAIL if test.failing else Outcome.PASSED


def _without_stack(message: str) -> str:
    return _STACK.split(message, maxsplit=1)[0]
