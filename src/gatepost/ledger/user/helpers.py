"""Pruning helpers, their letters and the links between sessions, as decisions are pruned."""

from gatepost.ledger import Database


def prune(database: Database, before: float) -> None:
    database.execute("DELETE FROM helpers WHERE seen < ?", [before])
    for table, column in (
        ("letters", "session"),
        ("peer_links", "sender"),
        ("peer_links", "target"),
    ):
        database.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM sessions)")
