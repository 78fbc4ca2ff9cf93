"""The work gate as the daemon holds it, for as long as a policy lasts."""

import threading
from functools import cache

from gatepost.core.calls.gate import GateInput, GateResult
from gatepost.project.clone import Clone
from gatepost.work.gate import WorkGate
from gatepost.work.opening import open_checkout
from gatepost.work.watch import Watches


class ReopeningGate:
    """A work gate that is built again when its ledger is moved aside.

    So a repair needs no restart of the daemon.
    """

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._lock = threading.Lock()
        self._gate: WorkGate | None = None
        self._ledger_inode = 0

    def evaluate(self, gate_input: GateInput) -> GateResult | None:
        return self._current().evaluate(gate_input)

    def admitted(self, gate_input: GateInput, *, in_dialog: bool) -> None:
        self._current().admitted(gate_input, in_dialog=in_dialog)

    def _current(self) -> WorkGate:
        ledger = self._clone.ledger_file
        with self._lock:
            same_ledger = ledger.exists() and ledger.stat().st_ino == self._ledger_inode
            if self._gate is None or not same_ledger:
                self._gate = WorkGate(open_checkout(self._clone, _watches()))
                self._ledger_inode = ledger.stat().st_ino
            return self._gate


@cache
def _watches() -> Watches:
    """Return the process's watches, which outlive a gate that is rebuilt for a new policy."""
    return Watches()
