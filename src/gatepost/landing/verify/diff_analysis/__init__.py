"""What code can tell about a candidate before anyone reviews it."""

from msgspec import Struct

from gatepost.config import Policy
from gatepost.config.patterns import matching
from gatepost.git import Git
from gatepost.git.changes import digest_of
from gatepost.landing.verify.diff_analysis.for_review import diff, guesses_about_tests, remarks
from gatepost.landing.verify.diff_analysis.knowledge import is_a
from gatepost.landing.verify.diff_analysis.patch import patches_of
from gatepost.landing.verify.diff_analysis.reach import CheckDependencies


class DiffAnalysis(Struct, frozen=True):
    """What a candidate changes, and which of those changes need a person or a remark."""

    changed: tuple[str, ...]  # both names of a renamed file
    gate_changes: tuple[str, ...]  # changed paths that alter the gates themselves
    # changed paths through which the candidate would configure its own review
    role_files: tuple[str, ...]
    remarks: tuple[str, ...]  # for the reviewer
    guesses_about_tests: tuple[str, ...]  # further remarks, where the tests were not observed
    gitlinks: tuple[str, ...]  # submodules that were added or moved
    # exact, but for the contents of binary files and of those that `remarks` names as left out
    diff: str
    change: str  # a digest of every changed path's mode and blob, before and after


def analyse_diff(git: Git, policy: Policy, base: str, commit: str) -> DiffAnalysis:
    """Return what code can tell about the change from `base` to `commit`."""
    patches = patches_of(git, base, commit)
    changed = {version.path for patch in patches for version in patch.change.versions}
    written = [patch.change.after for patch in patches if patch.change.after]
    roles = [agent.command for role in policy.roles.values() for agent in (role, *role.fallbacks)]
    checks = [check.run for check in policy.checks.values()]
    by_roles = CheckDependencies(git, base, commit, changed, whole=True).altered(
        [policy.on_error.command, *roles]
    )
    by_checks = CheckDependencies(git, base, commit, changed, whole=False).altered(
        [policy.workspace.setup, *checks]
    )
    instructions = {path for path in changed if is_a("instructions", path)}
    settings = {
        path
        for path in changed - instructions
        if is_a("policy", path) or is_a("host_settings", path)
    }
    return DiffAnalysis(
        changed=tuple(sorted(changed)),
        gate_changes=tuple(
            sorted({*settings, *by_roles, *by_checks, *_protected(policy, changed)})
        ),
        role_files=tuple(sorted(settings | by_roles | instructions)),
        remarks=remarks(patches, instructions),
        guesses_about_tests=guesses_about_tests(patches),
        gitlinks=tuple(version.path for version in written if version.is_gitlink),
        diff=diff(patches),
        change=digest_of(patch.change for patch in patches),
    )


def _protected(policy: Policy, changed: set[str]) -> list[str]:
    return [
        *matching(policy.land.protect, changed),
        *(path for path in changed if is_a("policy", path)),
    ]
