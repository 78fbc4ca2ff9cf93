"""A fleet's store: one schema for each repository, beside the queue that they all share."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from gatepost.core.error import Exit, GatepostError, Outage
from gatepost.ledger.store import Store, Value

QUEUE_SCHEMA = "gatepost"
RECONNECT_PAUSE = 0.25
_STRAY_AT = re.compile(r"\w+://[^/@]*(/[^?]*@|@[^/?]*@)")


def _parsed(url: str) -> dict[str, str]:
    """Return a URL's options.

    The error shows nothing of a URL that is misread: any piece of it could be the password.
    """
    with suppress(psycopg.Error, UnicodeError):
        if not _STRAY_AT.match(url):
            return {name: str(value) for name, value in conninfo_to_dict(url).items()}
    message = (
        "The database's URL cannot be read. In a password, write @ as %40, / as %2F, % as %25 "
        "and a space as %20."
    )
    raise GatepostError(
        "bad-config", message, "export GATEPOST_DATABASE=postgresql://HOST/DATABASE", Exit.USAGE
    )


class Postgres(Store):
    """One connection, shared between threads, and made again after an outage."""

    def __init__(self, url: str, schema: str, *parts: str, lease: float) -> None:
        self.url = url
        self.schema = schema
        self.lease = lease
        self._parts = parts
        self.options = _parsed(url)
        self.label = (
            f"The database {self.options.get('dbname', '')} on "
            f"{self.options.get('host', 'this machine')}"
        )
        self.waits_out_outages = False  # a worker does, and a command fails instead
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
            # A worker that freezes inside a transaction must not hold up the others for longer than
            # its lease.
            settings = (
                f"-c search_path={self.schema},{QUEUE_SCHEMA} -c "
                f"idle_in_transaction_session_timeout={milliseconds}"
            )
            self._connection = psycopg.connect(
                self.url,
                autocommit=True,
                client_encoding="UTF8",
                options=settings,
                connect_timeout=5,
                tcp_user_timeout=milliseconds,
                keepalives_idle=5,
            )
        return self._connection

    def require_supported(self) -> None:
        """Raise if another node has upgraded the schema since it was opened."""
        for part in self._parts:
            self.pending_scripts(part)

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
        """Run a statement, reconnecting if need be.

        Outside a transaction, it may be sent twice. All that changes state is inside one.
        """
        # psycopg would send an enum's name.
        plain = [str(value) if isinstance(value, StrEnum) else value for value in values]
        if plain:
            sql = sql.replace("?", "%s")
        with self._lock:
            while True:
                was_connected = self._connection is not None
                try:
                    with self._translated():
                        if self._in_transaction and not was_connected:
                            raise psycopg.OperationalError("the connection was lost")
                        return self.connection.execute(sql, plain or None)
                except Outage:
                    if self._in_transaction or not (self.waits_out_outages or was_connected):
                        raise
                    if not was_connected:
                        time.sleep(RECONNECT_PAUSE)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """Turn psycopg's errors into ours."""
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]
            message = f"{self.label} cannot be used: {cause}"
            is_closed = self._connection is not None and self._connection.closed
            if isinstance(error, psycopg.OperationalError) or is_closed:
                self.close()
                raise Outage("ledger-unavailable", message, "pg_isready") from error
            raise GatepostError("ledger-refused", message, "gatepost doctor") from error

    def corrupt(self, cause: Exception) -> GatepostError:
        return GatepostError(
            "ledger-corrupt", f"{self.label} is corrupt: {cause}", "gatepost ledger import BACKUP"
        )

    def _has_versions(self) -> bool:
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'versions'"
        return bool(self.query(sql, [self.schema]))

    def _create(self, part: str) -> None:
        with self.transaction():
            self.execute(f"SELECT pg_advisory_xact_lock(hashtext('{QUEUE_SCHEMA}'))")
            if not self.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", [QUEUE_SCHEMA]):
                self._create_queue()
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
            self._migrate(part)

    def _create_queue(self) -> None:
        from pgqueuer.adapters.persistence.qb import QueryBuilderEnvironment  # slow to import

        self.execute(f"CREATE SCHEMA {QUEUE_SCHEMA}; SET LOCAL search_path = {QUEUE_SCHEMA}")
        self.execute(QueryBuilderEnvironment().build_install_query())
        self.execute("SET LOCAL search_path TO DEFAULT")
