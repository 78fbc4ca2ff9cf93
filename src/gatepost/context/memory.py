"""The governed store.

Anyone stages a fact, in the ledger; a person moves it to a file, which agents are given.
"""

import shlex
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from gatepost.context import facts
from gatepost.context.facts import Fact
from gatepost.context.files import Editable
from gatepost.context.layers import MEMORY, PROJECT
from gatepost.core.digest import digest
from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.ledger.user.memory import StagedFact, Staging
from gatepost.system import secrets

LONGEST = 500
MOST_STAGED = 100
_UNION = f"{MEMORY} merge=union"
_AGAIN = 'gatepost remember "TEXT"'


class MemoryScope(StrEnum):
    """Whether a fact holds for one project, or for all of a user's."""

    PROJECT = "project"
    USER = "user"


class MemoryState(StrEnum):
    """Only an accepted fact is put before agents."""

    STAGED = "staged"
    ACCEPTED = "accepted"
    ARCHIVED = "archived"


class Memory(Struct, frozen=True):
    """A fact as `gatepost memory` lists it."""

    id: str  # follows from the text, so that a person accepts only the words that they were shown
    scope: MemoryScope
    state: MemoryState
    text: str
    provenance: str
    filed: bool  # it is in the scope's file, and not in the ledger

    @classmethod
    def of(cls, fact: Fact, scope: MemoryScope, *, filed: bool) -> "Memory":
        if fact.archived:
            state = MemoryState.ARCHIVED
        elif filed:
            state = MemoryState.ACCEPTED
        else:
            state = MemoryState.STAGED
        return cls(digest([scope, fact.key])[:8], scope, state, fact.text, fact.provenance, filed)


class MemoryLocation(Struct, frozen=True):
    """The checkout that holds a project's memory file."""

    root: Path
    key: str  # of its clone
    governed: bool


