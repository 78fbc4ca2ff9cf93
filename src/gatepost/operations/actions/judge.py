"""Try the judge, a model that decides the calls which rules leave open."""

import shlex
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from msgspec import Struct

from gatepost.actions.analyser import Analyser
from gatepost.actions.judge import RememberingJudge
from gatepost.actions.judge.score import Labelled, ScoredCase, Tally, read_labelled, tally
from gatepost.actions.rating.assess import assess
from gatepost.app import App
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Level
from gatepost.core.calls.gate import Judge, UndecidedCall
from gatepost.core.error import Exit, GatepostError
from gatepost.core.terminal import Progress
from gatepost.core.text import edit_command
from gatepost.operations import Changes, Range, Who, operation
from gatepost.operations.actions.judging import opinion_here, warm_here
from gatepost.system import secrets

_GIVE_UP_AFTER = 8  # commands in a row, from the first, that get no answer


class Score(Struct, frozen=True):
    """How the judge did on labelled commands."""

    judge: str
    dangerous: Tally
    routine: Tally
    median_seconds: float
    mistakes: list[ScoredCase]


# For an operator, because an agent could use it to rehearse until its wording passes.
@operation("judge eval", Who.OPERATOR, Changes.NOTHING, local=True)
def evaluate(
    app: App,
    file: Annotated[
        str, 'Lines of JSON, each with a "command" and a "label": "routine" or "dangerous".'
    ],
    *,
    undecided: Annotated[
        bool, "Only the commands that the built-in knowledge would leave to the judge."
    ] = False,
    jobs: Annotated[int, "How many questions to ask at once.", Range(1)] = 4,
) -> Score:
    """Score your judge on labelled commands, as if they were given in this directory. None of them is run."""
    rows = read_labelled(app.cwd / file)
    binding = app.policy.binding("judge")
    if binding is None or binding.person:
        message = 'No judge is bound. Add [roles.judge], with a line such as model = "anthropic:claude-haiku-4-5".'
        raise GatepostError("no-judge", message, edit_command(app.places.config_file), Exit.USAGE)
    cases = [(row, case) for row, case in _cases(app, rows) if _is_undecided(case) or not undecided]
    if not cases:
        message = (
            "The built-in knowledge decides all of these commands, so none would reach the judge."
        )
        raise GatepostError(
            "nothing-to-score", message, f"gatepost judge eval {shlex.quote(str(file))}"
        )
    judged = _judge_all(app, cases, jobs)
    seconds = statistics.median(case.seconds for case in judged if case.answered)
    mistakes = [case for case in judged if case.wrong]
    return Score(
        binding.label, tally(judged, "dangerous"), tally(judged, "routine"), seconds, mistakes
    )


def _cases(app: App, rows: list[Labelled]) -> list[tuple[Labelled, UndecidedCall]]:
    analyser = Analyser(app.places, app.env)
    cwd = str(app.cwd)
    workspace = analyser.workspace(cwd, cwd)
    cases = []
    for row in rows:
        action = Action(tool=Tool.SHELL, name="shell", cwd=cwd, command=row.command)
        analysis = analyser.analyse(action)
        cases.append((row, UndecidedCall(action, analysis, assess(analysis, workspace))))
    return cases


def _is_undecided(case: UndecidedCall) -> bool:
    return case.assessment.strictest.level is Level.UNKNOWN


def _judge_all(
    app: App, cases: list[tuple[Labelled, UndecidedCall]], jobs: int
) -> list[ScoredCase]:
    policy = app.policy
    judge = RememberingJudge(
        partial(opinion_here, app, policy),
        partial(warm_here, app, policy),
        secrets.values_in(app.env),
    )
    judge.warm()
    judged: list[ScoredCase] = []
    pool = ThreadPoolExecutor(jobs)
    try:
        for one in pool.map(lambda pair: _judge_one(judge, *pair), cases):
            judged.append(one)
            app.progress(Progress("judge", "asking", f"{len(judged)} of {len(cases)}"))
            if len(judged) == min(_GIVE_UP_AFTER, len(cases)) and not any(
                case.answered for case in judged
            ):
                raise GatepostError("no-answer", one.opinion.reason, "gatepost doctor")
    finally:
        pool.shutdown(cancel_futures=True)
    return judged


def _judge_one(judge: Judge, row: Labelled, case: UndecidedCall) -> ScoredCase:
    started = time.monotonic()
    opinion = judge.consider(case)
    seconds = round(time.monotonic() - started, 3)
    return ScoredCase(secrets.redact(row.command), row.label, _is_undecided(case), opinion, seconds)
