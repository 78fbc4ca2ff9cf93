"""From a tool call to what it would do. Nothing is run."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Analysis, CommandPart, Unknown
from gatepost.core.text import headline
from gatepost.shell import limits, zsh
from gatepost.shell.call import Call, Trace
from gatepost.shell.knowledge import ProgramKnowledge
from gatepost.shell.limits import Unreadable
from gatepost.shell.repository import ignores_case
from gatepost.shell.sources import DISK, FileSource
from gatepost.shell.tools import follow_tool
from gatepost.shell.uses import Place, Unread
from gatepost.shell.value import ShellState, Value
from gatepost.shell.walk import Walker
from gatepost.system.places import Places


class Surroundings(Struct, frozen=True):
    """What a call is read against, beside the files."""

    # those that can be taken to be the same in the agent's shell
    variables: Mapping[str, tuple[Value, ...]]
    knowledge: ProgramKnowledge

    @classmethod
    def of(cls, places: Places, env: Mapping[str, str]) -> "Surroundings":
        known = {
            "HOME": str(places.home),
            "TMPDIR": env.get("TMPDIR") or "/tmp",
            "USER": env.get("USER") or places.home.name,
            "XDG_CONFIG_HOME": str(places.config.parent),
            "XDG_STATE_HOME": str(places.state.parent),
            "XDG_CACHE_HOME": str(places.cache.parent),
        }
        return cls(
            {name: (Value(text),) for name, text in known.items()},
            ProgramKnowledge(places.config / "programs"),
        )


# What can end a walk early.
_STOPS = (Unreadable, RecursionError, OSError, UnicodeError)


def analyse(action: Action, surroundings: Surroundings, downloads: Sequence[str] = ()) -> Analysis:
    """Return what a tool call would do to the disk and beyond.

    `downloads` are the files and folders that earlier calls filled from the network.
    """
    cwd = os.path.normpath(action.cwd) if os.path.isabs(action.cwd) else ""
    state = ShellState(cwd, surroundings.variables, exported=frozenset(surroundings.variables))
    trace = _follow(action, state, surroundings, downloads)
    if zsh.may_differ(action.command[: limits.SYNTAX_BYTES]):
        _add_new(trace, _follow(action, replace(state, zsh=True), surroundings, downloads))
    return Analysis(
        tuple(trace.parts) or (CommandPart((), state.cwd, ""),),
        tuple(trace.effects),
        tuple(path for path, content in trace.disk.written.items() if content.downloaded),
        tuple(sorted(trace.disk.downloads_used)),
        trace.detaches,
    )


def _follow(
    action: Action, state: ShellState, surroundings: Surroundings, downloads: Sequence[str]
) -> Trace:
    trace = Trace(surroundings.knowledge, DISK, downloads)
    if ignores_case(state.cwd):
        trace.disk.spelt_rightly = state.cwd
    walker = Walker(trace)
    try:
        if action.tool in (Tool.SHELL, Tool.MCP):
            surroundings.knowledge.refresh()
        if action.tool is Tool.SHELL:
            walker.follow(action.command, state)
        else:
            follow_tool(action, Call(walker, state, action.name))
    except _STOPS as error:
        _record_stop(trace, error, action.command, state.cwd)
    return trace


def _add_new(trace: Trace, other: Trace) -> None:
    """Add to a trace the effects that only another reading of the call has, with their commands."""
    known = {replace(effect, part=0) for effect in trace.effects}
    places: dict[int, int] = {}
    for effect in other.effects:
        if replace(effect, part=0) in known:
            continue
        if effect.part not in places:
            places[effect.part] = len(trace.parts)
            trace.parts.append(replace(other.parts[effect.part], parent=None))
        trace.effects.append(replace(effect, part=places[effect.part]))


def commands_run_by(command: str, source: FileSource, cwd: str) -> list[CommandPart]:
    """Return the commands that a command finally runs, through wrappers, scripts and tasks.

    For `npm test`, whose script is `make unit`, whose recipe is `uv run pytest -q`, that is the
    one command `pytest -q`. A command that cannot be followed further is returned as it stands.
    With `CommitFiles` as the source, `cwd` is `commit_files.ROOT`.
    """
    parts = walk_command(command, source, ProgramKnowledge(None), Place(cwd)).parts
    parents = {part.parent for part in parts}
    last = {
        (part.argv, part.cwd): part
        for index, part in enumerate(parts)
        if index not in parents and (part.argv or not part.exact)
    }
    return list(last.values())


def walk_command(text: str, source: FileSource, knowledge: ProgramKnowledge, place: Place) -> Trace:
    """Follow shell text that starts with no known variable, and return all that was recorded."""
    trace = Trace(knowledge, source)
    try:
        Walker(trace).follow(text, ShellState(place.cwd, script=place.script))
    except _STOPS as error:
        _record_stop(trace, error, text, place.cwd)
        trace.uses.append(Unread(text, place))
    return trace


def _record_stop(trace: Trace, error: Exception, command: str, cwd: str) -> None:
    description = str(error)
    if isinstance(error, RecursionError):
        description = "a command that is nested this deeply"
    trace.effects.append(Unknown(part=len(trace.parts), description=description))
    trace.parts.append(CommandPart((), cwd, headline(command, 200), exact=False))
