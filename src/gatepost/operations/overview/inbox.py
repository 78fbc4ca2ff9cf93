from typing import Annotated

from gatepost.app import App
from gatepost.inbox.gathering import Inbox, gather
from gatepost.operations import Changes, Range, Who, operation


@operation("inbox", Who.ANYONE, Changes.NOTHING)
def inbox(
    app: App, *, limit: Annotated[int, "How many of each kind.", Range(1, 1000)] = 20
) -> Inbox:
    """Show all that needs you: asks, plans, verdicts, approvals and failures."""
    return gather(app, limit)
