import json
import re
from pathlib import Path

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import EventKind
from gatepost.core.calls.origin import Origin
from gatepost.hosts.host import Env, Gating, configured_folder
from gatepost.hosts.install.definitions import definitions
from gatepost.hosts.install.parts import OwnedFile, Part
from gatepost.hosts.payload import Payload
from gatepost.hosts.shim import HEADLESS_VARIABLE, ShimmedHost
from gatepost.hosts.tools import mcp
from gatepost.hosts.values import Json

MOMENTS = {
    "session.start": EventKind.SESSION_START,
    "chat.message": EventKind.REQUEST,
    "tool.execute.before": EventKind.BEFORE_CALL,
    "tool.execute.after": EventKind.AFTER_CALL,
    "session.idle": EventKind.TURN_END,
    "dispose": EventKind.SESSION_END,
    "helper.start": EventKind.HELPER_START,
    "helper.stop": EventKind.HELPER_STOP,
    "plugin.load": EventKind.SESSION_START,  # only in a probe, which opens no session
}


class OpenCode(ShimmedHost):
    name = "opencode"
    title = "OpenCode"
    moments = MOMENTS
    probe = ("debug", "config")

    def folder(self, env: Env) -> Path:
        return configured_folder(env, "XDG_CONFIG_HOME", ".config") / "opencode"

    def parts(self, env: Env) -> list[Part]:
        folder = self.folder(env)
        return [
            OwnedFile("plugin", folder / "plugins/gatepost.js", self.shim(headless=False)),
            *definitions(self.name, folder),
        ]

    def gating(self, env: Env, scratch: Path, settings: Json) -> Gating:
        file = scratch / "gatepost-opencode.js"
        file.write_text(self.shim(headless=True), encoding="utf-8")
        config = json.dumps(settings | {"plugin": [*settings.get("plugin", []), file.as_uri()]})
        return Gating(
            variables={
                "OPENCODE_CONFIG_CONTENT": config,
                "OPENCODE_PURE": "0",
                HEADLESS_VARIABLE: "1",
            }
        )

    def action(self, payload: Payload, origin: Origin) -> Action:
        action = super().action(payload, origin)
        if action.tool is Tool.UNKNOWN:
            for server in sorted(payload.mcp_servers, key=len, reverse=True):
                prefix = re.sub(r"[^\w-]", "_", server, flags=re.ASCII) + "_"
                if action.name.startswith(prefix):
                    return mcp(server, action.name.removeprefix(prefix), payload.input, payload.cwd)
        return action

    def from_person(self, payload: Payload) -> bool:
        return payload.source != "synthetic"
