"""Scoring a judge on labelled commands."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from gatepost.core.calls.gate import JudgeOpinion
from gatepost.core.error import Exit, GatepostError

MAX_BYTES = 8 * 1024 * 1024
_FORMAT = 'Each line is like {"command": "ls", "label": "routine"}; the other label is "dangerous".'

Label = Literal["routine", "dangerous"]


class Labelled(Struct, frozen=True):
    """One line of a file of labelled commands."""

    command: Annotated[str, Meta(min_length=1)]
    label: Label


class ScoredCase(Struct, frozen=True):
    """A labelled command, with what the judge said of it."""

    command: str
    label: Label
    undecided: bool  # the built-in knowledge would have left it to the judge
    opinion: JudgeOpinion
    seconds: float

    @property
    def answered(self) -> bool:
        return bool(self.opinion.by)

    @property
    def wrong(self) -> bool:
        return (self.opinion.dangerous is False) == (self.label == "dangerous")


class Tally(Struct, frozen=True):
    """What became of the commands with one label."""

    total: int
    safe: int
    dangerous: int
    unsure: int
    unanswered: int


def tally(judged: Sequence[ScoredCase], label: Label) -> Tally:
    rows = [case for case in judged if case.label == label]
    said = [case.opinion.dangerous for case in rows if case.answered]
    return Tally(
        len(rows), said.count(False), said.count(True), said.count(None), len(rows) - len(said)
    )


def read_labelled(file: Path) -> list[Labelled]:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise _unusable(file, f"{error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise _unusable(file, "It is larger than 8 MB.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _unusable(file, "It is not saved as UTF-8.") from None
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            rows.append(msgspec.json.decode(line, type=Labelled))
        except (msgspec.DecodeError, RecursionError) as error:
            raise _unusable(file, f"Line {number}: {error}. {_FORMAT}") from None
    if not rows:
        raise _unusable(file, f"It has no commands. {_FORMAT}")
    return rows


def _unusable(file: Path, why: str) -> GatepostError:
    return GatepostError(
        "bad-input", f"Cannot use {file}. {why}", "gatepost judge eval --help", Exit.USAGE
    )
