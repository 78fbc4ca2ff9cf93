"""From a bare checkout to one in which the project's commands work."""

import codecs
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.imports import own_code_first
from gatepost.checkouts.scratch_repository import scratch_repository
from gatepost.checks import Prepared
from gatepost.clone import Clone
from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.git import inheritable

INCLUDE_FILE = ".worktreeinclude"
_DEPENDENCY_FILES = re.compile(
    r".*[.-]lock(b|file|\.json|\.yaml|\.toml)?|(requirements|constraints).*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)"
    r"|package\.json|npm-shrinkwrap\.json|Cargo\.toml|go\.(mod|sum|work)|pom\.xml|.*\.gradle(\.kts)?|Gemfile"
)


def prepare(
    checkout: Checkout,
    commit: str,
    base: str | None,
    policy: Policy,
    env: Mapping[str, str],
    sandbox: Sandbox,
    stop: Stop,
) -> Prepared:
    workspace, clone = policy.workspace, checkout.clone
    memo = clone.state / "checkouts" / checkout.path.name
    visitor, _, stamp = (memo.read_text("ascii") if memo.exists() else "").partition(" ")
    memo.unlink(missing_ok=True)
    keeping = bool(workspace.keep and visitor) and (base is None or clone.git.is_ancestor(visitor, base))
    kept = checkout.reset(commit, workspace.keep if keeping else ()) and keeping
    secrets = _include(clone, checkout.path)
    commands = [workspace.setup, *(check.run for check in policy.checks.values())]
    env = own_code_first(inheritable(env), clone, checkout.path, commands)
    prepared = Prepared(checkout.path, {**env, "PWD": str(checkout.path)}, sandbox, secrets)
    wanted = _stamp(checkout, workspace.setup) if workspace.keep else ""
    if workspace.setup and not (kept and stamp == wanted):
        _set_up(checkout, prepared, policy, stop)
    if workspace.keep:
        memo.parent.mkdir(exist_ok=True)
        memo.write_text(f"{commit} {wanted}", "ascii")
    return prepared


def _stamp(checkout: Checkout, setup: str) -> str:
    """Changes when the set-up command does, or a lock file, or a file that the command names."""
    named = {word.removeprefix("./") for word in re.split(r"[\s'\";&|]+", setup)}
    entries = (entry.partition("\t") for entry in checkout.git.fields("ls-files", "--stage", "-z"))
    inputs = [blob for blob, _, path in entries if path in named or _DEPENDENCY_FILES.fullmatch(path.split("/")[-1])]
    return digest([setup, inputs])


def _set_up(checkout: Checkout, prepared: Prepared, policy: Policy, stop: Stop) -> None:
    with scratch_repository(checkout, prepared) as apart:
        outcome, output = apart.run(policy.workspace.setup, policy.workspace.timeout, stop)
    if not outcome.succeeded:
        how = f"exited {outcome.exit_code}" if outcome.ending == "exited" else "timed out"
        message = f"The set-up command {how}, so nothing was checked.\n{output[-2000:]}".rstrip()
        raise GatepostError("setup-failed", message, "gatepost init --trial")
    # An installer may rewrite a lock file, and the checks must see the commit's own.
    checkout.git.run("reset", "--quiet", "--hard")


def _include(clone: Clone, destination: Path) -> tuple[str, ...]:
    """Copy the user's ignored files that .worktreeinclude names. Returns the values in them, to be redacted."""
    values: list[str] = []
    for path in _included(clone, destination):
        copy = destination / path
        # The candidate may have put its own file there, or a link that leads out of the checkout.
        if os.path.lexists(copy) or not copy.resolve().is_relative_to(destination.resolve()):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(clone.root / path, copy)
        if copy.stat().st_size < 16384:
            lines = copy.read_text("utf-8-sig", errors="replace").splitlines()
            values += (re.split(r"=|: ", line, maxsplit=1)[-1].strip(" \t\"',") for line in lines)
    return tuple(value for value in values if len(value) >= 6)


def _included(clone: Clone, destination: Path) -> list[str]:
    if not (clone.root / INCLUDE_FILE).exists() and not (destination / INCLUDE_FILE).exists():
        return []
    # A branch may not choose which of the user's files it gets: the list is the target's, or the user's own.
    listing = clone.git.blob(clone.target_ref(clone.policy.land.remote), INCLUDE_FILE)
    if listing is None and clone.git.fields("ls-files", "-z", "--others", "--", INCLUDE_FILE):
        listing = (clone.root / INCLUDE_FILE).read_bytes()
    lines = (listing or b"").removeprefix(codecs.BOM_UTF8).splitlines()
    patterns = [os.fsdecode(line.rstrip()) for line in lines if line.strip() and not line.startswith(b"#")]
    if not patterns:
        return []
    named = clone.git.run("ls-files", "-z", "--others", "--ignored", *(f"--exclude={line}" for line in patterns))
    ignored = clone.git.attempt("check-ignore", "-z", "--stdin", stdin=named.stdout).text.split("\0")[:-1]
    return [path for path in ignored if (clone.root / path).is_file()]
