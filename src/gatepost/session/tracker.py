"""Which sessions there are, whose processes they run in, and what state each is in."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from gatepost.actions import modes
from gatepost.actions.switches import Switches
from gatepost.core.calls.event import Event, EventKind
from gatepost.core.calls.gate import RoleLimits
from gatepost.core.calls.mode import Mode
from gatepost.core.calls.origin import CHARTER_VARIABLE, Origin
from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.core.hosts.profile import program_of
from gatepost.ledger.user.sessions import Session, SessionTable
from gatepost.system.lineage import Process, behind, is_running

_OPENINGS = (EventKind.SESSION_START, EventKind.REQUEST)
_QUIET_SECONDS = 600


def is_live(session: Session) -> bool:
    """A host that is killed never says that its session has ended."""
    return not session.ended and (
        time.time() - session.seen < _QUIET_SECONDS or is_running(session.process)
    )


class Tracker:
    def __init__(self, table: SessionTable, switches: Switches) -> None:
        self._table = table
        self._switches = switches

    def charter(self, origin: Origin) -> RoleLimits | None:
        if CHARTER_VARIABLE not in origin.variables:
            return None
        if charter := self._table.charter(origin.variables[CHARTER_VARIABLE]):
            return charter
        raise GatepostError(
            "no-charter", "The run that started this agent is over.", "gatepost status"
        )

    def follow(
        self, event: Event, origin: Origin, charter: RoleLimits | None, default: Callable[[], Mode]
    ) -> Session:
        known = self._table.get(event.session)
        if charter:
            return self._of_role(event, known, charter, digest(origin.variables[CHARTER_VARIABLE]))
        if (
            known
            and event.moment not in _OPENINGS
            and not known.ended
            and modes.followed(known, event) == known
        ):
            return known
        line = behind(origin.pid)
        if known and not self._speaks_for(known, line):
            return known
        session = known or self._new(event, line, default())
        process = line[0].key if line else session.process
        if line and self._is_host(line[0], event):
            self._table.mark_host(process, session.id)

        def change(current: Session) -> Session:
            return modes.followed(
                replace(current, process=process, seen=time.time(), ended=False), event
            )

        return self._table.update(session, change)

    def _of_role(
        self, event: Event, known: Session | None, charter: RoleLimits, run: str
    ) -> Session:
        """Its charter alone says where and how it works. By naming a person's session, it does not take that over."""
        own = Session(
            id=event.session,
            host=event.host,
            directory=charter.checkout,
            seen=time.time(),
            role=charter.role,
            run=run,
            chosen=Mode.UNATTENDED,
        )
        if known is None or (known.role and known.run != run):
            return self._table.update(own, lambda current: replace(own, counts=current.counts))
        return replace(own, refusals=known.refusals)

    def is_from_host(self, origin: Origin) -> bool:
        """Anything that an agent runs can reach the daemon, so only this kind of event speaks for the person."""
        line = behind(origin.pid)
        return not origin.pid or (bool(line) and not self._under_agent(line))

    def _speaks_for(self, session: Session, line: tuple[Process, ...]) -> bool:
        return not line or line[0].key == session.process or not self._under_agent(line)

    def _under_agent(self, line: tuple[Process, ...]) -> bool:
        return any(process.is_ours for process in line) or self._outer(line) is not None

    def _outer(self, line: tuple[Process, ...]) -> Session | None:
        return self._table.hosted_by([process.key for process in line[1:]])

    def _new(self, event: Event, line: tuple[Process, ...], default: Mode) -> Session:
        """A host that an agent starts is no freer than that agent."""
        outer = self._outer(line)
        mode = outer.mode if outer else self._table.starting_mode(event.cwd) or default
        session = Session(id=event.session, host=event.host, directory=event.cwd)
        return modes.switched(modes.switched(session, default), mode)

    def _is_host(self, process: Process, event: Event) -> bool:
        """A terminal or a script may run the hook by hand, and what it runs next is still the person's.

        A host that goes by another name is told from those by its age: it read our hooks when it started.
        """
        if process.runs(program_of(event.host)):
            return True
        announces = event.moment is EventKind.SESSION_START and not process.is_shell
        return announces and self._switches.installed_before(process.started_at)
