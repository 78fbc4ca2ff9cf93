"""`gatepost memory`: the person's review of the facts that agents are given."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.memory import store
from gatepost.context.memory import Memory, MemoryScope, MemoryState, MemoryStore
from gatepost.core.text import printable
from gatepost.operations import Changes, Who, operation

Ids = Annotated[tuple[str, ...], "As `gatepost memory` lists them."]


class Memories(Struct, frozen=True):
    """The facts that a listing found."""

    memories: tuple[Memory, ...]


class MemoryChanged(Struct, frozen=True):
    """The facts as they stand after a change."""

    memories: tuple[Memory, ...]
    to_commit: str  # the project's file, if that changed


@operation("memory", Who.ANYONE, Changes.NOTHING)
def memory(
    app: App,
    *,
    search: Annotated[str, "Only the facts with this text or id, archived ones too."] = "",
    archived: Annotated[bool, "List the archived facts instead."] = False,
) -> Memories:
    """List what agents are told to remember, and review what they have proposed."""
    with store(app) as memories:
        found = [
            fact
            for fact in memories.all()
            if search.casefold() in f"{fact.id} {fact.text}".casefold()
        ]
    if archived or not search:
        found = [fact for fact in found if (fact.state is MemoryState.ARCHIVED) == archived]
    return Memories(tuple(found))


@operation("memory accept", Who.OPERATOR, Changes.MORE)
def accept(app: App, ids: Ids) -> MemoryChanged:
    """Have agents be given these facts, which are staged or archived."""
    with store(app) as memories:
        return _changed(memories, memories.accept(ids))


@operation("memory edit", Who.OPERATOR, Changes.MORE)
def edit(
    app: App,
    id: Annotated[str, "As `gatepost memory` lists it."],
    text: Annotated[str, "Its new text."],
) -> MemoryChanged:
    """Reword a fact. It gets a new id, and a staged one stays staged."""
    with store(app) as memories:
        return _changed(memories, [memories.edit(id, text)])


@operation("memory archive", Who.OPERATOR, Changes.MORE)
def archive(app: App, ids: Ids) -> MemoryChanged:
    """Turn down staged facts, or retire accepted ones."""
    with store(app) as memories:
        return _changed(memories, memories.archive(ids))


def _changed(memories: MemoryStore, changed: Sequence[Memory]) -> MemoryChanged:
    shared = any(fact.filed and fact.scope is MemoryScope.PROJECT for fact in changed)
    return MemoryChanged(
        tuple(changed), printable(str(memories.path(MemoryScope.PROJECT))) if shared else ""
    )
