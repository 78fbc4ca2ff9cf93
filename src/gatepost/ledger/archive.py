"""An export: JSON lines, with a header that says how many goals and history rows follow."""

from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.core.goal import Goal
from gatepost.core.text import to_json
from gatepost.ledger.goals import Goals, Row

FORMAT = "gatepost-ledger"
VERSION = 1


class Header(Struct, frozen=True):
    format: str
    version: int
    goals: int
    entries: int


class Archive(Struct, frozen=True):
    goals: list[Goal]
    rows: list[Row]


def write(ledger: Goals, path: Path) -> tuple[int, int]:
    goals, rows = ledger.everything()
    lines = [Header(FORMAT, VERSION, len(goals), len(rows)), *goals, *rows]
    replace_file(path, b"".join(to_json(line) + b"\n" for line in lines), mode=0o600)
    return len(goals), len(rows)


def read(path: Path) -> Archive:
    try:
        first, *lines = [line for line in path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()]
        header = msgspec.json.decode(first, type=Header)
        if header.format != FORMAT or header.version > VERSION:
            message = f"{path} is in a format that this Gatepost does not read: {header.format} {header.version}"
            raise GatepostError("ledger-unsupported", message, "uv tool upgrade gatepost", Exit.USAGE)
        if len(lines) != header.goals + header.entries:
            raise ValueError(f"it should have {header.goals + header.entries:,} records, and has {len(lines):,}")
        goals = list(map(msgspec.json.Decoder(Goal).decode, lines[: header.goals]))
        return Archive(goals, list(map(msgspec.json.Decoder(Row).decode, lines[header.goals :])))
    except (msgspec.DecodeError, ValueError) as error:
        message = f"{path} is not a whole export: {error}"
        raise GatepostError("bad-export", message, "gatepost ledger export FILE", Exit.USAGE) from error
