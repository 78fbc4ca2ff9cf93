"""Seeing ahead what one of our own calls will ask the person, so that the host's dialog can carry the question.

A question that is missed or misread here costs only convenience: the operation files an ask of its own.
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
    if (
        verb == "continue"
        and given.depth
        and given.depth.rank < (work := actor.own(given.id)).depth.rank
    ):
        return approvals.lowering(work, given.depth)
    if verb == "plan":
        planned = actor.own(given.work) if given.work else plans.planned_for(actor)
        text = plans.offered(planned, given.text, plans.file_at(cwd, given.file))
        known = (
            planned is not None and drafts.is_accepted(planned) and drafts.text_of(planned) == text
        )
        if not known and not plans.awaits_review(actor.here.policy, planned, text):
            return plans.question(text, drafts.review_of(planned, text))
    if verb in ("adopt", "waive"):
        with actor.settled(actor.active()) as (checkout, work, now):
            if verb == "waive":
                tree = approvals.waivable(checkout, work, now, staged=given.staged)
                return approvals.waiver(checkout, work, now, tree, given.reason)
            paths = approvals.adoptable(checkout, work, now, cwd, given.paths)
            return approvals.adoption(checkout, work, now, paths) if paths else None
    return None


def _own_call(action: Action, analysis: Analysis) -> tuple[str, dict[str, object], str]:
    if action.server == SERVER and action.name.startswith("work_"):
        arguments = msgspec.json.decode(action.arguments or "{}", type=dict[str, object])
        return action.name.removeprefix("work_"), arguments, action.cwd
    for part in (analysis.parts[effect.part] for effect in analysis.of(EffectKind.GATEPOST)):
        if part.exact and "work" in part.argv[:-1]:
            verb, *words = part.argv[part.argv.index("work") + 1 :]
            return verb, _command_line(verb, words), part.cwd or action.cwd
    return "", {}, action.cwd


def _command_line(verb: str, words: list[str]) -> dict[str, object]:
    given: dict[str, object] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            given[name[2:]] = value if equals else next(rest, "") if name in _VALUED else True
        else:
            operands.append(word)
    return given | (
        {_OPERAND[verb]: operands[0]} if verb in _OPERAND and operands else {"paths": operands}
    )
