"""The tools over MCP's stdio transport."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from gatepost.core.gate import SERVER
from gatepost.surfaces.mcp import call, listing

Context = ServerRequestContext[Any]
_CALL_IDS = ("claudecode/toolUseId", "callId")
_PATIENCE = 600


class Dialog:
    """The person, through the host's elicitation. With no answer it gives an empty one."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._shown: list[str] = []

    def show(self, text: str, *, diff: bool = False) -> None:
        self._shown.append(text)

    def choose(self, question: str, choices: Sequence[str], default: str | None = None) -> str:
        answer = anyio.from_thread.run(self._elicit, question, {"enum": list(choices)})
        return answer if answer in choices else ""

    def ask(self, question: str) -> str:
        return anyio.from_thread.run(self._elicit, question, {})

    async def _elicit(self, question: str, limits: Mapping[str, object]) -> str:
        # Codex accepts by itself a form that has no required field.
        form = {"type": "object", "properties": {"answer": {"type": "string", **limits}}, "required": ["answer"]}
        message, self._shown = "\n\n".join([*self._shown, question]), []
        try:
            with anyio.fail_after(_PATIENCE):
                result = await self._context.session.elicit_form(message, form, self._context.request_id)
        except (MCPError, TimeoutError):
            return ""
        return str((result.content or {}).get("answer", "")) if result.action == "accept" else ""


def serve(cwd: Path, env: Mapping[str, str]) -> None:
    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        tools = [types.Tool(name=it.name, description=it.description, input_schema=it.input_schema) for it in listing()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        meta: Mapping[str, object] = context.meta or {}
        host_call = next((str(meta[it]) for it in _CALL_IDS if it in meta), "")
        capabilities = context.session.client_capabilities
        dialog = Dialog(context) if capabilities and capabilities.elicitation is not None else None
        work = partial(call, request.name, request.arguments or {}, cwd, env, host_call=host_call, dialog=dialog)
        result = await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    async def run() -> None:
        server = Server(SERVER, version=version("gatepost"), on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
