"""Tasks, scripts and migrations, as far as their names and arguments tell what they do."""

import os
import re
from collections.abc import Iterable

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.value import HOLE

_REHEARSAL = Names("tasks.rehearsal")
_BUILD = Names("tasks.build")
_ALSO_OF_BUILDS = Names("tasks.also_of_builds")
_HAZARDS = {
    it: Names(f"tasks.{it}")
    for it in (Hazard.DEPLOY, Hazard.PUBLISH, Hazard.DESTROY, Hazard.DATABASE)
}
_SCHEMA = Names("tasks.schema")
_UNDOING = Names("tasks.undoing")
_MIGRATION = Names("tasks.migration")
_LIVE_SYSTEMS = Names("tasks.live_systems")
_SETTINGS = Names("tasks.settings")
_PRODUCTION = re.compile(r"(?:[\w-]+=|--)?prod(?:uction)?")
_DATABASE_HOST = re.compile(r"://(?:[^/@]*@)?([\w-]+(?:\.[\w-]+)+)")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def run_named(call: Call, names: Iterable[str]) -> None:
    """Runs the project's own task or script. Its name is the only sign of what cannot be looked into."""
    # A task runner would take these options for itself, and run the task all the same.
    runner = "one-task" in call.program.styles or call.program.name == "make"
    if runner or not any(it.text in ("--help", "--dry-run") for it in call.args):
        _judge_names(call, list(names))
    call.here(EffectKind.RUN)


def _judge_names(call: Call, names: list[str]) -> None:
    if names[1:] and "migrat" in names[0] and {"down", "undo", "force"} & set(names[1:]):
        call.danger(Hazard.DATABASE)
    harmless = False
    for name in (it for it in names if not it.startswith("-") and " " not in os.path.basename(it)):
        words = {it.lower() for it in _WORDS.findall(os.path.basename(name)[:200])}
        rehearses = _REHEARSAL.among(words)
        builds = _BUILD.among(words)
        harmless = harmless or rehearses or builds
        if name.startswith(HOLE):
            call.unknown(f"`{call.words}`, whose task is known only when it runs")
        elif "deploy" in words or not rehearses:
            _judge_words(call, {it for it in words if not (builds and it in _ALSO_OF_BUILDS)})
    if not harmless and any(_PRODUCTION.fullmatch(it.text) for it in call.args):
        call.danger(Hazard.DEPLOY, f"`{call.words}`, which names production", guessed=True)


def _judge_words(call: Call, words: set[str]) -> None:
    undoes = Hazard.DATABASE if _SCHEMA.among(words) and _UNDOING.among(words) else None
    if hazard := next((hazard for hazard, names in _HAZARDS.items() if names.among(words)), undoes):
        call.danger(hazard, f"`{call.words}`, to judge by its name", guessed=True)
    elif _MIGRATION.among(words):
        migrate(call)


def migrate(call: Call) -> None:
    if any(it.text == "VERSION=0" for it in call.args):
        call.danger(Hazard.DATABASE)
    if aims_at_live_system(call):
        call.danger(
            Hazard.DATABASE, f"`{call.words}`, which is aimed at a database that others use"
        )
    call.here(EffectKind.RUN)


def aims_at_live_system(call: Call) -> bool:
    assigned = (
        it.text
        for name, values in call.state.variables.items()
        if _SETTINGS.found_in(name)
        for it in values
    )
    text = " ".join(
        [*(it.text[:500] for it in call.args if not it.text.startswith("/")), *assigned]
    )
    hosts = (it for it in _DATABASE_HOST.findall(text) if not it.startswith(("127.", "0.0.")))
    named = _LIVE_SYSTEMS.among(re.findall("[a-z]+", text.lower()))
    return bool(named or any(hosts) or re.search(r"\$\{?PROD", call.described.text))
