"""Deciding past calls again: under a changed policy, and to find the rules that would have saved prompts."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from gatepost import secrets
from gatepost.actions import pipeline, tools
from gatepost.actions.call import Call
from gatepost.actions.decision import Stage
from gatepost.actions.examiner import Examiner, seat
from gatepost.actions.lessons import Change, Suggestion
from gatepost.config import Policy
from gatepost.config.actions import Rules
from gatepost.core.action import Action, Tool
from gatepost.core.effect import Level, Rating
from gatepost.core.event import Ruling
from gatepost.core.mode import Mode
from gatepost.ledger.decisions import Entry

_NOT_THE_POLICY = (Stage.GUARDS, Stage.WORK, Stage.OFF, Stage.FAULT)
_AFTER_THE_POLICY = (Stage.JUDGE, Stage.ANSWER)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
_WORTH_A_RULE = 2


class Past(Struct, frozen=True):
    """Identical calls, as one."""

    entry: Entry
    calls: int


class Hindsight:
    def __init__(self, examiner: Examiner, policy_at: Callable[[str], Policy]) -> None:
        self._examiner = examiner
        self._policy_at = lru_cache(maxsize=None)(policy_at)

    def changes(self, past: Sequence[Past]) -> list[Change]:
        changes = []
        for it in past:
            now, was = pipeline.decide(self._call(it.entry)), _policy_said(it.entry)
            if now.ruling is not was:
                changes.append(Change(it.entry.subject, it.entry.directory, it.calls, was, now))
        return sorted(changes, key=lambda it: -it.calls)

    def suggestions(self, past: Sequence[Past]) -> list[Suggestion]:
        """Only for calls that were unknown, and never a rule that would have let a dangerous one through."""
        prompts = [(it, self._call(it.entry)) for it in past if it.entry.ruling is Ruling.ASK]
        unknown = [(it, call) for it, call in prompts if pipeline.decide(call).stage is Stage.PERSON]
        dangerous = [call for _, call in prompts if pipeline.decide(call).stage is Stage.DANGER]
        found: list[Suggestion] = []
        for by_subcommand in (True, False):
            proposed = set(_candidates([call for _, call in unknown], by_subcommand=by_subcommand))
            safe = {it for it in proposed if not any(_lifts(it, call) for call in dangerous)}
            while best := _best(safe, unknown, [it.rule for it in found]):
                found.append(best)
                safe.remove(best.rule)
                rules = [it.rule for it in found]
                unknown = [(it, call) for it, call in unknown if not _allowed(call, rules)]
        return found

    def _call(self, entry: Entry) -> Call:
        action = entry.action
        assert action
        workspace = self._examiner.workspace(entry.directory, action.cwd)
        policy = self._policy_at(seat(workspace))
        analysis = self._examiner.analyse(action, entry.downloads)
        # An untracked file that the call did not put at stake then was its own, or has come since.
        harmless = entry.stage == Stage.WORKSPACE_WRITE
        return self._examiner.call(action, analysis, workspace, policy, entry.mode, entry.host, made=lambda _: harmless)


def replayable(entries: Iterable[Entry]) -> list[Past]:
    same: dict[tuple[Action, str, Mode, Ruling, Ruling], Past] = {}
    for entry in entries:
        if entry.action and entry.stage not in _NOT_THE_POLICY:
            key = (entry.action, entry.directory, entry.mode, entry.ruling, _policy_said(entry))
            seen = same.get(key) or Past(entry, 0)
            same[key] = replace(seen, calls=seen.calls + 1)
    return list(same.values())


def _policy_said(entry: Entry) -> Ruling:
    return Ruling.ASK if entry.stage in _AFTER_THE_POLICY else entry.ruling


def _with(call: Call, allow: Sequence[str]) -> Call:
    rules: Rules = call.policy.rules
    return dataclasses.replace(call, policy=replace(call.policy, rules=replace(rules, allow=(*rules.allow, *allow))))


def _allowed(call: Call, rules: Sequence[str]) -> bool:
    return pipeline.decide(_with(call, rules)).ruling is Ruling.ALLOW


def _lifts(rule: str, call: Call) -> bool:
    return any(call.allowed_by((rule,), it) for it in call.assessment.ratings if it.level is Level.DANGEROUS)


def _best(candidates: set[str], unknown: Sequence[tuple[Past, Call]], taken: list[str]) -> Suggestion | None:
    scored = []
    for rule in sorted(candidates):
        matching = ((it, call) for it, call in unknown if any(call.allowed_by((rule,), f) for f in _unknown(call)))
        saved = [it for it, call in matching if _allowed(call, [*taken, rule])]
        scored.append(Suggestion(rule, sum(it.calls for it in saved), tuple(it.entry.subject for it in saved[:3])))
    return max((it for it in scored if it.saves >= _WORTH_A_RULE), key=lambda it: it.saves, default=None)


def _unknown(call: Call) -> list[Rating]:
    return [it for it in call.assessment.ratings if it.level is Level.UNKNOWN]


def _candidates(calls: Sequence[Call], *, by_subcommand: bool) -> Iterator[str]:
    """For each program or subcommand, the words that all of its unknown uses begin with."""
    uses: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    known: set[str] = set()
    for call in calls:
        action = call.action
        if action.tool is Tool.UNKNOWN:
            yield f"tool({action.name})"
        elif tools.family(action):
            yield f"mcp({action.server}/{action.name})"
        for argv, strange in _unknown_commands(call):
            if not strange:
                known.add(argv[0])
            width = 2 if by_subcommand and _SUBCOMMAND.fullmatch("".join(argv[1:2])) else 1
            uses.setdefault(argv[:width], set()).add(argv)
    for argvs in uses.values():
        words = [it[0] for it in takewhile(lambda it: len(set(it)) == 1, zip(*argvs, strict=False))]
        literal = " ".join(words)
        # A rule for the whole of an interpreter, or of git, would also allow all that is dangerous in it.
        too_wide = words[0] in known and all(it.startswith("-") for it in words[1:])
        if not (too_wide or secrets.REDACTED in literal or re.search(r"[*()\n]", literal)):
            yield f"{literal} *" if len(argvs) > 1 else literal


def _unknown_commands(call: Call) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Each with whether nothing at all is known of its program."""
    for rating in _unknown(call) if call.action.tool is Tool.SHELL else ():
        part = call.analysis.parts[rating.part]
        if part.argv and part.exact and part.stdin is None and rating.effect:
            yield part.argv, rating.effect.detail.startswith("the program ")
