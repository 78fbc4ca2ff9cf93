"""Signing the statement of a landing, and storing it under a ref."""

import msgspec

from gatepost.landing.attest.envelope import Envelope
from gatepost.landing.attest.keys import SigningKey
from gatepost.landing.attest.merge_detection import fingerprint_of
from gatepost.landing.attest.statement import PAYLOAD_TYPE, Landing, Statement
from gatepost.project.clone import Clone

STATEMENTS = "refs/gatepost/statements/"


def sign(landing: Landing, key: SigningKey) -> bytes:
    """Return the signed envelope. The same landing always gives the same bytes."""
    payload = msgspec.json.encode(Statement.about(landing))
    return msgspec.json.encode(Envelope.signed(PAYLOAD_TYPE, payload, key)) + b"\n"


def ref_name(landing: Landing, blob: str) -> str:
    """Return a statement's ref. It names the content, so that no two writers ever clash."""
    return f"{STATEMENTS}{landing.base[:12]}-{landing.tree[:12]}-{blob[:16]}"


def record(clone: Clone, landing: Landing, *, for_forge: bool = False) -> str:
    """Sign and store a statement, and return the ref to push.

    `for_forge` says that someone else will merge the commit, and may rewrite it.
    """
    git = clone.git
    if for_forge:
        fingerprint = fingerprint_of(git, landing.base, landing.commit)
        landing = msgspec.structs.replace(landing, likeness=fingerprint)
    envelope = sign(landing, SigningKey(clone.places))
    blob = git.run("hash-object", "-w", "--stdin", stdin=envelope).text
    ref = ref_name(landing, blob)
    git.run("update-ref", ref, blob)
    return ref
