"""Seeing ahead what one of our own calls will ask the person, so that the host's dialog can carry the question.

A question that is missed or misread here costs only convenience: the operation files an ask of its own.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.core.action import Action
from gatepost.core.effect import Analysis, Kind
from gatepost.core.error import GatepostError
from gatepost.core.gate import SERVER, Question
from gatepost.work import drafts, plans, questions
from gatepost.work.depth import Depth
from gatepost.work.tasks import Tasks

_OPERAND = {"continue": "id", "plan": "text", "waive": "reason"}
_VALUED = ("--depth", "--file")


class _Arguments(Struct, frozen=True):
    id: str = ""
    depth: Depth | None = None
    paths: tuple[str, ...] = ()
    text: str = ""
    file: str = ""
    reason: str = ""
    staged: bool = False


def foresee(tasks: Tasks, action: Action, analysis: Analysis) -> Question | None:
    verb, given, cwd = _own_call(action, analysis)
    with suppress(GatepostError, msgspec.ValidationError):  # the operation will say what is wrong
        return _question(tasks, verb, msgspec.convert(given, _Arguments), Path(cwd))
    return None


def _question(tasks: Tasks, verb: str, given: _Arguments, cwd: Path) -> Question | None:
    if verb == "continue" and given.depth and given.depth.rank < (work := tasks.own(given.id)).depth.rank:
        return questions.lowering(work, given.depth)
    if verb == "plan":
        planned = plans.planned_for(tasks)
        text = plans.offered(planned, given.text, cwd / given.file if given.file else None)
        known = planned is not None and drafts.is_accepted(planned) and drafts.text_of(planned) == text
        if not known and not plans.awaits_review(tasks.here.policy, planned, text):
            return questions.plan(text, drafts.review_of(planned, text))
    if verb in ("adopt", "waive"):
        with tasks.settled(tasks.active()) as (place, work, now):
            if verb == "waive":
                tree = questions.waivable(place, work, now, staged=given.staged)
                return questions.waiver(place, work, now, tree, given.reason)
            paths = questions.adoptable(place, work, now, cwd, given.paths)
            return questions.adoption(place, work, now, paths) if paths else None
    return None


def _own_call(action: Action, analysis: Analysis) -> tuple[str, dict[str, object], str]:
    if action.server == SERVER and action.name.startswith("work_"):
        arguments = msgspec.json.decode(action.arguments or "{}", type=dict[str, object])
        return action.name.removeprefix("work_"), arguments, action.cwd
    for part in (analysis.parts[it.part] for it in analysis.of(Kind.GATEPOST)):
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
    return given | ({_OPERAND[verb]: operands[0]} if verb in _OPERAND and operands else {"paths": operands})
