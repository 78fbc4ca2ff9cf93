"""`gatepost off`: suspends the action and work gates."""

import math
import re
import time
from contextlib import suppress
from typing import Annotated

from msgspec import Struct

from gatepost.actions.decision import Stage
from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.mode import Mode
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.decisions import LoggedDecision
from gatepost.operations import Changes, Who, operation

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}
_SPAN = (
    r"(\d{1,6}(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) ?"
)


class Suspension(Struct, frozen=True):
    """Whether the gates are enforcing, and until when they are off."""

    enforcement: Enforcement
    until: int | None  # in seconds since the epoch


@operation("off", Who.OPERATOR, Changes.MORE)
def off(
    app: App, duration: Annotated[str, "Such as 30m or 2h, and a day at most. 0 switches back on."]
) -> Suspension:
    """Suspend the action and work gates for a while, on the record.

    Landing, and the agents that Gatepost starts, stay gated.
    """
    seconds = _seconds(duration)
    now = time.time()
    switches = Switches(app.places)
    switches.switch_off(math.ceil(now + seconds) if seconds else 0)
    entry = LoggedDecision(
        at=now,
        session="",
        host="operator",
        directory=str(app.cwd),
        mode=Mode.AUTO,
        subject=f"gatepost off {duration}",
        ruling=Ruling.ALLOW,
        stage=Stage.OFF,
        rule="",
        reason=f"An operator switched the gates {'off' if seconds else 'back on'}.",
    )
    # The ledger may be the very fault that this is the way out of.
    with suppress(GatepostError), UserLedger(app.places) as ledger:
        ledger.decisions.add(entry)
    return Suspension(switches.enforcement, switches.off_until)


def _seconds(duration: str) -> float:
    text = duration.strip().lower()
    if text == "0":
        return 0
    if not re.fullmatch(f"(?:{_SPAN})+", text):
        message = (
            f"`{duration}` is not a duration. Give a number and a unit, such as 90s, 30m or 2h."
        )
        raise GatepostError("bad-duration", message, "gatepost off 30m", Exit.USAGE)
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_SPAN, text))
    if seconds > _UNITS["d"]:
        message = (
            "The gates can be off for a day at most. For longer, observe without stopping anything."
        )
        raise GatepostError("bad-duration", message, "gatepost install --observe", Exit.USAGE)
    return seconds
