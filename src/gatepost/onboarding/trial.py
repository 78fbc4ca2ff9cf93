"""Running the checks once on the target, as a landing would."""

from collections.abc import Callable

from msgspec.structs import replace

from gatepost.checkouts import Checkouts
from gatepost.checks import run_check
from gatepost.clone import Clone
from gatepost.core.error import Exit, GatepostError
from gatepost.core.evidence import CheckResult
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.git import Git

SLOW = 60  # seconds, beyond which nobody wants to wait before each commit


def run_trial(
    clone: Clone, checkouts: Checkouts, progress: Callable[[Progress], None]
) -> tuple[list[CheckResult], list[str]]:
    """The results, and what the checks left behind that git does not ignore."""
    commit = clone.git.resolve(clone.target_ref(""))
    if commit is None:
        raise GatepostError(
            "no-target", f"{clone.target} has no commit to try.", "git add -A && git commit", Exit.USAGE
        )
    policy, stop, results = clone.policy, Stop(), []
    tree = clone.git.text("rev-parse", f"{commit}^{{tree}}")
    progress(Progress("trial", "preparing", f"a clean checkout of {clone.target}"))
    with checkouts.clean(commit, policy, stop) as bench:
        prepared = _untracked(clone.git.at(bench.path))
        for name in policy.checks:
            progress(Progress("trial", "checking", name))
            result = run_check(policy, name, tree, bench, stop)
            altered = clone.git.at(bench.path).fields("diff", "--name-only", "-z", "--ignore-submodules", "HEAD")
            results.append(replace(result, altered=tuple(altered)))
        return results, sorted(_untracked(clone.git.at(bench.path)) - prepared)


def _untracked(git: Git) -> set[str]:
    return set(git.fields("ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"))
