"""What every request passes first: its Host, its Origin, its credentials and its size."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatepost.core.data import PACKAGE
from gatepost.core.error import Problem
from gatepost.surfaces.calls import AS_AGENT
from gatepost.surfaces.web.credentials import Credentials, Use
from gatepost.surfaces.web.monitoring import HEALTH, METRICS
from gatepost.surfaces.web.replies import refusal

MAX_BODY = 1024 * 1024
KEY = "Gatepost-Key"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_READS = ("GET", "HEAD")
_LOGIN = PACKAGE / "surfaces/web/templates/login.html"


class AccessControl:
    """Middleware that answers a request itself unless it may reach the application."""

    def __init__(self, app: ASGIApp, credentials: Credentials, hosts: Collection[str] = ()) -> None:
        self._app = app
        self._credentials = credentials
        self._hosts = {"localhost", *map(str.lower, hosts)}
        # Consoles on other ports share the browser's cookies.
        self._cookie = f"gatepost-{Credentials(credentials.to(Use.COOKIE)).to(Use.COOKIE)[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        own_answer = self._foreign(request) or self._login(request) or self._stranger(request)
        if own_answer:
            await own_answer(scope, receive, send_hardened)
            return
        with suppress(ClientDisconnect):
            body = await _body(request)
            if body is None:
                await _too_large()(scope, receive, send_hardened)
            else:
                await self._app(scope, _replaying(body, receive), send_hardened)

    def _foreign(self, request: Request) -> Response | None:
        """Refuse a request for another host's name, or from another site's page."""
        host = request.headers.get("host", "").lower()
        if host.startswith("["):
            name = host[1:].partition("]")[0]
        else:
            name = host.partition(":")[0]
        if name not in self._hosts and not _is_loopback(name):
            message = "This server does not answer to that name."
            return refusal(403, Problem("wrong-host", message, "gatepost serve --name HOST"))
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            message = "Other sites may not call this server."
            return refusal(403, Problem("wrong-origin", message, "gatepost serve"))
        return None

    def _login(self, request: Request) -> Response | None:
        """Exchange the token in a link for a cookie and a key, and redirect to the bare address."""
        token = request.query_params.get("token", "").strip()
        if request.method != "GET" or not self._credentials.accepts(token):
            return None
        path = quote("/" + request.scope["path"].lstrip("/"))
        rest = [
            (name, value) for name, value in request.query_params.multi_items() if name != "token"
        ]
        if rest:
            path += f"?{urlencode(rest)}"
        response = RedirectResponse(f"{path}#key={self._credentials.to(Use.KEY)}", 303)
        secure = request.headers.get("x-forwarded-proto") == "https"
        cookie = self._credentials.to(Use.COOKIE)
        response.set_cookie(
            self._cookie, cookie, 30 * 24 * 3600, httponly=True, samesite="lax", secure=secure
        )
        return response

    def _stranger(self, request: Request) -> Response | None:
        """Refuse a request that lacks the credentials for its path."""
        if self._admits(request):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return FileResponse(_LOGIN, 401, challenge)
        message = (
            "This needs the operator's token. Open the link that the server printed, or send it "
            "as a bearer."
        )
        return refusal(401, Problem("no-token", message, "gatepost serve"), challenge)

    def _admits(self, request: Request) -> bool:
        accepts = self._credentials.accepts
        path = request.scope["path"]
        reads = request.method in _READS
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        bearer = bearer.strip() if scheme.lower() == "bearer" else ""
        if accepts(bearer) or (reads and (path == HEALTH or path.startswith("/static/"))):
            return True
        if path == "/mcp":
            request.scope[AS_AGENT] = True
            return accepts(bearer, Use.AGENT)
        if path == METRICS and accepts(bearer, Use.METRICS):
            return True
        known = accepts(request.cookies.get(self._cookie, ""), Use.COOKIE)
        return known and (reads or accepts(request.headers.get(KEY, ""), Use.KEY))


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return False


async def _body(request: Request) -> bytes | None:
    """Return a request's body, or None if it is too large."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            return None
    return bytes(body)


def _too_large() -> Response:
    message = f"A request may have {MAX_BODY:,} bytes at most."
    return refusal(413, Problem("too-large", message, "gatepost --help"))


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Return a channel that gives the application the body which has been read already."""
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        if pending:
            return pending.pop()
        return await receive()

    return replay
