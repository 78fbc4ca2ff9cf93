"""The work gate's tables. Each row is one whole record, beside the columns by which it is found."""

import json
from collections.abc import Mapping
from typing import Generic, TypeVar

import msgspec

from gatepost.core.text import printable
from gatepost.ledger import Database, Value

T = TypeVar("T")


class Table(Generic[T]):
    def __init__(self, database: Database, name: str, kind: type[T], *columns: str) -> None:
        self._database = database
        self._name = name
        self._kind = kind
        self._columns = columns

    def put(self, record: T) -> T:
        # Unlike msgspec, json can carry the surrogates that stand for a path's undecodable bytes.
        values = [
            *(_stored(getattr(record, it)) for it in self._columns),
            json.dumps(msgspec.to_builtins(record)),
        ]
        columns = ", ".join(self._columns)
        marks = ", ".join("?" * len(values))
        self._database.execute(
            f"INSERT OR REPLACE INTO {self._name} ({columns}, record) VALUES ({marks})", values
        )
        return record

    def find(self, most: int = -1, /, **equal: Value) -> list[T]:
        """The most recently written first."""
        where, values = _where(equal)
        sql = f"SELECT record FROM {self._name} WHERE {where} ORDER BY rowid DESC LIMIT ?"
        return [
            msgspec.convert(json.loads(it), self._kind)
            for (it,) in self._database.query(sql, [*values, most])
        ]

    def latest(self, **equal: Value) -> T | None:
        return next(iter(self.find(1, **equal)), None)

    def delete(self, **equal: Value) -> None:
        where, values = _where(equal)
        self._database.execute(f"DELETE FROM {self._name} WHERE {where}", values)

    def keep_latest(self, most: int) -> None:
        latest = f"SELECT rowid FROM {self._name} ORDER BY rowid DESC LIMIT ?"
        self._database.execute(f"DELETE FROM {self._name} WHERE rowid NOT IN ({latest})", [most])


def _where(equal: Mapping[str, Value]) -> tuple[str, list[Value]]:
    return " AND ".join(f"{column} = ?" for column in equal) or "TRUE", [
        _stored(it) for it in equal.values()
    ]


def _stored(value: Value) -> Value:
    return printable(value) if isinstance(value, str) else value
