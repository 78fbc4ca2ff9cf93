"""What the gate would have said to calls that it never saw, such as those of a host's transcripts."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from gatepost.actions import pipeline
from gatepost.actions.analyser import Analyser, policy_root
from gatepost.actions.decision import Decision, describe
from gatepost.actions.replay import PastCall
from gatepost.actions.suggestions import RuleSuggestion, suggestions
from gatepost.config import Policy
from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.mode import Mode
from gatepost.core.text import headline
from gatepost.ledger.user.decisions import LoggedDecision
from gatepost.system import secrets


class UnseenCall(Struct, frozen=True):
    """A call that a host made, and the directory of its session."""

    host: str
    directory: str
    action: Action


class StoppedCall(Struct, frozen=True):
    """A call that would have asked, or been refused."""

    subject: str
    host: str
    directory: str
    calls: int
    decision: Decision


class Preview(Struct, frozen=True):
    """The calls that would not have run by themselves, and the rules that would spare some."""

    replayed: int
    skipped: int  # calls in directories that no longer exist
    stopped: tuple[StoppedCall, ...]  # the commonest first
    suggestions: tuple[RuleSuggestion, ...]


def preview(
    calls: Iterable[UnseenCall], analyser: Analyser, policy_at: Callable[[str], Policy]
) -> Preview:
    """Decide each call on today's files, in auto mode and with no remembered answer."""
    policy_at = cache(policy_at)
    counts = Counter(calls)
    skipped = 0
    stopped = []
    past = []
    for unseen, times in counts.most_common():
        if not (os.path.isabs(unseen.directory) and os.path.isdir(unseen.directory)):
            skipped += times
            continue
        action = unseen.action
        workspace = analyser.workspace(unseen.directory, action.cwd)
        policy = policy_at(policy_root(workspace))
        analysis = analyser.analyse(action)
        call = analyser.call(action, analysis, workspace, policy, Mode.AUTO, unseen.host)
        decision = pipeline.decide(call)
        if decision.ruling is not Ruling.ALLOW:
            subject = headline(secrets.redact(describe(action)), 400)
            decision = replace(decision, reason=secrets.redact(decision.reason))
            stop = StoppedCall(subject, unseen.host, unseen.directory, times, decision)
            stopped.append(stop)
            past.append(PastCall(_as_logged(stop), call, times))
    rules = [found for found in suggestions(past) if secrets.redact(found.rule) == found.rule]
    return Preview(counts.total() - skipped, skipped, tuple(stopped), tuple(rules))


def _as_logged(stop: StoppedCall) -> LoggedDecision:
    decision = stop.decision
    return LoggedDecision(
        at=0,
        session="",
        host=stop.host,
        directory=stop.directory,
        mode=Mode.AUTO,
        subject=stop.subject,
        ruling=decision.ruling,
        stage=decision.stage,
        rule=decision.rule,
        reason=decision.reason,
    )
