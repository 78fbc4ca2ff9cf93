"""Pushing a judged commit: the user's pre-push hook, then the LFS objects, then the refs."""

from collections.abc import Callable

from msgspec import Struct

from gatepost.git import Completed
from gatepost.git.remote import PUSH, pushed_refs
from gatepost.landing.context import LandingContext
from gatepost.landing.publish.lfs import upload_objects
from gatepost.landing.publish.pre_push import Update, ask_hook
from gatepost.landing.target import contact
from gatepost.system import secrets


class Pushed(Struct, frozen=True):
    """How a push went, for each ref by its name on the remote."""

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
    """Push the new ref `statement`, and move the branch in `update` if it is where that expects.

    `before` is called ahead of each step, and may raise to prevent it. `note` gets the words of a
    hook that passes.
    """
    options: list[str] = []
    refspecs = [f"{statement}:{statement}"]
    if update:
        answer = ask_hook(context, base, update, before)
        if not answer.passed:
            return Pushed(answer.words)
        before()
        if answer.words:
            note(answer.words)
        failure = upload_objects(context.target, update.commit)
        if failure:
            return Pushed(failure)
        options.append(f"--force-with-lease={update.ref}:{update.expected}")
        refspecs.append(f"{update.commit}:{update.ref}")
    before()
    done = contact(context.clone.git, *PUSH, *options, "--", context.target.remote, *refspecs)
    return _result_of(done)


def _result_of(done: Completed) -> Pushed:
    refs = pushed_refs(done)
    refusals = [f"{ref.name}: {ref.summary}" for ref in refs if not ref.accepted]
    return Pushed(
        complaint=secrets.redact("\n".join([*refusals, done.stderr]).strip()),
        accepted=frozenset(ref.name for ref in refs if ref.accepted),
        declined=frozenset(ref.name for ref in refs if ref.rejected_by_remote),
        broken=done.code > 1 or any(ref.unanswered for ref in refs),
    )
