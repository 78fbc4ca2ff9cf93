"""Seeing ahead what one of our own calls will ask the person, so that the host's dialog can carry the question.

A question that is missed or misread here costs only convenience: the operation files an ask of its
own.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Analysis, EffectKind
from gatepost.core.calls.gate import SERVER, Question
from gatepost.core.error import GatepostError
from gatepost.work.commands import approvals, plans
from gatepost.work.commands.actor import Actor
from gatepost.work.state import drafts
from gatepost.work.state.depth import Depth

_OPERAND = {"continue": "id", "plan": "text", "waive": "reason"}
_VALUED = ("--depth", "--file", "--work")


class _Arguments(Struct, frozen=True):
    """The arguments of any `gatepost work` command that a question depends on."""

    id: str = ""
    work: str = ""
    depth: Depth | None = None
    paths: tuple[str, ...] = ()
    text: str = ""
    file: str = ""
    reason: str = ""
    staged: bool = False


def question_for(actor: Actor, action: Action, analysis: Analysis) -> Question | None:
    verb, given, cwd = _own_call(action, analysis)
    with suppress(GatepostError, msgspec.ValidationError):  # the operation will say what is wrong
        return _question(actor, verb, msgspec.convert(given, _Arguments), Path(cwd))
    return None


def _question(actor: Actor, verb: str, given: _Arguments, cwd: Path) -> Question | None:
    match verb:
        case "continue" if given.depth:
            work = actor.own(given.id)
            if given.depth.rank < work.depth.rank:
                return approvals.lowering(work, given.depth)
        case "plan":
            return _plan_question(actor, given, cwd)
        case "waive":
            with actor.settled(actor.changing()) as (checkout, work, now):
                tree = approvals.waivable(checkout, work, now, staged=given.staged)
                return approvals.waiver(checkout, work, now, tree, given.reason)
        case "adopt":
            with actor.settled(actor.changing()) as (checkout, work, now):
                paths = approvals.adoptable(checkout, work, now, cwd, given.paths)
                if paths:
                    return approvals.adoption(checkout, work, now, paths)
    return None


def _plan_question(actor: Actor, given: _Arguments, cwd: Path) -> Question | None:
    work = actor.own(given.work) if given.work else plans.planned_for(actor)
    text = plans.offered(work, given.text, plans.file_at(cwd, given.file))
    if work and drafts.is_accepted(work) and drafts.text_of(work) == text:
        return None
    if plans.awaits_review(actor.here.policy, work, text):
        return None
    return plans.question(text, drafts.review_of(work, text))


def _own_call(action: Action, analysis: Analysis) -> tuple[str, dict[str, object], str]:
    """Return the verb, the arguments and the directory of a call to `gatepost work`."""
    if action.server == SERVER and action.name.startswith("work_"):
        arguments = msgspec.json.decode(action.arguments or "{}", type=dict[str, object])
        return action.name.removeprefix("work_"), arguments, action.cwd
    for part in (analysis.parts[effect.part] for effect in analysis.of(EffectKind.GATEPOST)):
        if part.exact and "work" in part.argv[:-1]:
            verb, *words = part.argv[part.argv.index("work") + 1 :]
            return verb, _command_line(verb, words), part.cwd or action.cwd
    return "", {}, action.cwd


def _command_line(verb: str, words: list[str]) -> dict[str, object]:
    """Return the arguments in a command's words, by the names that its tool has for them."""
    given: dict[str, object] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        option, equals, value = word.partition("=")
        name = option.removeprefix("--")
        if word == "--":
            operands += rest
        elif not word.startswith("--"):
            operands.append(word)
        elif equals:
            given[name] = value
        elif option in _VALUED:
            given[name] = next(rest, "")
        else:
            given[name] = True
    if verb in _OPERAND and operands:
        return given | {_OPERAND[verb]: operands[0]}
    return given | {"paths": operands}
