"""Reading statements, and the keys that were trusted at a commit. Anyone who can push may have written either."""

from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.git import Completed, Git
from gatepost.landing.attest.envelope import Envelope
from gatepost.landing.attest.keys import KEYS_FILE, PublicKey, listed_keys
from gatepost.landing.attest.signing import STATEMENTS
from gatepost.landing.attest.statement import PAYLOAD_TYPE, Landing, Statement
from gatepost.system import secrets

MAX_BYTES = 1024 * 1024
_FETCH = (
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
)


class UnverifiedStatement(Struct, frozen=True):
    """A statement that is well formed, and not yet believed."""

    landing: Landing
    envelope: Envelope


def local_statements(git: Git) -> set[str]:
    return set(git.text("for-each-ref", "--format=%(objectname)", STATEMENTS).split())


def fetch(git: Git, remote: str, target: str) -> set[str]:
    """Bring the remote's target and statements here. Writing a ref for each would take longer than the audit."""
    listing = _reached(
        git.attempt("ls-remote", "--", remote, f"{STATEMENTS}*", f"refs/heads/{target}"), remote
    )
    refs = {name: blob for blob, name in (line.split("\t") for line in listing.split("\n") if line)}
    blobs = {blob for name, blob in refs.items() if name.startswith(STATEMENTS)}
    wanted = sorted(blobs - _small_blobs(git, blobs).keys())
    if f"refs/heads/{target}" in refs:
        wanted.append(f"+refs/heads/{target}:refs/remotes/{remote}/{target}")
    if wanted:
        _reached(
            git.attempt(*_FETCH, "--stdin", "--", remote, stdin="\n".join(wanted).encode()), remote
        )
    return blobs


def _reached(done: Completed, remote: str) -> str:
    if done.code:
        message = f"The statements cannot be fetched from {remote}: {secrets.redact(done.stderr)}"
        raise GatepostError("fetch-failed", message, "gatepost audit --offline")
    return done.text


def claims(git: Git, blobs: Collection[str]) -> list[UnverifiedStatement]:
    """Those of the objects that are statements."""
    found = []
    for _, content in _contents(git, sorted(_small_blobs(git, blobs))):
        try:
            envelope = msgspec.json.decode(content, type=Envelope)
            statement = msgspec.json.decode(envelope.payload, type=Statement)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            continue
        recomputed = Statement.about(statement.predicate)
        if envelope.payload_type == PAYLOAD_TYPE and statement == recomputed:
            found.append(UnverifiedStatement(statement.predicate, envelope))
    return found


def keys_at(git: Git, commits: Iterable[str]) -> dict[str, dict[str, PublicKey]]:
    """The listed keys, for each of the commits that has a list."""
    files = _small_blobs(git, [f"{commit}:{KEYS_FILE}" for commit in commits])
    lists = {blob: listed_keys(content) for blob, content in _contents(git, set(files.values()))}
    return {name.partition(":")[0]: lists[blob] for name, blob in files.items()}


def _small_blobs(git: Git, names: Collection[str]) -> dict[str, str]:
    answers = (line.split() for line in _ask(git, "--batch-check", names).decode().splitlines())
    pairs = zip(names, answers, strict=True)
    return {name: it[0] for name, it in pairs if it[1] == "blob" and int(it[2]) <= MAX_BYTES}


def _contents(git: Git, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
    output = _ask(git, "--batch", blobs)
    end = 0
    for blob in blobs:
        start = output.index(b"\n", end) + 1
        end = start + int(output[end:start].split()[2]) + 1
        yield blob, output[start : end - 1]


def _ask(git: Git, mode: str, names: Collection[str]) -> bytes:
    return (
        git.run("cat-file", mode, "--buffer", stdin="\n".join(names).encode()).stdout
        if names
        else b""
    )
