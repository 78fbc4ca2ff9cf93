"""An outage pauses its binding, so that no further goal is spent on it.

A pause is a row in the history of the goal that met the outage, stored under the binding's key. The
latest such row is the binding's state, for every process and every node:

    in use --an outage--> paused --its time has come--> probed by one goal --an answer--> in use
                             ^---------------the outage again---------------/

A probe is a pause from which one goal is exempt. It has an end too, so that a process which dies
during its probe holds nobody up for long.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.error import Downtime, Encounter, ErrorCode
from gatepost.core.goals.goal import AUTHORING, GATES, Goal
from gatepost.core.goals.history import BindingPaused, BindingResumed
from gatepost.ledger.clone.goals import Goals

# All in seconds.
_FIRST_PAUSE = 5
_LONGEST_PAUSE = 300
_PROBE_LASTS = 300


def pause_after(outages: int) -> float:
    """Return the seconds to wait after so many outages in a row, when nobody names a time."""
    return min(_FIRST_PAUSE * 2.0 ** min(outages - 1, 16), _LONGEST_PAUSE)


def pause_of(goals: Goals, key: str) -> BindingPaused | None:
    """Return a binding's pause.

    It lasts past its time, until a probe has found the binding back.
    """
    entry = goals.latest(key)
    if entry and isinstance(entry.fact, BindingPaused):
        return entry.fact
    return None


def is_due(goals: Goals, pause: BindingPaused) -> bool:
    """Return whether a goal may now probe a paused binding."""
    if time.time() >= pause.until:
        return True
    if not pause.probe:
        return False
    prober = goals.get(pause.probe)
    return prober.step not in (*AUTHORING, *GATES) or bool(prober.failure or prober.waiting)


def paused_bindings(goals: Goals, policy: Policy) -> list[BindingPaused]:
    """Return the pauses that now keep goals from the policy's bindings."""
    keys = dict.fromkeys(
        binding.key for first in policy.roles.values() for binding in (first, *first.fallbacks)
    )
    pauses = (pause_of(goals, key) for key in keys)
    return [pause for pause in pauses if pause and not is_due(goals, pause)]


class GoalPauses(Struct, frozen=True):
    """The pauses as one goal meets them. It fills the `Pauses` port."""

    goals: Goals
    goal: Goal

    @contextmanager
    def using(self, key: str, label: str) -> Iterator[None]:
        pause = self.claim(key)
        if pause:
            raise _refusal({key: pause})
        try:
            yield
        except AgentFailed as failure:
            if failure.downtime:
                failure.downtime = self._pause(key, label, str(failure), failure.downtime)
            else:
                self._end_probe(key)
            raise
        self._end_probe(key)

    def require_one_of(self, keys: Sequence[str]) -> None:
        """Raise AgentFailed if pauses keep this goal from all of these bindings."""
        pauses = {}
        for key in keys:
            pause = self.obstacle(key)
            if pause is None:
                return
            pauses[key] = pause
        raise _refusal(pauses)

    def obstacle(self, key: str) -> BindingPaused | None:
        """Return the pause that keeps this goal from a binding, if one does."""
        pause = pause_of(self.goals, key)
        if pause is None or pause.probe == self.goal.number or is_due(self.goals, pause):
            return None
        return pause

    def claim(self, key: str) -> BindingPaused | None:
        """Return the obstacle to using a binding. If its pause is due, become the one probe."""
        if pause_of(self.goals, key) is None:
            return None
        with self.goals.transaction():
            obstacle = self.obstacle(key)
            if obstacle is None:
                self.probe(key)
        return obstacle

    def probe(self, key: str) -> None:
        """Make this goal the probe of a binding, if that is paused, whatever time was set."""
        pause = pause_of(self.goals, key)
        if pause and pause.probe != self.goal.number:
            probe = replace(pause, probe=self.goal.number, until=time.time() + _PROBE_LASTS)
            self.goals.record(self.goal, probe, key)

    def _pause(self, key: str, label: str, reason: str, signal: Downtime) -> Downtime:
        """Record an outage that this goal met, and return what is now known of it."""
        with self.goals.transaction():
            earlier = pause_of(self.goals, key)
            pause = _next_pause(earlier, BindingPaused(label, reason, signal.until))
            self.goals.record(self.goal, pause, key)
        return Downtime(pause.until, (key,), Encounter.AGAIN if earlier else Encounter.FIRST)

    def _end_probe(self, key: str) -> None:
        """End a pause if it is being probed. Work that began before the outage proves nothing."""
        if pause_of(self.goals, key) is None:
            return
        with self.goals.transaction():
            pause = pause_of(self.goals, key)
            if pause and pause.probe:
                self.goals.record(self.goal, BindingResumed(pause.label), key)


def _next_pause(earlier: BindingPaused | None, met: BindingPaused) -> BindingPaused:
    """Return the pause after an outage. `met.until` is the time that the provider named, or 0."""
    outages = 1
    if earlier:
        # Goals that ran side by side met one outage, and only a failed probe is another.
        outages = earlier.outages + bool(earlier.probe)
    until = met.until or time.time() + pause_after(outages)
    if earlier and not earlier.probe and earlier.until > until:
        return earlier
    return replace(met, until=until, outages=outages, stated=bool(met.until))


def _refusal(pauses: dict[str, BindingPaused]) -> AgentFailed:
    """Return the error for an attempt that is not made, given the pauses by their keys."""
    until = min(time.time() if pause.probe else pause.until for pause in pauses.values())
    reasons = "\n".join(pause.reason for pause in pauses.values())
    downtime = Downtime(until, tuple(pauses), Encounter.SPARED)
    return AgentFailed(ErrorCode.PROVIDER_ERROR, reasons, "gatepost run", downtime=downtime)
