"""PGQueuer's connection, made to wait out an outage so that heartbeats go on afterwards and no job is dropped."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import urlencode

import asyncpg
from pgqueuer.db import AsyncpgDriver

from gatepost.ledger.fleet.postgres import QUEUE_SCHEMA, RECONNECT_PAUSE, Postgres

T = TypeVar("T")
LOST = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
)
# asyncpg takes any other of libpq's options for a setting of the server, which refuses it.
_UNDERSTOOD = re.compile(
    "user|password|passfile|dbname|service|target_session_attrs|krbsrvname|gsslib|application_name"
    "|ssl(mode|cert|key|rootcert|crl|password|negotiation|_m(in|ax)_protocol_version)"
)


class ReconnectingDriver(AsyncpgDriver):
    """Repeats a call on a new connection until it succeeds, or until `given_up` is set."""

    def __init__(self, store: Postgres) -> None:
        super().__init__(None)
        self._store = store
        self._listeners: dict[str, Any] = {}
        self._turn = asyncio.Lock()
        self.given_up = False

    async def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        return await self._patiently(super().fetch, query, *args)

    async def execute(self, query: str, *args: object) -> str:
        return await self._patiently(super().execute, query, *args)

    async def notify(self, channel: str, payload: str) -> None:
        await self._patiently(super().notify, channel, payload)

    async def add_listener(self, channel: str, callback: Any) -> None:
        await self._patiently(super().add_listener, channel, callback)
        self._listeners[channel] = callback

    def close(self) -> None:
        if self._connection is not None:
            self._connection.terminate()
            self._connection = None

    async def _patiently(self, call: Callable[..., Awaitable[T]], *args: object) -> T:
        async with self._turn:
            while True:
                try:
                    if self._connection is None:
                        await self._connect()
                    return await call(*args)
                except LOST:
                    self.close()
                    if self.given_up:
                        raise
                    await asyncio.sleep(RECONNECT_PAUSE)

    async def _connect(self) -> None:
        options = self._store.options
        hosts = options.get("host") or options.get("hostaddr")
        ports = (
            [int(port or 5432) for port in options["port"].split(",")]
            if "port" in options
            else None
        )
        self._connection = await asyncpg.connect(
            "postgresql://?"
            + urlencode(
                {name: value for name, value in options.items() if _UNDERSTOOD.fullmatch(name)}
            ),
            host=hosts.split(",") if hosts else None,
            port=ports[0] if ports and len(ports) == 1 else ports,
            timeout=5,
            command_timeout=max(self._store.lease, 2),
            server_settings={"search_path": QUEUE_SCHEMA},
        )
        for channel, callback in self._listeners.items():
            await super().add_listener(channel, callback)
