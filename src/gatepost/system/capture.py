"""Keeping the start and the end of a program's output, at a cost that does not grow with what lies between.

Only what is kept is ever searched for secrets. Half a secret would not be recognised, so some
output is held on each side of a cut, and a cut that would divide a secret is moved to leave all of
it out.
"""

from collections import deque
from collections.abc import Iterable

from gatepost.system import secrets


class Capture:
    """The start and the end of one stream, `limit` bytes in all."""

    def __init__(self, limit: int, known_secrets: Iterable[str] = ()) -> None:
        self._limit = limit
        self._known = [_by_byte(value.encode(errors="surrogateescape")) for value in known_secrets]
        self._margin = max([secrets.LONGEST, *map(len, self._known)])
        self._head_size = limit // 4
        self._start = bytearray()
        self._latest: deque[bytes] = deque()
        self._latest_size = 0
        self.total = 0

    def add(self, chunk: bytes) -> None:
        self.total += len(chunk)
        self._start += chunk[: self._head_size + self._margin - len(self._start)]
        self._latest.append(chunk)
        self._latest_size += len(chunk)
        while self._latest_size - len(self._latest[0]) >= self._limit + self._margin:
            self._latest_size -= len(self._latest.popleft())

    def text(self) -> str:
        """Return what is kept, with a line that says how much was left out."""
        start = bytes(self._start)
        end = b"".join(self._latest)
        if self.total <= self._limit:
            return end.decode(errors="replace")
        head_ends, _ = self._secret_around(start, self._head_size)
        _, tail_begins = self._secret_around(end, len(end) - (self._limit - self._head_size))
        head = start[:head_ends]
        tail = end[tail_begins:]
        gap = f"\n[{self.total - len(head) - len(tail):,} bytes left out]\n"
        return head.decode(errors="replace") + gap + tail.decode(errors="replace")

    def _secret_around(self, data: bytes, cut: int) -> tuple[int, int]:
        """Return the start and end of the secret that a cut would divide, or else the cut twice."""
        offset = max(0, cut - self._margin)
        nearby = _by_byte(data[offset : cut + self._margin])
        for start, end in secrets.extents(nearby, self._known):
            if offset + start < cut < offset + end:
                return offset + start, offset + end
        return cut, cut


def _by_byte(data: bytes) -> str:
    """Returns text with one character for each byte, so that offsets carry over."""
    return data.decode("ascii", errors="surrogateescape")
