from collections.abc import Iterator

from gatepost.app import App
from gatepost.core.finding import Finding, Health
from gatepost.landing.attest.keyring import trusted_keys
from gatepost.landing.attest.keys import machine_key


def findings(app: App) -> Iterator[Finding]:
    if not (clone := app.initialised_clone) or not (trusted := trusted_keys(clone)):
        return
    if machine_key(clone).id in trusted:
        yield Finding("signing key", Health.OK, f"{clone.target} trusts this machine's key.")
    else:
        message = (
            f"{clone.target} does not trust this machine's key, so what lands from here fails "
            "the audit."
        )
        yield Finding("signing key", Health.WARNING, message, "gatepost key")
