"""From `PROVIDER:NAME` to a client.

Each provider's library is imported only when it is the one in use.
"""

from collections.abc import Mapping

import httpx2
from msgspec import Struct
from pydantic_ai.models import Model

from gatepost.agents.model.vertex import VertexTransport, Wire, locate
from gatepost.config import POLICY_FILE
from gatepost.config.models import Vertex
from gatepost.config.roles import Binding
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import edit_command, nearest

COMPATIBLE = "compatible"  # the provider's name for any server that only speaks OpenAI's format
_NO_KEY = (
    "unused"  # the libraries insist on a key, and would take the user's own from the environment
)


class Provider(Struct, frozen=True):
    """Where a provider is reached by default, and the variables that its own library reads."""

    server: str
    server_variable: str
    key_variables: tuple[str, ...]


_OPENAI = Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "openai-responses": _OPENAI,
}


def connect(
    binding: Binding, vertex: Vertex, env: Mapping[str, str], stall: float
) -> tuple[Model, httpx2.AsyncClient]:
    """Return a binding's model, and the HTTP client that the caller has to close."""
    kind, _, name = binding.model.partition(":")
    if not name:
        raise _misbound(
            binding, "It needs the form PROVIDER:NAME, such as `anthropic:claude-sonnet-4-6`."
        )
    timeout = httpx2.Timeout(stall, connect=min(stall, 10))
    if kind == "vertex":
        return _on_vertex(binding, name, vertex, env, timeout)
    if kind not in PROVIDERS:
        raise _misbound(
            binding, f"There is no provider `{kind}`. {nearest(kind, [*PROVIDERS, 'vertex'])}"
        )
    provider = PROVIDERS[kind]
    server = binding.base_url or env.get(provider.server_variable) or provider.server
    if not server.startswith(("http://", "https://")):
        raise _misbound(binding, "Its server's address must start with http:// or https://.")
    elsewhere = server.rstrip("/") != provider.server
    key = _key(binding, provider, env, elsewhere)
    http = httpx2.AsyncClient(timeout=timeout)
    if kind == "anthropic":
        return _anthropic(name, server, key, http), http
    if kind == "gemini":
        return _gemini(name, server, key, http), http
    # Every compatible server speaks chat completions, and few speak OpenAI's newer format.
    chat = kind == "openai-chat" or (kind == "openai" and elsewhere)
    return _openai(name, server, key, http, chat=chat, compatible=elsewhere), http


def _key(binding: Binding, provider: Provider, env: Mapping[str, str], elsewhere: bool) -> str:
    """Return the API key. A provider's usual key never goes to a server that the binding names."""
    variables = provider.key_variables
    if binding.key_env:
        variables = (binding.key_env,)
    elif binding.base_url and elsewhere:
        variables = ()
    for variable in variables:
        key = env.get(variable, "").strip()
        if key:
            return key
    if binding.key_env or not elsewhere:
        raise MissingKey(variables[0])
    return _NO_KEY


class MissingKey(Exception):
    """No API key is set. The argument is the variable that should hold it."""


def _on_vertex(
    binding: Binding, name: str, vertex: Vertex, env: Mapping[str, str], timeout: httpx2.Timeout
) -> tuple[Model, httpx2.AsyncClient]:
    try:
        served = locate(name, vertex, env, binding)
    except ValueError as error:
        raise _misbound(binding, str(error)) from None
    http = httpx2.AsyncClient(transport=VertexTransport(served, env), timeout=timeout)
    # The transport sets the address and the token, so the libraries get neither.
    match served.wire:
        case Wire.ANTHROPIC:
            return _anthropic_on_vertex(served.model, served.server, http), http
        case Wire.GEMINI:
            return _gemini_on_vertex(served.model, http), http
        case Wire.CHAT:
            return _openai(
                served.model, served.server, _NO_KEY, http, chat=True, compatible=True
            ), http


def _anthropic(name: str, server: str, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=key, base_url=server, http_client=http, max_retries=0)
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def _anthropic_on_vertex(name: str, server: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropicVertex
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropicVertex(
        region="global",
        project_id=_NO_KEY,
        access_token=_NO_KEY,
        base_url=server,
        http_client=http,
        max_retries=0,
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def _gemini(name: str, server: str, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return GoogleModel(
        name, provider=GoogleProvider(api_key=key, base_url=server, http_client=http)
    )


def _gemini_on_vertex(name: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    return GoogleModel(name, provider=GoogleCloudProvider(api_key=_NO_KEY, http_client=http))


def _openai(
    name: str, server: str, key: str, http: httpx2.AsyncClient, *, chat: bool, compatible: bool
) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles import ModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(api_key=key, base_url=server, http_client=http, max_retries=0)
    if not chat:
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
    if not compatible:
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))
    # Nothing is known of the model, so what the binding asks for is passed on and the server
    # decides.
    able = ModelProfile(supports_thinking=True, supports_json_schema_output=True)
    return OpenAIChatModel(
        name, provider=OpenAICompatibleProvider(COMPATIBLE, openai_client=client, profile=able)
    )


def _misbound(binding: Binding, why: str) -> GatepostError:
    message = f"Cannot use the {binding.label}. {why}"
    return GatepostError("bad-config", message, edit_command(POLICY_FILE), Exit.USAGE)
