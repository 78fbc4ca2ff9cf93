"""The reply format that Claude Code set and Codex follows."""

from gatepost.core.event import Event, Moment, Reply, Ruling
from gatepost.hosts.payload import Payload
from gatepost.hosts.values import Json, filled

MOMENTS = {
    "SessionStart": Moment.SESSION_START,
    "UserPromptSubmit": Moment.REQUEST,
    "PreToolUse": Moment.BEFORE_CALL,
    "PermissionRequest": Moment.PERMISSION,
    "PostToolUse": Moment.AFTER_CALL,
    "SubagentStart": Moment.HELPER_START,
    "SubagentStop": Moment.HELPER_STOP,
    "Stop": Moment.TURN_END,
    "SessionEnd": Moment.SESSION_END,
}


def reason(reply: Reply) -> str:
    """Never empty, since Codex runs a call that is denied without a reason."""
    return reply.reason or reply.notice or "Gatepost refused this. `gatepost verdicts --why` has the cause."


def halting(reply: Reply) -> Json:
    """For Claude Code and Gemini CLI, beside a denial. Codex would take it for a failure, and run the call."""
    return {"continue": False, "stopReason": reason(reply)} if reply.halt else {}


def encode(payload: Payload, event: Event, reply: Reply, rewritten: Json | None) -> Json:
    denied = reply.ruling is Ruling.DENY
    specific, blocks = filled(additionalContext=reply.context), denied
    match event.moment:
        case Moment.BEFORE_CALL:
            why = reason(reply) if denied else reply.ruling and reply.reason
            specific |= filled(permissionDecision=reply.ruling, permissionDecisionReason=why)
            specific |= {} if denied else filled(updatedInput=rewritten)
            blocks = False
        case Moment.PERMISSION:
            decided = denied or reply.ruling is Ruling.ALLOW
            specific = filled(decision=decided and filled(behavior=reply.ruling, message=denied and reason(reply)))
            blocks = False
        case Moment.TURN_END | Moment.HELPER_STOP:
            specific = {}
        case Moment.SESSION_END:
            return {}
        case Moment.SESSION_START | Moment.HELPER_START:
            blocks = False
    return filled(
        hookSpecificOutput=specific and {"hookEventName": payload.hook_event_name, **specific},
        decision=blocks and "block",
        reason=blocks and reason(reply),
        systemMessage=not (blocks and reply.notice == reason(reply)) and reply.notice,
    )
