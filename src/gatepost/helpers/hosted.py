"""The life of a helper that a host runs, from the call that starts it to its result."""

import time

from msgspec.structs import asdict, replace

from gatepost.config import Policy
from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Event
from gatepost.core.error import Problem
from gatepost.core.hosts.profile import profile_of
from gatepost.core.staffing import KIND_PREFIX, Role
from gatepost.core.text import headline, nearest
from gatepost.helpers import contracts, hosts, limits
from gatepost.helpers.records import Helper, HelperState
from gatepost.helpers.store import LAUNCH_SECONDS, HelperStore, taken
from gatepost.system import secrets

_DELEGATE = "gatepost delegate ROLE TASK"


class HostedHelpers:
    """The helpers that the host runs for one event's session.

    With `governed`, the work gate is on, so helpers without a role are recorded too.
    """

    def __init__(self, store: HelperStore, policy: Policy, event: Event, *, governed: bool) -> None:
        self._store = store
        self._policy = policy
        self._event = event
        self._governed = governed
        self._host = profile_of(event.host).helpers

    def objection(self, action: Action, parent: Helper | None) -> Problem | None:
        """Return why the call may not start a helper, if it may not."""
        kind = action.helper
        role = self._role_of(action.helper)
        if parent and parent.role and (problem := limits.on_spawn(parent, role)):
            return problem
        if problem := self._on_kind(kind, role):
            return problem
        if role and role.can.writes and (holder := self._store.writer(self._checkout)):
            return taken(holder)
        return self._on_telling_apart(kind, role, parent)

    def launch(self, action: Action, parent: Helper | None) -> None:
        """Record a helper that the host has been allowed to start."""
        role = self._role_of(action.helper)
        marks_calls = self._host.marks_calls
        # Where calls are unmarked, this is the only chance to learn of a helper that may write.
        may_write_unseen = not marks_calls and action.helper not in self._host.readers
        if not role and not (self._governed and may_write_unseen):
            return
        helper = replace(
            self._new(role, action.helper),
            state=HelperState.LAUNCHING if marks_calls else HelperState.RUNNING,
            parent=_id_of(parent),
            task=_task(action),
            call=self._call,
        )
        if helper.writes:
            self._store.lease(helper, helper.checkout)
        else:
            self._store.helpers.put(helper)

    def started(self) -> Helper | None:
        """Record that the event's helper is running, and return it if it is one that is kept.

        No host names the call that a helper comes from, so it is matched with a launch by its kind.
        """
        event = self._event
        store = self._store
        running = {"state": HelperState.RUNNING, "agent": event.helper, "seen": time.time()}
        with store.database.transaction():
            known = store.helpers.latest(session=event.session, agent=event.helper)
            if known and known.ended:
                return store.change(
                    known, **running, problem=None, result="", process=self._process, stopping=False
                )
            if known:
                return known
            role = self._role_of(event.helper_kind)
            if role is None:
                return None
            launching = self._launching(role)  # the latest first
            siblings = [other for other in launching if other.parent == launching[0].parent]
            helper = siblings[-1] if siblings else self._new(role, event.helper_kind)
            # The host may have put it in a worktree, whose lease it takes with its first change.
            checkout = self._checkout
            lease = checkout if helper.lease == checkout else ""
            return store.change(helper, **running, checkout=checkout, lease=lease)

    def writes(self, helper: Helper | None, checkout: str) -> None:
        """Give the checkout's lease to the helper that changes it.

        A helper without a role is recorded with its first change.
        """
        event = self._event
        if helper is None and event.helper and self._governed:
            helper = replace(self._new(None, event.helper_kind), agent=event.helper)
        if helper:
            self._store.lease(helper, checkout)

    def returned(self, action: Action) -> None:
        """Take note that the call which started a helper has come back.

        For a helper in the background, that is long before the helper ends.
        """
        of_call = [
            other
            for other in self._live()
            if other.call == self._call and other.kind == action.helper
        ]
        if not of_call:
            return
        helper = next((other for other in of_call if other.task == _task(action)), of_call[0])
        if self._event.failed:
            problem = Problem("helper-failed", "Its host reported an error.", _DELEGATE)
            self._store.end(helper, problem)
        elif self._host.ends == "call":
            self._finish(helper, last_chance=True)
        else:
            self._store.change(helper, call="")

    def stopped(self, helper: Helper) -> Problem | None:
        """End a helper that has stopped, or return what sends it back to work."""
        if helper.call and self._host.ends == "call":
            return None
        return self._finish(helper, last_chance=self._event.repeated or self._host.ends == "call")

    def forget_unstarted(self) -> None:
        """Delete the launches that never started.

        The person may have declined one, of which no host says anything.
        """
        for helper in self._live():
            if not helper.parent and not helper.agent:
                self._store.helpers.delete(id=helper.id)

    def _on_kind(self, kind: str, role: Role | None) -> Problem | None:
        if hosts.counts_as(kind, self._host, self._policy.staffing) is None:
            if kind.lower().startswith(KIND_PREFIX):
                return _unclear(
                    f"There is no helper `{kind}`. {nearest(kind, (known.kind for known in Role))}"
                )
            if self._governed:
                return _unclear(
                    f"What `{kind or 'this launch'}` may start is unclear. Start helpers one by one, use the tool "
                    "delegate, or have the person say what it counts as, under [staffing.kinds]."
                )
        if role and not self._host.names_kinds:
            return _unclear(
                f"This host does not say which helper a call is from. Start a {role} with "
                "the tool delegate."
            )
        if role and kind == role.kind and role in self._policy.roles:
            message = (
                f"[roles.{role}] says who fills that role, so start it with the tool delegate."
            )
            return Problem("bound-elsewhere", message, f"gatepost delegate {role} TASK")
        return None

    def _on_telling_apart(
        self, kind: str, role: Role | None, parent: Helper | None
    ) -> Problem | None:
        """Refuse a helper whose calls could be mistaken for another's."""
        if self._host.marks_calls:
            mixed = any(
                other.parent != _id_of(parent) and time.time() - other.seen < LAUNCH_SECONDS
                for other in self._launching(role)
            )
            when = "is under way"
        else:
            roles = [role, *(helper.role for helper in self._live())]
            only_readers = all(each and not each.can.writes for each in roles)
            mixed = len(roles) > 1 and not only_readers and kind not in self._host.readers
            when = "has ended"
        if not mixed:
            return None
        message = (
            f"Its calls could not be told from another helper's. Start it when that one {when}."
        )
        return _unclear(message)

    def _launching(self, role: Role | None) -> list[Helper]:
        return [
            helper
            for helper in self._live()
            if helper.state is HelperState.LAUNCHING and helper.role is role
        ]

    def _finish(self, helper: Helper, *, last_chance: bool) -> Problem | None:
        """End a helper, or return why its result is sent back while it has another chance."""
        result = helper.result
        problem = None
        if helper.role and not result:
            try:
                handed_in = contracts.at_end_of(helper.role, self._event.text)
                result = contracts.redacted(asdict(handed_in))
            except contracts.Broken as broken:
                problem = broken.problem
                if not last_chance:
                    message = f"{problem.message} {helper.role.can.result}"
                    return Problem(problem.code, message, "the tool yield")
        self._store.end(helper, problem, result=result, by=f"host {helper.host}")
        return None

    def _role_of(self, kind: str) -> Role | None:
        found = hosts.counts_as(kind, self._host, self._policy.staffing)
        return found if isinstance(found, Role) else None

    def _new(self, role: Role | None, kind: str) -> Helper:
        return Helper(
            role=role,
            kind=kind or "helper",
            session=self._event.session,
            host=self._event.host,
            checkout=self._checkout,
            process=self._process,
        )

    def _live(self) -> list[Helper]:
        return [helper for helper in self._store.live(self._event.session) if not helper.delegated]

    @property
    def _call(self) -> str:
        return self._event.call or "unnamed"

    @property
    def _checkout(self) -> str:
        return limits.checkout_or_folder(self._event.cwd)

    @property
    def _process(self) -> str:
        session = self._store.sessions.get(self._event.session)
        return session.process if session else ""


def _id_of(parent: Helper | None) -> str:
    """Return the id to record as a new helper's parent.

    A helper without a role acts as the session, so what it starts is the session's.
    """
    return parent.id if parent and parent.role else ""


def _task(action: Action) -> str:
    return headline(secrets.redact(action.content[:2000]), 200)


def _unclear(message: str) -> Problem:
    return Problem("unclear-launch", message, _DELEGATE)
