"""The tool calls in the database of OpenCode 1.19."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from gatepost.core.error import GatepostError
from gatepost.hosts.headless import events
from gatepost.hosts.host import Env
from gatepost.hosts.opencode.hooks import HOST
from gatepost.hosts.transcripts import TranscriptCall

_PARTS = """
SELECT session.directory, part.data FROM part JOIN session ON session.id = part.session_id
ORDER BY part.rowid DESC
"""


def calls(env: Env) -> Iterator[TranscriptCall]:
    folder = HOST.profile.folders.separate_data
    assert folder
    file = folder.path(env) / "opencode.db"
    if not file.is_file():
        return
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            for directory, data in database.execute(_PARTS):
                for part in events(data):
                    match part:
                        case {"type": "tool", "tool": str(name), "state": {"input": dict(input)}}:
                            yield TranscriptCall(directory, name, input)
    except sqlite3.Error as error:
        message = f"OpenCode's sessions in {file} cannot be read: {error}."
        raise GatepostError("unreadable", message, "gatepost verdicts --replay") from None
