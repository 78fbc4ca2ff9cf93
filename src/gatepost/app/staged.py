"""How many facts wait for the person. It is apart from the store so that `status` imports none of that."""

import time
from contextlib import closing

from gatepost.app import App
from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.ledger.user.memory import Staging


def staged_facts(app: App) -> int:
    """The user's own, and the project's once `gatepost init` has let them be accepted."""
    if not (file := user_ledger_file(app.places)).exists():
        return 0
    owners = ["", app.initialised_clone.key] if app.initialised_clone else [""]
    with closing(Database(file, "memory")) as database:
        return Staging(database).waiting(
            owners, time.time() - app.policy.context.staged_days * 24 * 3600
        )
