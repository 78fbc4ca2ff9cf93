"""The settings of the action gate."""

import re
from typing import Annotated

from msgspec import Meta, field

from gatepost.config.section import Count, Section, about
from gatepost.core.calls.mode import Mode

SUBJECTS = ("read", "write", "fetch", "mcp", "spawn", "tool")
TYPED_RULE = re.compile(r"(\w+)\((.*)\)", re.DOTALL)


class Rules(Section, frozen=True):
    """`[rules]`: the calls that a person has decided in advance."""

    allow: Annotated[
        tuple[str, ...],
        about("calls that run without a prompt, such as `just *` or `write(~/notes)`"),
    ] = ()
    ask: Annotated[
        tuple[str, ...],
        about("calls that go to a person, even if they are routine or `allow` names them"),
    ] = ()
    deny: Annotated[
        tuple[str, ...], about("calls that are refused, whatever `ask` and `allow` say")
    ] = ()
    high_consequence: Annotated[
        tuple[str, ...], about("a person decides each time, whatever else would allow it")
    ] = ()

    def __post_init__(self) -> None:
        for rule in (*self.allow, *self.ask, *self.deny, *self.high_consequence):
            if not rule.strip() or "\0" in rule:
                raise ValueError("A rule cannot be empty, or hold a NUL character")
            typed = TYPED_RULE.fullmatch(rule.strip())
            if typed and (typed[1] not in SUBJECTS or not typed[2]):
                forms = ", ".join(f"{subject}(...)" for subject in SUBJECTS)
                raise ValueError(
                    f"`{rule}` would never match. Write a command, such as `just *`, or one "
                    f"of {forms}"
                )


class Actions(Section, frozen=True):
    """`[actions]`: modes, prompts and the log of decisions."""

    mode: Annotated[Mode, about("the mode that a new session starts in")] = Mode.AUTO
    helpers: Annotated[
        dict[Mode, tuple[str, ...]], about("the kinds of helper that a mode may spawn")
    ] = field(default_factory=dict)
    refusals: Annotated[
        Count, about("refusals in a row, after which the person is told and asked")
    ] = 3
    wait: Annotated[
        float,
        Meta(ge=0),
        about("seconds for which a call is held for an answer from `gatepost asks`"),
    ] = 0
    keep_days: Annotated[
        Count, about("days for which decisions are kept; read from the user's config alone")
    ] = 30
    keep_decisions: Annotated[
        Count, about("how many decisions are kept; read from the user's config alone")
    ] = 200_000
