"""Everything that the pipeline knows of one call."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

from msgspec import Struct, field

from gatepost.actions.allow_rules import AllowMatcher
from gatepost.actions.decision import Decision
from gatepost.actions.host_rules import HostRules
from gatepost.actions.rating.workspace import Workspace
from gatepost.actions.rules import Anchors, stopping
from gatepost.config import Policy
from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Analysis, Assessment, Effect, EffectKind
from gatepost.core.calls.gate import Judge, Question, RoleLimits
from gatepost.core.calls.mode import Mode
from gatepost.core.hosts.profile import profiles

_OWN_PLAN_FOLDER = r"[^/]*\.git(?:/modules/.+)?/gatepost/plans"
_PLAN_FOLDERS = [
    _OWN_PLAN_FOLDER,
    *(folder for profile in profiles() for folder in profile.paths.plan_drafts),
]
_PLAN_DRAFT = re.compile(rf"/(?:{'|'.join(_PLAN_FOLDERS)})/[^/]+\.md\Z")


def is_plan_draft(effect: Effect | None) -> bool:
    """Return whether an effect writes a plan's draft, which every mode allows."""
    return (
        effect is not None
        and effect.kind in (EffectKind.WRITE, EffectKind.EDIT)
        and bool(_PLAN_DRAFT.search(effect.path))
    )


class AssessedCall(Struct, frozen=True, kw_only=True, dict=True):
    """A call with its effects and ratings, and the policy and session that it is decided under."""

    action: Action
    analysis: Analysis
    assessment: Assessment
    policy: Policy
    mode: Mode
    workspace: Workspace
    anchors: Anchors
    allow: AllowMatcher
    host: str
    read_host_rules: Callable[[], HostRules]
    session: str = ""
    # what the agent asked for, if a gate rewrote it
    original: tuple[Action, Analysis] | None = None
    limits: RoleLimits | None = None  # set for an agent that Gatepost started
    refusals: int = 0
    judge: Judge | None = None
    # what the earlier gates want the person to agree to
    questions: Mapping[Question, Decision] = field(default_factory=dict)
    earlier_answer: Callable[["AssessedCall", Decision], Decision | None] = lambda *_: None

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

    def stopped_by(self, rules: tuple[str, ...]) -> dict[int, str]:
        """Return the first matching rule for each part.

        A match before a rewrite counts as part 0.
        """
        if not rules:
            return {}
        found = stopping(rules, self.action, self.analysis, self.anchors)
        if found or not self.original:
            return found
        before_rewrite = list(stopping(rules, *self.original, self.anchors).values())
        return {0: before_rewrite[0]} if before_rewrite else {}
