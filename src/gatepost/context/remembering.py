"""Staging a fact: the note of where it came from, and the slash commands for the memory."""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from gatepost.context.memory import MemoryScope, MemoryState, MemoryStore
from gatepost.core.calls.event import Event
from gatepost.core.error import GatepostError
from gatepost.core.text import counted, headline, short
from gatepost.git import Git

# Some hosts turn `/gatepost WORDS` into `gatepost mode WORDS`.
_REMEMBER = re.compile(
    r"\s*/?gatepost(?: +mode)? +remember"
    r"(?: +--scope[ =](?P<scope>user|project))?(?:\s+(?P<text>.*))?",
    re.DOTALL,
)
_LIST = re.compile(r"\s*/?gatepost(?: +mode)? +memory\s*")
_MOST_LISTED = 10


def provenance(git: Git, who: str, session: str = "") -> str:
    """Say when a fact was given, by whom, in which session and at which commit."""
    parts = [f"{time.strftime('%Y-%m-%d')}, from {who}"]
    if session:
        parts.append(f"session {session}")
    if commit := git.resolve("HEAD"):
        parts.append(f"at {short(commit)}")
    return ", ".join(parts)


def slash_command(
    open_store: Callable[[], AbstractContextManager[MemoryStore]], git: Git, event: Event
) -> str:
    """Answer `/gatepost remember` or `/gatepost memory`. Any other prompt gets no answer."""
    try:
        if typed := _REMEMBER.fullmatch(event.text):
            with open_store() as memories:
                origin = provenance(git, f"the person in {event.host}", event.session)
                return _remember(memories, typed, origin)
        if _LIST.fullmatch(event.text):
            with open_store() as memories:
                return _overview(memories)
    except GatepostError as error:
        return f"{error.problem.message} Next: {error.problem.next}"
    return ""


def _remember(memories: MemoryStore, typed: re.Match[str], origin: str) -> str:
    scope = MemoryScope(typed["scope"]) if typed["scope"] else None
    text = (typed["text"] or "").strip()
    unquoted = re.sub(r'^"([^"]*)"$', r"\1", text)
    staged = memories.stage(unquoted, scope, origin)
    return (
        f"Staged for the {staged.scope}. To give it to agents, run in a terminal: gatepost "
        f"memory accept {staged.id}"
    )


def _overview(memories: MemoryStore) -> str:
    found = memories.all()
    staged = [memory for memory in found if memory.state is MemoryState.STAGED]
    accepted = [memory for memory in found if memory.state is MemoryState.ACCEPTED]
    heading = (
        f"Memory has {counted(len(accepted), 'fact')} accepted, and {len(staged)} staged. "
        "Review them in a terminal: gatepost memory"
    )
    lines = [f"{memory.id}  {headline(memory.text)}" for memory in staged[:_MOST_LISTED]]
    return "\n".join([heading, *lines])
