"""The tools over MCP's streamable HTTP transport."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from gatepost.caller import OPERATOR
from gatepost.surfaces.calls import AS_AGENT
from gatepost.surfaces.mcp.server import server_for


class Endpoint:
    def __init__(self, cwd: Path, env: Mapping[str, str]) -> None:
        self._agents, self._operators = (
            StreamableHTTPSessionManager(server_for(cwd, env, operator), json_response=True, stateless=True)
            for operator in (None, lambda: OPERATOR)
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._agents.run(), self._operators.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._agents if scope.get(AS_AGENT) else self._operators).handle_request(scope, receive, send)
