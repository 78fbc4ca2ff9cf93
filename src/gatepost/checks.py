"""Running the project's checks. Both the work gate and the landing gate do it here."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatepost import process, secrets
from gatepost.config import Policy
from gatepost.config.checks import Check
from gatepost.config.patterns import matching
from gatepost.core.digest import digest
from gatepost.core.evidence import CheckResult
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop

_MOST_HELD = 1024 * 1024


class Prepared(Struct, frozen=True):
    """A directory that is ready for a project's commands."""

    path: Path
    env: Mapping[str, str]
    sandbox: Sandbox
    secrets: tuple[str, ...] = ()  # values that must not reach the evidence

    def redact(self, output: str) -> str:
        return secrets.redact(output, [*self.secrets, *secrets.values_in(self.env)])

    def run(
        self, command: str, timeout: float, stop: Stop, on_output: Callable[[bytes], object] | None = None
    ) -> tuple[process.Outcome, str]:
        """Returns how the command ended, and its output as it may be kept."""
        with self.sandbox.confine(process.shell(command), self.env, self.path, writes=True) as (argv, env):
            outcome = process.run(argv, cwd=self.path, env=env, timeout=timeout, stop=stop, on_output=on_output)
        return outcome, self.redact(outcome.output)


class _Lines:
    """Passes output on by whole lines, and holds back a secret of several lines until it can be recognised."""

    def __init__(self, prepared: Prepared, on_lines: Callable[[str], object]) -> None:
        self._prepared, self._on_lines = prepared, on_lines
        known = [*prepared.secrets, *secrets.values_in(prepared.env)]
        self._tall = [it.encode(errors="replace") for it in known if "\n" in it]
        self._held = b""
        self._overrun = False

    def add(self, chunk: bytes) -> None:
        if self._overrun:
            return
        self._held += chunk
        whole = self._held[: max(self._held.rfind(b"\n"), self._held.rfind(b"\r")) + 1]
        if whole and not self._ends_in_a_secret(whole):
            self._held = self._held[len(whole) :]
            self._on_lines(self._prepared.redact(whole.decode(errors="replace")))
        elif len(self._held) > _MOST_HELD:
            self._overrun = True
            self._on_lines("[The rest is shown when the check ends.]\n")

    def _ends_in_a_secret(self, text: bytes) -> bool:
        last = text[max(text.rfind(b"-----BEGIN "), 0) :]
        if last.startswith(b"-----BEGIN ") and b"-----END " not in last:
            return True
        return any(text.endswith(it[: at + 1]) for it in self._tall for at in range(len(it) - 1) if it[at] in b"\r\n")


def due(policy: Policy, at: Literal["commit", "land"], changed: Collection[str]) -> dict[str, Check]:
    return {
        name: check
        for name, check in policy.checks.items()
        if at in check.at and (not check.paths or matching(check.paths, changed))
    }


def definition(policy: Policy, name: str) -> str:
    return digest([policy.checks[name], policy.workspace])


def run_check(
    policy: Policy,
    name: str,
    tree: str,
    prepared: Prepared,
    stop: Stop,
    on_lines: Callable[[str], object] | None = None,
) -> CheckResult:
    """The caller vouches that the directory holds `tree`, and looks afterwards whether it still does."""
    check = policy.checks[name]
    outcome, output = prepared.run(check.run, check.timeout, stop, _Lines(prepared, on_lines).add if on_lines else None)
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
    )
