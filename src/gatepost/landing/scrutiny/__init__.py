"""What code can tell about a candidate before anyone reviews it."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from gatepost.checks import matching
from gatepost.config import Policy
from gatepost.core.text import listed, printable
from gatepost.git import Git
from gatepost.landing.scrutiny.knowledge import is_a, lines_of
from gatepost.landing.scrutiny.patch import Change, Secret, added_secrets, changes
from gatepost.landing.scrutiny.reach import Reach

__all__ = ["MAX_DIFF", "Scrutiny", "Secret", "scrutinise"]

MAX_DIFF = 400_000  # bytes


class Scrutiny(Struct, frozen=True):
    changed: tuple[str, ...]  # both names of a renamed file
    gate_changes: tuple[str, ...]  # changed paths that alter the gates themselves
    role_files: tuple[str, ...]  # changed paths through which the candidate would configure its own review
    remarks: tuple[str, ...]  # for the reviewer
    gitlinks: tuple[str, ...]  # submodules that were added or moved
    secrets: tuple[Secret, ...]
    diff: str  # exact, but for the contents of binary files and of those that `remarks` names as left out


def scrutinise(git: Git, policy: Policy, base: str, commit: str) -> Scrutiny:
    found = changes(git, base, commit)
    changed = {path for it in found for path in (it.old, it.new) if path}

    def reached(commands: list[str], *, whole: bool) -> set[str]:
        reach = Reach(git, base, commit, changed, whole=whole)
        for command in commands:
            reach.follow(command)
        return reach.altered

    roles = [it.command for role in policy.roles.values() for it in (role, *role.fallbacks)]
    by_roles = reached([policy.on_error.command, *roles], whole=True)
    by_checks = reached([policy.workspace.setup, *(it.run for it in policy.checks.values())], whole=False)
    instructions = {path for path in changed if is_a("instructions", path)}
    settings = {path for path in changed - instructions if is_a("policy", path) or is_a("host_settings", path)}
    left_out = _over_the_limit(found)
    return Scrutiny(
        changed=tuple(sorted(changed)),
        gate_changes=tuple(sorted({*settings, *by_roles, *by_checks, *_protected(policy, changed)})),
        role_files=tuple(sorted(settings | by_roles | instructions)),
        remarks=tuple(map(printable, _remarks(found, instructions, left_out))),
        gitlinks=tuple(it.new for it in found if it.gitlink),
        secrets=_unexempted(policy, list(added_secrets(git, base, commit))),
        diff="".join(_shown(it, it.path in left_out) for it in found),
    )


def _unexempted(policy: Policy, found: list[Secret]) -> tuple[Secret, ...]:
    exempt = matching(policy.guards.exempt.secrets, {it.path for it in found if it.path}) if found else []
    return tuple(it for it in found if it.path not in exempt)


def _protected(policy: Policy, changed: set[str]) -> list[str]:
    return [*matching(policy.land.protect, changed), *(path for path in changed if is_a("policy", path))]


def _over_the_limit(found: list[Change]) -> set[str]:
    """The largest files go first, so that a lock file never crowds out the code."""
    total, left_out = 0, set()
    for change in sorted((it for it in found if not it.binary), key=lambda it: len(it.patch)):
        total += len(change.patch)
        if total > MAX_DIFF:
            left_out.add(change.path)
    return left_out


def _shown(change: Change, left_out: bool) -> str:
    patch = change.patch
    if change.binary or left_out:
        patch = patch.partition(b"\n--- ")[0] + (b"\n[binary]\n" if change.binary else b"\n[left out: too large]\n")
    return patch.decode(errors="backslashreplace")


def _remarks(found: list[Change], instructions: set[str], left_out: set[str]) -> Iterator[str]:
    tests = [it for it in found if is_a("tests", it.old) or it.old.endswith(".rs")]
    removed = Counter(name for it in tests for name in lines_of("test", it.lines(b"-")))
    if removed:
        removed -= Counter(name for it in found for name in lines_of("test", it.lines(b"+")))
    subjects = {
        "It removes test files": [it.old for it in tests if is_a("tests", it.old) and not is_a("tests", it.new)],
        "It removes or renames tests": [
            f"{name} in {it.old}" for it in tests for name in lines_of("test", it.lines(b"-")) if name in removed
        ],
        "It skips tests, or singles some out, in": [it.path for it in tests if lines_of("skip", it.lines(b"+"))],
        "It changes how tests are configured, in": [it.path for it in found if _configures_tests(it)],
        "It changes instructions for agents": sorted(instructions),
        "The diff does not show these binary files": [it.path for it in found if it.binary],
        f"The diff is limited to {MAX_DIFF:,} bytes. Read these changes in the checkout": sorted(left_out),
    }
    return (f"{subject}: {listed(dict.fromkeys(names), 40)}" for subject, names in subjects.items() if names)


def _configures_tests(change: Change) -> bool:
    if is_a("manifests", change.path):
        # The lines around a change tell which table it is in.
        return bool(lines_of("test_setting", change.patch.decode(errors="replace").split("\n")))
    return is_a("test_settings", change.old) or is_a("test_settings", change.new)
