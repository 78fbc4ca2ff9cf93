"""A person's stops and messages, as they meet a session's events, and `/gatepost remote`."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from gatepost.actions.decision import Decision, Stage
from gatepost.core.calls.event import Event, EventKind, Reply, Ruling
from gatepost.core.calls.origin import CHARTER_VARIABLE, Origin
from gatepost.core.error import GatepostError
from gatepost.core.hosts.profile import profile_of
from gatepost.ledger.user.steering import NoteKind
from gatepost.session.event_context import paragraphs
from gatepost.session.services import Services

# from a directory and whether to stop, to what the person is shown
Remote = Callable[[str, bool], str]

# Hosts turn `/gatepost WORDS` into `gatepost mode WORDS`.
_SLASH = re.compile(r"/?gatepost(?: +mode)? +remote( +stop)?")
_STOPPED = "The person has stopped this session. Make no more calls, and end your turn now."
_STOP = Decision(Ruling.DENY, Stage.ANSWER, _STOPPED, "stop")
_NO_CODE = "Gatepost has shown its answer to the person."
_SPOKEN = {EventKind.REQUEST: NoteKind.REQUEST, EventKind.TURN_END: NoteKind.REPLY}
_CARRIERS = (
    EventKind.SESSION_START,
    EventKind.REQUEST,
    EventKind.BEFORE_CALL,
    EventKind.AFTER_CALL,
    EventKind.TURN_END,
    EventKind.POLL,
)


class Steering:
    """Applies the person's stops and messages to one event, before and after the gates."""

    def __init__(
        self, event: Event, origin: Origin, services: Services, remote: Remote | None
    ) -> None:
        self._event = event
        self._origin = origin
        self._services = services
        self._notes = services.ledger.steering
        self._remote = remote

    def intercept(self) -> Reply | None:
        """Return the reply to an event that is not for the gates.

        A stop holds even when they are off.
        """
        event = self._event
        if event.moment is EventKind.REQUEST:
            slash = _SLASH.fullmatch(event.text[:200].strip())
            if slash and self._remote:
                return self._slash(self._remote, stop=bool(slash[1]))
            if self._notes.stopped(event.session) and self._from_person:
                self._notes.resume(event.session)
        if event.moment is EventKind.BEFORE_CALL and self._notes.stopped(event.session):
            self._services.log.record_refusal(event, _STOP, enforced=True)
            return self._halted(Reply())
        if event.moment is EventKind.POLL:
            return Reply()
        return None

    def steered(self, reply: Reply) -> Reply:
        """Return the gates' reply with any stop or message that is waiting for the session."""
        event = self._event
        self._listen_in(reply)
        if event.moment is EventKind.SESSION_START:
            reply = replace(reply, wake_file=str(self._services.devices.wake_file))
        pending = {note.kind for note in self._notes.pending(event.session)}
        if NoteKind.STOP in pending:
            return self._halted(reply)
        return self._with_messages(reply) if pending and self._can_carry(reply) else reply

    def _slash(self, remote: Remote, *, stop: bool) -> Reply:
        """Switch remote control.

        The pairing code goes only in the notice, which no model is shown.
        """
        if not self._from_person:
            return Reply(ruling=Ruling.DENY, reason="Only the person can switch remote control.")
        try:
            notice = remote(self._event.cwd, stop)
        except GatepostError as error:
            notice = f"{error.problem.message} Next: {error.problem.next}"
        return Reply(ruling=Ruling.DENY, reason=_NO_CODE, notice=notice)

    def _halted(self, reply: Reply) -> Reply:
        match self._event.moment:
            case EventKind.BEFORE_CALL:
                return Reply(ruling=Ruling.DENY, reason=_STOPPED, halt=True, status=reply.status)
            case EventKind.TURN_END:
                return replace(reply, ruling=None, reason="")
            case EventKind.POLL:
                return Reply(halt=True)
            case _:
                return reply

    def _listen_in(self, reply: Reply) -> None:
        """Keep the person's request or the agent's reply, if a device is there to follow them."""
        event = self._event
        kind = _SPOKEN.get(self._event.moment)
        swallowed = kind is NoteKind.REQUEST and reply.ruling is Ruling.DENY
        if (
            kind
            and event.text
            and not swallowed
            and self._services.devices.connected
            and self._from_session
        ):
            self._notes.add(event.session, kind, self._services.redact(event.text))

    def _can_carry(self, reply: Reply) -> bool:
        moment = self._event.moment
        swallowed = moment is EventKind.REQUEST and reply.ruling is Ruling.DENY
        # Such a host would hold it back until a call has run, and waking the host is quicker.
        can_be_woken = profile_of(self._event.host).capabilities.takes_messages_at_once
        held = moment is EventKind.BEFORE_CALL and can_be_woken
        return (
            moment in _CARRIERS
            and not (self._event.helper or swallowed or held)
            and self._from_session
        )

    def _with_messages(self, reply: Reply) -> Reply:
        messages = [note.text for note in self._notes.take(self._event.session, NoteKind.MESSAGE)]
        if not messages:
            return reply
        if self._event.moment is EventKind.POLL:
            return Reply(message="\n\n".join(messages))
        told = [
            f"The person has sent you this through Gatepost:\n{message}" for message in messages
        ]
        if self._event.moment is EventKind.TURN_END:
            return replace(reply, ruling=Ruling.DENY, reason=paragraphs(*told, reply.reason))
        return replace(reply, context=paragraphs(reply.context, *told))

    @property
    def _from_person(self) -> bool:
        return not self._has_role and self._services.tracker.is_from_host(self._origin)

    @property
    def _from_session(self) -> bool:
        return self._has_role or self._services.tracker.is_from_host(self._origin)

    @property
    def _has_role(self) -> bool:
        return CHARTER_VARIABLE in self._origin.variables
