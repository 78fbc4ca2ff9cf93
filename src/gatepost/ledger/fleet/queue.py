"""The sending side of PGQueuer, on the ledger's own connection and so inside its transactions."""

from datetime import UTC, datetime

from pgqueuer.db import SyncPsycopgDriver
from pgqueuer.models import CancellationEvent
from pgqueuer.queries import SyncQueries
from pgqueuer.types import JobId

from gatepost.ledger.fleet.postgres import Postgres


def enqueue(store: Postgres, entrypoint: str, payload: bytes, priority: int) -> int:
    """Add a job, and return its id."""
    with store.transaction():
        return _queries(store).enqueue(entrypoint, payload, priority)[0]


def cancel(store: Postgres, job: int) -> None:
    """Cancel a job, and tell the worker that has it.

    This is `Queries.mark_job_as_cancelled`, which PGQueuer offers only on an asynchronous
    connection.
    """
    with store.transaction():
        queries = _queries(store)
        channel = queries.qbq.settings.channel
        event = CancellationEvent(
            channel=channel, ids=[JobId(job)], sent_at=datetime.now(UTC), type="cancellation_event"
        )
        logging = f"{queries.qbq.build_log_job_query()} RETURNING job_id"
        queries.driver.fetch(logging, [job], ["canceled"], [None])
        store.execute("SELECT pg_notify(?, ?)", [channel, event.model_dump_json()])


def _queries(store: Postgres) -> SyncQueries:
    return SyncQueries(SyncPsycopgDriver(store.connection))
