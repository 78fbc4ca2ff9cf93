"""The life of a helper that a host runs: from the call that starts it to the result that it is held to."""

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
    """Those of one event's session. With `governed`, the work gate is on, and helpers without a role count too."""

    def __init__(self, store: HelperStore, policy: Policy, event: Event, *, governed: bool) -> None:
        self._store = store
        self._policy = policy
        self._event = event
        self._governed = governed
        self._host = profile_of(event.host).helpers

    def objection(self, action: Action, parent: Helper | None) -> Problem | None:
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
        role = self._role_of(action.helper)
        # Where calls are unmarked, this is the only chance to learn of a helper that may write.
        if role or (
            self._governed
            and not self._host.marks_calls
            and action.helper not in self._host.readers
        ):
            helper = replace(
                self._new(role, action.helper),
                state=HelperState.LAUNCHING if self._host.marks_calls else HelperState.RUNNING,
                parent=_id_of(parent),
                task=_task(action),
                call=self._call,
            )
            if role and role.can.writes:
                self._store.lease(helper, helper.checkout)
            else:
                self._store.helpers.put(helper)

    def started(self) -> Helper | None:
        """No host names the call that a helper comes from, so it is matched with a launch by its kind."""
        event = self._event
        store = self._store
        running = {"state": HelperState.RUNNING, "agent": event.helper, "seen": time.time()}
        with store.database.transaction():
            if known := store.helpers.latest(session=event.session, agent=event.helper):
                afresh = {
                    "problem": None,
                    "result": "",
                    "process": self._process,
                    "stopping": False,
                }
                return store.change(known, **running, **afresh) if known.ended else known
            if not (role := self._role_of(event.helper_kind)):
                return None
            waiting = [
                other
                for other in self._live()
                if other.state is HelperState.LAUNCHING and other.role is role
            ]
            waiting = [other for other in waiting if other.parent == waiting[0].parent]
            helper = waiting[-1] if waiting else self._new(role, event.helper_kind)
            # The host may have put it in a worktree, whose lease it takes with its first change.
            here = self._checkout
            return store.change(
                helper, **running, checkout=here, lease=here if helper.lease == here else ""
            )

    def writes(self, helper: Helper | None, checkout: str) -> None:
        """A helper without a role is recorded with its first change."""
        event = self._event
        if helper is None and event.helper and self._governed:
            helper = replace(self._new(None, event.helper_kind), agent=event.helper)
        if helper:
            self._store.lease(helper, checkout)

    def returned(self, action: Action) -> None:
        """The call that started a helper has come back, which in the background is long before the helper does."""
        same = [
            other
            for other in self._live()
            if other.call == self._call and other.kind == action.helper
        ]
        if not (
            helper := next(
                (other for other in same if other.task == _task(action)), same[0] if same else None
            )
        ):
            return
        if self._event.failed:
            self._store.end(
                helper, Problem("helper-failed", "Its host reported an error.", _DELEGATE)
            )
        elif self._host.ends == "call":
            self._finish(helper, last_chance=True)
        else:
            self._store.change(helper, call="")

    def stopped(self, helper: Helper) -> Problem | None:
        """Returns what sends it back to work."""
        if helper.call and self._host.ends == "call":
            return None
        return self._finish(helper, last_chance=self._event.repeated or self._host.ends == "call")

    def forget_unstarted(self) -> None:
        """The person may have declined a launch, of which no host says anything."""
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
        if self._host.marks_calls:
            launching = (
                other
                for other in self._live()
                if other.state is HelperState.LAUNCHING and other.role is role
            )
            mixed = any(
                other.parent != _id_of(parent) and time.time() - other.seen < LAUNCH_SECONDS
                for other in launching
            )
            when = "is under way"
        else:
            roles = [role, *(helper.role for helper in self._live())]
            only_readers = all(role and not role.can.writes for role in roles)
            mixed = len(roles) > 1 and not only_readers and kind not in self._host.readers
            when = "has ended"
        message = (
            f"Its calls could not be told from another helper's. Start it when that one {when}."
        )
        return _unclear(message) if mixed else None

    def _finish(self, helper: Helper, *, last_chance: bool) -> Problem | None:
        result = helper.result
        problem = None
        if helper.role and not result:
            try:
                result = contracts.redacted(
                    asdict(contracts.at_end_of(helper.role, self._event.text))
                )
            except contracts.Broken as broken:
                problem = broken.problem
                if not last_chance:
                    return Problem(
                        problem.code,
                        f"{problem.message} {helper.role.can.result}",
                        "the tool yield",
                    )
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
    """A helper without a role acts as the session, so what it starts is the session's."""
    return parent.id if parent and parent.role else ""


def _task(action: Action) -> str:
    return headline(secrets.redact(action.content[:2000]), 200)


def _unclear(message: str) -> Problem:
    return Problem("unclear-launch", message, _DELEGATE)
