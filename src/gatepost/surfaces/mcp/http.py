"""The tools over MCP's streamable HTTP transport.

The MCP library is imported at the first request.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from anyio import to_thread
from starlette.types import Receive, Scope, Send

from gatepost.operators.caller import OPERATOR
from gatepost.surfaces.calls import AS_AGENT

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager


class Endpoint:
    """The ASGI application behind `/mcp`. It keeps nothing between requests."""

    def __init__(self, cwd: Path, env: Mapping[str, str]) -> None:
        self._cwd = cwd
        self._env = env

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # the import would stall the loop
        manager = await to_thread.run_sync(self._manager, bool(scope.get(AS_AGENT)))
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    def _manager(self, as_agent: bool) -> "StreamableHTTPSessionManager":
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from gatepost.surfaces.mcp.server import server_for

        # A client is pointed here on purpose, often for tools that no session uses.
        operator = None if as_agent else lambda: OPERATOR
        server = server_for(self._cwd, self._env, operator, whole=True)
        return StreamableHTTPSessionManager(server, json_response=True, stateless=True)
