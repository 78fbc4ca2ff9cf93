"""One tool call, before it runs."""

from msgspec.structs import replace

from gatepost.actions import pipeline, tools
from gatepost.actions.call import Call
from gatepost.actions.decision import Decision, Stage, describe, wording
from gatepost.actions.switches import Enforcement
from gatepost.core.action import Action, Tool
from gatepost.core.event import Reply, Ruling
from gatepost.core.gate import Heard
from gatepost.core.mode import Mode
from gatepost.core.text import counted
from gatepost.ledger.decisions import Entry
from gatepost.ledger.tickets import PARAMETER, Bearer
from gatepost.session.gate_set import Gates
from gatepost.session.incoming import Incoming

_HOSTS_OWN = (Tool.BOOKKEEPING, Tool.ENTER_PLAN, Tool.EXIT_PLAN)  # a yes from us would skip their dialogs
_LOOPING = "Gatepost has refused this agent {} in a row. See why: gatepost verdicts --why"
_OFF = Decision(Ruling.ALLOW, Stage.OFF, "The gate is switched off.")


def answer(incoming: Incoming, action: Action) -> tuple[Reply, Entry]:
    """The order: analysis, staffing, commit guards, work gate, pipeline, person, ledger, reply."""
    incoming.services.asks.close_dialogs(incoming.event)
    analysis = incoming.analyse(action)
    gates = [*incoming.staffing(), *incoming.gates_reached(analysis)]
    heard, refusal = incoming.through(gates, incoming.heard(analysis))
    call = call_for(incoming, heard)
    if call.action != action:
        call = replace(call, original=(action, analysis))
    decision = refusal or (_OFF if incoming.enforcement is Enforcement.OFF else pipeline.decide(call))
    outcome = _to_person(incoming, call, decision)
    if outcome.ruling is not Ruling.DENY or not incoming.enforced:
        _admit(incoming, gates, heard, call, outcome)
    # A denial that stands for a prompt is counted as the prompt that it is.
    entry, incoming.session = incoming.services.log.record(
        incoming.session, call, replace(outcome, ruling=decision.ruling), enforced=incoming.enforced
    )
    return _reply(incoming, call, outcome), entry


def call_for(incoming: Incoming, heard: Heard) -> Call:
    services, event = incoming.services, heard.event
    assert event.action and heard.analysis
    call = services.analyser.call(
        event.action,
        heard.analysis,
        incoming.workspace,
        incoming.gate_set.policy,
        incoming.mode,
        event.host,
        incoming.origin.variables,
        incoming.files.made,
    )
    asking = ((stage, it.rule, it.question) for stage, it in incoming.remarks if it.question)
    return replace(
        call,
        session=incoming.session.id,
        charter=incoming.charter,
        refusals=incoming.session.refusals,
        judge=incoming.gate_set.judge,
        questions={question: Decision(Ruling.ASK, stage, question.text, rule) for stage, rule, question in asking},
        earlier_answer=services.asks.earlier_answer,
    )


def _to_person(incoming: Incoming, call: Call, decision: Decision) -> Decision:
    if not incoming.enforced:
        return decision
    asks = incoming.services.asks
    if decision.ruling is Ruling.ASK:
        attended = incoming.session.chosen is not Mode.UNATTENDED
        dialog = attended and incoming.event.can_ask and (not call.questions or incoming.from_host)
        decision = asks.put(call, decision, incoming.deadline, attended=attended, dialog=dialog)
    if decision.ruling is not Ruling.DENY:
        asks.pass_on_consents(call)
    return decision


def _admit(incoming: Incoming, gates: Gates, heard: Heard, call: Call, outcome: Decision) -> None:
    for _, gate in gates:
        with incoming.tolerance():
            gate.admitted(heard, in_dialog=incoming.enforced and outcome.ruling is Ruling.ASK)
    with incoming.tolerance():
        incoming.files.expect(call)


def _reply(incoming: Incoming, call: Call, outcome: Decision) -> Reply:
    redact, refusals = incoming.services.redact, incoming.session.refusals
    if outcome.ruling is Ruling.DENY and incoming.enforced:
        looping = call.refusals < refusals == call.policy.actions.refusals
        return Reply(
            ruling=Ruling.DENY,
            reason=redact(wording(outcome, redact(describe(call.action)))),
            notice=_LOOPING.format(counted(refusals, "time")) if looping else "",
        )
    rewritten = call.action if call.original else None
    if tools.is_ours(call.action):
        rewritten = _with_ticket(incoming, call.action)
    if not incoming.enforced or (outcome.ruling is Ruling.ALLOW and call.action.tool in _HOSTS_OWN):
        return Reply(rewritten=rewritten)
    reason = wording(outcome, "")
    return Reply(
        ruling=outcome.ruling, reason=reason if outcome.stage.is_routine else redact(reason), rewritten=rewritten
    )


def _with_ticket(incoming: Incoming, action: Action) -> Action:
    """Whatever ticket the model passed is overwritten."""
    event, arguments = incoming.event, tools.arguments_of(action)
    bearer = Bearer(event.session, event.host, event.helper, action.cwd)
    ticket = incoming.services.ledger.tickets.issue(bearer, event.call, action.name, arguments)
    return tools.with_arguments(action, {**arguments, PARAMETER: ticket})
