"""The rules that the user gave a host itself, in the form of ours."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gatepost.core.files import stamp
from gatepost.git import Git

Found = Iterator[tuple[str, str]]  # allow, ask or deny, and the rule
Reader = Callable[[str], Found]


class HostRules(NamedTuple):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


def _json(text: str) -> Any:
    return json.loads(re.sub(r"^\s*//.*$", "", text, flags=re.MULTILINE))


def _claude(text: str) -> Found:
    permissions = _json(text).get("permissions", {})
    for ruling in ("allow", "ask", "deny"):
        for rule in permissions.get(ruling, ()):
            if command := re.fullmatch(r"Bash\((.+)\)", rule, re.DOTALL):
                yield ruling, re.sub(r":\*$", " *", command[1])
            elif rule == "Bash":
                yield ruling, "*"
            elif tool := re.fullmatch(r"mcp__(.+?)(?:__(.+))?", rule):
                yield ruling, f"mcp({tool[1]}/{tool[2] or '*'})"
            elif domain := re.fullmatch(r"WebFetch\(domain:(.+)\)", rule):
                yield ruling, f"fetch({domain[1]})"


def _codex(text: str) -> Found:
    import ast
    from itertools import product

    rulings = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "prefix_rule":
            given = {it.arg: ast.literal_eval(it.value) for it in node.keywords}
            for words in product(*([it] if isinstance(it, str) else it for it in given["pattern"])):
                yield rulings[given.get("decision", "allow")], " ".join([*words, "*"])


def _gemini(text: str) -> Found:
    tools = _json(text).get("tools", {})
    for ruling, key in (("allow", "allowed"), ("deny", "exclude")):
        for rule in tools.get(key, ()):
            if command := re.fullmatch(r"(?:run_shell_command|ShellTool)\((.+)\)", rule):
                yield ruling, f"{command[1]} *"


def _opencode(text: str) -> Found:
    match _json(text):
        case {"permission": {"bash": dict(commands)}}:
            yield from ((ruling, pattern) for pattern, ruling in commands.items() if pattern != "*")


class _File(NamedTuple):
    path: Path
    reader: Reader
    own: bool = True  # a repository's settings may come from a stranger, and then they allow nothing
    local: bool = False  # it is in the repository, and the user's own unless it has been committed


def _files(host: str, root: Path, env: Mapping[str, str], home: Path) -> list[_File]:
    match host:
        case "claude":
            user = Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")
            project = Path(env.get("CLAUDE_PROJECT_DIR") or root) / ".claude"
            return [
                _File(user / "settings.json", _claude),
                _File(project / "settings.local.json", _claude, local=True),
                _File(project / "settings.json", _claude, own=False),
            ]
        case "codex":
            folders = {root / ".codex": False, Path(env.get("CODEX_HOME") or home / ".codex"): True}
            return [_File(it, _codex, own) for folder, own in folders.items() for it in folder.glob("rules/*.rules")]
        case "gemini":
            return [_File(home / ".gemini/settings.json", _gemini)]
        case "opencode":
            folder = Path(env.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
            return [_File(folder / name, _opencode) for name in ("opencode.json", "opencode.jsonc")]
        case _:
            return []


@lru_cache(maxsize=64)
def _read(file: _File, version: object, env: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    try:
        found = list(file.reader(file.path.read_text("utf-8-sig")))
    except (OSError, ValueError, SyntaxError, TypeError, AttributeError, KeyError):
        # The host reports the mistake. Here, such a file allows nothing and may hold any rule.
        return [("ask", "*")]
    own = file.own and not (file.local and _is_committed(file.path, dict(env)))
    # Allowing every command is how people switch a host's prompts off. It vouches for none.
    return [(ruling, rule) for ruling, rule in found if ruling != "allow" or (own and rule.strip("* "))]


def _is_committed(path: Path, env: Mapping[str, str]) -> bool:
    return bool(Git(path.parent, env).attempt("ls-files", "--", path.name).stdout)


def host_rules(host: str, root: Path, env: Mapping[str, str], home: Path) -> HostRules:
    versions = ((file, stamp(file.path)) for file in _files(host, root, env, home))
    found = [it for file, version in versions if version for it in _read(file, version, tuple(env.items()))]
    return HostRules(*(tuple(rule for it, rule in found if it == ruling) for ruling in ("allow", "ask", "deny")))
