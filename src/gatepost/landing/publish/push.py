"""Pushing a judged commit: the user's pre-push hook, then the LFS objects, then the refs."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from gatepost.git import Completed
from gatepost.git.remote import PUSH, pushed_refs
from gatepost.landing.attest.log import LOG, catch_up
from gatepost.landing.context import LandingContext
from gatepost.landing.publish.lfs import upload_objects
from gatepost.landing.publish.pre_push import Update, ask_hook
from gatepost.landing.target import contact
from gatepost.system import secrets

_NOT_ATOMIC = "does not support --atomic"
_ATTEMPTS = 50  # each one that fails means that another machine got through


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
    update: Update | None,
    *,
    before: Callable[[], object],
    note: Callable[[str], object],
) -> Pushed:
    """Push the log of statements, and move the branch in `update` if it is where that expects.

    `before` is called ahead of each step, and may raise to prevent it. `note` gets the words of a
    hook that passes.
    """
    if update is None:
        return _push_with_log(context, [], before)
    answer = ask_hook(context, base, update, before)
    if not answer.passed:
        return Pushed(answer.words)
    before()
    if answer.words:
        note(answer.words)
    failure = upload_objects(context.target, update.commit)
    if failure:
        return Pushed(failure)

    pushed = _push_with_log(context, [update], before)
    if not pushed.declined and _NOT_ATOMIC not in pushed.complaint:
        return pushed
    # A remote that will not have the log refuses the whole push, and that must fail no landing.
    before()
    pushed = _push_once(context, [update])
    if update.ref not in pushed.accepted:
        return pushed
    of_log = _push_with_log(context, [], before=lambda: None)
    return replace(pushed, accepted=pushed.accepted | of_log.accepted)


def _push_with_log(
    context: LandingContext, updates: list[Update], before: Callable[[], object]
) -> Pushed:
    """Push the log and the branches, all or none. If the remote's log is ahead, join it first."""
    for _ in range(_ATTEMPTS):
        before()
        pushed = _push_once(context, updates, f"{LOG}:{LOG}")
        if LOG in pushed.accepted or pushed.broken:
            break
        if not catch_up(context.clone.git, context.target.remote):
            break
    return pushed


def _push_once(context: LandingContext, updates: list[Update], *more: str) -> Pushed:
    options: list[str] = []
    refspecs = list(more)
    for update in updates:
        options.append(f"--force-with-lease={update.ref}:{update.expected}")
        refspecs.append(f"{update.commit}:{update.ref}")
    if len(refspecs) > 1:
        options.append("--atomic")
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
