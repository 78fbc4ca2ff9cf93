"""The work gate's tables. Each row is one whole record, beside the columns by which it is found."""

import json
from collections.abc import Mapping
from typing import Generic, TypeVar

import msgspec

from gatepost.core.text import printable
from gatepost.ledger import Database, Value
from gatepost.ledger.store import placeholders

T = TypeVar("T")


class Table(Generic[T]):
    """A table of records of one type. Each of `columns` is one of their fields."""

    def __init__(self, database: Database, name: str, kind: type[T], *columns: str) -> None:
        self._database = database
        self._name = name
        self._kind = kind
        self._columns = columns

    def put(self, record: T) -> T:
        keys = [_stored(getattr(record, column)) for column in self._columns]
        # Unlike msgspec, json can carry the surrogates that stand for a path's undecodable bytes.
        values = [*keys, json.dumps(msgspec.to_builtins(record))]
        columns = ", ".join((*self._columns, "record"))
        sql = f"INSERT OR REPLACE INTO {self._name} ({columns}) VALUES ({placeholders(values)})"
        self._database.execute(sql, values)
        return record

    def find(self, most: int = -1, /, **equal: Value) -> list[T]:
        """Return the records whose columns have these values, the last written first."""
        where, values = _where(equal)
        sql = f"SELECT record FROM {self._name} WHERE {where} ORDER BY rowid DESC LIMIT ?"
        records = self._database.column(sql, [*values, most])
        return [msgspec.convert(json.loads(record), self._kind) for record in records]

    def latest(self, **equal: Value) -> T | None:
        return next(iter(self.find(1, **equal)), None)

    def delete(self, **equal: Value) -> None:
        where, values = _where(equal)
        self._database.execute(f"DELETE FROM {self._name} WHERE {where}", values)

    def keep_latest(self, most: int) -> None:
        latest = f"SELECT rowid FROM {self._name} ORDER BY rowid DESC LIMIT ?"
        self._database.execute(f"DELETE FROM {self._name} WHERE rowid NOT IN ({latest})", [most])


def _where(equal: Mapping[str, Value]) -> tuple[str, list[Value]]:
    condition = " AND ".join(f"{column} = ?" for column in equal)
    return condition or "TRUE", [_stored(value) for value in equal.values()]


def _stored(value: Value) -> Value:
    return printable(value) if isinstance(value, str) else value
