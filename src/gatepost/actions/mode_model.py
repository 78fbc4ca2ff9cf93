"""A mode may name a model. Pi is switched to it; any host that is on another is reported."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.event import Event, Moment, Reply
from gatepost.core.mode import Mode
from gatepost.ledger.mode_models import ModeModelLedger, Standing

_SWITCHABLE = ("pi",)


class Step(Struct, frozen=True):
    standing: Standing
    switch: str = ""
    notice: str = ""


def step(standing: Standing, event: Event, mode: Mode, named: str) -> Step:
    current = event.model
    if mode != standing.mode or event.moment is Moment.SESSION_START:
        if event.host in _SWITCHABLE and (wanted := named or standing.own):
            own = (standing.own or current) if named else ""
            return Step(Standing(mode, own), switch="" if wanted == current else wanted)
        standing = Standing(mode)
    if not named or not current:
        return Step(standing)
    if _same(named, current):
        return Step(replace(standing, noticed=""))
    notice = f"The {mode} mode names the model {named}, but this session is on {current}. Change it with /model."
    return Step(replace(standing, noticed=current), notice="" if current == standing.noticed else notice)


def _same(named: str, current: str) -> bool:
    """Only some hosts say which provider they use, and Claude Code appends a window's size in brackets."""
    return named == current or named.endswith(f"/{current.partition('[')[0]}")


class ModeModels(Struct, frozen=True):
    named: Mapping[Mode, str]
    ledger: ModeModelLedger

    def follow(self, event: Event, mode: Mode, reply: Reply) -> Reply:
        """`mode` is the session's mode once the event has been dealt with."""
        if event.helper:
            return reply
        before = self.ledger.standing(event.session)
        taken = step(before, event, mode, self.named.get(mode, ""))
        if taken.standing != before:
            self.ledger.keep(event.session, taken.standing)
        return replace(reply, model=taken.switch, notice="\n".join(filter(None, (reply.notice, taken.notice))))
