"""A role that is bound to whoever sits at the terminal."""

import threading
from typing import Literal, get_args, get_origin

import msgspec

from gatepost.agents.backend import AgentJob, as_text
from gatepost.core.agent import Answer, Brief, PersonNeeded, T
from gatepost.core.terminal import Terminal

# a diff and the question about it must not be parted by another goal's
_ONE_AT_A_TIME = threading.Lock()


class PersonBackend:
    """Shows the brief at the terminal and asks for the result. With no terminal, a person is
    needed.
    """

    def __init__(self, terminal: Terminal | None) -> None:
        self._terminal = terminal

    def run(self, job: AgentJob, result: type[T]) -> Answer[T]:
        if self._terminal is None:
            raise PersonNeeded
        with _ONE_AT_A_TIME:
            job.stop.check()
            _present(self._terminal, job.brief)
            answers = _interview(self._terminal, job.brief, result)
        job.stop.check()
        return Answer(msgspec.convert(answers, result), "person")


def _present(terminal: Terminal, brief: Brief) -> None:
    terminal.show(f"\nYou are the {brief.role}. The files are in {brief.cwd}")
    for name, fact in brief.facts.items():
        if fact and name != "diff":
            text = as_text(fact)
            label = name.replace("_", " ").capitalize()
            separator = "\n" if "\n" in text.strip() else " "
            terminal.show(f"{label}:{separator}{text}")
    if brief.facts.get("diff"):
        terminal.show(str(brief.facts["diff"]), diff=True)


def _interview(terminal: Terminal, brief: Brief, result: type) -> dict[str, str]:
    """Ask for each choice that the result requires, and for each text that it can hold."""
    answers: dict[str, str] = {}
    for field in msgspec.structs.fields(result):
        question = field.name.replace("_", " ").capitalize()
        if field.required and get_origin(field.type) is Literal:
            answers[field.encode_name] = terminal.choose(question, get_args(field.type))
        elif field.type is str:
            if brief.writes and not answers:
                question += ", once you have made any changes"
            answers[field.encode_name] = terminal.ask(question)
    return answers
