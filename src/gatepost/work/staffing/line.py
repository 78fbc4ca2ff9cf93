"""The line between a helper and the parent that started it. Nobody else is on it."""

import json
import time
from collections.abc import Callable, Mapping

from gatepost import secrets
from gatepost.core.error import Exit, GatepostError
from gatepost.work.staffing import contracts
from gatepost.work.staffing.hatch import POLL
from gatepost.work.staffing.messages import quoted, sayable
from gatepost.work.staffing.records import Helper
from gatepost.work.staffing.reports import Heard
from gatepost.work.staffing.roll import Roll


class Line:
    def __init__(self, roll: Roll, helper: Helper, env: Mapping[str, str]) -> None:
        self._roll = roll
        self._secrets = secrets.values_in(env)
        self.helper = helper

    def progress(self, text: str) -> Heard:
        text = sayable(text, self._secrets)
        with self._roll.database.transaction():
            self._roll.change(self.helper, progress=text)
            self._roll.tell_parent(self.helper, f"reports: {quoted(text)}")
        return Heard("Your parent will be told.")

    def ask(self, question: str, seconds: float) -> Heard:
        """Asking the same again goes on waiting for the same answer."""
        question = sayable(question, self._secrets)
        with self._roll.database.transaction():
            if self._roll.current(self.helper).question != question:
                self._roll.change(self.helper, question=question, answer="")
                self._roll.tell_parent(self.helper, f"asks: {quoted(question)} Answer with the tool helper_answer.")
        if answer := self.until(lambda it: bool(it.answer), seconds).answer:
            self._roll.change(self.helper, question="", answer="")
            return Heard("Your parent has answered.", answer)
        return Heard("No answer yet. Ask the same again to wait longer, or put the question in your result.")

    def answer(self, text: str) -> Helper:
        with self._roll.database.transaction():
            if not self._roll.current(self.helper).question:
                message = f"Helper {self.helper.name} is waiting for no answer."
                raise GatepostError("no-question", message, self.helper.report_command)
            return self._roll.change(self.helper, answer=sayable(text, self._secrets))

    def hand_in(self, fields: Mapping[str, object], files: Callable[[], tuple[str, ...]]) -> Heard:
        role = self.helper.role
        assert role
        result = self.redacted(fields)
        try:
            contracts.read(role, result)
        except ValueError as fault:
            message = f"{contracts.broken(role, fault).message} {role.can.result}"
            raise GatepostError("broken-contract", message, "gatepost yield --help", Exit.USAGE) from None
        self._roll.change(self.helper, result=result, files=files())
        return Heard("Your result is in. End now, with its summary as your last message.")

    def redacted(self, fields: Mapping[str, object]) -> str:
        def clean(value: object) -> object:
            return secrets.redact(value, self._secrets) if isinstance(value, str) else value

        cleaned = {key: list(map(clean, it)) if isinstance(it, tuple) else clean(it) for key, it in fields.items()}
        return json.dumps(cleaned, ensure_ascii=False)

    def until(self, condition: Callable[[Helper], bool], seconds: float) -> Helper:
        """It also returns when the helper has ended, or the time is up."""
        deadline = time.monotonic() + seconds
        while not ((now := self._roll.current(self.helper)).ended or condition(now) or time.monotonic() >= deadline):
            time.sleep(POLL)
        return now
