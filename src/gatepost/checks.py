"""Running the project's checks. Both the work gate and the landing gate do it here."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatepost import process, secrets
from gatepost.config import Policy
from gatepost.config.checks import Check
from gatepost.core.digest import digest
from gatepost.core.evidence import CheckResult
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop


class Bench(Struct, frozen=True):
    """A directory that is ready for a project's commands."""

    path: Path
    env: Mapping[str, str]
    sandbox: Sandbox
    secrets: tuple[str, ...] = ()  # values that must not reach the evidence

    def run(
        self, command: str, timeout: float, stop: Stop, on_output: Callable[[bytes], object] | None = None
    ) -> tuple[process.Outcome, str]:
        """Returns how the command ended, and its output as it may be kept."""
        with self.sandbox.confine(process.shell(command), self.env, self.path, writes=True) as (argv, env):
            outcome = process.run(argv, cwd=self.path, env=env, timeout=timeout, stop=stop, on_output=on_output)
        return outcome, secrets.redact(outcome.output, [*self.secrets, *secrets.values_in(self.env)])


def matching(patterns: Collection[str], paths: Iterable[str]) -> list[str]:
    """The paths that gitignore patterns select."""
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec

    return list(filter(GitIgnoreSpec.from_lines(patterns).match_file, paths))


def due(policy: Policy, at: Literal["commit", "land"], changed: Collection[str]) -> dict[str, Check]:
    return {
        name: check
        for name, check in policy.checks.items()
        if at in check.at and (not check.paths or matching(check.paths, changed))
    }


def definition(policy: Policy, name: str) -> str:
    return digest([policy.checks[name], policy.workspace])


def run_check(policy: Policy, name: str, tree: str, bench: Bench, stop: Stop) -> CheckResult:
    """The caller vouches that the bench holds `tree`, and looks afterwards whether it still does."""
    check = policy.checks[name]
    outcome, output = bench.run(check.run, check.timeout, stop)
    return CheckResult(
        name=name,
        command=secrets.redact(check.run),
        definition=definition(policy, name),
        tree=tree,
        exit_code=outcome.exit_code,
        ending=outcome.ending,
        seconds=round(outcome.seconds, 3),
        output=output,
        confinement=bench.sandbox.mechanism,
    )
