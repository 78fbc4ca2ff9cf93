"""What a helper and the parent that started it say to each other. Nobody else hears it."""

import json
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from gatepost.core.error import Exit, GatepostError
from gatepost.helpers import contracts
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.system import secrets

MOST_CHARACTERS = 1500  # hosts cut longer context


class ParentReply(Struct, frozen=True):
    """What a helper is told when it has spoken to its parent."""

    said: str
    answer: str = ""


class Conversation:
    """What passes between one helper and its parent."""

    def __init__(self, store: HelperStore, helper: Helper, env: Mapping[str, str]) -> None:
        self._store = store
        self._secrets = secrets.values_in(env)
        self.helper = helper

    def progress(self, text: str) -> ParentReply:
        text = checked(text, self._secrets)
        with self._store.database.transaction():
            self._store.change(self.helper, progress=text)
            self._store.tell_parent(self.helper, f"reports: {quoted(text)}")
        return ParentReply("Your parent will be told.")

    def ask(self, question: str, seconds: float) -> ParentReply:
        """Asking the same again goes on waiting for the same answer."""
        store = self._store
        question = checked(question, self._secrets)
        with store.database.transaction():
            if store.current(self.helper).question != question:
                store.change(self.helper, question=question, answer="")
                store.tell_parent(
                    self.helper, f"asks: {quoted(question)} Answer with the tool helper_answer."
                )
        if answer := store.wait(self.helper, seconds, lambda current: bool(current.answer)).answer:
            store.change(self.helper, question="", answer="")
            return ParentReply("Your parent has answered.", answer)
        return ParentReply(
            "No answer yet. Ask the same again to wait longer, or put the question in your result."
        )

    def answer(self, text: str) -> Helper:
        with self._store.database.transaction():
            if not self._store.current(self.helper).question:
                message = f"Helper {self.helper.name} is waiting for no answer."
                raise GatepostError("no-question", message, self.helper.report_command)
            return self._store.change(self.helper, answer=checked(text, self._secrets))

    def hand_in(
        self, fields: Mapping[str, object], copy_files: Callable[[], tuple[str, ...]]
    ) -> ParentReply:
        role = self.helper.role
        assert role
        result = contracts.redacted(fields, self._secrets)
        try:
            contracts.read(role, result)
        except contracts.Broken as broken:
            message = f"{broken.problem.message} {role.can.result}"
            raise GatepostError(broken.code, message, "gatepost yield --help", Exit.USAGE) from None
        self._store.change(self.helper, result=result, files=copy_files())
        return ParentReply("Your result is in. End now, with its summary as your last message.")


def checked(text: str, known_secrets: Iterable[str]) -> str:
    if not text.strip() or len(text) > MOST_CHARACTERS:
        message = (
            f"A message has from 1 to {MOST_CHARACTERS:,} characters. Shorten it, or name a file."
        )
        raise GatepostError("usage", message, "gatepost helper --help", Exit.USAGE)
    return secrets.redact(text.strip(), known_secrets)


def quoted(text: str) -> str:
    """As one JSON string, it cannot pass for anything that follows it."""
    return json.dumps(text, ensure_ascii=False)
