"""Pushing a judged commit: the user's pre-push hook, then the LFS objects, then the refs."""

from collections.abc import Callable

from msgspec import Struct

from gatepost.landing.context import LandingContext
from gatepost.landing.publish.lfs import upload_objects
from gatepost.landing.publish.pre_push import Update, ask_hook
from gatepost.landing.target import contact
from gatepost.system import secrets


class Pushed(Struct, frozen=True):
    complaint: str
    accepted: frozenset[str] = frozenset()
    # by the remote itself, as against a broken connection or a stale lease
    declined: frozenset[str] = frozenset()
    broken: bool = False  # git never got an answer


def push(
    context: LandingContext,
    base: str,
    statement: str,
    update: Update | None,
    *,
    before: Callable[[], object],
    note: Callable[[str], object],
) -> Pushed:
    """Push the new ref `statement`, and move the branch in `update` if it is where that expects it.

    `before` is called ahead of each step, and may raise to prevent it. `note` gets a passing hook's words.
    """
    options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"]
    refspecs = [f"{statement}:{statement}"]
    if update:
        answer = ask_hook(context, base, update, before)
        if not answer.passed:
            return Pushed(answer.words)
        before()
        if answer.words:
            note(answer.words)
        if failure := upload_objects(context.target, update.commit):
            return Pushed(failure)
        options.append(f"--force-with-lease={update.ref}:{update.expected}")
        refspecs.append(f"{update.commit}:{update.ref}")
    before()
    done = contact(context.clone.git, "push", *options, "--", context.target.remote, *refspecs)
    lines = [line.split("\t") for line in done.text.splitlines() if line.count("\t") == 2]
    outcomes = [(flag, refs.partition(":")[2], summary) for flag, refs, summary in lines]
    refusals = [f"{ref}: {summary}" for flag, ref, summary in outcomes if flag == "!"]
    return Pushed(
        secrets.redact("\n".join([*refusals, done.stderr]).strip()),
        frozenset(ref for flag, ref, _ in outcomes if flag != "!"),
        frozenset(ref for _, ref, summary in outcomes if summary.startswith("[remote rejected]")),
        broken=done.code > 1
        or any(summary.startswith("[remote failure]") for _, _, summary in outcomes),
    )
