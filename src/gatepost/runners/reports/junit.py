"""JUnit XML, in the dialects of most runners."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from gatepost.runners.reports.errors import CUT_OFF, UNREADABLE, BadReport
from gatepost.runners.results import Case, Outcome

DEEPEST = 100
_PIECE = 256 * 1024
_FAILURES = ("failure", "error")
_NOT_RUN = ("notrun", "disabled", "skipped")


def read(content: bytes) -> Iterator[Case]:
    """Yield the tests of a report. One with a DTD is refused, since that can define entities."""
    reader = _Reader()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    for start in range(0, len(content), _PIECE):
        try:
            parser.Parse(content[start : start + _PIECE])
        except (expat.ExpatError, LookupError):  # the second is for an unknown encoding
            yield from reader.take()
            raise BadReport(UNREADABLE) from None
        yield from reader.take()
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        raise BadReport(CUT_OFF) from None
    yield from reader.take()


def _refuse_doctype(*_: object) -> None:
    raise BadReport("has a DTD")


@dataclass
class _OpenCase:
    attributes: dict[str, str]
    outcome: Outcome
    summary: str = ""
    details: list[str] = field(default_factory=list)


class _Reader:
    """Gathers cases from the parser's events."""

    def __init__(self) -> None:
        self._open: list[tuple[str, dict[str, str]]] = []
        self._case: _OpenCase | None = None
        self._done: list[Case] = []

    def take(self) -> list[Case]:
        done, self._done = self._done, []
        return done

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) == DEEPEST:
            raise BadReport(f"is nested more than {DEEPEST} deep")
        case = self._case
        if case is None and tag == "testcase":
            not_run = attributes.get("status") in _NOT_RUN
            self._case = _OpenCase(attributes, Outcome.SKIPPED if not_run else Outcome.PASSED)
        elif case is None and tag in _FAILURES:
            self._done.append(Case(self._suite(), message=attributes.get("message", "")))
        elif case and tag in _FAILURES and self._open[-1][1] is case.attributes:
            case.outcome = Outcome.FAILED
            case.summary = attributes.get("message", "")
        elif case and tag == "skipped" and case.outcome is Outcome.PASSED:
            case.outcome = Outcome.SKIPPED
        self._open.append((tag, attributes))

    def text(self, text: str) -> None:
        case = self._case
        if case is None or case.outcome is not Outcome.FAILED:
            return
        # CTest gives a failure no words of its own.
        is_only_account = self._open[-1][0] == "system-out" and not case.summary
        if self._open[-1][0] in _FAILURES or is_only_account:
            case.details.append(text)

    def end(self, tag: str) -> None:
        _, attributes = self._open.pop()
        case = self._case
        if case is None or attributes is not case.attributes:
            return
        self._case = None
        name = attributes.get("name") or "unnamed"
        group = attributes.get("classname") or self._suite()
        if group == name:  # as CTest has it
            group = ""
        file = attributes.get("file", "")
        if file and group:
            name = f"{group}::{name}"
        details = "".join(case.details)
        message = details if case.summary in details else f"{case.summary}\n{details}"
        self._done.append(Case(file or group, name, case.outcome, message, _seconds(attributes)))

    def _suite(self) -> str:
        names = (attributes.get("name", "") for tag, attributes in self._open if tag == "testsuite")
        return " > ".join(filter(None, names))


def _seconds(attributes: dict[str, str]) -> float:
    try:
        return float(attributes.get("time", ""))
    except ValueError:
        return 0
