"""The format of Gatepost's own reporters: a JSON object for each test, and `{"end": true}`."""

import io
from collections.abc import Iterator

import msgspec

from gatepost.runners.reports.errors import CUT_OFF, BadReport
from gatepost.runners.results import Case


class _Event(Case, frozen=True, gc=False):
    end: bool | None = None  # False if the runner stopped early


_DECODER = msgspec.json.Decoder(_Event)


def read(content: bytes) -> Iterator[Case]:
    """Yield the tests of a report."""
    is_whole = False
    for line in io.BytesIO(content):
        if not line.endswith(b"\n"):
            raise BadReport(CUT_OFF)
        event = _DECODER.decode(line)
        is_whole = bool(event.end)
        if event.end is None:
            yield event
    if not is_whole:
        raise BadReport(CUT_OFF)
