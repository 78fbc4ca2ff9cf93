"""PGQueuer's connection, made to wait out an outage so that heartbeats go on afterwards and no job is dropped."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import asyncpg
from pgqueuer.db import AsyncpgDriver

from gatepost.ledger.postgres import QUEUE_SCHEMA, RECONNECT_PAUSE

T = TypeVar("T")
_LOST = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
)


class PatientDriver(AsyncpgDriver):
    def __init__(self, url: str, timeout: float) -> None:
        super().__init__(None)
        self._url, self._timeout = url, timeout
        self._listeners: dict[str, Any] = {}
        self._turn = asyncio.Lock()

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
                except _LOST:
                    self.close()
                    await asyncio.sleep(RECONNECT_PAUSE)

    async def _connect(self) -> None:
        settings = {"search_path": QUEUE_SCHEMA}
        self._connection = await asyncpg.connect(
            self._url, timeout=5, command_timeout=self._timeout, server_settings=settings
        )
        for channel, callback in self._listeners.items():
            await super().add_listener(channel, callback)
