"""Runs a server until a signal ends it."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress


def run_until_signalled(work: Coroutine[object, object, None]) -> None:
    """SIGINT and SIGTERM are how a server is meant to end, so they are no error."""

    async def main() -> None:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())
