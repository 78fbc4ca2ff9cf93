"""What Gatepost needs to know of a host, and what all hosts have in common."""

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
from gatepost.core.finding import Finding
from gatepost.hosts.install.parts import Part
from gatepost.hosts.payload import Payload, UnreadablePayload
from gatepost.hosts.tools import ToolTable
from gatepost.hosts.values import Json
from gatepost.system.places import Places

Env = Mapping[str, str]
CALLS = (EventKind.BEFORE_CALL, EventKind.PERMISSION, EventKind.AFTER_CALL)


class Gating(Struct, frozen=True):
    """What puts one headless run under the gate."""

    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()


class Host(ABC):
    name: ClassVar[str]  # also its program's
    title: ClassVar[str]
    moments: ClassVar[Mapping[str, EventKind]]  # by the host's name for the event
    # arguments with which it starts, runs a hook and ends, calling no model
    probe: ClassVar[tuple[str, ...]] = ()
    left_to_do: ClassVar[str] = ""

    @abstractmethod
    def folder(self, env: Env) -> Path:
        """Where it keeps the user's settings."""

    @abstractmethod
    def parts(self, env: Env) -> list[Part]:
        """What `install` puts there."""

    @abstractmethod
    def gating(self, env: Env, scratch: Path, settings: Json) -> Gating:
        """`settings` are the run's other settings, for a host that takes only one set of them."""

    @abstractmethod
    def answer(self, payload: Payload, event: Event, reply: Reply) -> Json: ...

    def program(self, env: Env) -> str | None:
        return shutil.which(self.name, path=env.get("PATH", ""))

    def is_present(self, env: Env) -> bool:
        return self.program(env) is not None or self.folder(env).is_dir()

    def switches(self, env: Env, project: Path) -> list[Part]:
        """Settings that would silence the hooks. Putting one of these parts removes the setting."""
        return []

    def findings(self, env: Env, project: Path) -> Iterable[Finding]:
        return []

    def event(self, payload: Payload, origin: Origin) -> Event | None:
        moment = self.moments.get(payload.hook_event_name)
        if moment is None or (
            moment is EventKind.REQUEST and (payload.agent_id or not self.from_person(payload))
        ):
            return None
        if moment in CALLS and not payload.tool_name:
            raise UnreadablePayload("the host sent a call that names no tool")
        return Event(
            moment=moment,
            host=self.name,
            session=payload.session_id,
            cwd=payload.cwd,
            action=self.action(payload, origin) if moment in CALLS else None,
            call=payload.tool_use_id or "",
            helper=payload.agent_id or "",
            helper_kind=payload.agent_type or "",
            text=self.text(payload),
            failed=self.failed(payload),
            repeated=payload.stop_hook_active,
            host_plans=self.plans(payload),
            can_ask=moment in CALLS and self.can_ask(payload, origin),
            model=payload.model if isinstance(payload.model, str) else "",
        )

    @cached_property
    def table(self) -> ToolTable:
        return ToolTable.of(self.name)

    def action(self, payload: Payload, origin: Origin) -> Action:
        return self.table.action(payload.tool_name, payload.input, payload.cwd)

    def rewritten(self, payload: Payload, event: Event, reply: Reply) -> Json | None:
        if event.action is None or event.moment is not EventKind.BEFORE_CALL:
            return None
        return self.table.rewritten(payload.input, event.action, reply.rewritten)

    def compacted(self, payload: Payload, event: Event) -> bool:
        """Whether its history was summarised since the last event, on a host that has no event for that."""
        return False

    def from_person(self, payload: Payload) -> bool:
        return True

    def text(self, payload: Payload) -> str:
        return payload.text

    def failed(self, payload: Payload) -> bool:
        return bool(payload.error)

    def plans(self, payload: Payload) -> bool | None:
        return payload.permission_mode == "plan" if payload.permission_mode else None

    def can_ask(self, payload: Payload, origin: Origin) -> bool:
        return False


def configured_folder(env: Env, variable: str, default: str) -> Path:
    return (
        Path(env[variable]).expanduser().absolute()
        if env.get(variable)
        else Places.of(env).home / default
    )
