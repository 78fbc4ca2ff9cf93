"""What a yes covers beyond the very call: a subcommand of an unknown program, or another project.

A call needs a permit for each thing that stops it, and a lasting yes grants them all. So a later
call runs if earlier answers have granted each permit that it needs. A yes to `acme build -v`
grants `acme build` and `acme build -v`. That covers `acme build src`, and not `acme build --all`.

There is no permit for a danger. A call that has one is answered only as that very call.
"""

import os
import re

from msgspec import Struct

from gatepost.actions import pipeline
from gatepost.actions.call import AssessedCall
from gatepost.actions.decision import Stage
from gatepost.actions.rating import paths
from gatepost.actions.rating.assess import assess
from gatepost.actions.rating.workspace import Workspace
from gatepost.core.calls.effect import Effect, FileEffect, PathDetail, Rating, Unknown
from gatepost.core.calls.mode import Mode
from gatepost.core.digest import digest
from gatepost.core.text import listed
from gatepost.shell.disk import nearest_with, within
from gatepost.shell.knowledge.names import Names, words_in
from gatepost.shell.programs.network import is_loopback
from gatepost.system import secrets

_READING = Names("verbs.reading")
_CHANGING = Names("verbs.changing")
_GRAVE = Names("verbs.grave")
_LIVE_SYSTEMS = Names("tasks.live_systems")
_NAME = re.compile(r"[A-Za-z][\w:-]*|@[\w./@-]+")
_HOST = re.compile(r"://(?:[^/@]*@)?([^/:?]*)")
_NAMED_OPERANDS = 3  # a subcommand may be as deep as `acme site cache list`


class Permits(Struct, frozen=True):
    """The permits that a call needs."""

    keys: tuple[str, ...] = ()
    description: str = ""  # completes "A yes is remembered for ..."


def permits_for(call: AssessedCall) -> Permits:
    """Return the permits that would let a call run, or none if some reason to ask has no permit."""
    if call.questions or call.mode in (Mode.PLAN, Mode.MANUAL):
        return Permits()
    needed = []
    for rating, decision in pipeline.stops(call):
        if decision.stage not in (Stage.PERSON, Stage.DANGER):
            return Permits()
        permits = _for_project(call, rating) or _for_program(call, rating)
        if not permits:
            return Permits()
        needed.append(permits)
    # Even an answer that lasts for good holds only in the workspace where it was given.
    keys = {digest([call.workspace.root, key]) for permits in needed for key in permits.keys}
    descriptions = dict.fromkeys(permits.description for permits in needed)
    return Permits(tuple(sorted(keys)), listed(descriptions, len(descriptions)))


def _for_project(call: AssessedCall, rating: Rating) -> Permits | None:
    """Return the permit for an effect in another project, if a session there could have it."""
    effect = rating.effect
    if effect is None:
        return None
    project = _project_at(effect.path or effect.repository, call.workspace)
    if not project:
        return None
    there = assess(call.analysis, call.workspace.user.at(project))
    if not all(other.approved for other in there.ratings if other.effect == effect):
        return None
    return Permits((f"project {project}",), f"everyday work in {call.workspace.shown(project)}")


def _project_at(path: str, workspace: Workspace) -> str:
    """Return the other project that holds a path: a repository, or a folder beside this one."""
    if not path or not workspace.root or workspace.checkout_of(path):
        return ""
    project = nearest_with(path, ".git")
    if not project or within(workspace.home, project):
        parent = os.path.dirname(workspace.root)
        name, _, below = os.path.relpath(path, parent).partition("/")
        project = os.path.join(parent, name)
        if name.startswith(".") or not (below or os.path.isdir(project)):
            return ""
        if os.path.basename(project) in paths.patterns("personal_folders"):
            return ""
    if within(workspace.home, project) or paths.is_in("system", project, workspace.home):
        return ""
    return project


def _for_program(call: AssessedCall, rating: Rating) -> Permits | None:
    """Return the permits for an unknown program's subcommand, and for each of its options."""
    part = call.analysis.parts[rating.part]
    command = _unknown_command(rating.effect, part.argv)
    if not command or not part.exact or _looks_grave(command):
        return None
    program, *words = command
    settings = [f"{name}={value}" for name, value in part.assignments]
    if not all(_stays_in_workspace(word, part.cwd, call.workspace) for word in words + settings):
        return None
    if _looks_grave(tuple(settings)):
        return None
    operands = [word for word in words if not word.startswith("-")]
    subcommand = " ".join([program, *_subcommand(operands, part.cwd)])
    options = [_option_name(word) for word in words if word.startswith("-")]
    options += [name for name, _ in part.assignments]
    keys = [f"program {subcommand} {option}" for option in ("", *options)]
    return Permits(tuple(keys), f"`{subcommand}` with no new options")


def _unknown_command(effect: Effect | None, argv: tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(effect, Unknown):
        return effect.command
    if isinstance(effect, FileEffect) and effect.detail is PathDetail.PROGRAM:
        return argv
    return ()


def _looks_grave(command: tuple[str, ...]) -> bool:
    """Return whether a command is named for deleting, deploying or publishing, or names production."""
    for place, word in enumerate(command):
        is_file = place > 0 and re.fullmatch(r"[\w./-]*\.\w+", word)
        named = words_in(word if " " in word else os.path.basename(word))
        if _LIVE_SYSTEMS.among(named) or (_GRAVE.among(named) and not is_file):
            return True
    return False


def _stays_in_workspace(word: str, cwd: str, workspace: Workspace) -> bool:
    """Return whether a word names no secret, no other machine and no path outside the workspace."""
    if any(secrets.find(word)):
        return False
    if "://" in word:
        return all(is_loopback(host) for host in _HOST.findall(word))
    named = word.rpartition("=")[2].removeprefix("@")
    if not re.fullmatch(r"[^\s\0]+", named):
        return True
    path = os.path.realpath(os.path.join(cwd, named))
    if paths.is_secret(path, workspace.home, workspace.root):
        return False
    return bool(workspace.checkout_of(path)) or workspace.is_scratch(path)


def _subcommand(operands: list[str], cwd: str) -> list[str]:
    """Return the operands that name what is done: the first, and those up to a later verb."""
    names = []
    for operand in operands[:_NAMED_OPERANDS]:
        if not _NAME.fullmatch(operand):
            break
        names.append(operand)
    for place, name in enumerate(names):
        words = words_in(name)[:1]
        if _READING.among(words) or _CHANGING.among(words):
            return names[: place + 1]
    if names and os.path.isfile(os.path.join(cwd, names[0])):
        return []
    return names[:1]


def _option_name(word: str) -> str:
    """Return an option without the value in `--depth=2` or `-n5`."""
    return word.partition("=")[0].rstrip("0123456789")