class MemoryStore:
    """The facts of one user and one project. Opening it drops staged facts older than `days`."""

    def __init__(
        self,
        staging: Staging,
        config: Path,
        checkout: MemoryLocation | None,
        days: int,
        known_secrets: Collection[str],
    ) -> None:
        self._staging = staging
        self._config = config
        self._checkout = checkout
        self._known_secrets = known_secrets
        staging.prune(
            time.time() - days * 24 * 3600, [self._owner(scope) for scope in self._scopes]
        )

    def all(self) -> list[Memory]:
        """Return every fact. One that is both in a file and staged counts as the file has it."""
        found: dict[str, Memory] = {}
        for scope in self._scopes:
            for memory in self._in(scope):
                found.setdefault(memory.id, memory)
        return list(found.values())

    def _in(self, scope: MemoryScope) -> Iterator[Memory]:
        if self._has_file(scope):
            for fact in facts.parse(self._file(scope).text):
                yield Memory.of(fact, scope, filed=True)
        for row in self._staging.of(self._owner(scope)):
            yield Memory.of(Fact(row.text, row.provenance, row.archived), scope, filed=False)

    def path(self, scope: MemoryScope) -> Path:
        project = self._project(scope)
        if project:
            return project.root / PROJECT / MEMORY
        return self._config / MEMORY

    def stage(self, text: str, scope: MemoryScope | None, provenance: str) -> Memory:
        """Keep a fact for the person to review."""
        scope = scope or self._scopes[0]
        if scope not in self._scopes:
            message = "This is not in a git checkout, so there is no project to remember it for."
            raise GatepostError(
                ErrorCode.NO_REPOSITORY, message, f"{_AGAIN} --scope user", Exit.USAGE
            )
        fact = Fact(self._checked(text), facts.tidy(provenance))
        with self._staging.transaction():
            everything = self.all()
            self._refuse_copy(fact, scope, everything)
            staged = [memory for memory in everything if memory.state is MemoryState.STAGED]
            if sum(memory.scope is scope for memory in staged) >= MOST_STAGED:
                message = f"{MOST_STAGED} facts already wait for the person, who has to review those first."
                raise GatepostError("staging-full", message, "gatepost memory")
            return self._put(fact, scope, filed=False)

    def accept(self, ids: Sequence[str]) -> list[Memory]:
        """Move facts into their scope's file."""
        with self._changing(ids) as chosen:
            return [
                self._put(Fact(memory.text, memory.provenance), memory.scope, filed=True)
                for memory in chosen
            ]

    def archive(self, ids: Sequence[str]) -> list[Memory]:
        """Strike facts through, wherever they are kept."""
        with self._changing(ids) as chosen:
            return [
                self._put(
                    Fact(memory.text, memory.provenance, True), memory.scope, filed=memory.filed
                )
                for memory in chosen
            ]

    def edit(self, id: str, text: str) -> Memory:
        """Reword a fact. In a file the old words stay, archived."""
        with self._changing([id]) as (old,):
            provenance = f"{old.provenance.removesuffix(', edited')}, edited".lstrip(", ")
            fact = Fact(self._checked(text), provenance, old.state is MemoryState.ARCHIVED)
            self._refuse_copy(
                fact, old.scope, [memory for memory in self.all() if memory.id != old.id]
            )
            self._staging.remove(self._owner(old.scope), old.id)
            new = self._put(fact, old.scope, filed=old.filed)
            if old.filed and new.id != old.id:
                self._put(Fact(old.text, old.provenance, True), old.scope, filed=True)
            return new

    @contextmanager
    def _changing(self, ids: Sequence[str]) -> Iterator[list[Memory]]:
        """Yield the facts with these ids, in a transaction that also makes the files' writers take
        turns.
        """
        with self._staging.transaction():
            everything = self.all()
            yield [_named(id, everything) for id in ids]

    def _put(self, fact: Fact, scope: MemoryScope, *, filed: bool) -> Memory:
        memory = Memory.of(fact, scope, filed=filed)
        owner = self._owner(scope)
        if not filed:
            self._staging.put(
                StagedFact(owner, memory.id, fact.text, fact.provenance, fact.archived, time.time())
            )
            return memory
        if not self._has_file(scope):
            message = "A project's memory is a file in it, and Gatepost is not set up here."
            raise GatepostError("not-initialised", message, "gatepost init", Exit.USAGE)
        file = self._file(scope)
        if scope is MemoryScope.PROJECT and not file.text:
            _merge_as_union(file.path.parent)
        file.save(facts.with_fact(file.text, fact))
        self._staging.remove(owner, memory.id)
        return memory

    def _checked(self, given: str) -> str:
        text = facts.tidy(given[: 20 * LONGEST])
        if len(text) > LONGEST or len(given) > 20 * LONGEST:
            message = (
                f"A fact may have {LONGEST} characters at most. Longer knowledge belongs in "
                "CONTEXT.md."
            )
            raise GatepostError("too-long", message, _AGAIN, Exit.USAGE)
        if not any(map(str.isalnum, text)):
            raise GatepostError("usage", "There is nothing to remember.", _AGAIN, Exit.USAGE)
        if secrets.redact(text, self._known_secrets) != text:
            message = (
                "That holds what looks like a credential, so it was not kept. Say where it is "
                "kept instead."
            )
            raise GatepostError(ErrorCode.SECRET, message, _AGAIN)
        return text

    def _refuse_copy(self, fact: Fact, scope: MemoryScope, others: Sequence[Memory]) -> None:
        covering = {Memory.of(fact, wider, filed=False).id for wider in (scope, MemoryScope.USER)}
        for other in others:
            if other.id in covering:
                message = f"That is already {other.state}, as {other.id}"
                search = f"gatepost memory --search {shlex.quote(other.id)}"
                raise GatepostError("duplicate", message, search)

    @property
    def _scopes(self) -> list[MemoryScope]:
        return list(MemoryScope) if self._checkout else [MemoryScope.USER]

    def _project(self, scope: MemoryScope) -> MemoryLocation | None:
        return self._checkout if scope is MemoryScope.PROJECT else None

    def _owner(self, scope: MemoryScope) -> str:
        project = self._project(scope)
        return project.key if project else ""

    def _has_file(self, scope: MemoryScope) -> bool:
        project = self._project(scope)
        return project is None or project.governed

    def _file(self, scope: MemoryScope) -> Editable:
        project = self._project(scope)
        return Editable(self.path(scope), project.root if project else None)


def _merge_as_union(folder: Path) -> None:
    attributes = Editable(folder / ".gitattributes", folder)
    if _UNION not in attributes.text:
        attributes.save(f"{attributes.text.rstrip()}\n{_UNION}\n".lstrip())


def _named(id: str, memories: Sequence[Memory]) -> Memory:
    for memory in memories:
        if memory.id == id:
            return memory
    message = f"No fact here has the id `{id}`."
    raise GatepostError("no-such-memory", message, "gatepost memory", Exit.USAGE)
