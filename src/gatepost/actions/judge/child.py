"""The judge's own process, which keeps model libraries out of the daemon. It speaks JSON lines."""

import itertools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from subprocess import Popen

import msgspec
from msgspec import Struct

from gatepost.actions.judge.question import Facts, too_slow
from gatepost.config import Policy
from gatepost.core.calls.gate import JudgeOpinion

_ENDED = JudgeOpinion(None, "The judge's process ended before it answered.")


class Asked(Struct, frozen=True):
    """One question, as it is sent to the judge's process."""

    number: int
    policy: Policy
    facts: dict[str, object] | None = None  # None: just get ready


class Answered(Struct, frozen=True):
    """The answer to the question with this number."""

    number: int
    opinion: JudgeOpinion


class Child:
    """Starts the judge's process when it is first needed, or has died, and puts questions to it."""

    def __init__(self, start: Callable[[], Popen[bytes]]) -> None:
        self._start = start
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._link: _Link | None = None

    def warm(self, policy: Policy) -> None:
        with suppress(OSError):  # the first question reports it
            self._linked().outbox.put(Asked(0, policy))

    def ask(self, policy: Policy, facts: Facts) -> JudgeOpinion:
        try:
            link = self._linked()
        except OSError as error:
            return JudgeOpinion(None, f"The judge's process did not start: {error}")
        number = next(self._numbers)
        answer = link.waiting[number] = Future()
        try:
            link.outbox.put(Asked(number, policy, dict(facts)))
            return _ENDED if link.ended else answer.result(policy.judge.timeout)
        except TimeoutError:
            return too_slow(policy.judge.timeout)
        finally:
            link.waiting.pop(number, None)

    def _linked(self) -> "_Link":
        with self._lock:
            if self._link is None or self._link.ended:
                self._link = _Link(self._start())
            return self._link


class _Link:
    """The pipes to one process. Each has a thread, so a stuck process holds nobody past a deadline."""

    def __init__(self, child: Popen[bytes]) -> None:
        self.ended = False
        self.outbox: queue.SimpleQueue[Asked | None] = queue.SimpleQueue()
        self.waiting: dict[int, Future[JudgeOpinion]] = {}
        for pump in (self._send, self._receive):
            threading.Thread(target=pump, args=[child], daemon=True).start()

    def _send(self, child: Popen[bytes]) -> None:
        assert child.stdin
        with suppress(BrokenPipeError), child.stdin:
            while asked := self.outbox.get():
                child.stdin.write(msgspec.json.encode(asked) + b"\n")
                child.stdin.flush()

    def _receive(self, child: Popen[bytes]) -> None:
        assert child.stdout
        with suppress(msgspec.DecodeError), child.stdout:
            for line in child.stdout:
                answered = msgspec.json.decode(line, type=Answered)
                self._settle(answered.number, answered.opinion)
        self.ended = True
        self.outbox.put(None)
        for number in list(self.waiting):
            self._settle(number, _ENDED)
        child.wait()

    def _settle(self, number: int, opinion: JudgeOpinion) -> None:
        if answer := self.waiting.pop(number, None):
            answer.set_result(opinion)
