"""A mode may name a model. A host that can be switched is; any other is told to the person."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.event import Event, EventKind, Reply
from gatepost.core.calls.mode import Mode
from gatepost.core.hosts.profile import profile_of
from gatepost.ledger.user.mode_models import ModelState, ModeModelTable


class ModelStep(Struct, frozen=True):
    """What to remember after an event, with a model to switch to or a notice to show."""

    state: ModelState
    switch: str = ""
    notice: str = ""


def step(state: ModelState, event: Event, mode: Mode, named: str) -> ModelStep:
    """Return what an event calls for, where `named` is the model that the mode names, if any."""
    current = event.model
    if mode != state.mode or event.moment is EventKind.SESSION_START:
        wanted = named or state.own
        if wanted and profile_of(event.host).capabilities.switches_model:
            own = (state.own or current) if named else ""
            return ModelStep(ModelState(mode, own), switch="" if wanted == current else wanted)
        state = ModelState(mode)
    if not named or not current:
        return ModelStep(state)
    if _same(named, current):
        return ModelStep(replace(state, noticed=""))
    if current == state.noticed:
        return ModelStep(state)
    notice = (
        f"The {mode} mode names the model {named}, but this session is on {current}. Change it "
        "with /model."
    )
    return ModelStep(replace(state, noticed=current), notice=notice)


def _same(named: str, current: str) -> bool:
    """Return whether two names are of one model. A host may omit the provider, or add `[SIZE]`."""
    return named == current or named.endswith(f"/{current.partition('[')[0]}")


def follow(
    table: ModeModelTable, named: Mapping[Mode, str], event: Event, mode: Mode, reply: Reply
) -> Reply:
    """`mode` is the session's mode once the event has been dealt with."""
    if event.helper:
        return reply
    before = table.get(event.session)
    taken = step(before, event, mode, named.get(mode, ""))
    if taken.state != before:
        table.put(event.session, taken.state)
    return replace(
        reply, model=taken.switch, notice="\n".join(filter(None, (reply.notice, taken.notice)))
    )
