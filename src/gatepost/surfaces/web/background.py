"""What `serve` does besides answering requests."""

import threading
from contextlib import closing, suppress

from gatepost.app import App
from gatepost.core.error import GatepostError
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.search import DecisionSearch

_INDEX_EVERY = 2


def keep_indexing(app: App, over: threading.Event) -> None:
    """Index new decisions until `over` is set, so that a search finds little left to do.

    A fault here is met again by the search, which reports it.
    """
    while not over.is_set():
        with (
            suppress(GatepostError),
            UserLedger(app.places) as ledger,
            closing(DecisionSearch(app.places, ledger)) as search,
        ):
            while search.catch_up() and not over.is_set():
                pass
        over.wait(_INDEX_EVERY)
