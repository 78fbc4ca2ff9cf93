"""What `doctor` says about this machine's signing key."""

from collections.abc import Iterator

from gatepost.core.finding import Finding, Health
from gatepost.landing.attest.keyring import trusted_keys
from gatepost.landing.attest.keys import machine_key
from gatepost.project.clone import Clone


def key_findings(clone: Clone) -> Iterator[Finding]:
    trusted = trusted_keys(clone)
    if not trusted:
        return
    if machine_key(clone).id in trusted:
        yield Finding("signing key", Health.OK, f"{clone.target} trusts this machine's key.")
    else:
        message = (
            f"{clone.target} does not trust this machine's key, so what lands from here fails "
            "the audit."
        )
        yield Finding("signing key", Health.WARNING, message, "gatepost key")
