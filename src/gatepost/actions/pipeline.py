"""The permission pipeline. The first stage to decide a rating wins, and the strictest answer stands."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from gatepost.actions.call import AssessedCall, is_plan_draft
from gatepost.actions.decision import Decision, Stage
from gatepost.actions.rating import tools
from gatepost.actions.rules import wildcard
from gatepost.core.calls import own_commands
from gatepost.core.calls.action import Tool
from gatepost.core.calls.effect import Effect, EffectKind, Level, OwnCommand, Rating, Spawn
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.gate import UndecidedCall
from gatepost.core.calls.mode import Mode
from gatepost.core.calls.own_commands import Changes
from gatepost.core.hosts.profile import profiles
from gatepost.core.text import counted, listed

ALLOW = Ruling.ALLOW
ASK = Ruling.ASK
DENY = Ruling.DENY

_STRICTNESS = {ALLOW: 0, ASK: 1, DENY: 2}
_MOST_REASONS = 3
_ROUTINE = Decision(ALLOW, Stage.ROUTINE, "It is routine.")
_MAY_ONLY_LOOK = frozenset({EffectKind.RUN, EffectKind.UNKNOWN, EffectKind.MCP})
_FORGE_PROGRAMS = ("git", "gh", "glab")
_ASK_THE_PERSON = "Do not look for another way round. If it is needed, ask the person."


def decide(call: AssessedCall) -> Decision:
    decided = list(call.questions.values())
    undecided = []
    for rating in call.assessment.ratings or (Rating(Level.ROUTINE, 0),):
        if decision := _first(EACH_RATING, call, rating):
            decided.append(decision)
        else:
            undecided.append(rating)
    strictest = max(decided, key=_weight, default=None)
    if strictest and strictest.ruling is ASK:
        asked = replace(strictest, reason=_reasons(call, strictest, decided, undecided))
        return call.earlier_answer(call, asked) or asked
    if strictest and (strictest.ruling is DENY or not undecided):
        return strictest
    return _first(WHAT_IS_LEFT, call, undecided[0]) or person(call, undecided[0])


def _reasons(
    call: AssessedCall, strictest: Decision, decided: list[Decision], undecided: list[Rating]
) -> str:
    """A yes lets the whole call through, so the person hears of more than its worst part."""
    asks = (it.reason for it in decided if it.ruling is ASK)
    reasons = dict.fromkeys([strictest.reason, *asks, *(it.reason for it in undecided)])
    return " ".join(list(reasons)[: _MOST_REASONS + len(call.questions)])


def decide_parts(call: AssessedCall) -> dict[int, Decision]:
    """What each part would come to by itself, with no judge."""
    decisions = dict.fromkeys(range(len(call.analysis.parts)), _ROUTINE)
    for rating in call.assessment.ratings:
        decision = _first(EACH_RATING, call, rating) or person(call, rating)
        decisions[rating.part] = max(decisions.get(rating.part, _ROUTINE), decision, key=_weight)
    return decisions


def may_skip_host_prompt(call: AssessedCall) -> bool:
    """Codex prompts for every MCP tool, and for git, which its sandbox shuts out of `.git` and the network.

    Any other program that wants to leave the sandbox is left to the person, as is whatever their own rules name.
    """
    programs = [it.argv[0] for it in call.analysis.parts if it.argv and it.argv[0] != "cd"]
    only_git = (
        call.action.tool is Tool.SHELL
        and bool(programs)
        and all(it in _FORGE_PROGRAMS for it in programs)
    )
    if not only_git and call.action.tool is not Tool.MCP:
        return False
    theirs = call.host_rules
    return not call.stopped_by(theirs.ask + theirs.deny) and decide(call).ruling is ALLOW


def _first(stages: "tuple[Step, ...]", call: AssessedCall, rating: Rating) -> Decision | None:
    for stage in stages:
        if decision := stage(call, rating):
            return decision
    return None


def _weight(decision: Decision) -> tuple[int, bool, bool]:
    return (
        _STRICTNESS[decision.ruling],
        decision.stage is Stage.HIGH_CONSEQUENCE,
        decision.stage is not Stage.ROUTINE,
    )


def self_protection(call: AssessedCall, rating: Rating) -> Decision | None:
    if rating.level is Level.PROTECTED and not is_plan_draft(rating.effect):
        return Decision(
            DENY, Stage.SELF_PROTECTION, rating.reason, rating.hazard or "", rating.instead
        )
    if mode := _looser_mode_set_by(call, rating.effect):
        reason = f"An agent may only tighten the mode, which is {call.mode}."
        return Decision(
            DENY,
            Stage.SELF_PROTECTION,
            reason,
            "operator",
            f"Ask the person for `/gatepost {mode}`.",
        )
    return None


def role(call: AssessedCall, rating: Rating) -> Decision | None:
    if not (charter := call.charter) or not (effect := rating.effect):
        return None
    refused = partial(Decision, DENY, Stage.ROLE, rule=charter.role)
    if effect.kind is EffectKind.SPAWN and not charter.spawns:
        return refused("This role has no helpers.", instead="Do the task yourself.")
    if effect.kind is EffectKind.GATEPOST and charter.helper:
        return None  # staffing has let through only the commands that reach its parent
    if effect.kind is EffectKind.GATEPOST or tools.is_ours(call.action):
        return refused(
            "Gatepost itself verifies and lands this work.", instead="Finish, and give your result."
        )
    if not _changes(call, effect) or effect.kind is EffectKind.RUN:
        return None
    checkout = call.workspace.checkout_of(effect.path or effect.repository)
    if checkout not in ("", call.workspace.root):
        return refused(
            "This role changes nothing outside its own checkout.",
            instead=f"Work in {charter.checkout}.",
        )
    scratch = effect.changes_path and not checkout and call.workspace.is_scratch(effect.path)
    if not charter.writes and not scratch:
        return refused("This role only reads.", instead="Say in your result what should change.")
    return None


def delegation(call: AssessedCall, rating: Rating) -> Decision | None:
    effect = rating.effect
    if not isinstance(effect, Spawn):
        return None
    built_in = [kind for profile in profiles() for kind in profile.helpers.planning]
    default = (*tools.knowledge().planning_helpers, *built_in) if call.mode is Mode.PLAN else ("*",)
    allowed = call.policy.actions.helpers.get(call.mode, default)
    if any(wildcard(it.lower(), effect.helper.lower()) for it in allowed):
        return None
    reason = f"In {call.mode} mode, `{effect.helper or call.action.name}` may not be spawned."
    instead = f"Use one of these: {listed(allowed, 12)}." if allowed else "Do the task yourself."
    return Decision(DENY, Stage.DELEGATION, reason, call.mode, instead)


def plan_mode(call: AssessedCall, rating: Rating) -> Decision | None:
    effect = rating.effect
    if (
        call.mode is Mode.PLAN
        and effect
        and (effect.kind not in _MAY_ONLY_LOOK or tools.is_ours(call.action))
        and _changes(call, effect)
    ):
        instead = (
            "Finish the plan and present it. The person can also leave plan mode with "
            "`/gatepost auto`."
        )
        return Decision(
            DENY, Stage.MODE, "In plan mode only the plan draft is writable.", call.mode, instead
        )
    return None


def rules(call: AssessedCall, rating: Rating) -> Decision | None:
    if rule := call.denied.get(rating.part):
        return Decision(DENY, Stage.RULES, "A deny rule matches it.", rule, _ASK_THE_PERSON)
    theirs = _host_would_stop(call) if call.original else None
    if theirs and (theirs.ruling is DENY or rating.part not in call.consequential):
        return theirs
    if rating.part in call.consequential:
        return None
    if rule := call.asked.get(rating.part):
        return Decision(ASK, Stage.RULES, "An ask rule matches it.", rule)
    if rule := call.allow.allowing(call.policy.rules.allow, rating):
        return Decision(ALLOW, Stage.RULES, "An allow rule matches it.", rule)
    return None


def _host_would_stop(call: AssessedCall) -> Decision | None:
    """A host sees only the rewritten call, so its rules are applied here to the one that the agent made."""
    theirs = call.host_rules
    for ruling, patterns in ((DENY, theirs.deny), (ASK, theirs.ask)):
        if rule := next(iter(call.stopped_by(patterns).values()), None):
            reason = f"The host's own {ruling} rule matches it."
            return Decision(ruling, Stage.HOST_RULES, reason, rule, _ASK_THE_PERSON)
    return None


def high_consequence(call: AssessedCall, rating: Rating) -> Decision | None:
    if rule := call.consequential.get(rating.part):
        return Decision(
            ASK,
            Stage.HIGH_CONSEQUENCE,
            "It is on the list of calls that always need a person.",
            rule,
        )
    return None


def danger(call: AssessedCall, rating: Rating) -> Decision | None:
    if rating.level is Level.DANGEROUS and not is_plan_draft(rating.effect):
        rule = next((it.text for it in call.allow.matching(call.policy.rules.allow, rating)), None)
        reason = (
            f"{rating.reason} The allow rule `{rule}` does not spell this out."
            if rule
            else rating.reason
        )
        return Decision(ASK, Stage.DANGER, reason, rating.hazard or "", rating.instead)
    return None


def strict_modes(call: AssessedCall, rating: Rating) -> Decision | None:
    if call.mode in (Mode.PLAN, Mode.MANUAL) and rating.effect and _changes(call, rating.effect):
        return Decision(
            ASK,
            Stage.MODE,
            f"It may change something, and the session is in {call.mode} mode.",
            call.mode,
        )
    return None


def routine(call: AssessedCall, rating: Rating) -> Decision | None:
    if rating.level is Level.WORKSPACE_WRITE:
        return Decision(ALLOW, Stage.WORKSPACE_WRITE, "It changes files in the workspace.")
    if rating.level is Level.ROUTINE or tools.is_ours(call.action) or is_plan_draft(rating.effect):
        return _ROUTINE
    if rule := call.allow.allowing(call.host_rules.allow, rating):
        return Decision(ALLOW, Stage.HOST_RULES, "The host's own settings allow it.", rule)
    return None


def remembered(call: AssessedCall, rating: Rating) -> Decision | None:
    return call.earlier_answer(call, person(call, rating))


def denial_loop(call: AssessedCall, rating: Rating) -> Decision | None:
    if call.refusals >= call.policy.actions.refusals:
        reason = (
            f"{rating.reason} The agent has been refused {counted(call.refusals, 'time')} in a row."
        )
        return Decision(ASK, Stage.DENIAL_LOOP, reason, instead=rating.instead)
    return None


def judge(call: AssessedCall, rating: Rating) -> Decision | None:
    if not call.judge:
        return None
    original = call.original[0] if call.original else None
    opinion = call.judge.consider(
        UndecidedCall(call.action, call.analysis, call.assessment, original)
    )
    ruling = {True: DENY, False: ALLOW, None: ASK}[opinion.dangerous]
    return Decision(
        ruling, Stage.JUDGE, opinion.reason, opinion.by, rating.instead or _ASK_THE_PERSON
    )


def person(call: AssessedCall, rating: Rating) -> Decision:
    return Decision(ASK, Stage.PERSON, rating.reason, "unknown", rating.instead)


Step = Callable[[AssessedCall, Rating], Decision | None]

EACH_RATING: tuple[Step, ...] = (
    self_protection,
    role,
    delegation,
    plan_mode,
    rules,
    high_consequence,
    danger,
    strict_modes,
    routine,
)
WHAT_IS_LEFT: tuple[Step, ...] = (remembered, denial_loop, judge)  # and then the person


def _looser_mode_set_by(call: AssessedCall, effect: Effect | None) -> Mode | None:
    if not isinstance(effect, OwnCommand) or effect.name != "mode":
        return None
    words = call.analysis.parts[effect.part].argv
    return next((it for it in Mode if it in words and not it.tightens(call.mode)), None)


def _changes(call: AssessedCall, effect: Effect) -> bool:
    if isinstance(effect, OwnCommand):
        return own_commands.commands()[effect.name].changes is Changes.MORE
    match effect.kind:
        case EffectKind.SPAWN:
            return False
        case EffectKind.MCP if tools.is_ours(call.action):
            command = own_commands.command_of_tool(call.action.name)
            return command is None or command.changes is Changes.MORE
        case EffectKind.MCP:
            return not ((family := tools.family(call.action)) and family.reads)
        case _:
            return not effect.only_looks and not is_plan_draft(effect)
