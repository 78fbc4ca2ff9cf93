"""The fleet's database, where `[fleet] database` or GATEPOST_DATABASE names one."""

import copy
import os
import re
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from gatepost.app import App
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError

if TYPE_CHECKING:
    from gatepost.landing.fleet.dispatch import Dispatch

VARIABLE = "GATEPOST_DATABASE"
_EXAMPLE = "postgresql://HOST/DATABASE"
_opened: "WeakKeyDictionary[App, Dispatch]" = WeakKeyDictionary()


def database_url(app: App) -> str:
    if app in _opened:  # its variable may be gone from the environment
        return _opened[app].ledger.store.url
    setting = app.env.get(VARIABLE) or app.clone.policy.fleet.database
    variable = setting[1:].strip("{}") if setting.startswith("$") else ""
    url = app.env.get(variable, "") if variable else setting
    if setting and not re.match("postgres(ql)?://", url):
        message = f"{setting if variable else 'The database'} is not set to a postgresql:// URL."
        raise GatepostError(
            "bad-config", message, f"export {variable or VARIABLE}={_EXAMPLE}", Exit.USAGE
        )
    return url


def dispatch(app: App) -> "Dispatch | None":
    if app not in _opened and (url := database_url(app)):
        try:
            from gatepost.landing.fleet.dispatch import Dispatch
            from gatepost.ledger.fleet.nodes import FleetLedger
            from gatepost.ledger.fleet.postgres import Postgres
        except ModuleNotFoundError as error:
            message = "A fleet needs the extra `fleet`. Install it from Gatepost's clone."
            raise GatepostError(
                "missing-extra", message, "uv tool install --force '.[fleet]'", Exit.USAGE
            ) from error
        store = Postgres(url, _schema(app), "goals", "fleet", lease=app.clone.policy.fleet.lease)
        _opened[app] = Dispatch(FleetLedger(store))
    return _opened.get(app)


def without_database_url(app: App) -> App:
    """Whoever has the database's address could write evidence, so agents and checks are started from this copy."""
    if (found := dispatch(app)) is None:
        return app
    hidden = copy.copy(app)
    hidden.env = {name: value for name, value in app.env.items() if value != found.ledger.store.url}
    _opened[hidden] = found
    return hidden


def required_dispatch(app: App) -> "Dispatch":
    app.clone.require_initialised()
    if found := dispatch(app):
        return found
    message = "This repository is not part of a fleet: `[fleet] database` is not set."
    raise GatepostError("no-fleet", message, f"export {VARIABLE}={_EXAMPLE}", Exit.USAGE)


def _schema(app: App) -> str:
    policy = app.clone.policy
    name = policy.fleet.name or (
        _address(app, policy.land.remote) if policy.land.remote else app.clone.key
    )
    return f"gatepost_{digest(name)[:16]}"


def _address(app: App, remote: str) -> str:
    """The same for a remote's SSH and HTTPS URLs."""
    url = app.clone.settings.get(f"remote.{remote}.url", remote).removeprefix("file://")
    if found := re.fullmatch(
        r"\w+://(?:[^@/]*@)?([^/:]*)(?::\d+)?/(.*)|(?:[^@/]*@)?([^/:]+):/?(.*)", url
    ):
        return "/".join(filter(None, found.groups())).lower().rstrip("/").removesuffix(".git")
    return os.path.realpath(app.clone.root / url)
