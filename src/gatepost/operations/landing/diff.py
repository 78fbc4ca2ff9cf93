"""`gatepost diff`: the patch of a goal's candidate."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals
from gatepost.app.landing import landing_gate
from gatepost.core.error import GatepostError
from gatepost.git.patches import Omission, patches
from gatepost.operations import Changes, Who, operation

_MOST = 1024 * 1024


class Diff(Struct, frozen=True):
    """A candidate's patch, as far as it fits."""

    id: str
    base: str
    commit: str
    patch: str
    left_out: int  # bytes: at its end, and of the text files that are too large to compare


@operation("diff", Who.ANYONE, Changes.NOTHING)
def diff(app: App, id: Annotated[str, "The goal, such as g12."]) -> Diff:
    """Show what a goal's candidate changes."""
    goal = goals(app).named(id)
    git = app.clone.git
    remote = app.clone.policy.land.remote
    if not (candidate := goal.candidate or goal.source):
        raise GatepostError(
            "no-candidate", f"{goal.id} has no change yet.", f"gatepost goal show {goal.id}"
        )
    if dispatch(app) and not git.resolve(candidate.commit):
        gate = landing_gate(app)
        gate.fleet.obtain(gate, candidate.commit)
    if not (git.resolve(candidate.base) and git.resolve(candidate.commit)):
        message = f"The candidate of {goal.id} is not in this clone."
        raise GatepostError(
            "no-candidate", message, f"git fetch {remote or 'origin'} {candidate.commit}"
        )
    shown = bytearray()
    cut_off = 0
    unread = 0
    for patch in patches(git, candidate.base, candidate.commit):
        text = patch.shown
        room = 0 if cut_off else _MOST - len(shown)
        fitting = text[: text.rfind(b"\n", 0, room) + 1]
        shown += fitting
        cut_off += len(text) - len(fitting)
        if patch.omission is Omission.TOO_LARGE:
            unread += git.objects.size(patch.change.blobs[-1]) or 0
    return Diff(
        goal.id,
        candidate.base,
        candidate.commit,
        shown.decode(errors="backslashreplace"),
        cut_off + unread,
    )
