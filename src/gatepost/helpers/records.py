"""What is remembered of helpers."""

import os
import time
from enum import StrEnum

from msgspec import Struct, field

from gatepost.core.error import Problem
from gatepost.core.staffing import Role

STOPPED = Problem("stopped", "It was stopped. Whatever it had changed is kept.", "git status")


class HelperState(StrEnum):
    LAUNCHING = "launching"  # a host has been let start it, and has not yet said that it did
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Helper(Struct, frozen=True, kw_only=True):
    """One helper, whether a host runs it or Gatepost does."""

    id: str = field(default_factory=lambda: f"h-{os.urandom(5).hex()}")
    role: Role | None  # None for a host's helper that acts as the session itself
    session: str  # empty when the person delegated to it
    parent: str = ""  # the helper that started it, if one did
    task: str = ""
    checkout: str
    state: HelperState = HelperState.RUNNING
    started: float = field(default_factory=time.time)
    seen: float = field(default_factory=time.time)
    process: str = ""  # it cannot outlive this one
    lease: str = ""  # the checkout whose one writer it is

    host: str = ""  # of the session
    kind: str = ""  # the host's name for its definition; empty when Gatepost runs it
    agent: str = ""  # the id that its calls carry
    call: str = ""  # the host's call that started it, until that returns

    worktree: bool = False
    worktree_path: str = ""
    base: str = ""  # the tree that its worktree started from
    gathered: bool = False  # what it changed has been taken in
    accepted: bool = False
    alone: bool = False  # an unconfined reader, beside which no agent has been let write
    stopping: bool = False

    progress: str = ""
    question: str = ""
    answer: str = ""

    result: str = ""  # JSON
    files: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()  # as observed, whatever the result claims
    saved: tuple[str, ...] = ()  # says where the files of its worktree went that git cannot hold
    by: str = ""
    problem: Problem | None = None

    @property
    def ended(self) -> bool:
        return self.state in (HelperState.DONE, HelperState.FAILED)

    @property
    def delegated(self) -> bool:
        return not self.kind

    @property
    def writes(self) -> bool:
        """Whether its role is a writer's."""
        return self.role is not None and self.role.can.writes

    @property
    def directory(self) -> str:
        return self.worktree_path or self.checkout

    @property
    def open_question(self) -> str:
        return "" if self.answer else self.question

    @property
    def awaits_acceptance(self) -> bool:
        return self.worktree and bool(self.changed) and not self.accepted

    @property
    def name(self) -> str:
        return f"{self.id} ({self.role or self.kind})"

    @property
    def report_command(self) -> str:
        return f"gatepost helper report {self.id}"


class Message(Struct, frozen=True, kw_only=True):
    """Text that waits for the next event of exactly one session or helper."""

    session: str
    helper: str = ""
    text: str
    about: str = ""  # the helper that it tells of
    peer: str = ""  # the session that sent it


class PeerLink(Struct, frozen=True):
    """The person's permission for one session to write to another."""

    sender: str
    target: str
