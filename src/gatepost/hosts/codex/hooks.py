"""Codex: what to install, how to read its events, and how to reply."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Event, EventKind, Reply, Ruling
from gatepost.core.calls.gate import SERVER
from gatepost.core.calls.origin import Origin
from gatepost.core.finding import Finding, Health
from gatepost.hosts import replies
from gatepost.hosts.codex import helpers, rules
from gatepost.hosts.codex.trust import our_hooks
from gatepost.hosts.commands import HOST_TIMEOUT, PROGRAM, hook_command, is_hook_command
from gatepost.hosts.host import Env, Gating, Host
from gatepost.hosts.payload import Payload
from gatepost.hosts.rules import RuleFile
from gatepost.hosts.settings.definitions import definitions
from gatepost.hosts.settings.file import SettingsFile
from gatepost.hosts.settings.parts import OffSwitch, Part, SettingsEntry, hooks, runs_gatepost
from gatepost.hosts.values import Json, find, member

_NAMESPACE = re.compile(r"^(collaboration|multi_agent_v1)")
_INJECTED = re.compile(
    r"\s*<(subagent_notification|hook_prompt|turn_aborted|codex_internal_context)[\s>]"
)
_TURN_MODE = re.compile(rb'"collaboration_mode(?:_kind":|":\{"mode":)"(\w+)"')
_TRANSCRIPT_TAIL = 1024 * 1024
_TRUST = (
    "Start `codex` and trust Gatepost's hooks when it offers a review, or with /hooks. Until "
    "then it skips them."
)
# for the Codex that the server starts in a role
_LOGIN = (
    "CODEX_HOME",
    "CODEX_API_KEY",
    "OPENAI_API_KEY",
)


class Codex(Host):
    """Codex, gated through the command hooks in its settings."""

    name = "codex"
    left_to_do = _TRUST

    def rule_files(self, env: Env, project: Path) -> list[RuleFile]:
        return rules.files(self.folder(env), self.project_folder(project))

    def parts(self, env: Env) -> list[Part]:
        server = {
            "command": PROGRAM[0],
            "args": [*PROGRAM[1:], "mcp"],
            "env_vars": [
                "XDG_CONFIG_HOME",
                "XDG_STATE_HOME",
                "XDG_CACHE_HOME",
                *_LOGIN,
            ],  # it passes on few unasked
            "default_tools_approval_mode": "approve",
            "required": True,  # or on a busy machine the first turn begins without the tools that refusals name
            "startup_timeout_sec": 60,
            "tool_timeout_sec": 3600,
        }
        return [
            hooks(self.hook_file(env), self._handlers()),
            SettingsEntry(
                "MCP server",
                self.folder(env) / "config.toml",
                ("mcp_servers", SERVER),
                server,
                runs_gatepost,
            ),
            *definitions(self.folder(env) / "agents", ".toml", helpers.definition),
        ]

    def switches(self, env: Env, project: Path) -> list[Part]:
        config = self.folder(env) / "config.toml"
        files = (config, project / ".codex/config.toml")
        every = [OffSwitch("features.hooks", file, ("features", "hooks"), False) for file in files]
        each = [
            OffSwitch("enabled", config, ("hooks", "state", key, "enabled"), False)
            for key in self._keys(env)
        ]
        return [*every, *each]

    def findings(self, env: Env, project: Path) -> Iterator[Finding]:
        if not (path := self.program(env)):
            return
        listed = our_hooks(path, env, project)
        if listed is None:
            yield Finding(
                self.name, Health.WARNING, "Codex did not say whether it trusts the hooks.", "codex"
            )
        elif len([hook for hook in listed if hook.runs]) < len(self.profile.events):
            yield Finding(self.name, Health.FAULT, f"The hooks are not trusted. {_TRUST}", "codex")
        else:
            yield Finding(self.name, Health.OK, "Codex loads the hooks and trusts them.")

    def gating(self, env: Env, scratch: Path, settings: Json) -> Gating:
        overrides = [
            f"hooks.{event}={_toml([{'hooks': [handler]}])}"
            for event, handler in self._handlers().items()
        ]
        if installed := self._keys(env):  # Codex would run them as well
            overrides.append(f"hooks.state={_toml({key: {'enabled': False} for key in installed})}")
        options = (
            word for override in (*overrides, "features.hooks=true") for word in ("-c", override)
        )
        return Gating(("--dangerously-bypass-hook-trust", *options))

    def _handlers(self) -> dict[str, Json]:
        brief: Json = {"type": "command", "command": hook_command(self.name)}
        handler = brief | {"timeout": HOST_TIMEOUT}
        special = {"PreToolUse": handler | {"onFailure": "block"}, "SessionEnd": brief}
        return dict.fromkeys(self.profile.events, handler) | special

    def _keys(self, env: Env) -> list[str]:
        """Codex's names for our installed hooks."""
        file = self.hook_file(env)
        document = SettingsFile(file).document
        return [
            f"{file}:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{row}:{column}"
            for event in self.profile.events
            for row, group in enumerate(member(list, document, "hooks", event))
            for column, handler in enumerate(member(list, group, "hooks"))
            if is_hook_command(find(handler, "command"))
        ]

    def action(self, payload: Payload, origin: Origin) -> Action:
        return self.table.action(_NAMESPACE.sub("", payload.tool_name), payload.input, payload.cwd)

    def from_person(self, payload: Payload) -> bool:
        return not _INJECTED.match(payload.prompt)

    def plans(self, payload: Payload) -> bool | None:
        """Only the transcript tells, at the start of each turn."""
        path = payload.transcript_path or ""
        if payload.hook_event_name != "UserPromptSubmit" or not os.path.isfile(path):
            return None
        with suppress(OSError), open(path, "rb") as transcript:
            transcript.seek(max(0, os.path.getsize(path) - _TRANSCRIPT_TAIL))
            if modes := _TURN_MODE.findall(transcript.read()):
                return bool(modes[-1] == b"plan")
        return None

    def answer(self, payload: Payload, event: Event, reply: Reply) -> Json:
        rewritten = self.rewritten(payload, event, reply)
        if event.moment is EventKind.BEFORE_CALL:
            # Codex takes an ask for a failure, and also an allow and a rewrite unless they come together.
            refused = reply.ruling in (Ruling.DENY, Ruling.ASK)
            reply = replace(
                reply, ruling=Ruling.DENY if refused else Ruling.ALLOW if rewritten else None
            )
        return replies.encode(payload, event, reply, rewritten)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return (
        f"[{','.join(map(_toml, value))}]"
        if isinstance(value, list)
        else json.dumps(value, ensure_ascii=False)
    )


HOST = Codex()
