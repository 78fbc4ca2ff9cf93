from typing import Literal

from gatepost.config.section import Section

ROLES = ("default", "planner", "critic", "implementer", "tester", "reviewer", "resolver", "handler")


class Binding(Section, frozen=True):
    host: Literal["claude", "codex", "pi", "gemini", "opencode"] | None = None
    model: str = ""  # PROVIDER:NAME; beside `host`, that host's own name for a model
    command: str = ""  # run by `sh -c`, with GATEPOST_BRIEF naming a JSON file
    person: bool = False
    none: bool = False  # leave the role vacant

    def __post_init__(self) -> None:
        if sum(map(bool, (self.host or self.model, self.command, self.person, self.none))) != 1:
            raise ValueError("A role needs exactly one of `host`, `model`, `command`, `person` and `none`")
