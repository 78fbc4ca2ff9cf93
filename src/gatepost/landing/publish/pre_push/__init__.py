"""Running the pre-push hook that `git push` would run, on the candidate's files.

Git cannot do it for us, since the push needs the user's credentials and the hook, which may run the
candidate's tests, must not have them. So the hook runs first and confined, with the arguments and
input that git would give it.
"""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost.checkouts.scratch_repository import scratch_repository
from gatepost.core.evidence import Ending
from gatepost.core.stop import Stop
from gatepost.git import TIMEOUT
from gatepost.git.config.commands import as_file
from gatepost.landing.context import LandingContext
from gatepost.landing.publish.pre_push.discovery import Hook, find_hook
from gatepost.landing.publish.pre_push.files import copy_private_hooks, restore_hook_files
from gatepost.system.secrets import without_logins

_INPUT = ".git/pre-push-input"


class Update(Struct, frozen=True):
    """A branch of the remote that is to move."""

    ref: str
    commit: str
    expected: str  # where it is now; empty if it is new


class Answer(Struct, frozen=True):
    """What the hook said to an update."""

    passed: bool
    words: str = ""  # what to show the user, redacted


def ask_hook(
    context: LandingContext, base: str, update: Update, before: Callable[[], object] = lambda: None
) -> Answer:
    """Run the hook, if there is one. Its files come from `base`, and all others from the update's commit.

    `before` is called when the checkout is ready, and may raise to prevent the run.
    """
    clone = context.clone
    hook = find_hook(clone, base)
    if hook is None:
        return Answer(passed=True)
    command = _command(context, hook)
    timeout = max(TIMEOUT, context.policy.workspace.timeout)
    with context.checkouts.borrow("push") as checkout:
        prepared = context.checkouts.prepare(checkout, update.commit, context.policy, Stop(), base)
        before()
        restore_hook_files(checkout, hook, base, update.commit)
        restored = checkout.git.run("diff-files", "--name-only", "-z").stdout
        with scratch_repository(checkout, prepared) as apart:
            if restored:  # which `git status` in the hook is not to take for edits
                checkout.git.run(
                    "update-index", "--assume-unchanged", "-z", "--stdin", stdin=restored
                )
            copy_private_hooks(hook, checkout.path)
            _stage_push(context, hook, update, checkout.path / ".git")
            apart = replace(apart, env={**apart.env, "GIT_LFS_SKIP_PUSH": "1"})
            outcome, output = apart.run(command, timeout, Stop())
    output = output.strip()
    if outcome.succeeded:
        return Answer(passed=True, words=output and f"The pre-push hook passed.\n{output}")
    how = f"exited {outcome.exit_code}" if outcome.ending is Ending.EXITED else "timed out"
    return Answer(passed=False, words=f"The pre-push hook {how}.\n{output}".strip())


def _command(context: LandingContext, hook: Hook) -> str:
    remote = context.target.remote
    url = without_logins(context.clone.git.text("remote", "get-url", "--push", remote))
    if url.startswith("."):  # relative to the user's checkout
        url = os.path.normpath(context.clone.root / url)
    if hook.configured:
        return shlex.join(
            ["git", "hook", "run", f"--to-stdin={_INPUT}", "pre-push", "--", remote, url]
        )
    # `git hook run` gives no input before git 2.40. An alias gets the same environment as a hook.
    alias = f"alias.pre-push=!{shlex.quote(str(hook.file))}"
    return f"{shlex.join(['git', '-c', alias, 'pre-push', remote, url])} < {_INPUT}"


def _stage_push(context: LandingContext, hook: Hook, update: Update, git_directory: Path) -> None:
    """Make the throwaway repository look like one that is about to push: hooks ask for the branch and its upstream."""
    old = update.expected or "0" * len(update.commit)
    branch = update.ref.removeprefix("refs/heads/")
    settings = [
        ("core.hookspath", str(hook.folder)),
        ("push.default", "upstream"),
        (f"branch.{branch}.remote", context.target.remote),
    ]
    if f"branch.{branch}.merge" not in context.clone.settings:
        settings.append((f"branch.{branch}.merge", context.target.branch_ref))
    files = {
        Path(_INPUT).name: f"{update.ref} {update.commit} {update.ref} {old}\n",
        "HEAD": f"ref: {update.ref}\n",
        update.ref: f"{update.commit}\n",
        "config": as_file(settings),
    }
    (git_directory / "HEAD").unlink()
    for name, text in files.items():
        path = git_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(os.fsencode(text))
