"""Everything that the pipeline knows of one call."""

import re
import shlex
from collections.abc import Callable, Mapping
from functools import cached_property

from msgspec import Struct, field
from msgspec.structs import replace

from gatepost.actions.decision import Decision
from gatepost.actions.host_rules import HostRules
from gatepost.actions.rules import Anchors, Rule, parsed, stopping
from gatepost.actions.workspace import Workspace
from gatepost.config import Policy
from gatepost.core.action import Action, Tool
from gatepost.core.effect import Analysis, Assessment, Effect, Hazard, Kind, Level, Part, Rating
from gatepost.core.gate import Charter, Judge, Question
from gatepost.core.mode import Mode

_PLAN_DRAFT = re.compile(r"/(?:\.claude|\.opencode|\.local/share/opencode|\.gemini/tmp/.+)/plans/[^/]+\.md\Z")


def is_plan_draft(effect: Effect | None) -> bool:
    return effect is not None and effect.kind in (Kind.WRITE, Kind.EDIT) and bool(_PLAN_DRAFT.search(effect.path))


def _gist(rating: Rating) -> object:
    return rating.level, rating.reason, rating.effect and (rating.effect.kind, rating.effect.path)


class Call(Struct, frozen=True, kw_only=True, dict=True):
    action: Action
    analysis: Analysis
    assessment: Assessment
    policy: Policy
    mode: Mode
    workspace: Workspace
    assess: Callable[[Action], Assessment]  # of another call in the same workspace
    host: str
    read_host_rules: Callable[[], HostRules]
    session: str = ""
    original: tuple[Action, Analysis] | None = None  # what the agent asked for, if a gate rewrote it
    charter: Charter | None = None
    refusals: int = 0
    judge: Judge | None = None
    questions: Mapping[Question, Decision] = field(default_factory=dict)  # the earlier gates', for the person
    earlier_answer: Callable[["Call", Decision], Decision | None] = lambda *_: None
    _assessed: dict[tuple[str, str], Assessment] = field(default_factory=dict)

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
    def host_rules(self) -> HostRules:
        return self.read_host_rules()

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.workspace.root or self.action.cwd, self.workspace.home)

    def stopped_by(self, rules: tuple[str, ...]) -> dict[int, str]:
        if not rules:
            return {}
        found = stopping(rules, self.action, self.analysis, self.anchors)
        if self.original and not found:
            rule = next(iter(stopping(rules, *self.original, self.anchors).values()), None)
            return {0: rule} if rule else {}
        return found

    def allowed_by(self, rules: tuple[str, ...], rating: Rating) -> str | None:
        covering = (it for it in parsed(rules) if self._covers(it, rating))
        return next((it.text for it in covering if self._means(it, rating)), None)

    def too_wide_for(self, rating: Rating) -> str | None:
        """An allow rule that matches a danger only through its `*`."""
        return next((it.text for it in parsed(self.policy.rules.allow) if self._covers(it, rating)), None)

    def _means(self, rule: Rule, rating: Rating) -> bool:
        """A `*` stands for no danger: the rule's own words must show the same hazard."""
        if rating.level is not Level.DANGEROUS or rule.subject or "*" not in rule.pattern:
            return True
        if rating.effect and rating.effect.guessed:
            return True
        forms = [rule.pattern.replace("*", ""), rule.pattern.replace("*", "x")]
        forms += [rule.pattern] if rating.hazard is Hazard.LOSS else []  # as a glob, it names the files to be lost
        return any(it.hazard is rating.hazard for form in forms for it in self._alone(form, self.action.cwd).ratings)

    def _alone(self, command: str, cwd: str) -> Assessment:
        if (command, cwd) not in self._assessed:
            self._assessed[command, cwd] = self.assess(replace(self.action, command=command, cwd=cwd))
        return self._assessed[command, cwd]

    def _covers(self, rule: Rule, rating: Rating) -> bool:
        if rule.subject:
            effect = rating.effect
            return rule.names_call(self.action) or (effect is not None and rule.names_effect(effect, self.anchors))
        if self.action.tool is not Tool.SHELL:
            return False
        if rule.is_compound and rule.spells(self.action.command):
            return True
        index = rating.part if self.analysis.parts else None
        while index is not None:
            part = self.analysis.parts[index]
            if self._covers_part(rule, part, rating):
                return True
            index = part.parent
        return False

    def _covers_part(self, rule: Rule, part: Part, rating: Rating) -> bool:
        """A rule vouches for what the command does by itself, and not for a redirect or a wrapper that it omits."""
        if part.argv and rule.spells(part.text):
            command = part.text
        elif rule.names_command(part):
            command = shlex.join(part.argv) if part.exact else " ".join(part.argv)
        else:
            return False
        if command == self.action.command:
            return True
        return _gist(rating) in map(_gist, self._alone(command, part.cwd or self.action.cwd).ratings)
