"""`gatepost remember`: stages a fact for the person's review."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.memory import store
from gatepost.context.memory import Memory, MemoryScope, MemoryState
from gatepost.context.remembering import provenance
from gatepost.operations import Changes, Who, operation


class Remembered(Struct, frozen=True):
    """A fact, and what happens to it next."""

    memory: Memory
    note: str
    next: str


@operation("remember", Who.ANYONE, Changes.RECORDS, tool="remember", operator_flag="accept")
def remember(
    app: App,
    text: Annotated[
        str, "One fact that will still be true next month, and that the code does not show."
    ],
    *,
    scope: Annotated[
        MemoryScope | None,
        "Whom it is about: this project (the default), or the user in every project.",
    ] = None,
    accept: Annotated[bool, "Accept it at once. Only the person can."] = False,
) -> Remembered:
    """Propose a fact for later sessions. No agent is given it until the person accepts it."""
    caller = app.caller
    who = "the person" if caller.operator else f"an agent ({caller.description})"
    with store(app) as memories:
        memory = memories.stage(text, scope, provenance(app.git, who, caller.session))
        if accept:
            (memory,) = memories.accept([memory.id])
    if memory.state is MemoryState.ACCEPTED:
        return Remembered(
            memory, "Agents are given it from their next session.", "gatepost context"
        )
    return Remembered(
        memory,
        "No agent is given it until a person accepts it.",
        f"gatepost memory accept {memory.id}",
    )
