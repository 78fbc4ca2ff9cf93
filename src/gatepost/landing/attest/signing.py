"""Signing the statement of a landing, and storing it under a ref."""

import msgspec

from gatepost.landing.attest.envelope import Envelope
from gatepost.landing.attest.keys import SigningKey
from gatepost.landing.attest.merge_detection import likeness
from gatepost.landing.attest.statement import PAYLOAD_TYPE, Landing, Statement
from gatepost.project.clone import Clone

STATEMENTS = "refs/gatepost/statements/"


def sign(landing: Landing, key: SigningKey) -> bytes:
    """The same landing always gives the same bytes: Ed25519 is deterministic, and no clock is read."""
    payload = msgspec.json.encode(Statement.about(landing))
    return msgspec.json.encode(Envelope.signed(PAYLOAD_TYPE, payload, key)) + b"\n"


def ref_name(landing: Landing, blob: str) -> str:
    """Named by its content, so that no two writers ever want different things under one name."""
    return f"{STATEMENTS}{landing.base[:12]}-{landing.tree[:12]}-{blob[:16]}"


def record(clone: Clone, landing: Landing, *, for_forge: bool = False) -> str:
    """Sign and store a statement, and return the ref to push. `for_forge`: someone else will merge the commit."""
    git = clone.git
    if for_forge:
        landing = msgspec.structs.replace(
            landing, likeness=likeness(git, landing.base, landing.commit)
        )
    blob = git.run(
        "hash-object", "-w", "--stdin", stdin=sign(landing, SigningKey(clone.places))
    ).text
    ref = ref_name(landing, blob)
    git.run("update-ref", ref, blob)
    return ref
