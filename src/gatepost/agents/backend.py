"""What every kind of binding is given, and what it must do."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

import msgspec
from msgspec import Struct

from gatepost.config.roles import Binding
from gatepost.core.agent import AgentFailed, Answer, Brief, T, Usage
from gatepost.core.error import Downtime, ErrorCode
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.core.text import to_json
from gatepost.system import secrets


class AnsweredAndFailed(AgentFailed):
    """A failure that is no outage, since an answer came with it. No fallback follows."""


class AgentJob(Struct, frozen=True, kw_only=True):
    """One brief, for one binding."""

    brief: Brief
    binding: Binding
    env: Mapping[str, str]
    sandbox: Sandbox  # every process that the agent runs goes through it
    stall: float
    timeout: float
    stop: Stop

    def redact(self, text: str) -> str:
        """Return the text without credentials, and safe to store."""
        return secrets.redact(text.encode(errors="replace").decode(), secrets.values_in(self.env))

    def failure(
        self, code: str, what: str, output: str = "", *, answered: bool = False, next: str = ""
    ) -> AgentFailed:
        """Return the error for this job. `what` says what the agent did: "exited with status 1"."""
        message = f"The {self.brief.role} ({self.binding.label}) {self.redact(what)}"
        kind = AnsweredAndFailed if answered else AgentFailed
        return kind(code, message, next or "gatepost doctor", self.redact(output))

    def outage(
        self,
        what: str,
        downtime: Downtime,
        output: str = "",
        code: str = ErrorCode.PROVIDER_ERROR,
    ) -> AgentFailed:
        """Return the error for a job whose provider is away or used up, which pauses its binding."""
        failure = self.failure(code, what, output)
        failure.downtime = downtime
        return failure


def as_text(fact: object) -> str:
    """Return a string as it is, and any other value as indented JSON."""
    if isinstance(fact, str):
        return fact
    return msgspec.json.format(to_json(fact)).decode()


@contextmanager
def charging(usage: Callable[[], Usage]) -> Iterator[None]:
    """Attach what has been spent to any agent's failure in the block."""
    try:
        yield
    except AgentFailed as failure:
        failure.usage = usage()
        raise


class Backend(Protocol):
    """Runs jobs for one kind of binding."""

    def run(self, job: AgentJob, result: type[T]) -> Answer[T]:
        """Return the agent's answer, or raise as `Agents.run` does. It tries no fallback."""
