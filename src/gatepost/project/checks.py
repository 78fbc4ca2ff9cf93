"""Running the project's checks. Both the work gate and the landing gate do it here."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatepost.config import Policy
from gatepost.config.checks import Check
from gatepost.config.patterns import matching
from gatepost.core.digest import digest
from gatepost.core.evidence import CheckResult
from gatepost.core.sandbox import Sandbox, lacks_of
from gatepost.core.stop import Stop
from gatepost.system import process, secrets


class Prepared(Struct, frozen=True):
    """A directory that is ready for a project's commands."""

    path: Path
    env: Mapping[str, str]
    sandbox: Sandbox
    secrets: tuple[str, ...] = ()  # values that must not reach the evidence

    @property
    def known_secrets(self) -> list[str]:
        return [*self.secrets, *secrets.values_in(self.env)]

    def redact(self, output: str) -> str:
        return secrets.redact(output, self.known_secrets)

    def run(
        self,
        command: str,
        timeout: float,
        stop: Stop,
        on_lines: Callable[[str], object] | None = None,
    ) -> tuple[process.ProcessOutcome, str]:
        """Run a command, confined. Returns how it ended, and its redacted output.

        `on_lines` gets the redacted lines so far.
        """
        known = self.known_secrets

        def show(output: str) -> None:
            if on_lines:
                on_lines(self.redact(secrets.settled_lines(output, known)))

        confined = self.sandbox.confine(process.shell(command), self.env, self.path, writes=True)
        with confined as start:
            outcome = process.run(
                start.argv,
                cwd=self.path,
                env=start.env,
                timeout=timeout,
                stop=stop,
                known_secrets=known,
                on_output=show if on_lines else None,
            )
        output = outcome.output if outcome.succeeded else start.explained(outcome.output)
        return outcome, self.redact(output)


def due(
    policy: Policy, at: Literal["commit", "land"], changed: Collection[str]
) -> dict[str, Check]:
    """Return the checks that a gate runs for these changed paths."""
    return {
        name: check
        for name, check in policy.checks.items()
        if at in check.at and (not check.paths or matching(check.paths, changed))
    }


def definition(policy: Policy, name: str) -> str:
    """Return a digest of all in the policy that decides how a check runs."""
    settings: list[object] = [policy.checks[name], policy.workspace]
    if policy.runners:
        settings.append(policy.runners)
    return digest(settings)


def run_check(
    policy: Policy,
    name: str,
    tree: str,
    prepared: Prepared,
    stop: Stop,
    on_lines: Callable[[str], object] | None = None,
    command: str = "",
) -> CheckResult:
    """Run one check, by its own command or by an equivalent one, and read no report.

    The caller vouches that the directory holds `tree`, and looks afterwards whether it still does.
    """
    check = policy.checks[name]
    outcome, output = prepared.run(command or check.run, check.timeout, stop, on_lines)
    return CheckResult(
        name=name,
        command=secrets.redact(check.run),
        definition=definition(policy, name),
        tree=tree,
        exit_code=outcome.exit_code,
        ending=outcome.ending,
        seconds=round(outcome.seconds, 3),
        output=output,
        confinement=prepared.sandbox.mechanism,
        confinement_lacked=lacks_of(prepared.sandbox.mechanism),
    )
