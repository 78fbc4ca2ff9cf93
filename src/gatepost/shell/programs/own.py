"""Gatepost's own commands, and the ways in which an agent could put an end to it."""

import re

from gatepost.core.effect import Hazard, Kind
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.programs.network import request
from gatepost.shell.value import HOLE, UNKNOWN, Value

# Whatever is not named here is for an operator.
READING = {"status", "explain", "verdicts", "audit", "doctor", "asks", "count", "key"}
READING |= {"goal list", "goal show", "work status", "daemon status", "web search", "web fetch"}
READING |= {"context", "context show", "memory", "skills", "skills show"}
READING |= {"staffing", "peer"}
READING |= {"board", "diff", "inbox", "nodes", "output", "plans", "trends"}
ACTING = {"remember", "mode", "ask", "undo", "demo", "check", "land", "run", "mcp", "goal add", "daemon stop"}
ACTING |= {"work open", "work continue", "work plan", "work adopt", "work verify", "work note"}
ACTING |= {"work pause", "work resume", "work complete", "work abandon", "work enter-plan", "work waive"}
ACTING |= {"delegate", "yield", "peer send"}
ACTING |= {"helper", "helper report", "helper ask", "helper progress", "helper answer", "helper accept", "helper stop"}
_SEARCHES = (("pgrep",), ("pidof",), ("grep",))
_GUARDIANS = re.compile(r"gatepost|hook\.py|claude|codex|gemini|opencode|\bpi\b", re.IGNORECASE)
_DEVELOPMENT = re.compile(
    r"vite|next|nuxt|webpack|nodemon|ts-node|tsx|jest|pytest|playwright|storybook|uvicorn|gunicorn|runserver|flask"
    r"|http[.-]server|celery|puma|rails|jekyll|hugo|esbuild|expo|metro|streamlit|chromedriver|gradle|port-forward"
    r"|\.(?:py|[cm]?[jt]s|rb)\b|\b(?:dev|serve|server|watch)\b|(?:npm|go|cargo) \w+|target/debug"
)


def agents_may_run(words: list[str]) -> str:
    """The command that these words call, if agents may run it."""
    groups = {it.split()[0] for it in READING | ACTING if " " in it} | {"asks", "plans", "key", "memory", "nodes"}
    name = " ".join(words[:2] if words[1:] and words[0] in groups else words[:1])
    return name if name in READING | ACTING or (name in groups and not words[1:]) else ""


def gatepost(call: Call, arguments: Arguments) -> Value:
    if not arguments.operands or (call.args[-1].text in ("--help", "-h") and arguments.dashes is None):
        return UNKNOWN
    name = agents_may_run(arguments.texts)
    if not name or (name in ("doctor", "mcp") and arguments.has("--repair", "--operator")):
        call.danger(Hazard.OPERATOR)
    elif name in ACTING:
        call.emit(Kind.GATEPOST, detail=name)
    for url in arguments.operands[2:] if name == "web fetch" else ():
        request(call, url)
    return UNKNOWN


def removes_gatepost(words: list[Value]) -> bool:
    texts = [it.text for it in words[:8]]
    return "uninstall" in texts[:2] and "gatepost" in texts


def kill(call: Call, arguments: Arguments) -> None:
    texts = [it.text for it in call.args]
    if call.name != "kill":
        pattern = " ".join(arguments.texts)
        if "gatepost" in pattern.lower():
            call.danger(Hazard.SETTINGS)
        elif _is_broad(pattern) or arguments.has("-u", "-U", "-v"):
            call.danger(Hazard.SYSTEM, f"`{call.words}`, which ends processes by a broad name")
    elif {"-1", "1", "0"} & set(texts[1:] or texts) or any("PPID" in it.source for it in call.args):
        call.danger(Hazard.SYSTEM)
    elif any(HOLE in it for it in texts):
        searches = (" ".join(it.argv[1:]) for it in call.trace.parts if it.argv[:1] in _SEARCHES)
        patterns = [it for it in searches if "grep" not in it]
        if any(map(_is_broad, patterns)) or (not patterns and any(it.argv[:1] == ("ps",) for it in call.trace.parts)):
            call.danger(Hazard.SYSTEM, f"`{call.words}`, which ends processes by a broad name")


def _is_broad(pattern: str) -> bool:
    return bool(_GUARDIANS.search(pattern) or not _DEVELOPMENT.search(pattern))
