"""What SQLite and PostgreSQL have in common, so that the SQL above them is written once."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from gatepost.core.error import GatepostError

_SCHEMA = Path(__file__).with_name("schema")

Value = str | int | float | bytes | None


class Store(ABC):
    label: str  # how a message names it

    @abstractmethod
    def query(self, sql: str, values: Sequence[Value] = ()) -> list[Any]: ...

    @abstractmethod
    def execute(self, sql: str, values: Sequence[Value] = ()) -> int:
        """Returns the number of rows that changed."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Exclusive among writers from its first statement. An inner one joins the outer."""

    @abstractmethod
    def corrupt(self, cause: Exception) -> GatepostError: ...

    @abstractmethod
    def _has_versions(self) -> bool: ...

    def pending_scripts(self, part: str) -> range:
        """The numbers N of the scripts `schema/PART.N.sql` that this store has not seen."""
        latest = sum(name.startswith(f"{part}.") for name in os.listdir(_SCHEMA))
        applied = (
            self.query("SELECT version FROM versions WHERE part = ?", [part])
            if self._has_versions()
            else []
        )
        version = max((number for (number,) in applied), default=0)
        if version > latest:
            message = (
                f"{self.label} was written by a newer Gatepost ({part} schema {version}; this "
                f"reads {latest})."
            )
            raise GatepostError("ledger-unsupported", message, "uv tool upgrade gatepost")
        return range(version + 1, latest + 1)

    def _migrate(self, part: str) -> None:
        with self.transaction():
            self.execute(
                "CREATE TABLE IF NOT EXISTS versions (part TEXT NOT NULL, version INTEGER NOT NULL)"
            )
            for number in self.pending_scripts(part):
                for statement in (_SCHEMA / f"{part}.{number}.sql").read_text("utf-8").split(";\n"):
                    self.execute(statement)
                self.execute("INSERT INTO versions VALUES (?, ?)", [part, number])
