"""Signing the statement of a landing, and adding it to the log."""

import msgspec

from gatepost.landing.attest import log
from gatepost.landing.attest.envelope import Envelope
from gatepost.landing.attest.keys import SigningKey
from gatepost.landing.attest.statement import PAYLOAD_TYPE, Landing, Statement
from gatepost.landing.merge_detection import fingerprint_of
from gatepost.project.clone import Clone


def sign(landing: Landing, key: SigningKey) -> bytes:
    """Return the signed envelope. The same landing always gives the same bytes."""
    payload = msgspec.json.encode(Statement.about(landing))
    return msgspec.json.encode(Envelope.signed(PAYLOAD_TYPE, payload, key)) + b"\n"


def record(clone: Clone, landing: Landing, *, for_forge: bool = False) -> None:
    """Sign a statement, and add it to this clone's log. The next push sends it.

    `for_forge` says that someone else will merge the commit, and may rewrite it.
    """
    git = clone.git
    if for_forge:
        fingerprint = fingerprint_of(git, landing.base, landing.commit)
        landing = msgspec.structs.replace(landing, likeness=fingerprint)
    envelope = sign(landing, SigningKey(clone.places))
    log.append(git, envelope, f"Attest {landing.commit}")
