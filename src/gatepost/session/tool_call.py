"""One tool call, before it runs."""

from msgspec.structs import replace

from gatepost.actions import pipeline
from gatepost.actions.call import AssessedCall
from gatepost.actions.decision import Decision, Stage, describe, wording
from gatepost.actions.rating import tools
from gatepost.actions.switches import Enforcement
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Reply, Ruling
from gatepost.core.calls.gate import GateInput
from gatepost.core.calls.mode import Mode
from gatepost.core.text import counted
from gatepost.ledger.user.decisions import LoggedDecision
from gatepost.ledger.user.tickets import PARAMETER, Bearer
from gatepost.session.event_context import EventContext
from gatepost.session.gate_set import Gates

# a yes from us would skip their dialogs
_HOSTS_OWN = (
    Tool.BOOKKEEPING,
    Tool.ENTER_PLAN,
    Tool.EXIT_PLAN,
)
_LOOPING = "Gatepost has refused this agent {} in a row. See why: gatepost verdicts --why"
_OFF = Decision(Ruling.ALLOW, Stage.OFF, "The gate is switched off.")


def answer(incoming: EventContext, action: Action) -> tuple[Reply, LoggedDecision]:
    """The order: analysis, staffing, commit guards, work gate, pipeline, person, ledger, reply."""
    incoming.services.asks.close_dialogs(incoming.event)
    analysis = incoming.analyse(action)
    gates = [*incoming.staffing(), *incoming.gates_reached(analysis)]
    gate_input, refusal = incoming.run_gates(gates, incoming.gate_input(analysis))
    call = call_for(incoming, gate_input)
    if call.action != action:
        call = replace(call, original=(action, analysis))
    decision = refusal or (
        _OFF if incoming.enforcement is Enforcement.OFF else pipeline.decide(call)
    )
    outcome = _to_person(incoming, call, decision)
    if outcome.ruling is not Ruling.DENY or not incoming.enforced:
        _admit(incoming, gates, gate_input, call, outcome)
    # A denial that stands for a prompt is counted as the prompt that it is.
    entry, incoming.session = incoming.services.log.record(
        incoming.session, call, replace(outcome, ruling=decision.ruling), enforced=incoming.enforced
    )
    return _reply(incoming, call, outcome), entry


def call_for(incoming: EventContext, gate_input: GateInput) -> AssessedCall:
    services = incoming.services
    event = gate_input.event
    assert event.action and gate_input.analysis
    call = services.analyser.call(
        event.action,
        gate_input.analysis,
        incoming.workspace,
        incoming.gate_set.policy,
        incoming.mode,
        event.host,
        incoming.origin.variables,
        incoming.files.made,
    )
    asking = (
        (stage, result.rule, result.question)
        for stage, result in incoming.remarks
        if result.question
    )
    return replace(
        call,
        session=incoming.session.id,
        limits=incoming.charter,
        refusals=incoming.session.refusals,
        judge=incoming.gate_set.judge,
        questions={
            question: Decision(Ruling.ASK, stage, question.text, rule)
            for stage, rule, question in asking
        },
        earlier_answer=services.asks.earlier_answer,
    )


def _to_person(incoming: EventContext, call: AssessedCall, decision: Decision) -> Decision:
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


def _admit(
    incoming: EventContext,
    gates: Gates,
    gate_input: GateInput,
    call: AssessedCall,
    outcome: Decision,
) -> None:
    for _, gate in gates:
        with incoming.ignore_errors_if_suspended():
            gate.admitted(gate_input, in_dialog=incoming.enforced and outcome.ruling is Ruling.ASK)
    with incoming.ignore_errors_if_suspended():
        incoming.files.expect(call)


def _reply(incoming: EventContext, call: AssessedCall, outcome: Decision) -> Reply:
    redact = incoming.services.redact
    refusals = incoming.session.refusals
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
        ruling=outcome.ruling,
        reason=reason if outcome.stage.is_routine else redact(reason),
        rewritten=rewritten,
    )


def _with_ticket(incoming: EventContext, action: Action) -> Action:
    """Whatever ticket the model passed is overwritten."""
    event = incoming.event
    arguments = tools.arguments_of(action)
    bearer = Bearer(event.session, event.host, event.helper, action.cwd)
    ticket = incoming.services.ledger.tickets.issue(bearer, event.call, action.name, arguments)
    return tools.with_arguments(action, {**arguments, PARAMETER: ticket})
