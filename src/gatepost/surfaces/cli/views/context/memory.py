"""How the results of `gatepost memory` read."""

import os
import shlex

from gatepost.context.memory import MemoryScope, MemoryState
from gatepost.operations.context.memory import Memories, MemoryChanged
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_memories(result: Memories, page: Page) -> None:
    if not result.memories:
        page.line("There are no facts to show.")
        page.next('gatepost remember "TEXT"')
    # Those that wait for the person come last, where a long list leaves them in sight.
    for state in reversed(MemoryState):
        for scope in MemoryScope:
            group = [fact for fact in result.memories if (fact.state, fact.scope) == (state, scope)]
            if group:
                page.line(Style.BOLD(f"{state.capitalize()}, for the {scope}"))
            for memory in group:
                page.line(f"  {memory.id}  {memory.text}")
                if memory.provenance:
                    page.block(memory.provenance, indent=12, style=Style.DIM)
    if staged := [fact.id for fact in result.memories if fact.state is MemoryState.STAGED]:
        page.next(f"gatepost memory accept {staged[0]}")


@show.register
def show_memory_changed(result: MemoryChanged, page: Page) -> None:
    for memory in result.memories:
        page.line(Style.BOLD(memory.id), f" is {memory.state}: {memory.text}")
    if result.to_commit:
        page.line(
            Style.DIM(
                "New sessions here see this now. Goals and other clones see it once it is "
                "on the target."
            )
        )
        page.next(f"git add {shlex.quote(os.path.dirname(result.to_commit))}")
