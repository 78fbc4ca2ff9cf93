"""Entries that are checked together, and what has been found out about them."""

from collections.abc import Sequence

from gatepost.core.error import GatepostError
from gatepost.core.goals.history import Checked
from gatepost.landing.train import search
from gatepost.landing.train.entry import TrainEntry
from gatepost.landing.train.outcomes import CheckFailed
from gatepost.landing.train.search import Finding, Known, Probe

ProbeResult = list[Checked] | GatepostError


class Batch:
    """Entries that each stand on the one before. The checks run on the last, the top.

    If they fail, the batch is probed until its first part is known to be good, or an entry is known
    to be the culprit.
    """

    def __init__(self, entries: Sequence[TrainEntry]) -> None:
        self.entries = list(entries)
        self.probes_running = 0
        self._whole: dict[TrainEntry, ProbeResult] = {}
        for entry in entries:
            entry.batch_top = self.top

    @property
    def top(self) -> TrainEntry:
        return self.entries[-1]

    @property
    def has_passed(self) -> bool:
        return self.top.is_checked

    @property
    def has_failed(self) -> bool:
        return _finding(self._whole.get(self.top)) is Finding.FAILED

    def is_intact(self, in_the_train: Sequence[TrainEntry]) -> bool:
        """Return whether every entry is still expected to get where the batch is going."""
        return all(
            entry in in_the_train and not entry.is_out and (entry.top or len(self.entries) == 1)
            for entry in self.entries
        )

    def break_up(self) -> None:
        """Leave each entry in need of checks. A pass on the top says nothing of a part."""
        for entry in self.entries:
            entry.leave_batch()

    def next_probes(self, most: int) -> list[Probe]:
        return search.next_probes(self._known(), most)

    def entry_for(self, probe: Probe) -> TrainEntry:
        """Return the entry that runs a probe, and in whose history it is recorded."""
        return self.entries[max(0, probe.prefix - 1)]

    def note(self, probe: Probe, result: ProbeResult) -> None:
        self._whole[self.entry_for(probe)] = result

    def conclude(self) -> "Batch | None":
        """Act on what the probes prove. If only a first part is good, return the rest as a batch."""
        match search.conclusion(self._known()):
            case search.Good(prefix):
                rest = self._split_off(prefix)
                done = self._whole[self.top]
                assert isinstance(done, list)
                for entry in self.entries:
                    entry.pass_checks(done)
                return rest
            case search.Culprit(prefix):
                self._blame(self.entries[prefix - 1])
        return None

    def _split_off(self, kept: int) -> "Batch | None":
        if kept == len(self.entries):
            return None
        rest = Batch(self.entries[kept:])
        rest._whole = self._whole
        del self.entries[kept:]
        for entry in self.entries:
            entry.batch_top = self.top
        return rest

    def _blame(self, culprit: TrainEntry) -> None:
        result = self._whole[culprit]
        if isinstance(result, GatepostError):
            culprit.conclude(result)
            return
        culprit.results = [checked.result for checked in result]
        culprit.conclude(CheckFailed(result[-1], led_a_batch=len(self.entries) > 1))

    def _known(self) -> Known:
        whole = [_finding(self._whole.get(entry)) for entry in self.entries]
        return Known([Finding.UNKNOWN, *whole])


def _finding(result: ProbeResult | None) -> Finding:
    """Return what a probe shows. An error, such as a failed set-up, is some goal's doing too."""
    if result is None:
        return Finding.UNKNOWN
    if isinstance(result, list) and all(checked.result.passed for checked in result):
        return Finding.PASSED
    return Finding.FAILED
