"""Gives a brief to whoever fills its role, and to that binding's fallbacks after an outage."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatepost.agents.backend import AgentJob, AnsweredAndFailed, Backend
from gatepost.agents.provider import servers_for
from gatepost.config import POLICY_FILE, Policy
from gatepost.config.roles import Binding
from gatepost.core.agent import AgentFailed, Answer, Brief, Pauses, T, Usage
from gatepost.core.error import Downtime, Encounter, ErrorCode, Exit, GatepostError
from gatepost.core.sandbox import Grant, Sandbox
from gatepost.core.stop import Stop
from gatepost.core.text import edit_command


class Roster(Struct, frozen=True):
    """The roles' bindings under one policy. It fills the `Agents` port."""

    policy: Policy
    env: Mapping[str, str]
    sandbox: Sandbox
    backend: Callable[[Binding], Backend]

    def run(
        self, brief: Brief, result: type[T], stop: Stop, pauses: Pauses | None = None
    ) -> Answer[T]:
        """Return the first answer from the role's binding and its fallbacks, bar paused ones."""
        first = self.policy.binding(brief.role)
        if first is None:
            role = brief.role
            message = f"Nobody is bound to the role {role}. Add [roles.{role}] to gatepost.toml"
            raise GatepostError("vacant-role", message, edit_command(POLICY_FILE), Exit.USAGE)
        failures: list[AgentFailed] = []
        for binding in (first, *first.fallbacks):
            try:
                with _using(binding, pauses):
                    answer = self.run_as(binding, _with_attempts(brief, failures), result, stop)
            except AgentFailed as failure:
                failures.append(failure)
                if not _allows_fallback(failure):
                    break
            else:
                if failures:
                    answer = replace(answer, by=f"{answer.by}, as the fallback for {first.label}")
                return replace(answer, usage=answer.usage + _spent(failures))
        raise _together(failures)

    def run_as(self, binding: Binding, brief: Brief, result: type[T], stop: Stop) -> Answer[T]:
        """Return the answer of one binding, whatever the role is bound to."""
        limits = self.policy.land
        job = AgentJob(
            brief=brief,
            binding=binding,
            env=self.env,
            sandbox=self.sandbox.granting(self._grant(binding, brief)),
            stall=limits.stall,
            timeout=brief.timeout or limits.timeout,
            stop=stop,
        )
        answer = self.backend(binding).run(job, result)
        value: Any = answer.value
        if notes := getattr(value, "notes", ""):
            return replace(answer, value=replace(value, notes=job.redact(notes)))
        return answer

    def _grant(self, binding: Binding, brief: Brief) -> Grant:
        """Return what the processes of one binding get, and no check does."""
        return Grant(
            env=binding.env,
            readable=binding.readable,
            network=binding.network + servers_for(binding.env, self.env),
            public_web=brief.web and not brief.writes,
            role=brief.role if brief.role in self.policy.roles else "default",
        )


def _using(binding: Binding, pauses: Pauses | None) -> AbstractContextManager[None]:
    if pauses is None or binding.person:
        return nullcontext()
    return pauses.using(binding.key, binding.label)


def _allows_fallback(failure: AgentFailed) -> bool:
    if isinstance(failure, AnsweredAndFailed):
        return False
    return failure.code in (ErrorCode.PROVIDER_ERROR, ErrorCode.STALLED)


def _with_attempts(brief: Brief, failures: list[AgentFailed]) -> Brief:
    """Add the interrupted attempts to a writer's brief, since its checkout may hold their work."""
    attempts = [str(failure) for failure in failures if not failure.was_spared]
    if not (attempts and brief.writes):
        return brief
    return replace(brief, facts={**brief.facts, "interrupted_attempts": attempts})


def _together(failures: list[AgentFailed]) -> AgentFailed:
    last = failures[-1]
    output = "\n".join(failure.output for failure in failures if failure.output)
    together = AgentFailed(last.code, "\n".join(map(str, failures)), last.problem.next, output)
    together.usage = _spent(failures)
    if _allows_fallback(last):
        together.downtime = _joint_downtime(failures)
    return together


def _joint_downtime(failures: list[AgentFailed]) -> Downtime | None:
    """Return the downtime of a role, which ends when the first of its bindings is back."""
    downtimes = [failure.downtime for failure in failures if failure.downtime]
    if not downtimes:
        return None
    encounter = Encounter.AGAIN
    if any(downtime.encounter is Encounter.FIRST for downtime in downtimes):
        encounter = Encounter.FIRST
    elif all(failure.was_spared for failure in failures):
        encounter = Encounter.SPARED
    bindings = tuple(key for downtime in downtimes for key in downtime.bindings)
    return Downtime(min(downtime.until for downtime in downtimes), bindings, encounter)


def _spent(failures: list[AgentFailed]) -> Usage:
    return sum((failure.usage for failure in failures), Usage())
