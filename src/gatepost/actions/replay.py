"""Deciding past calls again, on today's files and under today's policy or a draft of one."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from gatepost.actions import pipeline
from gatepost.actions.analyser import Analyser, policy_root
from gatepost.actions.call import AssessedCall
from gatepost.actions.decision import Decision, Stage
from gatepost.config import Policy
from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.mode import Mode
from gatepost.ledger.user.decisions import LoggedDecision

_NOT_THE_POLICY = (Stage.STAFFING, Stage.GUARDS, Stage.WORK, Stage.OFF, Stage.FAULT)
_AFTER_THE_POLICY = (Stage.JUDGE, Stage.ANSWER)


class PastCall(Struct, frozen=True):
    """Identical calls, as one."""

    entry: LoggedDecision
    call: AssessedCall
    times: int


class ChangedRuling(Struct, frozen=True):
    """A past call that would now be ruled on differently."""

    subject: str
    directory: str
    calls: int
    was: Ruling
    now: Decision


def past_calls(
    entries: Iterable[LoggedDecision], analyser: Analyser, policy_at: Callable[[str], Policy]
) -> list[PastCall]:
    policy_at = cache(policy_at)
    same: dict[tuple[Action, str, Mode, Ruling, Ruling], PastCall] = {}
    for entry in entries:
        if entry.action and entry.stage not in _NOT_THE_POLICY:
            key = (entry.action, entry.directory, entry.mode, entry.ruling, _policy_said(entry))
            seen = same.get(key) or PastCall(
                entry, _call(entry, entry.action, analyser, policy_at), 0
            )
            same[key] = replace(seen, times=seen.times + 1)
    return list(same.values())


def changes(past: Sequence[PastCall]) -> list[ChangedRuling]:
    """Return the past calls whose ruling would change, the commonest first."""
    changed = []
    for past_call in past:
        entry = past_call.entry
        was = _policy_said(entry)
        now = pipeline.decide(past_call.call)
        if now.ruling is not was:
            changed.append(ChangedRuling(entry.subject, entry.directory, past_call.times, was, now))
    return sorted(changed, key=lambda change: -change.calls)


def _call(
    entry: LoggedDecision, action: Action, analyser: Analyser, policy_at: Callable[[str], Policy]
) -> AssessedCall:
    workspace = analyser.workspace(entry.directory, action.cwd)
    analysis = analyser.analyse(action, entry.downloads)
    policy = policy_at(policy_root(workspace))
    # An untracked file that the call did not put at stake then was its own, or has come since.
    harmless = entry.stage == Stage.WORKSPACE_WRITE
    return analyser.call(
        action, analysis, workspace, policy, entry.mode, entry.host, made=lambda _: harmless
    )


def _policy_said(entry: LoggedDecision) -> Ruling:
    return Ruling.ASK if entry.stage in _AFTER_THE_POLICY else entry.ruling
