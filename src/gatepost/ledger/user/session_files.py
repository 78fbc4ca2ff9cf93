"""The files that each session has made or downloaded."""

import os
from enum import StrEnum

from gatepost.ledger import Database


class FileOrigin(StrEnum):
    """How a session came by a file."""

    MADE = "made"
    DOWNLOADED = "downloaded"


class SessionFileTable:
    """One session's files.

    A row names a call while it waits for that call to end. Paths are bytes, since they need not be
    UTF-8.
    """

    def __init__(self, database: Database, session: str) -> None:
        self._database = database
        self._session = session

    def put(self, mark: FileOrigin, path: str, *, call: str = "", stamp: str = "") -> None:
        values = (self._session, mark, os.fsencode(path), call, stamp)
        self._database.execute("INSERT OR REPLACE INTO trails VALUES (?, ?, ?, ?, ?)", values)

    def remove(self, mark: FileOrigin, path: str) -> None:
        sql = "DELETE FROM trails WHERE session = ? AND mark = ? AND path = ?"
        self._database.execute(sql, [self._session, mark, os.fsencode(path)])

    def stamp(self, path: str) -> str:
        """Return the stamp of a file that the session made, or "" for any other."""
        sql = "SELECT stamp FROM trails WHERE session = ? AND mark = ? AND path = ?"
        values = (self._session, FileOrigin.MADE, os.fsencode(path))
        return self._database.value(sql, values) or ""

    def paths(self, mark: FileOrigin) -> list[str]:
        sql = "SELECT path FROM trails WHERE session = ? AND mark = ?"
        return [os.fsdecode(path) for path in self._database.column(sql, [self._session, mark])]

    def waiting_for(self, call: str) -> list[tuple[FileOrigin, str]]:
        sql = "SELECT mark, path FROM trails WHERE session = ? AND call = ?"
        return [
            (FileOrigin(mark), os.fsdecode(path))
            for mark, path in self._database.query(sql, [self._session, call])
        ]
