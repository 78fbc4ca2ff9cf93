"""The one place where a host's event meets the gates."""

import dataclasses
import time
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec.structs import replace

from gatepost.actions import modes, pipeline, tools
from gatepost.actions.books import Books
from gatepost.actions.call import Call
from gatepost.actions.decision import Decision, Stage, describe, wording
from gatepost.actions.desk import ask_about
from gatepost.actions.examiner import Examiner, may_skip_host_prompt, seat
from gatepost.actions.site import Site, Sites
from gatepost.actions.switches import Enforcement
from gatepost.actions.trail import Trail
from gatepost.core.action import Action, Tool
from gatepost.core.effect import Analysis
from gatepost.core.event import Event, Moment, Reply, Ruling
from gatepost.core.gate import Heard, Question, Remark
from gatepost.core.mode import Mode
from gatepost.core.origin import Origin
from gatepost.core.text import counted, nearest
from gatepost.ledger.asks import Ask
from gatepost.ledger.decisions import Entry
from gatepost.session.audience import Audience, Gates

_HOSTS_OWN = (Tool.BOOKKEEPING, Tool.ENTER_PLAN, Tool.EXIT_PLAN)  # a yes from us would skip their dialogs
_LOOPING = "Gatepost has refused this agent {} in a row. See why: gatepost verdicts --why"


