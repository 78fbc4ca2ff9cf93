"""How far an allow rule reaches in one call: no further than it says."""

import shlex
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from gatepost.actions.rules import Anchors, Rule, parsed
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import (
    Analysis,
    Assessment,
    CommandPart,
    Danger,
    Hazard,
    Level,
    Rating,
)


class AllowMatcher:
    """Matches allow rules against the ratings of one call, and caches what they share."""

    def __init__(
        self,
        action: Action,
        analysis: Analysis,
        anchors: Anchors,
        assess: Callable[[Action], Assessment],
    ) -> None:
        self._action = action
        self._parts = analysis.parts
        self._anchors = anchors
        self._assess = assess
        self._spelled: dict[Rule, bool] = {}
        self._named: dict[tuple[Rule, int], str] = {}
        self._assessed: dict[tuple[str, str], dict[object, Rating]] = {}

    def allowing(self, rules: tuple[str, ...], rating: Rating) -> str | None:
        """Return the first rule that allows what was rated."""
        for rule in self.matching(rules, rating):
            if self._means(rule, rating):
                return rule.text
        return None

    def matching(self, rules: tuple[str, ...], rating: Rating) -> Iterator[Rule]:
        """Return the rules that match, even those that reach a danger only through a `*`."""
        return (rule for rule in parsed(rules) if self._covers(rule, rating))

    def _means(self, rule: Rule, rating: Rating) -> bool:
        """Return whether the rule's own words show the rating's hazard.

        A `*` stands for no danger.
        """
        if rating.level is not Level.DANGEROUS:
            return True
        if isinstance(rating.effect, Danger) and rating.effect.guessed:
            return True
        if self._action.tool is Tool.MCP and rule.names_call(self._action):
            return False  # to name a tool is to say nothing of its arguments
        if rule.subject or "*" not in rule.pattern:
            return True
        commands = [rule.pattern.replace("*", ""), rule.pattern.replace("*", "x")]
        if rating.hazard is Hazard.LOSS:
            commands.append(rule.pattern)  # as a glob, it names the files to be lost
        for command in commands:
            ratings = self._alone(command, self._action.cwd).values()
            if any(shown.hazard is rating.hazard for shown in ratings):
                return True
        return False

    def _covers(self, rule: Rule, rating: Rating) -> bool:
        if rule.subject:
            effect = rating.effect
            return rule.names_call(self._action) or (
                effect is not None and rule.names_effect(effect, self._anchors)
            )
        if self._action.tool is not Tool.SHELL:
            return False
        if rule not in self._spelled:
            self._spelled[rule] = rule.is_compound and rule.spells(self._action.command)
        if self._spelled[rule]:
            return True
        index = rating.part if self._parts else None
        while index is not None:
            if self._covers_part(rule, index, rating):
                return True
            index = self._parts[index].parent
        return False

    def _covers_part(self, rule: Rule, index: int, rating: Rating) -> bool:
        """Return whether the rule names a command that has this rating by itself.

        So a rule does not vouch for a redirect or a wrapper that it omits.
        """
        part = self._parts[index]
        if (rule, index) not in self._named:
            self._named[rule, index] = _command_named(rule, part)
        command = self._named[rule, index]
        if not command:
            return False
        if command == self._action.command:
            return True
        return _gist(rating) in self._alone(command, part.cwd or self._action.cwd)

    def _alone(self, command: str, cwd: str) -> dict[object, Rating]:
        """The ratings that a command would have as a call of its own, by their gist."""
        if (command, cwd) not in self._assessed:
            assessment = self._assess(replace(self._action, command=command, cwd=cwd))
            self._assessed[command, cwd] = {_gist(rating): rating for rating in assessment.ratings}
        return self._assessed[command, cwd]


def _command_named(rule: Rule, part: CommandPart) -> str:
    if part.argv and rule.spells(part.text):
        return part.text
    if rule.names_command(part):
        return shlex.join(part.argv) if part.exact else " ".join(part.argv)
    return ""


def _gist(rating: Rating) -> object:
    """Return what two ratings share when they rate the same thing in different calls."""
    return rating.level, rating.reason, rating.effect and (rating.effect.kind, rating.effect.path)
