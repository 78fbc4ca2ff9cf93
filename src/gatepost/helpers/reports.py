"""What a parent is shown of a helper."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from gatepost.core.error import Exit, Problem
from gatepost.core.text import headline
from gatepost.helpers import contracts
from gatepost.helpers.records import STOPPED, Helper, HelperState


class HelperReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    role: str
    task: str
    state: HelperState
    stopped: bool = False  # that is why it failed
    progress: str = ""
    question: str = ""
    result: dict[str, str | tuple[str, ...]] | None = None  # fits the role's contract
    files: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    saved: tuple[str, ...] = ()  # says where the files of its worktree went that git cannot hold
    accepted: bool = False  # its worktree's changes are in the checkout
    by: str = ""
    next: str = ""
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        return Exit.FAILED if self.error else Exit.DONE

    @property
    def brief(self) -> "HelperReport":
        """The report without its result, files and error."""
        return replace(self, result=None, files=(), error=None)


class Reports(Struct, frozen=True):
    helpers: tuple[HelperReport, ...]


def report(helper: Helper) -> HelperReport:
    """Return a helper's report.

    The result is held to its contract here, whatever was stored and by whichever version.
    """
    result = None
    error = helper.problem
    if helper.state is HelperState.DONE and helper.role:
        try:
            result = asdict(contracts.read(helper.role, helper.result))
        except contracts.Broken as broken:
            error = broken.problem
    return HelperReport(
        id=helper.id,
        role=helper.role or helper.kind,
        task=headline(helper.task),
        state=HelperState.FAILED if error else helper.state,
        stopped=error is not None and error.code == STOPPED.code,
        progress="" if helper.ended else helper.progress,
        question=helper.open_question,
        result=result,
        files=helper.files,
        changed=helper.changed,
        saved=helper.saved,
        accepted=helper.accepted,
        by=helper.by,
        next=_next(helper),
        error=error,
    )


def _next(helper: Helper) -> str:
    if helper.ended:
        return f"gatepost helper accept {helper.id}" if helper.awaits_acceptance else ""
    if helper.open_question:
        return f"gatepost helper answer {helper.id} TEXT"
    return f"{helper.report_command} --wait"
