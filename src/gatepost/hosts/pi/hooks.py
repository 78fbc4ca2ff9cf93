import sys
import tomllib
from functools import cached_property
from pathlib import Path

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind, Reply
from gatepost.core.calls.gate import SERVER
from gatepost.core.calls.origin import Origin
from gatepost.hosts.host import Env, Gating, configured_folder
from gatepost.hosts.install.parts import OwnedFile, Part
from gatepost.hosts.payload import Payload
from gatepost.hosts.shim import HEADLESS_VARIABLE, ShimmedHost, script
from gatepost.hosts.tools import mcp, packaged, unknown
from gatepost.hosts.values import Json, filled

MOMENTS = {
    "session_start": EventKind.SESSION_START,
    "session_compact": EventKind.SESSION_START,
    "input": EventKind.REQUEST,
    "tool_call": EventKind.BEFORE_CALL,
    "tool_result": EventKind.AFTER_CALL,
    "agent_before_settle": EventKind.TURN_END,
    "session_shutdown": EventKind.SESSION_END,
    "helper_start": EventKind.HELPER_START,
    "helper_stop": EventKind.HELPER_STOP,
    "bell": EventKind.POLL,
}
# pi-subagents' one tool also manages its helpers, and some of its options run commands or publish the transcript.
_LOOKS = {
    "list",
    "get",
    "models",
    "children.list",
    "guide",
    "validate",
    "status",
    "doctor",
    "steer",
    "stop",
}
_MORE_THAN_A_SPAWN = ("action", "gate", "share")


class Pi(ShimmedHost):
    name = "pi"
    title = "Pi"
    moments = MOMENTS
    probe = ("--mode", "rpc", "--no-session", "--offline")

    def folder(self, env: Env) -> Path:
        return configured_folder(env, "PI_CODING_AGENT_DIR", ".pi/agent")

    def parts(self, env: Env) -> list[Part]:
        folder = self.folder(env) / "extensions"
        extras = packaged(self.name, "extras.js")
        return [
            OwnedFile("extension", folder / "gatepost.js", self.shim(headless=False)),
            OwnedFile(
                "web tools and Vertex AI",
                folder / "gatepost-extras.js",
                script({"python": sys.executable}, extras),
            ),
        ]

    def gating(self, env: Env, scratch: Path, settings: Json) -> Gating:
        file = scratch / "gatepost-pi.js"
        file.write_text(self.shim(headless=True), encoding="utf-8")
        return Gating(("--extension", str(file)), {HEADLESS_VARIABLE: "1"})

    def action(self, payload: Payload, origin: Origin) -> Action:
        name = payload.tool_name
        input = payload.input
        cwd = payload.cwd
        if name.startswith(f"{SERVER}_"):
            return mcp(SERVER, name.removeprefix(f"{SERVER}_"), input, cwd)
        if name == "subagent" and str(input.get("action")) in _LOOKS:
            return Action(tool=Tool.BOOKKEEPING, name=name, cwd=cwd)
        if name == "subagent" and not _plain_spawn(payload):
            return unknown(name, input, cwd)
        return super().action(payload, origin)

    def from_person(self, payload: Payload) -> bool:
        return payload.source != "extension"

    def can_ask(self, payload: Payload, origin: Origin) -> bool:
        return payload.has_ui

    def answer(self, payload: Payload, event: Event, reply: Reply) -> Json:
        colour = reply.status and self._theme.get(reply.status.split()[0].lower(), "dim")
        return super().answer(payload, event, reply) | filled(colour=colour)

    @cached_property
    def _theme(self) -> dict[str, str]:
        return tomllib.loads(packaged(self.name, "theme.toml"))


def _plain_spawn(payload: Payload) -> bool:
    """@gotgenes/pi-subagents, whose tool takes `subagent_type`, gives its helpers every extension unasked."""
    input = payload.input
    gated = payload.helpers_gated or "subagent_type" in input
    return (
        gated
        and not any(map(input.get, _MORE_THAN_A_SPAWN))
        and "command" not in str(input.get("acceptance"))
    )
