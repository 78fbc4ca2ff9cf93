"""Whether Gatepost can write where it keeps things, and read what it kept."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from gatepost.app import App
from gatepost.core.finding import Finding, Health
from gatepost.core.text import headline
from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file


def own_findings(app: App) -> Iterator[Finding]:
    _try_writing(app.places.state)
    _try_writing(app.places.cache)
    _try_reading(user_ledger_file(app.places))
    yield Finding(
        "storage",
        Health.OK,
        "Your state and cache can be written, and the log of decisions is sound.",
    )


def clone_findings(app: App) -> Iterator[Finding]:
    if app.initialised_clone:
        _try_writing(app.initialised_clone.state)
        _try_reading(app.initialised_clone.ledger_file)
        yield Finding("ledger", Health.OK, "This clone's ledger is sound, and can be written.")


def _try_writing(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(65536))
    except OSError as error:
        raise OSError(error.errno, error.strerror, folder) from None


def _try_reading(path: Path) -> None:
    if path.exists():
        with closing(Database(path)) as ledger:
            if (verdict := ledger.query("PRAGMA quick_check(1)")[0][0]) != "ok":
                raise ledger.corrupt(ValueError(headline(verdict.splitlines()[-1], 200)))
