"""The life of a helper that a host runs: from the call that starts it to the result that it is held to."""

import os
import time

import msgspec

from gatepost import secrets
from gatepost.config import Policy
from gatepost.core.action import Action
from gatepost.core.error import Problem
from gatepost.core.event import Event
from gatepost.core.staffing import KIND_PREFIX, Role
from gatepost.core.text import headline, nearest
from gatepost.work.staffing import casting, contracts, limits
from gatepost.work.staffing.records import Helper, State
from gatepost.work.staffing.roll import LAUNCH_SECONDS, Roll, taken

_DELEGATE = "gatepost delegate ROLE TASK"


class Launches:
    """For one event."""

    def __init__(self, roll: Roll, policy: Policy, event: Event) -> None:
        self._roll = roll
        self._policy = policy
        self._event = event
        self._ways = casting.ways(event.host)

    def role_of(self, kind: str) -> Role | None:
        standing = casting.standing(self._policy, self._event.host, kind)
        return standing if isinstance(standing, Role) else None

    def objection(self, action: Action, parent: Helper | None, *, strict: bool) -> Problem | None:
        kind, role = action.helper, self.role_of(action.helper)
        if parent and parent.role and (problem := limits.on_spawn(parent, role)):
            return problem
        if casting.standing(self._policy, self._event.host, kind) is None:
            if kind.lower().startswith(KIND_PREFIX):
                return _unclear(f"There is no helper `{kind}`. {nearest(kind, (it.kind for it in Role))}")
            if strict:
                return _unclear(
                    f"What `{kind or action.name}` may do is unclear. Use one of Gatepost's helpers, or have the "
                    "person say what it counts as, under [staffing.kinds]."
                )
        if role and self._event.host == "pi":
            return _unclear(f"Pi does not say which helper a call is from. Start a {role} with the tool delegate.")
        if role and kind == role.kind and role in self._policy.roles:
            message = f"[roles.{role}] says who fills that role, so start it with the tool delegate."
            return Problem("bound-elsewhere", message, f"gatepost delegate {role} TASK")
        if self._would_be_confused(role, parent):
            return _unclear("Its calls could not be told from another helper's. Start it when that one is under way.")
        holder = self._roll.writer(self._checkout) if role and role.can.writes else None
        return taken(holder) if holder else None

    def launch(self, action: Action, parent: Helper | None) -> None:
        if role := self.role_of(action.helper):
            helper = self.new(
                role,
                action.helper,
                state=State.LAUNCHING if self._ways.marked else State.RUNNING,
                parent=parent.id if parent and parent.role else "",
                task=_task(action),
                call=self._event.call or "unnamed",
            )
            if role.can.writes:
                self._roll.lease(helper, helper.checkout)
            else:
                self._roll.helpers.put(helper)

    def new(self, role: Role | None, kind: str, **fields: object) -> Helper:
        event = self._event
        session = self._roll.sessions.get(event.session)
        where = {"session": event.session, "host": event.host, "process": session.process if session else ""}
        return self._roll.new(role=role, kind=kind or "helper", checkout=self._checkout, **where, **fields)

    def started(self) -> Helper | None:
        """No host names the call that a helper comes from, so it is matched with a launch by its kind."""
        event, roll = self._event, self._roll
        running = {"state": State.RUNNING, "agent": event.helper, "seen": time.time()}
        with roll.database.transaction():
            if known := roll.helpers.latest(session=event.session, agent=event.helper):
                afresh = {"problem": None, "result": "", "process": self.new(None, "").process, "stopping": False}
                return roll.change(known, **running, **afresh) if known.ended else known
            if not (role := self.role_of(event.helper_kind)):
                return None
            waiting = [it for it in self._own() if it.state is State.LAUNCHING and it.role is role]
            waiting = [it for it in waiting if it.parent == waiting[0].parent]
            helper = waiting[-1] if waiting else self.new(role, event.helper_kind)
            # The host may have put it in a worktree, whose lease it takes with its first change.
            here = self._checkout
            return roll.change(helper, **running, checkout=here, lease=here if helper.lease == here else "")

    def returned(self, action: Action) -> None:
        """The call that started a helper has come back, which in the background is long before the helper does."""
        event = self._event
        same = [it for it in self._own() if it.call == (event.call or "unnamed") and it.kind == action.helper]
        if not (helper := next((it for it in same if it.task == _task(action)), same[0] if same else None)):
            return
        if event.failed:
            self._roll.end(helper, Problem("helper-failed", "Its host reported an error.", _DELEGATE))
        elif self._ways.ends == "call":
            self._finish(helper, last_chance=True)
        else:
            self._roll.change(helper, call="")

    def stopped(self, helper: Helper) -> Problem | None:
        """Returns what sends it back to work."""
        if helper.call and self._ways.ends == "call":
            return None
        return self._finish(helper, last_chance=self._event.repeated or self._ways.ends == "call")

    def forget_unstarted(self) -> None:
        """The person may have declined a launch, of which no host says anything."""
        for helper in self._own():
            if not helper.parent and not helper.agent:
                self._roll.helpers.delete(id=helper.id)

    def _finish(self, helper: Helper, *, last_chance: bool) -> Problem | None:
        result, problem = helper.result, None
        if helper.role and not result:
            try:
                result = msgspec.json.encode(contracts.ending(helper.role, secrets.redact(self._event.text))).decode()
            except ValueError as error:
                problem = contracts.broken(helper.role, error)
                if not last_chance:
                    return Problem(problem.code, f"{problem.message} {helper.role.can.result}", "the tool yield")
        self._roll.end(helper, problem, result=result, by=f"host {helper.host}")
        return None

    def _would_be_confused(self, role: Role | None, parent: Helper | None) -> bool:
        if not self._ways.marked:
            return any(it.role and it.role.can.writes != (role is None or role.can.writes) for it in self._own())
        fresh = (it for it in self._own() if it.state is State.LAUNCHING and time.time() - it.seen < LAUNCH_SECONDS)
        return any(it.role is role and it.parent != (parent.id if parent and parent.role else "") for it in fresh)

    def _own(self) -> list[Helper]:
        return [it for it in self._roll.live(self._event.session) if not it.delegated]

    @property
    def _checkout(self) -> str:
        return os.path.realpath(limits.checkout_at(self._event.cwd) or self._event.cwd)


def _task(action: Action) -> str:
    return headline(secrets.redact(action.content[:2000]), 200)


def _unclear(message: str) -> Problem:
    return Problem("unclear-launch", message, _DELEGATE)
