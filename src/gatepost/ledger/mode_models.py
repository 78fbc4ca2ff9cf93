"""What each session has been told, or made to do, about its mode's model."""

from pathlib import Path

from msgspec import Struct

from gatepost.ledger import Database


class Standing(Struct, frozen=True):
    mode: str = ""  # as of the last event
    own: str = ""  # the model that a mode's model took the place of, to go back to
    noticed: str = ""  # the other model that the person has already been told of


class ModeModelLedger:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, "mode_models", durable=False)

    def standing(self, session: str) -> Standing:
        rows = self._database.query("SELECT mode, own, noticed FROM mode_models WHERE session = ?", [session])
        return Standing(*rows[0]) if rows else Standing()

    def keep(self, session: str, standing: Standing) -> None:
        values = [session, standing.mode, standing.own, standing.noticed]
        self._database.execute("INSERT OR REPLACE INTO mode_models VALUES (?, ?, ?, ?)", values)
