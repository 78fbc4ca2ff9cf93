from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals
from gatepost.core.error import GatepostError
from gatepost.git import PLAIN_DIFF
from gatepost.operations import Who, operation

_MOST = 1024 * 1024


class Diff(Struct, frozen=True):
    id: str
    base: str
    commit: str
    patch: str
    left_out: int  # bytes at its end


@operation("diff", Who.ANYONE)
def diff(app: App, id: Annotated[str, "The goal, such as g12."]) -> Diff:
    """Show what a goal's candidate changes."""
    goal, git, remote = goals(app).named(id), app.clone.git, app.clone.policy.land.remote
    if not (candidate := goal.candidate or goal.source):
        raise GatepostError("no-candidate", f"{goal.id} has no change yet.", f"gatepost goal show {goal.id}")
    if dispatch(app) and not git.resolve(candidate.commit):
        from gatepost.app.landing import landing_gate

        gate = landing_gate(app)
        gate.fleet.obtain(gate, candidate.commit)
    options = (*PLAIN_DIFF, "--patch", "--find-renames", "--ignore-submodules=none")
    made = git.attempt("diff-tree", *options, candidate.base, candidate.commit)
    if made.code:
        message = f"The candidate of {goal.id} is not in this clone."
        raise GatepostError("no-candidate", message, f"git fetch {remote or 'origin'} {candidate.commit}")
    shown = made.stdout if len(made.stdout) <= _MOST else made.stdout[: made.stdout.rfind(b"\n", 0, _MOST) + 1]
    patch = shown.decode(errors="backslashreplace")
    return Diff(goal.id, candidate.base, candidate.commit, patch, len(made.stdout) - len(shown))
