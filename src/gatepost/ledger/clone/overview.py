"""Questions about all goals at once."""

from collections.abc import Sequence

from gatepost.ledger.store import Store, placeholders


def waiting(store: Store) -> int:
    """Count the goals that wait for a person."""
    steps = "'todo', 'plan', 'implement', 'quality', 'governance', 'review'"
    return int(store.value(f"SELECT COUNT(*) FROM goals WHERE step IN ({steps}) AND waiting = 1"))


def failed(store: Store) -> int:
    return int(store.value("SELECT COUNT(*) FROM goals WHERE step = 'failed'"))


def waits(store: Store, start: float, end: float) -> list[float]:
    """Return, for each landing in this span, the seconds since its goal was added."""
    added = (
        "SELECT first.at FROM history AS first WHERE first.goal = history.goal"
        " ORDER BY first.sequence LIMIT 1"
    )
    sql = f"SELECT at - ({added}) FROM history WHERE landed = 1 AND at >= ? AND at < ?"
    return store.column(sql, [start, end])


def spent(store: Store, start: float, end: float) -> tuple[int, float]:
    """Return the tokens and the dollars that agents used in this span."""
    sql = (
        "SELECT SUM(tokens), SUM(cost) FROM history WHERE (tokens > 0 OR cost > 0) AND at >= ? "
        "AND at < ?"
    )
    ((tokens, cost),) = store.query(sql, [start, end])
    return int(tokens or 0), float(cost or 0)


def landed(store: Store, start: float) -> list[int]:
    """Return the goals that have landed since a time, the latest first."""
    sql = "SELECT goal FROM history WHERE landed = 1 AND at >= ? ORDER BY at DESC"
    return list(dict.fromkeys(store.column(sql, [start])))


def goals_under(store: Store, subject: str, start: float) -> list[int]:
    """Return the goal of each entry that has been recorded under a subject since a time."""
    return store.column("SELECT goal FROM history WHERE subject = ? AND at >= ?", [subject, start])


def titles(store: Store, numbers: Sequence[int]) -> dict[int, str]:
    if not numbers:
        return {}
    sql = f"SELECT number, title FROM goals WHERE number IN ({placeholders(numbers)})"
    return dict(store.query(sql, numbers))
