"""The one layer that stores state. Each part of it has its own tables and its own schema version."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gatepost.core.error import GatepostError
from gatepost.locks import locked

_SCHEMA = Path(__file__).with_name("schema")
_BUSY_SECONDS = 30

Value = str | int | float | bytes | None


class Database:
    """One SQLite file, shared between threads. Without `durable`, a power cut may lose the last writes."""

    def __init__(self, path: Path, *parts: str, durable: bool = True) -> None:
        self.path = path
        self._lock = threading.RLock()
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self._translated():
            self._connection = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        for part in parts:
            self._migrate(part)

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, values: Sequence[Value] = ()) -> list[Any]:
        with self._lock, self._translated():
            return self._connection.execute(sql, values).fetchall()

    def execute(self, sql: str, values: Sequence[Value] = ()) -> int:
        """Returns the number of rows that changed."""
        with self._lock, self._translated():
            return self._connection.execute(sql, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Exclusive among writers from its first statement. An inner one joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                self.execute("BEGIN IMMEDIATE")
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def _version(self, part: str) -> int:
        if not self.query("SELECT 1 FROM sqlite_master WHERE name = 'versions'"):
            return 0
        return max(
            (version for (version,) in self.query("SELECT version FROM versions WHERE part = ?", [part])), default=0
        )

    def _migrate(self, part: str) -> None:
        """Apply the scripts `schema/PART.N.sql` that this file has not seen."""
        latest = len(list(_SCHEMA.glob(f"{part}.*.sql")))
        version = self._version(part)
        if version > latest:
            message = f"{self.path} was written by a newer Gatepost ({part} schema {version}; this reads {latest})."
            raise GatepostError("ledger-unsupported", message, "uv tool upgrade gatepost")
        if version == latest:
            return
        # SQLite does not wait out a rival while it changes the journal mode.
        with locked(self.path.with_suffix(".lock")):
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction():
                self.execute("CREATE TABLE IF NOT EXISTS versions (part TEXT NOT NULL, version INTEGER NOT NULL)")
                for number in range(self._version(part) + 1, latest + 1):
                    for statement in (_SCHEMA / f"{part}.{number}.sql").read_text("utf-8").split(";\n"):
                        self.execute(statement)
                    self.execute("INSERT INTO versions VALUES (?, ?)", [part, number])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.OperationalError as error:
            message = f"The ledger {self.path} cannot be used: {error}."
            raise GatepostError("ledger-unavailable", message, f"df -h '{self.path.parent}'") from error
        except sqlite3.DatabaseError as error:
            raise self.corrupt(error) from error

    def corrupt(self, cause: Exception) -> GatepostError:
        message = f"The ledger {self.path} is corrupt: {cause}. Move it aside to start a new one."
        return GatepostError("ledger-corrupt", message, f"mv '{self.path}' '{self.path}.corrupt'")
