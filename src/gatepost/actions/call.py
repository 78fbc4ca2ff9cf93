"""Everything that the pipeline knows of one call."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from gatepost.actions.decision import Decision
from gatepost.actions.host_rules import HostRules
from gatepost.actions.rules import Anchors, Rule, parsed, stopping
from gatepost.actions.workspace import Workspace
from gatepost.config import Policy
from gatepost.core.action import Action, Tool
from gatepost.core.effect import Analysis, Assessment, Effect, Finding, Kind, Part
from gatepost.core.gate import Charter, Judge
from gatepost.core.mode import Mode

_PLAN_DRAFT = re.compile(r"/(?:\.claude|\.opencode|\.local/share/opencode|\.gemini/tmp/.+)/plans/[^/]+\.md\Z")


def is_plan_draft(effect: Effect | None) -> bool:
    return effect is not None and effect.kind in (Kind.WRITE, Kind.EDIT) and bool(_PLAN_DRAFT.search(effect.path))


def _gist(finding: Finding) -> object:
    return finding.level, finding.reason, finding.effect and (finding.effect.kind, finding.effect.path)


@dataclass(frozen=True, kw_only=True)
class Call:
    action: Action
    analysis: Analysis
    assessment: Assessment
    policy: Policy
    mode: Mode
    workspace: Workspace
    assess: Callable[[Action], Assessment]  # of another call in the same workspace
    host_rules: Callable[[], HostRules] = HostRules
    original: tuple[Action, Analysis] | None = None  # what the agent asked for, if a gate rewrote it
    charter: Charter | None = None
    refusals: int = 0
    judge: Judge | None = None
    questions: tuple[Decision, ...] = ()  # that the gates before the pipeline have for the person
    earlier_answer: Callable[["Call", Decision], Decision | None] = lambda *_: None
    _alone: dict[tuple[str, str], set[object]] = field(default_factory=dict)

    @cached_property
    def denied(self) -> dict[int, str]:
        return self.stopped_by(self.policy.rules.deny)

    @cached_property
    def asked(self) -> dict[int, str]:
        return self.stopped_by(self.policy.rules.ask)

    @cached_property
    def consequential(self) -> dict[int, str]:
        return self.stopped_by(self.policy.rules.high_consequence)

    @cached_property
    def host_allows(self) -> tuple[str, ...]:
        return self.host_rules().allow

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.workspace.root or self.action.cwd, self.workspace.home)

    def stopped_by(self, rules: tuple[str, ...]) -> dict[int, str]:
        found = stopping(rules, self.action, self.analysis, self.anchors)
        if self.original and not found:
            rule = next(iter(stopping(rules, *self.original, self.anchors).values()), None)
            return {0: rule} if rule else {}
        return found

    def allowed_by(self, rules: tuple[str, ...], finding: Finding) -> str | None:
        return next((rule.text for rule in parsed(rules) if self._covers(rule, finding)), None)

    def _covers(self, rule: Rule, finding: Finding) -> bool:
        if rule.subject:
            effect = finding.effect
            return rule.names_call(self.action) or (effect is not None and rule.names_effect(effect, self.anchors))
        if self.action.tool is not Tool.SHELL:
            return False
        if rule.is_compound and rule.spells(self.action.command):
            return True
        index = finding.part if self.analysis.parts else None
        while index is not None:
            part = self.analysis.parts[index]
            if self._covers_part(rule, part, finding):
                return True
            index = part.parent
        return False

    def _covers_part(self, rule: Rule, part: Part, finding: Finding) -> bool:
        """A rule vouches for what the command does by itself, and not for a redirect or a wrapper that it omits."""
        if part.argv and rule.spells(part.text):
            command = part.text
        elif rule.names_command(part):
            command = shlex.join(part.argv) if part.exact else " ".join(part.argv)
        else:
            return False
        if command == self.action.command:
            return True
        if (key := (command, part.cwd)) not in self._alone:
            alone = self.assess(replace(self.action, command=command, cwd=part.cwd or self.action.cwd))
            self._alone[key] = set(map(_gist, alone.findings))
        return _gist(finding) in self._alone[key]
