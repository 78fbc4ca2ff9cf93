"""From a tool call to what it would do. Nothing is run."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Analysis, CommandPart, Unknown
from gatepost.core.text import headline
from gatepost.shell.call import Call, Trace
from gatepost.shell.knowledge import ProgramKnowledge
from gatepost.shell.limits import Unreadable
from gatepost.shell.tools import follow_tool
from gatepost.shell.value import ShellState, Value
from gatepost.shell.walk import Walker
from gatepost.system.places import Places


class Surroundings(Struct, frozen=True):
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


def analyse(action: Action, surroundings: Surroundings, downloads: Sequence[str] = ()) -> Analysis:
    """`downloads` are the files and folders that earlier calls filled from the network."""
    trace = Trace(surroundings.knowledge, downloads)
    walker = Walker(trace)
    cwd = os.path.normpath(action.cwd) if os.path.isabs(action.cwd) else ""
    state = ShellState(cwd, surroundings.variables, exported=frozenset(surroundings.variables))
    try:
        if action.tool is Tool.SHELL:
            surroundings.knowledge.refresh()
            walker.follow(action.command, state)
        else:
            follow_tool(action, Call(walker, state, action.name))
    except (Unreadable, RecursionError, OSError, UnicodeError) as error:
        detail = (
            "a command that is nested this deeply"
            if isinstance(error, RecursionError)
            else str(error)
        )
        trace.effects.append(Unknown(part=len(trace.parts), description=detail))
        trace.parts.append(CommandPart((), state.cwd, headline(action.command, 200), exact=False))
    return Analysis(
        tuple(trace.parts) or (CommandPart((), state.cwd, ""),),
        tuple(trace.effects),
        tuple(path for path, content in trace.disk.written.items() if content.downloaded),
        tuple(sorted(trace.disk.downloads_used)),
    )
