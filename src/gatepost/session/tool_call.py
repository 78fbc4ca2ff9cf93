"""Answering one tool call, before it runs."""

from functools import partial

from msgspec.structs import replace

from gatepost.actions import pipeline
from gatepost.actions.call import AssessedCall
from gatepost.actions.decision import Decision, Stage, describe, wording
from gatepost.actions.rating import tools
from gatepost.actions.rule_files import with_rule_file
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

# The host has its own dialogs for these tools, which an allow from Gatepost would skip.
_HOSTS_OWN = (
    Tool.BOOKKEEPING,
    Tool.ENTER_PLAN,
    Tool.EXIT_PLAN,
)
_LOOPING = "Gatepost has refused this agent {} in a row. See why: gatepost verdicts --why"
_OFF = Decision(Ruling.ALLOW, Stage.OFF, "The gate is switched off.")


def answer(context: EventContext, action: Action) -> tuple[Reply, LoggedDecision]:
    """Take a call through analysis, the earlier gates, the pipeline, the person and the log."""
    context.services.asks.close_dialogs(context.event)
    analysis = context.analyse(action)
    gates = [*context.helper_gates(), *context.gates_reached(analysis)]
    gate_input, refusal = context.run_gates(gates, context.gate_input(analysis))
    call = call_for(context, gate_input)
    if call.action != action:
        call = replace(call, original=(action, analysis))

    if refusal:
        decision = refusal
    elif context.enforcement is Enforcement.OFF:
        decision = _OFF
    else:
        decision = _decide(context, call)
    delivered = _to_person(context, call, decision)
    if delivered.ruling is not Ruling.DENY or not context.enforced:
        _admit(context, gates, gate_input, call, delivered)

    # With no dialog, an ask reaches the host as a denial. It is logged as an ask.
    logged = replace(delivered, ruling=decision.ruling)
    entry, context.session = context.services.log.record(
        context.session, call, logged, enforced=context.enforced
    )
    return _reply(context, call, delivered), entry


def _decide(context: EventContext, call: AssessedCall) -> Decision:
    """Return the pipeline's decision. One that stops the call by a rule names the rule's file."""
    decision = pipeline.decide(call)
    if decision.ruling is Ruling.ALLOW:
        return decision
    host_file = partial(context.services.analyser.file_of_host_rule, call, context.origin.variables)
    return with_rule_file(decision, context.gate_set.policy_layers, host_file)


def call_for(context: EventContext, gate_input: GateInput) -> AssessedCall:
    """Return a call with its ratings, and with what the session and the earlier gates add."""
    services = context.services
    event = gate_input.event
    assert event.action
    assert gate_input.analysis
    call = services.analyser.call(
        event.action,
        gate_input.analysis,
        context.workspace,
        context.gate_set.policy,
        context.mode,
        event.host,
        context.origin.variables,
        context.files.made,
    )
    questions = {
        result.question: Decision(Ruling.ASK, stage, result.question.text, result.rule)
        for stage, result in context.gate_results
        if result.question
    }
    return replace(
        call,
        session=context.session.id,
        limits=context.limits,
        refusals=context.session.refusals,
        judge=context.gate_set.judge,
        questions=questions,
        earlier_answer=services.asks.earlier_answer,
    )


def _to_person(context: EventContext, call: AssessedCall, decision: Decision) -> Decision:
    """Put an ask to the person, and return the decision that the host is to get."""
    if not context.enforced:
        return decision
    asks = context.services.asks
    if decision.ruling is Ruling.ASK:
        attended = context.session.chosen is not Mode.UNATTENDED
        dialog = attended and context.event.can_ask and (not call.questions or context.from_host)
        decision = asks.put(call, decision, context.deadline, attended=attended, dialog=dialog)
    if decision.ruling is not Ruling.DENY:
        asks.pass_on_consents(call)
    return decision


def _admit(
    context: EventContext,
    gates: Gates,
    gate_input: GateInput,
    call: AssessedCall,
    delivered: Decision,
) -> None:
    """Tell the gates, and the record of the session's files, that the call may now run."""
    for _, gate in gates:
        with context.ignore_errors_if_suspended():
            gate.admitted(gate_input, in_dialog=context.enforced and delivered.ruling is Ruling.ASK)
    with context.ignore_errors_if_suspended():
        context.files.expect(call)


def _reply(context: EventContext, call: AssessedCall, decision: Decision) -> Reply:
    if decision.ruling is Ruling.DENY and context.enforced:
        return _denial(context, call, decision)
    rewritten = None
    if tools.is_ours(call.action):
        rewritten = _with_ticket(context, call.action)
    elif call.original:
        rewritten = call.action
    left_to_host = decision.ruling is Ruling.ALLOW and call.action.tool in _HOSTS_OWN
    if left_to_host or not context.enforced:
        return Reply(rewritten=rewritten)
    reason = wording(decision, "")
    if not decision.stage.is_routine:
        reason = context.services.redact(reason)
    return Reply(ruling=decision.ruling, reason=reason, rewritten=rewritten)


def _denial(context: EventContext, call: AssessedCall, decision: Decision) -> Reply:
    """Return a denial. The person is told when the agent's run of them reaches the limit."""
    redact = context.services.redact
    reason = redact(wording(decision, redact(describe(call.action))))
    refusals = context.session.refusals
    notice = ""
    if refusals > call.refusals and refusals == call.policy.actions.refusals:
        notice = _LOOPING.format(counted(refusals, "time"))
    return Reply(ruling=Ruling.DENY, reason=reason, notice=notice)


def _with_ticket(context: EventContext, action: Action) -> Action:
    """Return a call of Gatepost's own tool with a new ticket, in place of any that the model
    passed.
    """
    event = context.event
    arguments = tools.arguments_of(action)
    bearer = Bearer(event.session, event.host, event.helper, action.cwd)
    ticket = context.services.ledger.tickets.issue(bearer, event.call, action.name, arguments)
    return tools.with_arguments(action, {**arguments, PARAMETER: ticket})
