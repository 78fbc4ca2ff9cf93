"""The work gate, as a session's events meet it."""

import threading
import time
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import EffectKind
from gatepost.core.calls.event import Event, EventKind
from gatepost.core.calls.gate import SERVER, GateInput, GateResult, Question
from gatepost.core.calls.mode import Mode
from gatepost.core.error import GatepostError, Problem
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution, pending
from gatepost.work.calls.intent import Intent, Need, intents
from gatepost.work.checkout import WorkCheckout, checkout_of
from gatepost.work.commands import plans
from gatepost.work.commands.actor import Actor
from gatepost.work.commands.dialogs import question_for
from gatepost.work.commits.prediction import predicted_problem
from gatepost.work.excludes import exclude_caches
from gatepost.work.state import drafts
from gatepost.work.state.depth import floor_of
from gatepost.work.state.ledger import nonce
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import SessionRecord, Work

_SEEN_EVERY = 20  # of `idle`, so that a run of reads does not write to the ledger each time


class WorkGate:
    """It hears the sessions in one checkout, whose calls may also reach the clone's other checkouts."""

    def __init__(self, here: WorkCheckout) -> None:
        self._here = here
        self._ledger = here.ledger

    def evaluate(self, gate_input: GateInput) -> GateResult | None:
        event = gate_input.event
        self._here.follow_move()
        match event.moment:
            case EventKind.SESSION_START:
                threading.Thread(target=self._prepare, daemon=True).start()
                return GateResult(
                    context=f"{teaching()}\n{self._reminder(self._seen(event.session))}".rstrip()
                )
            case EventKind.HELPER_START:
                return GateResult(
                    context="Your edits belong to the work that this session has open. Open none "
                    "yourself."
                )
            case EventKind.REQUEST if not event.helper:
                return self._request(event)
            case EventKind.BEFORE_CALL:
                self._seen(event.session)
                pending.settle(self._here, event.session, lambda call: call.helper == event.helper)
                return self._before_call(gate_input)
            case EventKind.PERMISSION if event.can_ask:
                pending.mark_in_dialog(self._here, event)
            case EventKind.AFTER_CALL:
                return self._after_call(gate_input)
            case EventKind.HELPER_STOP:
                pending.close(self._here, event.session, lambda call: call.helper == event.helper)
            case EventKind.TURN_END if not event.helper:
                self._start_expiry()
                return self._turn_end(event)
            case EventKind.SESSION_END if not event.helper:
                pending.mark_declined(self._here, event.session)
                pending.close(self._here, event.session)
                self._ledger.change_session(event.session, ended=True, writes="")
        return None

    def admitted(self, gate_input: GateInput, *, in_dialog: bool) -> None:
        for root, intent in self._intents(gate_input).items():
            checkout = self._here.at(str(root))
            pending.begin(
                checkout,
                gate_input.event,
                intent,
                enforced=not gate_input.suspended,
                in_dialog=in_dialog,
            )

    def _request(self, event: Event) -> GateResult:
        pending.mark_declined(self._here, event.session)
        pending.settle(self._here, event.session, lambda call: not call.helper)
        now = time.time()
        fresh = {
            "request": nonce(),
            "requested": now,
            "floor": floor_of(event.text),
            "seen": now,
            "ended": False,
        }
        return GateResult(
            context=self._reminder(self._ledger.change_session(event.session, **fresh))
        )

    def _before_call(self, gate_input: GateInput) -> GateResult | None:
        event = gate_input.event
        analysis = gate_input.analysis
        if gate_input.suspended or event.action is None or analysis is None:
            return None
        if event.action.tool is Tool.EXIT_PLAN:
            return self._before_plan(event, event.action)
        for root, intent in self._intents(gate_input).items():
            if problem := self._call_problem(self._here.at(str(root)), gate_input, intent):
                return GateResult(rule=problem.code, refusal=problem)
        if event.can_ask and (event.action.server == SERVER or analysis.of(EffectKind.GATEPOST)):
            return _asking(question_for(self._actor(event.session), event.action, analysis))
        return None

    def _call_problem(
        self, checkout: WorkCheckout, gate_input: GateInput, intent: Intent
    ) -> Problem | None:
        session = gate_input.event.session
        if intent.need is Need.WATCH:
            return None
        record = self._ledger.session(session)
        work = self._ledger.work(record.work)
        if intent.need is Need.WORK and (
            problem := refusals.change_problem(record, work, checkout.root)
        ):
            return problem
        if checkout.other_writer(session):
            return refusals.other_writer(checkout.root, work)
        if work and intent.commits and not checkout.under_way:
            return self._commit_problem(checkout, work, gate_input, intent)
        return None

    def _commit_problem(
        self, checkout: WorkCheckout, work: Work, gate_input: GateInput, intent: Intent
    ) -> Problem | None:
        assert gate_input.analysis
        hooked = checkout.hook.will_run(gate_input.event.host, gate_input.analysis)
        if hooked and (intent.verifies or intent.reach.integrates):
            return None  # what it may commit is not known before the hook looks
        with attribution.settled(checkout, work, fresh=not hooked) as (work, now):
            if hooked:
                return evidence.attempt_problem(checkout, work, now)
            return predicted_problem(checkout, work, now, gate_input.analysis)

    def _after_call(self, gate_input: GateInput) -> GateResult | None:
        event = gate_input.event
        self._seen(event.session)
        if (
            event.action
            and event.action.tool is Tool.EXIT_PLAN
            and not event.failed
            and not event.helper
        ):
            # With no dialog, only the question that was put before the call stands for the person.
            return (
                self._after_plan(event, event.action)
                if event.can_ask or not gate_input.suspended
                else None
            )
        for call in pending.end(self._here, event):
            stray = not (
                call.work or call.reach.is_exact or call.reach.integrates or gate_input.suspended
            )
            if stray and (changed := attribution.changed_by(self._here.at(call.checkout), call)):
                said = (
                    f"That call changed {refusals.paths(changed)} outside any work, so no commit "
                    "will take it."
                )
                return GateResult(context=said, notice=f"Gatepost: {said} See `gatepost undo`.")
        return None

    def _turn_end(self, event: Event) -> GateResult | None:
        pending.close(self._here, event.session, lambda call: not call.helper)
        record = self._ledger.session(event.session)
        work = self._ledger.work(record.work)
        gate_result = None
        current = (
            work
            and work.state is WorkState.ACTIVE
            and record.is_bound
            and self._here.clone_has(work.checkout)
        )
        if work and current and (work.scope.paths or work.owed):
            gate_result = self._remind_to_verify(event, record, work)
        if not (gate_result and gate_result.refusal) and not self._ledger.calls.find(
            session=event.session
        ):
            self._ledger.change_session(event.session, writes="")
        return gate_result

    def _remind_to_verify(
        self, event: Event, record: SessionRecord, work: Work
    ) -> GateResult | None:
        with self._actor(event.session).settled(work) as (checkout, work, now):
            if not evidence.is_unverified(checkout, work, now):
                self._ledger.change_session(event.session, told="")
                return None
            tree = evidence.own_tree(checkout, work, now)
            self._ledger.change_session(event.session, told=tree, told_at=time.time())
        said = (
            f"Work {work.id} ({work.title}) has unverified changes: "
            f"{refusals.paths(work.scope.paths or work.owed)}."
        )
        if event.repeated or record.told == tree:
            return GateResult(notice=f"Gatepost: {said}")
        message = (
            f"{said} Verify them (tool: work_verify), or tell the person that they are unverified."
        )
        return GateResult(
            refusal=Problem("unverified", message, refusals.VERIFY), notice=f"Gatepost: {said}"
        )

    def _before_plan(self, event: Event, action: Action) -> GateResult | None:
        """The host's own dialog is the person's approval, where there is a person to see it."""
        text, _ = _plan_in(action)
        if not text:
            return None
        work = plans.planned_for(self._actor(event.session))
        if plans.awaits_review(self._here.policy, work, text):
            message = (
                "A cold reviewer reads a plan before the person does. Present it with the tool "
                "work_plan."
            )
            return GateResult(
                refusal=Problem("plan-unreviewed", message, 'gatepost work plan "TEXT"')
            )
        review = drafts.review_of(work, text)
        return _asking(plans.question(text, review)) if review or not event.can_ask else None

    def _after_plan(self, event: Event, action: Action) -> GateResult | None:
        text, file = _plan_in(action)
        if not text:
            return None
        actor = self._actor(event.session)
        work = plans.accept(actor, plans.draft(actor, text, file), text)
        return GateResult(
            context=f"The plan is accepted, and work {work.id} is open for it.", planning=False
        )

    def _intents(self, gate_input: GateInput) -> dict[Path, Intent]:
        if (
            gate_input.event.action is None
            or gate_input.analysis is None
            or gate_input.analysis.only_looks
        ):
            return {}
        found = intents(
            gate_input.event.action,
            gate_input.analysis,
            partial(checkout_of, common=self._here.clone.common),
        )
        # the action gate refuses every change then, bar one to a host's own draft
        if gate_input.mode is Mode.PLAN:
            return {
                root: Intent(Need.WATCH, intent.reach, commits=False, verifies=False)
                for root, intent in found.items()
            }
        return found

    def _seen(self, session: str) -> SessionRecord:
        record = self._ledger.session(session)
        if record.is_present(time.time(), self._here.policy.work.idle / _SEEN_EVERY):
            return record
        return self._ledger.change_session(session, seen=time.time(), ended=False)

    def _reminder(self, record: SessionRecord) -> str:
        work = self._ledger.work(record.work)
        if work is None or work.state is not WorkState.ACTIVE or record.is_bound:
            return ""
        return (
            f"Before changing files: work_continue if this is still {work.id} ({work.title}), or "
            "else work_open."
        )

    def _actor(self, session: str) -> Actor:
        return Actor(self._here, session, _no_consent)

    def _prepare(self) -> None:
        """The first snapshot reads every file, so it is taken before a call has to wait for it."""
        # the first call that needs any of this reports the fault
        with suppress(GatepostError, OSError):
            self._here.hook.register()
            exclude_caches(self._here.clone)
            for session in {
                call.session
                for call in self._ledger.calls.find()
                if not self._here.is_present(call.session)
            }:
                pending.close(self._here, session)
            self._here.snapshot()
            self._here.expire_if_due()

    def _start_expiry(self) -> None:
        """A session may last for longer than its checkpoints do. A fault is left for `gatepost gc` to report."""

        def expire() -> None:
            with suppress(GatepostError, OSError):
                self._here.expire()

        if self._here.checkpoints.claim_expiry():
            threading.Thread(target=expire, daemon=True).start()


def _asking(question: Question | None) -> GateResult | None:
    return GateResult(rule=question.key.partition(":")[0], question=question) if question else None


def _no_consent(question: Question) -> None:
    raise AssertionError("The gate asks through its remarks.")


def _plan_in(action: Action) -> tuple[str, Path | None]:
    file = Path(action.cwd, action.paths[0]) if action.paths else None
    return drafts.tidy(action.content) or (drafts.read(file) if file else ""), file


@cache
def teaching() -> str:
    return Path(__file__).with_name("teaching.md").read_text("utf-8").rstrip()
