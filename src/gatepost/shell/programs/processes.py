"""Ending a process is routine where it is plainly one of the project's."""

import re

from gatepost.core.calls.effect import Hazard
from gatepost.core.hosts.names import HOST_NAMES
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.value import HOLE

# The agent and its gate are never ended unasked. A very short name counts only as a whole word.
_HOSTS = [name if len(name) > 3 else rf"\b{name}\b" for name in HOST_NAMES]
_GUARDIANS = re.compile("|".join(["gatepost", r"hook\.py", *_HOSTS]), re.IGNORECASE)
_DEVELOPMENT = Names("processes.development")
# too long to be the name of a service or a runtime
_PARTICULAR = re.compile(r"\w+(?:[ /-]+\w+){3,}")


def by_name(call: Call, arguments: Arguments) -> None:
    pattern = " ".join(arguments.texts)
    if "gatepost" in pattern.lower():
        call.danger(Hazard.SETTINGS)
    elif _is_broad(pattern) or arguments.has("-u", "-U", "-v"):
        _refuse_broad(call)


def by_number(call: Call, _: Arguments) -> None:
    texts = [it.text for it in call.args]
    if {"-1", "1", "0"} & set(texts[1:] or texts) or any("PPID" in it.source for it in call.args):
        call.danger(Hazard.SYSTEM)
    elif any(HOLE in it for it in texts) and _searched_broadly(call):
        _refuse_broad(call)


def _searched_broadly(call: Call) -> bool:
    """Whether the numbers may come from a wide search earlier in the call."""
    earlier = [it.argv for it in call.trace.parts if it.argv]
    searches = (" ".join(words) for name, *words in earlier if name in ("pgrep", "pidof", "grep"))
    patterns = [it for it in searches if "grep" not in it]
    return any(map(_is_broad, patterns)) if patterns else any(it[0] == "ps" for it in earlier)


def _is_broad(pattern: str) -> bool:
    return bool(
        _GUARDIANS.search(pattern)
        or not (_DEVELOPMENT.found_in(pattern) or _PARTICULAR.fullmatch(pattern))
    )


def _refuse_broad(call: Call) -> None:
    call.danger(Hazard.SYSTEM, f"`{call.words}`, which ends processes by a broad name")
