"""How the results of `gatepost session` read."""

import time

from gatepost.core.hosts.profile import profile_of
from gatepost.ledger.user.steering import NoteKind
from gatepost.operations.actions.session import Activity, Steered
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show

_STYLES = {"allow": Style.GOOD, "ask": Style.WAIT, "deny": Style.BAD, "stop": Style.BAD}
_MARGIN = 19


@show.register
def show_activity(result: Activity, page: Page) -> None:
    for line in result.lines:
        first, _, rest = line.text.strip().partition("\n")
        style = _STYLES.get(line.kind.split()[0], Style.BOLD)
        page.line(
            Style.DIM(time.strftime("%H:%M:%S  ", time.localtime(line.at))),
            style(f"{line.kind:8} "),
            first,
        )
        if rest:
            page.block(rest, _MARGIN)
        if line.reason:
            page.block(line.reason, _MARGIN, Style.DIM)
    if result.ended:
        page.line("The session is over.")


@show.register
def show_steered(result: Steered, page: Page) -> None:
    session = result.session
    if result.paused:
        page.line(f"Session {session.id} is stopped, and its goal {result.paused} is paused.")
        page.next(f"gatepost goal resume {result.paused}")
    elif result.kind is NoteKind.STOP:
        page.line(
            f"Session {session.id} is stopped: its calls are refused until you next write to it."
        )
        page.next(f"gatepost session resume {session.id}")
    elif result.kind is NoteKind.RESUME:
        page.line(f"Session {session.id} may go on.")
    else:
        at_once = profile_of(session.host).capabilities.takes_messages_at_once
        when = "at once" if at_once else "at the session's next hook event"
        page.line(f"The agent gets this {when}.")
        page.next(f"gatepost session follow {session.id}")
