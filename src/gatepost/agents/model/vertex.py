"""Vertex AI: where each publisher's models are served, and a transport that takes a request there."""

import asyncio
import json
import re
from collections.abc import Mapping
from enum import Enum

import httpx2
from msgspec import Struct

from gatepost.config.models import Vertex
from gatepost.config.roles import Binding

SIGN_IN = "gcloud auth application-default login"
_PUBLISHERS = {
    "claude": "anthropic",
    "gemini": "google",
    "mistral": "mistralai",
    "codestral": "mistralai",
}
_NAME = re.compile(r"(?:([a-z][\w-]*)/)?(\w[\w.@-]*)", re.ASCII)
_FORWARDED = ("anthropic-beta", "user-agent")


class Wire(Enum):
    """The format in which a model is spoken to."""

    ANTHROPIC = "anthropic"
    GEMINI = "gemini"
    CHAT = "chat"


class Served(Struct, frozen=True):
    """One model in one region."""

    wire: Wire
    model: str  # as a request names it
    server: str
    region: str
    project: str  # empty: the credentials' own
    method: str  # the end of its address

    def url(self, project: str) -> str:
        return f"{self.server}/v1/projects/{project}/locations/{self.region}/{self.method}"


def locate(
    name: str, vertex: Vertex, env: Mapping[str, str], binding: Binding | None = None
) -> Served:
    """Return where a model is served, or raise ValueError with a sentence for the user."""
    binding = binding or Binding(model=f"vertex:{name}")
    wire, model, method = _route(name)
    region = (
        binding.region
        or vertex.models.get(name)
        or vertex.region
        or env.get("GOOGLE_CLOUD_LOCATION")
        or "global"
    )
    # The region becomes part of the host that is given the token.
    if not re.fullmatch(r"[a-z][a-z0-9-]*", region):
        raise ValueError(
            f"`{region}` is no region of Vertex AI. They look like `us-east5`, `eu` and `global`."
        )
    server = (binding.base_url or vertex.base_url).rstrip("/").removesuffix("/v1") or _server(
        region
    )
    project = binding.project or vertex.project or env.get("GOOGLE_CLOUD_PROJECT", "")
    return Served(wire, model, server, region, project, method)


def _route(name: str) -> tuple[Wire, str, str]:
    match = _NAME.fullmatch(name)
    publisher = match and (match[1] or _PUBLISHERS.get(match[2].partition("-")[0]))
    if not (match and publisher):
        raise ValueError(
            f"Name `{name}` as PUBLISHER/MODEL, such as `meta/llama-3.3-70b-instruct-maas`."
        )
    model = match[2]
    own = f"publishers/{publisher}/models/{model}"
    if publisher == "anthropic":
        return Wire.ANTHROPIC, model, f"{own}:streamRawPredict"
    if publisher == "google" and model.startswith("gemini"):
        return Wire.GEMINI, model, f"{own}:streamGenerateContent?alt=sse"
    if publisher in ("mistralai", "ai21"):
        return Wire.CHAT, model.partition("@")[0], f"{own}:streamRawPredict"
    return Wire.CHAT, f"{publisher}/{model}", "endpoints/openapi/chat/completions"


def _server(region: str) -> str:
    if region == "global":
        return "https://aiplatform.googleapis.com"
    if region in ("us", "eu"):
        return f"https://aiplatform.{region}.rep.googleapis.com"
    return f"https://{region}-aiplatform.googleapis.com"


class VertexTransport(httpx2.AsyncBaseTransport):
    """Takes a request in the publisher's own format to one model, whatever its address and key."""

    def __init__(self, served: Served, env: Mapping[str, str]) -> None:
        from gatepost.agents.model.adc import credentials_for

        self._served = served
        self._credentials = credentials_for(env)
        self._http = httpx2.AsyncClient()  # unlike a bare transport, it honours the proxy variables

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        body = self._body(json.loads(await request.aread()), request.headers)
        response = await self._send(request, body, afresh=False)
        if response.status_code == 401:
            await response.aclose()
            response = await self._send(request, body, afresh=True)
        return response

    async def aclose(self) -> None:
        await self._http.aclose()

    def _body(self, body: dict[str, object], headers: httpx2.Headers) -> dict[str, object]:
        if self._served.wire is Wire.CHAT:
            body["model"] = self._served.model
            if self._served.method.endswith("RawPredict"):
                # these publishers refuse a field that they do not know
                body.pop("stream_options", None)
        elif self._served.wire is Wire.ANTHROPIC:
            body.pop("model", None)
            version = headers.get("anthropic-version", "2023-06-01")
            body.setdefault(
                "anthropic_version", "vertex-2023-10-16" if version == "2023-06-01" else version
            )
        return body

    async def _send(
        self, request: httpx2.Request, body: dict[str, object], *, afresh: bool
    ) -> httpx2.Response:
        from gatepost.agents.model.adc import NoAccess

        try:
            access = await asyncio.to_thread(self._credentials.access, afresh=afresh)
        except NoAccess as error:
            if error.passing:
                return _refusal(503, str(error))
            return _refusal(
                403,
                f"{error} Run `{SIGN_IN}`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file.",
            )
        if not (project := self._served.project or access.project):
            return _refusal(
                400,
                "No Google Cloud project is known. Set `[vertex] project` or GOOGLE_CLOUD_PROJECT.",
            )
        headers = {
            name: request.headers[name] for name in _FORWARDED if name in request.headers
        } | access.headers
        url = self._served.url(project)
        onward = httpx2.Request(
            "POST", url, headers=headers, json=body, extensions=request.extensions
        )
        response = await self._http.send(onward, stream=True)
        return httpx2.Response(
            response.status_code, headers=response.headers, stream=response.stream
        )


def _refusal(status: int, message: str) -> httpx2.Response:
    """Return an error as a response. Clients report those faithfully, but take an exception for a
    network fault.
    """
    return httpx2.Response(status, json={"error": {"code": status, "message": message}})
