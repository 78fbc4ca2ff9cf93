"""The judge: an opinion on the calls that the pipeline left undecided."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import msgspec

from gatepost.actions.judge.facts import facts_of
from gatepost.actions.judge.question import Facts
from gatepost.core.calls.gate import JudgeOpinion, UndecidedCall
from gatepost.core.digest import digest

MAX_FACTS = 32_000  # bytes
REMEMBERED = 2_000


class RememberingJudge:
    """A judge that asks once about identical calls, even at the same time. It never keeps doubt."""

    def __init__(
        self, ask: Callable[[Facts], JudgeOpinion], warm: Callable[[], None], secrets: Sequence[str]
    ) -> None:
        self._ask = ask
        self._warm = warm
        self._secrets = secrets
        self._lock = threading.Lock()
        self._opinions: dict[str, Future[JudgeOpinion]] = {}

    def warm(self) -> None:
        self._warm()

    def consider(self, case: UndecidedCall) -> JudgeOpinion:
        facts = facts_of(case, self._secrets) if len(case.action.command) <= MAX_FACTS else None
        if facts is None or len(msgspec.json.encode(facts)) > MAX_FACTS:
            return JudgeOpinion(None, "The call is too long for the judge to see all of it.")
        key = digest(facts)
        mine = Future[JudgeOpinion]()
        with self._lock:
            shared = self._opinions.setdefault(key, mine)
            if len(self._opinions) > REMEMBERED:
                del self._opinions[next(iter(self._opinions))]
        if shared is not mine:
            opinion = shared.result()
            return (
                msgspec.structs.replace(opinion, by=f"{opinion.by}, remembered")
                if opinion.by
                else opinion
            )
        opinion = JudgeOpinion(None, "The judge failed.")
        try:
            opinion = self._ask(facts)
        finally:
            if opinion.dangerous is None:
                with self._lock:
                    self._opinions.pop(key, None)
            mine.set_result(opinion)
        return opinion
