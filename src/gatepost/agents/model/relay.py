"""A server on loopback that passes requests on to Vertex AI.

It serves a host that speaks each publisher's format, but not Vertex's.
"""

import asyncio
import hmac
import socket
import sys
from collections.abc import Mapping, Sequence
from itertools import count

import httpx2
import uvicorn
from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, ModelHTTPError
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from gatepost.agents.model.retry import pause_after
from gatepost.agents.model.vertex import Served, VertexTransport

_KEY_HEADERS = ("x-api-key", "x-goog-api-key", "authorization")
_REPLY_HEADERS = ("content-type", "retry-after")
_TIMEOUT = {"timeout": httpx2.Timeout(600, connect=10).as_dict()}


class VertexRelay:
    """Serves model number N at /N/ to whoever has `key`. Google's token stays in this process."""

    def __init__(
        self, models: Sequence[Served], env: Mapping[str, str], key: str, retries: int
    ) -> None:
        self._transports = [VertexTransport(served, env) for served in models]
        self._key = key.encode()
        self._retries = retries

    async def serve(self, listener: socket.socket) -> None:
        """Answer requests until standard input closes, which happens however the host ends."""
        app = Starlette(routes=[Route("/{model:int}/{rest:path}", self._pass_on, methods=["POST"])])
        server = uvicorn.Server(
            uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=0, lifespan="off")
        )
        asyncio.get_running_loop().add_reader(sys.stdin, setattr, server, "should_exit", True)
        await server.serve([listener])

    async def _pass_on(self, request: Request) -> Response:
        offered = (
            request.headers.get(name, "").removeprefix("Bearer ").encode() for name in _KEY_HEADERS
        )
        if not any(hmac.compare_digest(key, self._key) for key in offered):
            return _error(401, "That is not this relay's key.")
        if request.path_params["model"] >= len(self._transports):
            return _error(404, "There is no such model.")
        transport = self._transports[request.path_params["model"]]
        onward = httpx2.Request(
            "POST",
            str(request.url),
            headers=request.headers.raw,
            content=await request.body(),
            extensions=_TIMEOUT,
        )
        for attempt in count():
            response, error = await _attempt(transport, onward)
            pause = pause_after(error, attempt, self._retries) if error else None
            await asyncio.sleep(pause or 0)
            if pause is None or await request.is_disconnected():
                return response
        raise AssertionError


async def _attempt(
    transport: VertexTransport, request: httpx2.Request
) -> tuple[Response, ModelAPIError | None]:
    """Send a request once. Returns the response for the host, and the error if it failed."""
    try:
        reply = await transport.handle_async_request(request)
        headers = {name: reply.headers[name] for name in _REPLY_HEADERS if name in reply.headers}
        if reply.is_success:
            closing = BackgroundTask(reply.aclose)
            return StreamingResponse(reply.aiter_bytes(), 200, headers, background=closing), None
        refusal = Response(await reply.aread(), reply.status_code, headers)
        return refusal, ModelHTTPError(reply.status_code, "", headers=reply.headers)
    except httpx2.TransportError as error:
        refusal = _error(502, f"Vertex AI cannot be reached: {error!r}")
        return refusal, ModelConnectionError("", str(error))


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": {"code": status, "message": message}}, status)
