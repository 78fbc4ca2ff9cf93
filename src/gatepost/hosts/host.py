"""The code that each host supplies, and what all hosts have in common."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from msgspec import Struct, field

from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Event, EventKind, Reply
from gatepost.core.calls.origin import Origin
from gatepost.core.data import load_text
from gatepost.core.finding import Finding
from gatepost.core.hosts.profile import HostProfile, profile_of, program_of
from gatepost.hosts.payload import Payload, UnreadablePayload, parse
from gatepost.hosts.rules import RuleFile
from gatepost.hosts.settings.parts import Part
from gatepost.hosts.tools import ToolTable
from gatepost.hosts.values import Json

Env = Mapping[str, str]
_ABOUT_A_CALL = (EventKind.BEFORE_CALL, EventKind.PERMISSION, EventKind.AFTER_CALL)


class Gating(Struct, frozen=True):
    """What puts one headless run under the gate."""

    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()


class Host(ABC):
    """One agent program. A host writes the abstract methods, and others where it differs."""

    name: ClassVar[str]  # as in the table of hosts
    # arguments with which it starts, runs a hook and ends, calling no model
    probe: ClassVar[tuple[str, ...]] = ()
    left_to_do: ClassVar[str] = ""  # what `install` tells the person to do next

    @property
    def profile(self) -> HostProfile:
        return profile_of(self.name)

    @property
    def title(self) -> str:
        return self.profile.title

    def packaged(self, file: str) -> str:
        """Return the text of a file in this host's folder of the package."""
        return load_text(f"hosts/{self.name}/{file}")

    # Where the host's files are.

    def program(self, env: Env) -> str | None:
        """Return the path of the host's program, if it is on PATH."""
        return shutil.which(program_of(self.name), path=env.get("PATH", ""))

    def folder(self, env: Env) -> Path:
        """Return the folder of the user's settings."""
        return self.profile.folders.settings.path(env)

    def hook_file(self, env: Env) -> Path:
        """Return the file that `install` puts the hook into."""
        return self.folder(env) / self.profile.folders.hook_file

    def project_folder(self, project: Path) -> Path:
        """Return the folder of a project's own settings."""
        return project / self.profile.folders.project

    def is_present(self, env: Env) -> bool:
        return self.program(env) is not None or self.folder(env).is_dir()

    def rule_files(self, env: Env, project: Path) -> list[RuleFile]:
        """Return the files in which the user may have given the host rules of its own."""
        return []

    # Installing.

    @abstractmethod
    def parts(self, env: Env) -> list[Part]:
        """Return what `install` puts into the host's files."""

    @abstractmethod
    def gating(self, env: Env, scratch: Path, settings: Json) -> Gating:
        """Return what puts one headless run under the gate, whether or not hooks are installed.

        `settings` are the run's other settings, for a host that takes only one set of them.
        """

    def switches(self, env: Env, project: Path) -> list[Part]:
        """Return the settings that would silence the hooks. Putting such a part removes it."""
        return []

    def findings(self, env: Env, project: Path) -> Iterable[Finding]:
        """Return what `doctor` should say beyond the checks that it makes of every host."""
        return []

    # Reading an event.

    def payload(self, data: bytes, origin: Origin) -> Payload:
        """Read what the hook was sent. A host with a shape of its own converts it here."""
        return parse(data)

    def event(self, payload: Payload, origin: Origin) -> Event | None:
        """Return the event in host-neutral form, or None if it is nothing to the gates."""
        kind = self.profile.events.get(payload.hook_event_name)
        if kind is None:
            return None
        if kind is EventKind.REQUEST and (payload.agent_id or not self.from_person(payload)):
            return None
        action = None
        if kind in _ABOUT_A_CALL:
            if not payload.tool_name:
                raise UnreadablePayload("the host sent a call that names no tool")
            action = self.action(payload, origin)
        return Event(
            moment=kind,
            host=self.name,
            session=payload.session_id,
            cwd=payload.cwd,
            action=action,
            call=payload.tool_use_id or "",
            helper=payload.agent_id or "",
            helper_kind=payload.agent_type or "",
            text=self.text(payload),
            failed=self.failed(payload),
            resumed=payload.source == "resume",
            repeated=payload.stop_hook_active,
            host_plans=self.plans(payload),
            can_ask=action is not None and self.can_ask(payload, origin),
            model=payload.model if isinstance(payload.model, str) else "",
        )

    @cached_property
    def table(self) -> ToolTable:
        return ToolTable(self.profile.tools)

    def action(self, payload: Payload, origin: Origin) -> Action:
        """Return the tool call in host-neutral form."""
        return self.table.action(payload.tool_name, payload.input, payload.cwd)

    def compacted(self, payload: Payload, event: Event) -> bool:
        """Return whether the history was summarised since the last event.

        Only a host that has no event for that needs to tell.
        """
        return False

    def from_person(self, payload: Payload) -> bool:
        """Return whether a prompt is the person's, and not one that the host made up."""
        return True

    def text(self, payload: Payload) -> str:
        """Return the prompt, the tool's result or the agent's last message."""
        return payload.text

    def failed(self, payload: Payload) -> bool:
        """Return whether the tool call failed."""
        return bool(payload.error)

    def plans(self, payload: Payload) -> bool | None:
        """Return whether the host is in its own plan mode, or None if the event does not tell."""
        if not payload.permission_mode:
            return None
        return payload.permission_mode == "plan"

    def can_ask(self, payload: Payload, origin: Origin) -> bool:
        """Return whether an ask would reach a person through the host's own dialog."""
        return False

    # Replying.

    @abstractmethod
    def answer(self, payload: Payload, event: Event, reply: Reply) -> Json:
        """Return the reply in the host's own format."""

    def rewritten(self, payload: Payload, event: Event, reply: Reply) -> Json | None:
        """Return the tool's whole input as a gate changed it, or None if none did."""
        if event.action is None or event.moment is not EventKind.BEFORE_CALL:
            return None
        return self.table.rewritten(payload.input, event.action, reply.rewritten)
