import time

from gatepost.core.text import counted
from gatepost.ledger.user.asks import Ask, AskState
from gatepost.operations.actions.asks import Asks, Settled
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_asks(result: Asks, page: Page) -> None:
    if not result.asks:
        page.line(
            "No answer is remembered." if result.remembered else "Nothing is waiting for you."
        )
    for ask in result.asks:
        when = time.strftime("%a %H:%M", time.localtime(ask.asked))
        about = ask.verdict if result.remembered else when
        page.line(
            Style.BOLD(str(ask.id)),
            f"  {about}  ",
            Style.DIM(f"{ask.host} {ask.directory}".strip()),
        )
        page.block(ask.covered if result.remembered else ask.subject, indent=3)
        if detail := "" if result.remembered else ask.reason or " | ".join(ask.choices):
            page.block(detail, indent=3, style=Style.DIM)
    if result.finished:
        page.line(
            Style.DIM(
                f"Roles that have finished left {counted(result.finished, 'ask')}, which "
                "--finished lists."
            )
        )
    if result.asks:
        page.next(_next(result.asks[0]))


def _next(ask: Ask) -> str:
    if not ask.unanswered:
        return f"gatepost asks forget {ask.id}"
    return (
        f"gatepost asks answer {ask.id} TEXT" if ask.question else f"gatepost asks allow {ask.id}"
    )


@show.register
def show_settled(result: Settled, page: Page) -> None:
    ask = result.ask
    said = {AskState.SPENT: "forgotten", AskState.ANSWERED: "answered"}.get(ask.state, ask.verdict)
    page.line(f"Ask {ask.id} is {said}:")
    page.block(ask.covered)
    if ask.state in (AskState.ALLOWED, AskState.ANSWERED):
        page.line(
            Style.DIM(
                "The agent learns this now if its call is being held, or else when it makes "
                "the call again."
            )
        )
