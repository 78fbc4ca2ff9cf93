"""`gatepost explain`: the action gate's decision on a command that is not run."""

import shlex
from functools import partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from gatepost.actions import pipeline
from gatepost.actions.analyser import Analyser
from gatepost.actions.call import AssessedCall
from gatepost.actions.decision import Decision, Stage
from gatepost.actions.rule_files import with_rule_file
from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App
from gatepost.app.policy import policy_layers
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.flat_effect import FlatEffect, flatten
from gatepost.core.calls.mode import Mode
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import printable
from gatepost.operations import Changes, Who, operation
from gatepost.system import secrets


class ExplainedPart(Struct, frozen=True):
    """One simple command of a line, with its own decision and effects."""

    text: str
    inside: int | None  # the part that runs this one
    decision: Decision
    effects: tuple[FlatEffect, ...]


class Explanation(Struct, frozen=True):
    """The decision on a whole command line, and on each of its parts."""

    command: str
    ruling: Ruling
    stage: Stage
    rule: str
    reason: str
    instead: str
    mode: Mode
    enforcement: Enforcement
    judge: bool  # a judge would be consulted before the person
    parts: tuple[ExplainedPart, ...]


@operation("explain", Who.ANYONE, Changes.NOTHING)
def explain(
    app: App,
    command: Annotated[
        tuple[str, ...], "A shell command. Quote it if it has shell syntax, such as a pipe."
    ],
    *,
    mode: Annotated[Mode | None, "Decide as in this mode."] = None,
) -> Explanation:
    """Give the action gate's answer for a shell command, and why. Nothing is run."""
    line = command[0] if len(command) == 1 else shlex.join(command)
    if not line.strip():
        raise GatepostError(
            "usage", "There is no command to explain.", "gatepost explain 'git push'", Exit.USAGE
        )
    analyser = Analyser(app.places, app.env)
    cwd = str(app.cwd)
    action = Action(tool=Tool.SHELL, name="shell", cwd=cwd, command=line)
    mode = mode or app.policy.actions.mode
    call = analyser.call(
        action, analyser.analyse(action), analyser.workspace(cwd, cwd), app.policy, mode
    )
    decision = with_rule_file(pipeline.decide(call), partial(policy_layers, app), lambda _: "")
    return Explanation(
        secrets.redact(line),
        decision.ruling,
        decision.stage,
        decision.rule,
        secrets.redact(decision.reason),
        decision.instead,
        mode,
        Switches(app.places).enforcement,
        decision.stage is Stage.PERSON and app.policy.binding("judge") is not None,
        _parts(call),
    )


def _shown(effect: FlatEffect) -> FlatEffect:
    detail = printable(secrets.redact(effect.detail))
    return replace(
        effect, path=printable(effect.path), repository=printable(effect.repository), detail=detail
    )


def _parts(call: AssessedCall) -> tuple[ExplainedPart, ...]:
    effects: dict[int, list[FlatEffect]] = {}
    for effect in call.analysis.effects:
        effects.setdefault(effect.part, []).append(_shown(flatten(effect)))
    decisions = pipeline.decide_parts(call)
    return tuple(
        ExplainedPart(
            printable(secrets.redact(part.text)),
            part.parent,
            decisions[index],
            tuple(effects.get(index, ())),
        )
        for index, part in enumerate(call.analysis.parts)
    )
