"""A fleet's store: one schema for each repository, beside the queue that they all share."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

import psycopg

from gatepost import secrets
from gatepost.core.error import GatepostError, Outage
from gatepost.ledger.store import Store, Value

QUEUE_SCHEMA = "gatepost"
RECONNECT_PAUSE = 0.25


class Postgres(Store):
    def __init__(self, url: str, schema: str, *parts: str, lease: float) -> None:
        self.url, self.schema, self.lease = url, schema, lease
        self.label = f"The database {secrets.redact(url)}"
        self.patient = False  # wait out an outage, instead of failing
        self._lock = threading.RLock()
        self._connection: psycopg.Connection[Any] | None = None
        self._in_transaction = False
        for part in parts:
            if self.pending_scripts(part):
                self._create(part)

    @property
    def connection(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            milliseconds = max(2000, int(self.lease * 1000))
            # A worker that freezes inside a transaction must not hold up the others for longer than its lease.
            settings = (
                f"-c search_path={self.schema},{QUEUE_SCHEMA} -c idle_in_transaction_session_timeout={milliseconds}"
            )
            self._connection = psycopg.connect(
                self.url,
                autocommit=True,
                options=settings,
                connect_timeout=5,
                tcp_user_timeout=milliseconds,
                keepalives_idle=5,
            )
        return self._connection

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def query(self, sql: str, values: Sequence[Value] = ()) -> list[Any]:
        with self._lock:
            return self._run(sql, values).fetchall()

    def execute(self, sql: str, values: Sequence[Value] = ()) -> int:
        return self._run(sql, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._in_transaction:
                yield
                return
            self._run(f"BEGIN; SELECT pg_advisory_xact_lock(hashtext('{self.schema}'))")
            self._in_transaction = True
            try:
                with self._translated():
                    yield
                self._run("COMMIT")
            except BaseException:
                if self._connection is not None:
                    with suppress(Outage):
                        self._run("ROLLBACK")
                raise
            finally:
                self._in_transaction = False

    def _run(self, sql: str, values: Sequence[Value] = ()) -> psycopg.Cursor[Any]:
        """Outside a transaction, a statement may be sent twice. All that changes state is inside one."""
        # psycopg would send an enum's name.
        plain = [str(value) if isinstance(value, StrEnum) else value for value in values]
        with self._lock:
            while True:
                was_connected = self._connection is not None
                try:
                    with self._translated():
                        if self._in_transaction and not was_connected:
                            raise psycopg.OperationalError("the connection was lost")
                        return self.connection.execute(sql.replace("?", "%s") if plain else sql, plain or None)
                except Outage:
                    if self._in_transaction or not (self.patient or was_connected):
                        raise
                    time.sleep(0 if was_connected else RECONNECT_PAUSE)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = secrets.redact(str(error).partition("\n")[0])
            message = f"{self.label} cannot be used: {cause}"
            if isinstance(error, psycopg.OperationalError) or (self._connection and self._connection.closed):
                self.close()
                raise Outage("ledger-unavailable", message, "pg_isready") from error
            raise GatepostError("ledger-refused", message, "gatepost doctor") from error

    def corrupt(self, cause: Exception) -> GatepostError:
        return GatepostError("ledger-corrupt", f"{self.label} is corrupt: {cause}", "gatepost ledger import BACKUP")

    def _has_versions(self) -> bool:
        return bool(
            self.query("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'versions'", [self.schema])
        )

    def _create(self, part: str) -> None:
        from gatepost.ledger import queue

        with self.transaction():
            self.execute(f"SELECT pg_advisory_xact_lock(hashtext('{QUEUE_SCHEMA}'))")
            queue.install(self)
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
            self._migrate(part)
