"""Every event but a call that is about to run: a start, a request, a call's result, the end of a turn."""

from msgspec.structs import replace

from gatepost.actions import modes, pipeline
from gatepost.core.calls.event import EventKind, Reply, Ruling
from gatepost.core.calls.gate import GateInput
from gatepost.core.calls.mode import Mode
from gatepost.core.hosts.profile import profile_of
from gatepost.core.text import nearest
from gatepost.session.event_context import EventContext, paragraphs
from gatepost.session.tool_call import call_for


def answer(incoming: EventContext) -> Reply:
    event = incoming.event
    if event.moment in (EventKind.AFTER_CALL, EventKind.TURN_END):
        _learn(incoming)
    if event.moment is EventKind.REQUEST and (
        said := _own_command(incoming) or _mode_command(incoming)
    ):
        # a message for us is kept from the model
        return Reply(ruling=Ruling.DENY, reason=said, notice=said)
    gates = incoming.gates_visited()
    answerable = profile_of(event.host).capabilities.prompts_for_git_and_mcp
    escalates = event.moment is EventKind.PERMISSION and answerable and incoming.enforced
    analysis = (
        incoming.services.analyser.analyse(event.action)
        if event.action and (gates or escalates)
        else None
    )
    gate_input, refusal = incoming.run_gates(
        [*incoming.staffing(), *gates], incoming.gate_input(analysis)
    )
    match event.moment:
        case EventKind.SESSION_START | EventKind.HELPER_START:
            return _start(incoming, gate_input)
        case EventKind.TURN_END | EventKind.HELPER_STOP if refusal and incoming.enforced:
            return Reply(
                ruling=Ruling.DENY,
                reason=f"Gatepost ({refusal.stage}): {refusal.reason} {refusal.instead}",
            )
        case EventKind.PERMISSION if escalates and analysis and not incoming.charter:
            call = replace(call_for(incoming, gate_input), judge=None)
            return Reply(ruling=Ruling.ALLOW if pipeline.may_skip_host_prompt(call) else None)
        case _:
            return Reply()


def _learn(incoming: EventContext) -> None:
    event = incoming.event
    asks = incoming.services.asks
    asked = asks.close_dialogs(event)
    if event.moment is EventKind.AFTER_CALL and event.action:
        if asked and not event.failed and incoming.enforced and incoming.from_host:
            asks.remember(asked)
        incoming.files.follow(event.action, from_host=lambda: incoming.from_host)


def _start(incoming: EventContext, gate_input: GateInput) -> Reply:
    announcement = modes.announcement(incoming.mode, incoming.enforcement)
    context = paragraphs(
        announcement, *(briefing(gate_input) for briefing in incoming.gate_set.briefings)
    )
    if gate_input.event.moment is EventKind.HELPER_START:
        return Reply(context=context)
    if incoming.gate_set.judge:
        incoming.gate_set.judge.warm()
    return Reply(context=context, notice=announcement)


def _own_command(incoming: EventContext) -> str:
    return (
        incoming.gate_set.command(incoming.event)
        if incoming.gate_set.command and incoming.from_host
        else ""
    )


def _mode_command(incoming: EventContext) -> str:
    if (word := modes.slash_command(incoming.event.text)) is None:
        return ""
    if word:
        if word not in tuple(Mode):
            return f"Gatepost has no mode `{word}`. {nearest(word, Mode)}"
        if incoming.charter or not (Mode(word).tightens(incoming.mode) or incoming.from_host):
            return "Only the person can loosen the mode."
        incoming.change_session(lambda session: modes.switched(session, Mode(word)))
    return modes.announcement(incoming.session.mode, incoming.enforcement)
