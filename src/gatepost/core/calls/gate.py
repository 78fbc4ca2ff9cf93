"""The ports through which the gates, the judge and a goal's agents meet a session."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Analysis, Assessment
from gatepost.core.calls.event import Event, Reply, Ruling
from gatepost.core.calls.mode import Mode
from gatepost.core.error import Problem

SERVER = "gatepost"  # the name under which hosts know our MCP server
CONSENT = "consent:"


class GateInput(Struct, frozen=True):
    """An event, with what the session knows of it."""

    event: Event
    analysis: Analysis | None  # whenever the event has an action
    mode: Mode
    # `off` or `--observe` is in force: keep the records, and hold nothing up
    suspended: bool = False
    # By the monotonic clock, when the host's hook needs its answer. None for a call in process.
    deadline: float | None = None
    # Gives the host's variables, or none if the event may not be the host's.
    host_environment: Callable[[], Mapping[str, str]] = dict


class Question(Struct, frozen=True):
    """Something that a person must agree to before a call runs."""

    key: str  # names exactly what the person would agree to, such as "adopt:DIGEST"
    text: str

    @property
    def consent(self) -> str:
        """The key under which a yes is kept."""
        return CONSENT + self.key


class GateResult(Struct, frozen=True, kw_only=True):
    """What a gate has to say of an event. It has no way to allow."""

    rule: str = ""  # names the guard or the rule in the log
    refusal: Problem | None = None  # at the end of a turn, this sends the agent back to work
    question: Question | None = None  # the call runs only if a person agrees
    rewritten: Action | None = None
    context: str = ""  # for the model
    notice: str = ""  # for the person
    # put the session into plan mode, or back to the mode that it had before
    planning: bool | None = None
    # whether the status line is to show unverified changes, where the gate has looked
    unverified: bool | None = None


class Gate(Protocol):
    """A gate that sees each event before the pipeline does.

    It is called from many threads. Whatever it raises before a call denies that call.
    """

    def evaluate(self, gate_input: GateInput) -> GateResult | None:
        """Return what the gate says of an event. It gets each one that no earlier gate refused."""

    def admitted(self, gate_input: GateInput, *, in_dialog: bool) -> None:
        """Take note that a call was not denied, so it may now run, as it was rewritten.

        With `in_dialog`, the person may still say no to it, and no host reports that.
        """


class Briefing(Protocol):
    """A source of context for the model."""

    def __call__(self, gate_input: GateInput) -> str:
        """Context for the model at the start of a session or of a helper."""


class SlashCommand(Protocol):
    """A handler of the messages that the person addresses to Gatepost."""

    def __call__(self, event: Event) -> str:
        """Return the answer to such a message, or nothing for any other message."""


class UndecidedCall(Struct, frozen=True):
    """A call that the pipeline left undecided. Its secrets are not yet redacted."""

    action: Action
    analysis: Analysis
    assessment: Assessment
    original: Action | None = None  # what the agent asked for, if a gate rewrote it


class JudgeOpinion(Struct, frozen=True):
    """What the judge said of a call. The pipeline makes a decision of it."""

    # True refuses the call, and None, which is doubt, sends it to the person
    dangerous: bool | None
    reason: str
    by: str = ""

    @property
    def ruling(self) -> Ruling:
        if self.dangerous is None:
            return Ruling.ASK
        return Ruling.DENY if self.dangerous else Ruling.ALLOW


class Judge(Protocol):
    """Gives an opinion on the calls that the pipeline left undecided."""

    def warm(self) -> None:
        """Called at the start of a session. It returns at once."""

    def consider(self, case: UndecidedCall) -> JudgeOpinion:
        """Returns before the hook's deadline. No lock is held meanwhile."""


class RoleLimits(Struct, frozen=True):
    """The most that an agent which Gatepost started may do, unattended and outside the work gate."""

    role: str
    checkout: str
    writes: bool = False
    spawns: bool = False
    helper: str = ""  # its id, when it is a session's helper, whose role then limits it further


class RoleGate(Protocol):
    """The action gate, as one agent that Gatepost started meets it."""

    @property
    def variables(self) -> Mapping[str, str]:
        """For a host's environment, from which its hook passes them on."""

    def decide(self, action: Action) -> Reply:
        """For a tool loop in this process. The ruling is ALLOW or DENY."""


class RoleGates(Protocol):
    """Opens a `RoleGate`, whose limits hold until the block ends."""

    def __call__(self, limits: RoleLimits, /) -> AbstractContextManager[RoleGate]: ...
