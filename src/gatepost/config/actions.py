import re
from typing import Annotated

from msgspec import Meta, field

from gatepost.config.section import Count, Section
from gatepost.core.calls.mode import Mode

SUBJECTS = ("read", "write", "fetch", "mcp", "spawn", "tool")
TYPED_RULE = re.compile(r"(\w+)\((.*)\)", re.DOTALL)


class Rules(Section, frozen=True):
    allow: tuple[
        str, ...
    ] = ()  # calls that run without a prompt, such as `just *` or `write(~/notes)`
    ask: tuple[
        str, ...
    ] = ()  # calls that go to a person, even if they are routine or `allow` names them
    deny: tuple[str, ...] = ()  # calls that are refused, whatever `ask` and `allow` say
    high_consequence: tuple[
        str, ...
    ] = ()  # a person decides each time, whatever else would allow it

    def __post_init__(self) -> None:
        for rule in (*self.allow, *self.ask, *self.deny, *self.high_consequence):
            if not rule.strip() or "\0" in rule:
                raise ValueError("A rule cannot be empty, or hold a NUL character")
            if (typed := TYPED_RULE.fullmatch(rule.strip())) and (
                typed[1] not in SUBJECTS or not typed[2]
            ):
                forms = ", ".join(f"{it}(...)" for it in SUBJECTS)
                raise ValueError(
                    f"`{rule}` would never match. Write a command, such as `just *`, or one "
                    f"of {forms}"
                )


class Actions(Section, frozen=True):
    mode: Mode = Mode.AUTO  # the mode that a new session starts in
    helpers: dict[Mode, tuple[str, ...]] = field(
        default_factory=dict
    )  # the kinds of helper that a mode may spawn
    refusals: Count = 3  # refusals in a row, after which the person is told and asked
    wait: Annotated[float, Meta(ge=0)] = (
        0  # seconds for which a call is held for an answer from `gatepost asks`
    )
    keep_days: Count = 30  # days for which decisions are kept; read from the user's config alone
    keep_decisions: Count = (
        200_000  # how many decisions are kept; read from the user's config alone
    )
