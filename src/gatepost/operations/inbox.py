from typing import Annotated

from gatepost.app import App
from gatepost.app.inbox import Inbox, gather
from gatepost.operations import Who, operation
from gatepost.operations._limits import within


@operation("inbox", Who.ANYONE)
def inbox(app: App, *, limit: Annotated[int, "How many of each kind."] = 20) -> Inbox:
    """Show all that needs you: asks, plans, verdicts, approvals and failures."""
    return gather(app, within(limit, "limit", 1000, "inbox"))
