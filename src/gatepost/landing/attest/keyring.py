"""The target's list of trusted keys, and commits that change it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.landing.attest.keys import KEYS_FILE, PublicKey, listed_keys, machine_key
from gatepost.landing.commits import make_commit
from gatepost.project.clone import Clone


def trusted_keys(clone: Clone) -> dict[str, PublicKey]:
    return listed_keys(clone.git.blob(clone.target_ref(clone.policy.land.remote), KEYS_FILE) or b"")


def key_change(clone: Clone, tip: str, key: PublicKey, *, trust: bool) -> str:
    """Return a commit on the tip that adds or removes a key.

    Asking again gives the same commit, and so the same goal.
    """
    content = clone.git.blob(tip, KEYS_FILE)
    _require_sensible(clone, content, key, trust)
    lines = (content or b"").decode("utf-8-sig", errors="replace").splitlines()
    lines = [line for line in lines if key.id not in listed_keys(line.encode())]
    if trust:
        lines.append(key.line)
    ref = f"refs/gatepost/keys/{digest([tip, lines])[:16]}"
    commit = clone.git.resolve(ref)
    if commit is None:
        tree = _tree_with(clone, tip, "\n".join([*lines, ""]).encode())
        verb = "trust" if trust else "withdraw"
        commit = make_commit(clone, clone.policy, tree, [tip], f"chore: {verb} the key {key.id}")
        clone.git.run("update-ref", ref, commit)
    return commit


def _require_sensible(clone: Clone, content: bytes | None, key: PublicKey, trust: bool) -> None:
    listed = listed_keys(content or b"")
    ours = machine_key(clone)
    if content is None:
        way = f"gatepost init && git add {KEYS_FILE} && git commit -m 'List the first key'"
        raise GatepostError("no-keys", f"{clone.target} has no {KEYS_FILE} yet.", way)
    if ours.id not in listed:
        message = (
            "This machine's key is not trusted, so it cannot vouch for another. Use a machine "
            "whose key is."
        )
        raise GatepostError("untrusted-key", message, "gatepost key")
    if (key.id in listed) == trust:
        raise GatepostError(
            "no-change", f"That key is {'already' if trust else 'not'} trusted.", "gatepost key"
        )
    if not trust and len(listed) == 1:
        message = (
            "That is the only trusted key, and without one no other can be added. Add its "
            "successor first."
        )
        raise GatepostError("last-key", message, "gatepost key add KEY")


def _tree_with(clone: Clone, commit: str, content: bytes) -> str:
    git = clone.git
    blob = git.run("hash-object", "-w", "--stdin", stdin=content).text
    with TemporaryDirectory() as folder:
        private = git.using(GIT_INDEX_FILE=str(Path(folder, "index")))
        private.run("read-tree", commit)
        private.run("update-index", "--cacheinfo", f"100644,{blob},{KEYS_FILE}")
        return private.run("write-tree").text
