"""The facts that no person has accepted, in the user's ledger."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.ledger import Database


class StagedFact(Struct, frozen=True):
    """Something that an agent asked to have remembered."""

    owner: str  # a clone's key, or empty for the user
    id: str
    text: str
    provenance: str
    archived: bool
    at: float


class Staging:
    """The staged facts of the user and of every clone."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def transaction(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def of(self, owner: str) -> list[StagedFact]:
        sql = (
            "SELECT id, text, provenance, archived, at FROM staged_facts WHERE owner = ? ORDER "
            "BY at"
        )
        rows = self._database.query(sql, [owner])
        return [
            StagedFact(owner, id, text, provenance, bool(archived), at)
            for id, text, provenance, archived, at in rows
        ]

    def waiting(self, owners: Collection[str], since: float) -> int:
        sql = (
            "SELECT owner, COUNT(*) FROM staged_facts WHERE NOT archived AND at >= ? GROUP BY owner"
        )
        return sum(count for owner, count in self._database.query(sql, [since]) if owner in owners)

    def put(self, staged: StagedFact) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO staged_facts VALUES (?, ?, ?, ?, ?, ?)", astuple(staged)
        )

    def remove(self, owner: str, id: str) -> None:
        self._database.execute("DELETE FROM staged_facts WHERE owner = ? AND id = ?", [owner, id])

    def prune(self, before: float, owners: Iterable[str]) -> None:
        for owner in owners:
            self._database.execute(
                "DELETE FROM staged_facts WHERE owner = ? AND at < ?", [owner, before]
            )
