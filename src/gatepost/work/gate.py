"""The work gate, as a session's events meet it."""

import threading
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from gatepost.core.action import Action, Tool
from gatepost.core.effect import Kind
from gatepost.core.error import GatepostError, Problem
from gatepost.core.event import Event, Moment
from gatepost.core.gate import SERVER, Heard, Question, Remark
from gatepost.core.mode import Mode
from gatepost.work import drafts, evidence, plans, questions, refusals, settle
from gatepost.work.books import nonce
from gatepost.work.calls import Calls, on_work
from gatepost.work.depth import floor_of
from gatepost.work.foresight import foresee
from gatepost.work.intent import Intent, Need, intents
from gatepost.work.lifecycle import State
from gatepost.work.records import Seat, Work
from gatepost.work.rehearsal import rehearse
from gatepost.work.tasks import Actor, Places, Tasks
from gatepost.work.workplace import Workplace, checkout_of, is_checkout

_SEEN_EVERY = 20  # of `idle`, so that a run of reads does not write to the ledger each time


class WorkGate:
    """It hears the sessions in one checkout, whose calls may also reach the clone's other checkouts."""

    def __init__(self, here: Workplace, places: Places) -> None:
        self._here = here
        self._places = places
        self._books = here.books
        self._idle = here.policy.work.idle
        self._calls = Calls(here, places)

    def hear(self, heard: Heard) -> Remark | None:
        event = heard.event
        match event.moment:
            case Moment.SESSION_START:
                threading.Thread(target=self._prepare, daemon=True).start()
                return Remark(context=f"{teaching()}\n{self._reminder(self._seen(event.session))}".rstrip())
            case Moment.HELPER_START:
                return Remark(context="Your edits belong to the work that this session has open. Open none yourself.")
            case Moment.REQUEST if not event.helper:
                return self._request(event)
            case Moment.BEFORE_CALL:
                self._seen(event.session)
                self._calls.settle(event.session, lambda it: it.helper == event.helper)
                return self._before_call(heard)
            case Moment.AFTER_CALL:
                return self._after_call(heard)
            case Moment.HELPER_STOP:
                self._calls.close(event.session, lambda it: it.helper == event.helper)
            case Moment.TURN_END if not event.helper:
                return self._turn_end(event)
            case Moment.SESSION_END if not event.helper:
                self._calls.interrupt(event.session)
                self._calls.close(event.session, lambda _: True)
                self._books.change_seat(event.session, ended=True, writes="")
        return None

    def admitted(self, heard: Heard, *, in_dialog: bool) -> None:
        for root, intent in self._intents(heard).items():
            place = self._places(str(root))
            self._calls.begin(place, heard.event, intent, enforced=not heard.suspended, in_dialog=in_dialog)

    def _request(self, event: Event) -> Remark:
        self._calls.interrupt(event.session)
        self._calls.settle(event.session, lambda it: not it.helper)
        now = time.time()
        fresh = {"request": nonce(), "requested": now, "floor": floor_of(event.text), "seen": now, "ended": False}
        return Remark(context=self._reminder(self._books.change_seat(event.session, **fresh)))

    def _before_call(self, heard: Heard) -> Remark | None:
        event, analysis = heard.event, heard.analysis
        if heard.suspended or event.action is None or analysis is None:
            return None
        if event.action.tool is Tool.EXIT_PLAN:
            return self._before_plan(event, event.action)
        for root, intent in self._intents(heard).items():
            if problem := self._objection(self._places(str(root)), heard, intent):
                return Remark(rule=problem.code, refusal=problem)
        if event.can_ask and (event.action.server == SERVER or analysis.of(Kind.GATEPOST)):
            return _asking(foresee(self._tasks(event.session), event.action, analysis))
        return None

    def _objection(self, place: Workplace, heard: Heard, intent: Intent) -> Problem | None:
        session = heard.event.session
        if intent.need is Need.WATCH:
            return None
        seat = self._books.seat(session)
        work = self._books.work(seat.work)
        if intent.need is Need.WORK and (problem := on_work(seat, work, place)):
            return problem
        if self._books.other_writer(place.root, session, self._idle):
            return refusals.other_writer(place.root, work)
        return self._on_commit(place, work, heard, intent) if work and intent.commits and not place.under_way else None

    def _on_commit(self, place: Workplace, work: Work, heard: Heard, intent: Intent) -> Problem | None:
        assert heard.analysis
        hooked = self._calls.hook(place.root).will_run(heard.event.host, heard.analysis)
        if hooked and (intent.verifies or intent.reach.integrates):
            return None  # what it may commit is not known before the hook looks
        with place.observing(fresh=not hooked) as now:
            settle.reconcile(place, now, lambda it: it.work == work.id)
            current = settle.caught_up(place, work, now)
            if hooked:
                return evidence.on_attempt(place, current, now)
            return rehearse(place, current, now, heard.analysis)

    def _after_call(self, heard: Heard) -> Remark | None:
        event = heard.event
        self._seen(event.session)
        if event.action and event.action.tool is Tool.EXIT_PLAN and not event.failed and not event.helper:
            # With no dialog, only the question that was put before the call stands for the person.
            return self._after_plan(event, event.action) if event.can_ask or not heard.suspended else None
        for call in self._calls.end(event):
            stray = not (call.work or call.reach.is_exact or call.reach.integrates or heard.suspended)
            if stray and (
                changed := self._places(call.checkout).changed(call.before.tree, (call.after or call.before).tree)
            ):
                said = f"That call changed {refusals.paths(changed)} outside any work, so no commit will take it."
                return Remark(context=said, notice=f"Gatepost: {said} See `gatepost undo`.")
        return None

    def _turn_end(self, event: Event) -> Remark | None:
        self._calls.close(event.session, lambda it: not it.helper)
        seat = self._books.seat(event.session)
        work = self._books.work(seat.work)
        remark = None
        current = work and work.state is State.ACTIVE and seat.is_bound and is_checkout(work.checkout)
        if work and current and (work.scope.paths or work.owed):
            remark = self._on_unverified(event, seat, work)
        if not (remark and remark.refusal) and not self._books.calls.find(session=event.session):
            self._books.change_seat(event.session, writes="")
        return remark

    def _on_unverified(self, event: Event, seat: Seat, work: Work) -> Remark | None:
        with self._tasks(event.session).settled(work) as (place, work, now):
            if not evidence.is_owing(place, work, now):
                self._books.change_seat(event.session, told="")
                return None
            tree = evidence.candidate(place, work, now)
            self._books.change_seat(event.session, told=tree, told_at=time.time())
        said = f"Work {work.id} ({work.title}) has unverified changes: {refusals.paths(work.scope.paths or work.owed)}."
        if event.repeated or seat.told == tree:
            return Remark(notice=f"Gatepost: {said}")
        message = f"{said} Verify them (tool: work_verify), or tell the person that they are unverified."
        return Remark(refusal=Problem("unverified", message, refusals.VERIFY), notice=f"Gatepost: {said}")

    def _before_plan(self, event: Event, action: Action) -> Remark | None:
        """The host's own dialog is the person's approval, where there is a person to see it."""
        text, _ = _plan_in(action)
        work = plans.planned_for(self._tasks(event.session))
        if not text:
            return None
        if plans.awaits_review(self._here.policy, work, text):
            message = "A cold reviewer reads a plan before the person does. Present it with the tool work_plan."
            return Remark(refusal=Problem("plan-unreviewed", message, 'gatepost work plan "TEXT"'))
        review = drafts.review_of(work, text)
        return _asking(questions.plan(text, review)) if review or not event.can_ask else None

    def _after_plan(self, event: Event, action: Action) -> Remark | None:
        text, file = _plan_in(action)
        if not text:
            return None
        tasks = self._tasks(event.session)
        work = plans.accept(tasks, plans.draft(tasks, text, file), text)
        return Remark(context=f"The plan is accepted, and work {work.id} is open for it.", planning=False)

    def _intents(self, heard: Heard) -> dict[Path, Intent]:
        if heard.event.action is None or heard.analysis is None or heard.analysis.only_looks:
            return {}
        found = intents(heard.event.action, heard.analysis, partial(checkout_of, common=self._here.clone.common))
        if heard.mode is Mode.PLAN:  # the action gate refuses every change then, bar one to a host's own draft
            return {root: Intent(Need.WATCH, it.reach, commits=False, verifies=False) for root, it in found.items()}
        return found

    def _seen(self, session: str) -> Seat:
        seat = self._books.seat(session)
        if seat.is_present(time.time(), self._idle / _SEEN_EVERY):
            return seat
        return self._books.change_seat(session, seen=time.time(), ended=False)

    def _reminder(self, seat: Seat) -> str:
        work = self._books.work(seat.work)
        if work is None or work.state is not State.ACTIVE or seat.is_bound:
            return ""
        return f"Before changing files: work_continue if this is still {work.id} ({work.title}), or else work_open."

    def _tasks(self, session: str) -> Tasks:
        return Tasks(self._here, self._places, Actor(session, _no_consent))

    def _prepare(self) -> None:
        """The first snapshot reads every file, so it is taken before a call has to wait for it."""
        with suppress(GatepostError, OSError):  # the first call that needs any of this reports the fault
            self._calls.hook(self._here.root).register()
            for session in {it.session for it in self._books.calls.find() if settle.is_deserted(self._here, it)}:
                self._calls.close(session, lambda _: True)
            self._here.expire()


def _asking(question: Question | None) -> Remark | None:
    return Remark(rule=question.key.partition(":")[0], question=question) if question else None


def _no_consent(question: Question) -> None:
    raise AssertionError("The gate asks through its remarks.")


def _plan_in(action: Action) -> tuple[str, Path | None]:
    file = Path(action.cwd, action.paths[0]) if action.paths else None
    return drafts.tidy(action.content) or (drafts.read(file) if file else ""), file


@cache
def teaching() -> str:
    return Path(__file__).with_name("teaching.md").read_text("utf-8").rstrip()
