"""Telling a person who is elsewhere that they are needed."""

import sys
from collections.abc import Callable, Mapping
from functools import partial

from msgspec import Struct

from gatepost.config.notify import Notify
from gatepost.core.error import GatepostError
from gatepost.core.text import headline, to_json
from gatepost.system import process, secrets
from gatepost.system.places import Places


class Notice(Struct, frozen=True):
    """One thing that waits for the person, as the command and the webhook are told it."""

    kind: str
    id: str
    text: str
    next: str
    directory: str


def channels(settings: Notify, env: Mapping[str, str]) -> dict[str, Callable[[Notice], None]]:
    """Return the function that sends a notice, for each channel that is configured."""
    every = {"command": _run, "webhook": _post}
    return {
        name: partial(send, settings, env)
        for name, send in every.items()
        if getattr(settings, name)
    }


def soon(settings: Notify, directory: str, env: Mapping[str, str]) -> None:
    """Have another process announce what is new, so that no agent's call waits for a webhook."""
    if settings.wanted:
        process.detach(
            [sys.executable, "-P", "-m", "gatepost.surfaces.notifier", directory], env=env
        )


def _run(settings: Notify, env: Mapping[str, str], notice: Notice) -> None:
    told = {
        "GATEPOST_NOTICE": to_json(notice).decode(),
        "GATEPOST_TEXT": notice.text.replace("\0", ""),
    }
    # It is not confined, so it does not start in a checkout, whose scripts an agent can edit.
    home = Places.of(env).home
    outcome = process.run(
        process.shell(settings.command), cwd=home, env={**env, **told}, timeout=settings.timeout
    )
    if not outcome.succeeded:
        said = headline(secrets.redact(outcome.output, secrets.values_in(env)), 200)
        raise _undelivered(
            f"The [notify] command failed ({outcome.ending} {outcome.exit_code}). {said}".rstrip()
        )


def _post(settings: Notify, env: Mapping[str, str], notice: Notice) -> None:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    url = settings.webhook
    if url.startswith("$"):
        url = env.get(url[1:].strip("{}"), "")
    if not url.startswith(("https://", "http://")):
        raise _undelivered(f"{settings.webhook} is not set to a URL.")
    try:
        headers = {"Content-Type": "application/json", "User-Agent": "gatepost"}
        urlopen(Request(url, to_json(notice), headers), timeout=settings.timeout).close()
    except (OSError, HTTPException, ValueError) as error:
        # A webhook's URL is its password, and the other errors quote it.
        cause = error if isinstance(error, OSError) else type(error).__name__
        raise _undelivered(f"The [notify] webhook failed: {cause}") from None


def _undelivered(message: str) -> GatepostError:
    return GatepostError("not-notified", message, "gatepost notify")
