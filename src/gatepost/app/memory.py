"""Opens the governed memory."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from gatepost.app import App
from gatepost.context.memory import MemoryLocation, MemoryStore
from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.ledger.user.memory import Staging
from gatepost.system import secrets


@contextmanager
def store(app: App) -> Iterator[MemoryStore]:
    clone = app.repository
    location = MemoryLocation(clone.root, clone.key, clone.initialised) if clone else None
    days = app.policy.context.staged_days
    known_secrets = secrets.values_in(app.env)
    with closing(Database(user_ledger_file(app.places), "memory")) as database:
        yield MemoryStore(Staging(database), app.places.config, location, days, known_secrets)
