"""What only a fleet stores: its nodes, their claims, and which job belongs to which goal.

Time is the database's.
"""

from typing import TYPE_CHECKING

from msgspec import Struct

from gatepost.core.goals.node import Node

if TYPE_CHECKING:  # psycopg is optional
    from gatepost.ledger.fleet.postgres import Postgres

LEASE = "target"
_LATER = "clock_timestamp() + make_interval(secs => ?)"


class Claim(Struct, frozen=True):
    name: str
    token: int


class RemoteJobState(Struct, frozen=True):
    posted: bool
    answer: str | None = None


class FleetLedger:
    def __init__(self, store: "Postgres") -> None:
        self.store = store

    def add_node(self, name: str, capacity: int, roles: list[str]) -> None:
        self.store.execute(
            f"INSERT INTO nodes VALUES (?, ?, ?, 0, false, {_LATER}) ON CONFLICT (name) DO UPDATE SET"
            " capacity = excluded.capacity, roles = excluded.roles, draining = false, expires = excluded.expires",
            [name, capacity, " ".join(roles), self.store.lease],
        )

    def heartbeat(self, name: str, running: int) -> bool | None:
        """Say that a node is alive.

        Returns whether it has been told to drain, or None if it has been forgotten.
        """
        sql = f"UPDATE nodes SET running = ?, expires = {_LATER} WHERE name = ? RETURNING draining"
        return next(
            (draining for (draining,) in self.store.query(sql, [running, self.store.lease, name])),
            None,
        )

    def drain(self, name: str) -> None:
        self.store.execute("UPDATE nodes SET draining = true WHERE name = ?", [name])

    def remove_node(self, name: str) -> None:
        self.store.execute("DELETE FROM nodes WHERE name = ?", [name])

    def nodes(self) -> list[Node]:
        leader = self.leader()
        rows = self.store.query(
            "SELECT name, capacity, roles, running, draining, expires > now() FROM nodes "
            "ORDER BY name"
        )
        return [
            Node(name, slots, roles.split(), running, draining, online, name == leader)
            for name, slots, roles, running, draining, online in rows
        ]

    def leader(self) -> str | None:
        rows = self.store.query(
            "SELECT node FROM claims WHERE name = ? AND expires > clock_timestamp()", [LEASE]
        )
        return rows[0][0] if rows else None

    def take_lease(self, node: str) -> Claim | None:
        with self.store.transaction():
            self.store.execute(
                "INSERT INTO claims (name) VALUES (?) ON CONFLICT DO NOTHING", [LEASE]
            )
            return None if self.leader() else self.take(LEASE, node)

    def take(self, name: str, node: str) -> Claim | None:
        """Become a claim's holder, which fences off the one before."""
        sql = (
            f"UPDATE claims SET node = ?, token = nextval('tokens'), expires = {_LATER} WHERE "
            "name = ?"
        )
        with self.store.transaction():
            rows = self.store.query(
                f"{sql} AND result IS NULL RETURNING token", [node, self.store.lease, name]
            )
        return Claim(name, rows[0][0]) if rows else None

    def holds(self, claim: Claim) -> bool:
        return bool(
            self.store.query(
                "SELECT 1 FROM claims WHERE name = ? AND token = ?", [claim.name, claim.token]
            )
        )

    def renew(self, claim: Claim) -> None:
        sql = f"UPDATE claims SET expires = {_LATER} WHERE name = ? AND token = ?"
        self.store.execute(sql, [self.store.lease, claim.name, claim.token])

    def release(self, claim: Claim) -> None:
        self.store.execute(
            "DELETE FROM claims WHERE name = ? AND token = ?", [claim.name, claim.token]
        )

    def add_errand(self, name: str, goal: int, job: int) -> None:
        self.store.execute(
            "INSERT INTO claims (name, goal, job) VALUES (?, ?, ?)", [name, goal, job]
        )

    def answer(self, claim: Claim, result: str) -> None:
        self.store.execute(
            "UPDATE claims SET result = ? WHERE name = ? AND token = ?",
            [result, claim.name, claim.token],
        )

    def errand(self, name: str) -> RemoteJobState:
        """A worker that wakes late can end the job that was since given to another.

        That errand is no longer posted.
        """
        alive = "result IS NOT NULL OR EXISTS (SELECT 1 FROM pgqueuer WHERE id = job)"
        rows = self.store.query(f"SELECT result FROM claims WHERE name = ? AND ({alive})", [name])
        return RemoteJobState(True, rows[0][0]) if rows else RemoteJobState(False)

    def remove_errands(self, goal: int) -> list[int]:
        """Returns the jobs that are not finished."""
        rows = self.store.query("DELETE FROM claims WHERE goal = ? RETURNING job, result", [goal])
        return [job for job, result in rows if result is None]

    def add_step(self, goal: int, job: int | None) -> None:
        self.store.execute("INSERT INTO steps VALUES (?, ?)", [goal, job])

    def remove_step(self, goal: int) -> list[int]:
        return [
            job
            for (job,) in self.store.query("DELETE FROM steps WHERE goal = ? RETURNING job", [goal])
            if job
        ]

    def blocked(self) -> list[int]:
        return [goal for (goal,) in self.store.query("SELECT goal FROM steps WHERE job IS NULL")]

    def stranded(self, prefix: str) -> list[bytes]:
        """The payloads of the jobs that only a node which is gone could take.

        Its entry point is prefix and name.
        """
        sql = (
            "SELECT payload FROM pgqueuer WHERE starts_with(entrypoint, ?)"
            " AND entrypoint NOT IN (SELECT ? || name FROM nodes WHERE expires > now())"
        )
        return [payload for (payload,) in self.store.query(sql, [prefix, prefix])]

    def note_shared(self, goal: int, commit: str) -> None:
        self.store.execute(
            "INSERT INTO shared VALUES (?, ?) ON CONFLICT DO NOTHING", [goal, commit]
        )

    def shared(self, goal: int) -> list[str]:
        return [
            commit
            for (commit,) in self.store.query("SELECT sha FROM shared WHERE goal = ?", [goal])
        ]

    def forget_shared(self, goal: int) -> None:
        self.store.execute("DELETE FROM shared WHERE goal = ?", [goal])
