"""Starting a commit's checks outside the sandbox in which git's hook runs.

A host's sandbox bars the daemon's socket, and ends whatever a command leaves running. But a commit
that gets as far as the hook can write to the git directory. So while its call lasts, the daemon
watches for a file there, in which the hook names the tree. The file authorises nothing: the hook
still needs a pass in the ledger.
"""

import os
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.core.files import replace_file
from gatepost.system.locks import Lock, is_held
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands.background import VERIFY, BackgroundJob
from gatepost.work.githook import permit_file

_POLL = 0.05
_TREE = re.compile(rb"[0-9a-f]{40,64}")


class Relay:
    """Carries one session's requests for checks from git's hook to the daemon."""

    def __init__(self, checkout: WorkCheckout, session: str) -> None:
        self._checkout = checkout
        self._session = session
        name = digest(ascii([session, checkout.root]))[:32]
        self._lock: Path = checkout.clone.lock_file(f"relay-{name}")
        self._request = self._lock.with_suffix(".tree")

    def listen(self, env: Mapping[str, str]) -> None:
        """Start the checks that the hook asks for, until the session has no call under way."""
        lock = Lock(self._lock)
        if lock.acquire(wait=False):
            threading.Thread(target=self._serve, args=(lock, env), daemon=True).start()

    def ask(self, tree: str, deadline: float) -> None:
        """Have the daemon start a tree's checks, if this process is shut off from it."""
        if os.access(self._checkout.clone.places.state, os.W_OK) or not is_held(self._lock):
            return
        replace_file(self._request, tree.encode())
        while self._request.exists() and is_held(self._lock) and time.time() < deadline:
            time.sleep(_POLL)

    def _serve(self, lock: Lock, env: Mapping[str, str]) -> None:
        permit = permit_file(self._checkout.clone, self._session)
        until = time.monotonic() + self._checkout.policy.work.idle
        # After a failure here, the hook starts the checks itself, and reports what it meets.
        with suppress(GatepostError, OSError):
            while (permit.exists() or self._request.exists()) and time.monotonic() < until:
                if self._request.is_file():
                    self._start(self._request.read_bytes(), env)
                time.sleep(_POLL)
        lock.release()

    def _start(self, tree: bytes, env: Mapping[str, str]) -> None:
        work = self._checkout.ledger.work_of(self._session)
        child = None
        if work and _TREE.fullmatch(tree):
            job = BackgroundJob(self._checkout, VERIFY, work.id, tree.decode())
            if not job.running:
                child = job.start(env)
        self._request.unlink()
        if child:
            child.communicate()
