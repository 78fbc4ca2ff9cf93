from typing import Literal

from gatepost.config.patterns import require_valid
from gatepost.config.section import Count, Seconds, Section


class Land(Section, frozen=True):
    remote: str = ""  # absent: nothing is pushed
    via: Literal["push", "branch"] = (
        "push"  # "branch" publishes a review branch and leaves the target alone
    )
    strategy: Literal["rebase", "merge", "squash"] = "rebase"  # the history that is built
    window: Count = 8  # candidates in flight; 1 is strictly one after another
    jobs: Count = (
        1  # candidates in their checks at once; raise it where they share no port or database
    )
    agents: Count = 4  # goals that are planned and written at once
    stall: Seconds = 300  # seconds an agent may stay silent
    timeout: Seconds = 3600  # seconds an agent may run in all
    sign_timeout: Seconds = 60  # seconds git may take to make one signed commit
    protect: tuple[
        str, ...
    ] = ()  # gitignore patterns for further paths whose change waits for a person
    unchecked: bool = False  # land although no check is defined
    max_tokens: Count | None = None  # a goal's budget of tokens
    max_seconds: Seconds | None = None  # a goal's budget of time in agents and checks

    def __post_init__(self) -> None:
        require_valid(self.protect)


class OnError(Section, frozen=True):
    command: str = ""  # handles a goal's error
    role: str = ""  # handles it, instead of a command
    deadline: Seconds = 300  # seconds after which the goal fails
    limit: Count = 3  # errors that are handled for one goal before an operator has to look

    def __post_init__(self) -> None:
        if self.command and self.role:
            raise ValueError("Give either `command` or `role`")