class Hearing:
    """One event, on its way through the gates."""

    def __init__(
        self, event: Event, origin: Origin, enforcement: Enforcement, books: Books, examiner: Examiner, sites: Sites
    ) -> None:
        self.entry: Entry | None = None
        self._began = time.monotonic()
        self._event = event
        self._origin = origin
        self._enforcement = enforcement
        self._enforced = enforcement is Enforcement.ENFORCING
        self._books = books
        self._examiner = examiner
        self._charter = books.charter(origin)
        self._remarks: list[tuple[Stage, Remark]] = []

        def default() -> Mode:
            return sites(seat(examiner.workspace(event.cwd, event.cwd))).policy.actions.mode

        self._session = books.roster.follow(event, origin, self._charter, default)
        self._trail = Trail(books.ledger.database, self._session.id)
        cwd = event.action.cwd if event.action else event.cwd
        self._workspace = examiner.workspace(self._session.directory, self._session.directory if self._charter else cwd)
        site = sites(seat(self._workspace))
        self._site = Site(site.policy, judge=site.judge) if self._charter else site
        staffing = site.staffing and site.staffing(books.ledger.database, self._charter)
        self._staffing: Gates = [(Stage.STAFFING, staffing)] if staffing else []
        self._audience = Audience(self._workspace, examiner, sites)
        helper_plans = bool(event.helper and event.host_plans and not self._charter)
        self._mode = Mode.PLAN if helper_plans else self._session.mode

    def reply(self) -> Reply:
        event = self._event
        if event.moment in (Moment.BEFORE_CALL, Moment.AFTER_CALL, Moment.TURN_END):
            ran = event.moment is Moment.AFTER_CALL and not event.failed and self._enforced
            self._books.desk.follow(event, ran=lambda: ran and self._from_host)
        if event.moment is Moment.AFTER_CALL and event.action:
            self._trail.follow(event.action, from_host=lambda: self._from_host)
        if event.moment is Moment.BEFORE_CALL and event.action:
            reply = self._before_call(event.action)
        elif event.moment is Moment.REQUEST and (said := self._own_command() or self._mode_command()):
            reply = Reply(ruling=Ruling.DENY, reason=said, notice=said)  # a message for us is kept from the model
        else:
            reply = self._other_moment()
        if self._site.mode_models:
            reply = self._site.mode_models.follow(event, self._session.mode, reply)
        remarks = [it for _, it in self._remarks]
        return replace(
            reply,
            context=_joined(reply.context, *(it.context for it in remarks)),
            notice=_joined(reply.notice, *(it.notice for it in remarks if self._enforced)),
            status=self._books.status(self._session, self._enforcement),
        )

    def _before_call(self, action: Action) -> Reply:
        """The order: analyse, staffing, commit guards, work gate, pipeline, person, ledger, reply."""
        asked = Heard(self._event, self._analyse(action), self._mode, not self._enforced)
        gates = self._staffing + self._gates_for(asked.analysis)
        heard, refusal = self._through_gates(gates, asked)
        call = self._call(heard, asked)
        decision = refusal or self._through_pipeline(call)
        outcome = self._to_person(call, decision)
        if outcome.ruling is not Ruling.DENY or not self._enforced:
            self._admit(gates, heard, in_dialog=self._enforced and outcome.ruling is Ruling.ASK)
            with self._tolerance():
                self._trail.expect(call)
        self._record(call, decision, outcome)
        return self._answer(call, outcome)

    def _analyse(self, action: Action) -> Analysis:
        return self._examiner.analyse(action, self._trail.downloads)

    def _through_gates(self, gates: Gates, heard: Heard) -> tuple[Heard, Decision | None]:
        for stage, gate in gates:
            remark = None
            with self._tolerance():
                remark = gate.hear(heard)
            if remark is None:
                continue
            self._remarks.append((stage, remark))
            if remark.planning is not None and (remark.planning or self._from_host):
                self._session = self._books.roster.change(self._session, modes.planning(remark.planning))
            if problem := remark.refusal:
                rule = remark.rule or problem.code
                return heard, Decision(Ruling.DENY, stage, problem.message, rule, f"Next: {problem.next}")
            if remark.rewritten and self._enforced:
                event = replace(heard.event, action=remark.rewritten)
                heard = replace(heard, event=event, analysis=self._analyse(remark.rewritten))
        return heard, None

    def _gates_for(self, analysis: Analysis | None) -> Gates:
        """A call goes to the clones that it reaches, and all that follows to every clone that has had one."""
        if self._charter:
            return []
        if analysis is None:
            return self._audience.gates(list(self._session.visited))
        reached = self._audience.reached_by(analysis)
        if new := [it for it in reached if it not in self._session.visited]:
            self._session = self._books.roster.change(self._session, modes.visiting(new))
        return self._audience.gates(reached)

    def _through_pipeline(self, call: Call) -> Decision:
        if self._enforcement is Enforcement.OFF:
            return Decision(Ruling.ALLOW, Stage.OFF, "The gate is switched off.")
        return pipeline.decide(call)

    def _to_person(self, call: Call, decision: Decision) -> Decision:
        if not self._enforced or decision.ruling is Ruling.DENY:
            return decision
        if decision.ruling is Ruling.ASK:
            decision = self._put(self._ask(call, decision), call, decision)
        if decision.ruling is not Ruling.DENY:
            self._books.desk.pass_on(self._session.id, self._questions)
        return decision

    def _put(self, ask: Ask, call: Call, decision: Decision) -> Decision:
        """To a connected device, or else in the host's dialog, or else to the broker."""
        desk, attended = self._books.desk, self._session.chosen is not Mode.UNATTENDED
        dialog = attended and self._event.can_ask and (not self._questions or self._from_host)
        if attended and self._books.presence.watched:
            seconds = min(max(call.policy.remote.hold, call.policy.actions.wait), self._patience)
            if outcome := desk.to_device(ask, call, decision, seconds, self._books.presence, dialog=dialog):
                return outcome
        if dialog:
            return desk.to_dialog(ask, call, decision)
        return desk.to_broker(ask, call, decision, min(call.policy.actions.wait, self._patience))

    @property
    def _patience(self) -> float:
        return self._origin.patience - (time.monotonic() - self._began)

    def _admit(self, gates: Gates, heard: Heard, *, in_dialog: bool) -> None:
        for _, gate in gates:
            with self._tolerance():
                gate.admitted(heard, in_dialog=in_dialog)

    def _record(self, call: Call, decision: Decision, outcome: Decision) -> None:
        """A denial that stands for a prompt is counted as the prompt that it is."""
        self.entry, self._session = self._books.journal.record(
            self._session,
            tools.without_ticket(call.action),
            replace(outcome, ruling=decision.ruling),
            enforced=self._enforced,
            call=call,
        )

    def _answer(self, call: Call, outcome: Decision) -> Reply:
        redact = self._books.journal.redact
        if outcome.ruling is Ruling.DENY and self._enforced:
            reason = redact(wording(outcome, redact(describe(call.action))))
            looping = call.refusals < self._session.refusals == call.policy.actions.refusals
            notice = _LOOPING.format(counted(self._session.refusals, "time")) if looping else ""
            return Reply(ruling=Ruling.DENY, reason=reason, notice=notice)
        rewritten = call.action if call.original else None
        if tools.is_ours(call.action):
            rewritten = self._books.ticketed(self._event, call.action)
        if not self._enforced or (outcome.ruling is Ruling.ALLOW and call.action.tool in _HOSTS_OWN):
            return Reply(rewritten=rewritten)
        return Reply(ruling=outcome.ruling, reason=redact(wording(outcome, "")), rewritten=rewritten)

    def _other_moment(self) -> Reply:
        event, gates = self._event, self._gates_for(None)
        escalates = event.moment is Moment.PERMISSION and event.host == "codex" and self._enforced
        analysis = self._examiner.analyse(event.action) if event.action and (gates or escalates) else None
        heard = Heard(event, analysis, self._mode, not self._enforced)
        heard, refusal = self._through_gates(self._staffing + gates, heard)
        match event.moment:
            case Moment.SESSION_START | Moment.HELPER_START:
                return self._start(heard)
            case Moment.TURN_END | Moment.HELPER_STOP if refusal and self._enforced:
                return Reply(
                    ruling=Ruling.DENY, reason=f"Gatepost ({refusal.stage}): {refusal.reason} {refusal.instead}"
                )
            case Moment.PERMISSION if escalates and analysis and not self._charter:
                call = dataclasses.replace(self._call(heard, heard), judge=None)
                return Reply(ruling=Ruling.ALLOW if may_skip_host_prompt(call) else None)
            case _:
                return Reply()

    def _start(self, heard: Heard) -> Reply:
        announcement = modes.announcement(self._mode, self._enforcement)
        context = _joined(announcement, *(briefing(heard) for briefing in self._site.briefings))
        if heard.event.moment is Moment.HELPER_START:
            return Reply(context=context)
        if self._site.judge:
            self._site.judge.warm()
        return Reply(context=context, notice=announcement)

    def _own_command(self) -> str:
        return self._site.command(self._event) if self._site.command and self._from_host else ""

    def _mode_command(self) -> str:
        if (word := modes.slash_command(self._event.text)) is None:
            return ""
        if word:
            if word not in tuple(Mode):
                return f"Gatepost has no mode `{word}`. {nearest(word, Mode)}"
            if self._charter or not (Mode(word).tightens(self._mode) or self._from_host):
                return "Only the person can loosen the mode."
            self._session = self._books.roster.change(self._session, lambda it: modes.switched(it, Mode(word)))
        return modes.announcement(self._session.mode, self._enforcement)

    def _call(self, heard: Heard, asked: Heard) -> Call:
        action, original = heard.event.action, asked.event.action
        assert action and original and heard.analysis and asked.analysis
        call = self._examiner.call(
            action,
            heard.analysis,
            self._workspace,
            self._site.policy,
            self._mode,
            heard.event.host,
            self._origin.variables,
            self._trail.made,
        )
        return dataclasses.replace(
            call,
            original=None if action == original else (original, asked.analysis),
            charter=self._charter,
            refusals=self._session.refusals,
            judge=self._site.judge,
            questions=tuple(
                Decision(Ruling.ASK, stage, it.question.text, it.rule) for stage, it in self._remarks if it.question
            ),
            earlier_answer=lambda it, decision: self._books.desk.earlier_answer(self._ask(it, decision)),
        )

    def _ask(self, call: Call, decision: Decision) -> Ask:
        return ask_about(call, decision, self._questions, self._session.id, self._event.host)

    @property
    def _questions(self) -> list[Question]:
        return [it.question for _, it in self._remarks if it.question]

    @property
    def _from_host(self) -> bool:
        return self._books.roster.is_from_host(self._origin)

    def _tolerance(self) -> AbstractContextManager[None]:
        """A gate that has been suspended, perhaps for a fault of its own, cannot fail a call."""
        return nullcontext() if self._enforced else suppress(Exception)


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
