"""`gatepost diff`: the patch of a goal's candidate, or of its work in progress."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.git import Git
from gatepost.git.patches import Omission, Patch, patches
from gatepost.landing.takeover.drafts import work_in_progress
from gatepost.landing.verify.rereading import unread
from gatepost.operations import Changes, Who, operation

_MOST = 1024 * 1024


class Diff(Struct, frozen=True):
    """A candidate's patch, as far as it fits."""

    id: str
    base: str
    commit: str
    patch: str
    left_out: int  # bytes: at its end, and of the text files that are too large to compare
    in_progress: bool = False  # an agent or a person is still at it
    since: str = ""  # if the patch has only what differs from a commit that a person passed


@operation("diff", Who.ANYONE, Changes.NOTHING)
def diff(
    app: App,
    id: Annotated[str, "The goal, such as g12."],
    *,
    whole: Annotated[bool, "All of it, even if a person has passed an earlier form."] = False,
) -> Diff:
    """Show what a goal changes, even while the work is in progress."""
    context = landing_gate(app)
    goal = context.goals.named(id)
    git = context.clone.git
    unfinished = work_in_progress(context, goal)
    candidate = unfinished or goal.candidate or goal.source
    if candidate is None:
        message = f"{goal.id} has no change yet."
        raise GatepostError("no-candidate", message, f"gatepost goal show {goal.id}")
    if not (context.fleet.obtain(context, candidate.commit) and git.resolve(candidate.base)):
        message = f"The candidate of {goal.id} is not in this clone."
        remote = context.target.remote or "origin"
        raise GatepostError("no-candidate", message, f"git fetch {remote} {candidate.commit}")
    news = None
    if not whole and goal.waiting and goal.waiting.code == ErrorCode.VERDICT_NEEDED:
        news = unread(context, goal, candidate)
    found = news.patches(git) if news else patches(git, candidate.base, candidate.commit)
    patch, left_out = _as_far_as_fits(git, found)
    return Diff(
        id=goal.id,
        base=candidate.base,
        commit=candidate.commit,
        patch=patch,
        left_out=left_out,
        in_progress=unfinished is not None,
        since=news.passed if news else "",
    )


def _as_far_as_fits(git: Git, found: Iterable[Patch]) -> tuple[str, int]:
    """Return the text of the patches up to the limit, and the bytes that are left out."""
    shown = bytearray()
    cut_off = 0
    too_large = 0
    for patch in found:
        text = patch.shown
        room = 0 if cut_off else _MOST - len(shown)
        fitting = text[: text.rfind(b"\n", 0, room) + 1]
        shown += fitting
        cut_off += len(text) - len(fitting)
        if patch.omission is Omission.TOO_LARGE:
            too_large += git.objects.size(patch.change.blobs[-1]) or 0
    return shown.decode(errors="backslashreplace"), cut_off + too_large
