"""What each session has been told, or made to do, about its mode's model."""

from msgspec import Struct

from gatepost.ledger import Database


class ModelState(Struct, frozen=True):
    """What is remembered of one session's model."""

    mode: str = ""  # as of the last event
    own: str = ""  # the model that a mode's model took the place of, to go back to
    noticed: str = ""  # the other model that the person has already been told of


class ModeModelTable:
    """Each session's `ModelState`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, session: str) -> ModelState:
        rows = self._database.query(
            "SELECT mode, own, noticed FROM mode_models WHERE session = ?", [session]
        )
        return ModelState(*rows[0]) if rows else ModelState()

    def put(self, session: str, state: ModelState) -> None:
        values = [session, state.mode, state.own, state.noticed]
        self._database.execute("INSERT OR REPLACE INTO mode_models VALUES (?, ?, ?, ?)", values)

    def prune(self) -> None:
        self._database.execute(
            "DELETE FROM mode_models WHERE session NOT IN (SELECT id FROM sessions)"
        )
