"""The files that each session has made or downloaded."""

import os
from enum import StrEnum

from gatepost.ledger import Database


class FileOrigin(StrEnum):
    MADE = "made"
    DOWNLOADED = "downloaded"


class SessionFileTable:
    """A row names a call while it waits for that call to end. Paths are bytes, since they need not be UTF-8."""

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
        sql = "SELECT stamp FROM trails WHERE session = ? AND mark = ? AND path = ?"
        return "".join(
            it
            for (it,) in self._database.query(
                sql, [self._session, FileOrigin.MADE, os.fsencode(path)]
            )
        )

    def paths(self, mark: FileOrigin) -> list[str]:
        rows = self._database.query(
            "SELECT path FROM trails WHERE session = ? AND mark = ?", [self._session, mark]
        )
        return [os.fsdecode(path) for (path,) in rows]

    def waiting_for(self, call: str) -> list[tuple[FileOrigin, str]]:
        sql = "SELECT mark, path FROM trails WHERE session = ? AND call = ?"
        return [
            (FileOrigin(mark), os.fsdecode(path))
            for mark, path in self._database.query(sql, [self._session, call])
        ]
