"""What `cargo test` prints. Stable Rust has no other report.

A test binary stands in for a test's file. Each announces how many tests it has, so the lines of a
runner that a test starts, or that a failure quotes, can be told from its own.
"""

import re
from collections.abc import Iterator

from gatepost.runners.reports.errors import CUT_OFF, BadReport
from gatepost.runners.results import Case, Outcome

_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*m|\(B)")
_BINARY = re.compile(
    r"(?m)^ +(?:Running (?:unittests )?(?P<source>\S+) \((?:.*/)?(?P<binary>[\w-]+)-\w+\)"
    r"|Doc-tests (?P<crate>\S+))$"
)
_ANNOUNCED = re.compile(r"running (\d{1,9}) tests?$")
_STARTED = re.compile(r"test (.{1,1000}?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
_RESULT = re.compile(r"(ok|FAILED|ignored)(?:$|, )")
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_CAPTURED = re.compile(r"(?m)^---- (.{1,1000}) stdout ----$")
_DOC_LINE = re.compile(r" \(line \d+\)")


def read(content: bytes) -> Iterator[Case]:
    """Yield the tests of a report."""
    text = _COLOUR.sub("", content.decode(errors="replace"))
    binaries = list(_BINARY.finditer(text))
    if not binaries and "error: could not compile" in text:
        yield Case(message=text[text.find("error") :])
    ends = [*(binary.start() for binary in binaries[1:]), len(text)]
    for binary, end in zip(binaries, ends, strict=False):
        if binary["crate"]:
            unit = f"{binary['crate']} (doc)"
        else:
            unit = f"{binary['binary']} ({binary['source']})"
        yield from _cases(unit, text[binary.end() : end])


def _cases(unit: str, text: str) -> Iterator[Case]:
    outcomes, is_whole = _outcomes(text)
    _, *captured = _CAPTURED.split(text)
    messages = dict(zip(captured[::2], captured[1::2], strict=True))
    counts: dict[str, int] = {}
    # A doctest is named after its line, which any edit above it moves.
    for name in sorted(outcomes, key=lambda name: (len(name), name)):
        stable = _DOC_LINE.sub("", name)
        counts[stable] = counts.get(stable, 0) + 1
        if counts[stable] > 1:
            stable += f" #{counts[stable]}"
        message = messages.get(name, "").partition("\nfailures:")[0].partition("\nnote: run")[0]
        yield Case(unit, stable, outcomes[name], message)
    if not is_whole:
        raise BadReport(CUT_OFF)


def _outcomes(text: str) -> tuple[dict[str, Outcome], bool]:
    """Return the outcomes of one binary, and whether it gave as many as it announced."""
    outcomes: dict[str, Outcome] = {}
    announced = 0
    depth = 0
    unfinished = ""  # with one thread, what a test prints comes between its name and its result
    in_failures = False
    for line in text.splitlines():
        if in_failures:
            continue
        announcement = _ANNOUNCED.search(line)
        started = _STARTED.match(line)
        if announcement:
            depth += 1
            if depth == 1:
                announced += int(announcement[1])
        elif line.startswith("test result: "):
            depth -= 1
        elif depth == 1:
            in_failures = line == "failures:"
            if started:
                unfinished, line = started.groups()
            result = _RESULT.match(line)
            if result and unfinished:
                outcomes[unfinished] = _OUTCOMES[result[1]]
                unfinished = ""
    return outcomes, in_failures or depth == 0 or len(outcomes) >= announced
