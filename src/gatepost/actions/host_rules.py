"""The rules that the user gave a host itself, in the form of ours."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, ValidationError, convert

from gatepost.core.files import Stamp, stamp
from gatepost.git import Git
from gatepost.hosts.install import jsontext

_MOST_BYTES = 1024 * 1024

Found = Iterator[tuple[str, str]]  # allow, ask or deny, and the rule
Reader = Callable[[str], Found]


class HostRules(NamedTuple):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class _ClaudeSettings(Struct):
    class Permissions(Struct, frozen=True):
        allow: tuple[str, ...] = ()
        ask: tuple[str, ...] = ()
        deny: tuple[str, ...] = ()

    permissions: Permissions = Permissions()


class _GeminiSettings(Struct):
    class Tools(Struct, frozen=True):
        allowed: tuple[str, ...] = ()
        exclude: tuple[str, ...] = ()

    tools: Tools = Tools()


class _PrefixRule(Struct):
    pattern: list[str | list[str]]
    decision: Literal["allow", "prompt", "forbidden"] = "allow"


def _claude(text: str) -> Found:
    given = convert(jsontext.loads(text), _ClaudeSettings).permissions
    for ruling, rules in (("allow", given.allow), ("ask", given.ask), ("deny", given.deny)):
        for rule in rules:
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

    rulings = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "prefix_rule":
            rule = convert(
                {it.arg: ast.literal_eval(it.value) for it in node.keywords}, _PrefixRule
            )
            for words in product(*([it] if isinstance(it, str) else it for it in rule.pattern)):
                yield rulings[rule.decision], " ".join([*words, "*"])


def _gemini(text: str) -> Found:
    tools = convert(jsontext.loads(text), _GeminiSettings).tools
    for ruling, rules in (("allow", tools.allowed), ("deny", tools.exclude)):
        for rule in rules:
            if command := re.fullmatch(r"(?:run_shell_command|ShellTool)\((.+)\)", rule):
                yield ruling, f"{command[1]} *"


def _opencode(text: str) -> Found:
    match jsontext.loads(text, trailing_commas=True):
        case {"permission": {"bash": dict(commands)}}:
            yield from ((ruling, pattern) for pattern, ruling in commands.items() if pattern != "*")


class _File(NamedTuple):
    path: Path
    reader: Reader
    own: bool = (
        True  # a repository's settings may come from a stranger, and then they allow nothing
    )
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
            return [
                _File(it, _codex, own)
                for folder, own in folders.items()
                for it in folder.glob("rules/*.rules")
            ]
        case "gemini":
            return [_File(home / ".gemini/settings.json", _gemini)]
        case "opencode":
            folder = Path(env.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
            return [_File(folder / name, _opencode) for name in ("opencode.json", "opencode.jsonc")]
        case _:
            return []


def _rules_in(file: _File) -> list[tuple[str, str]]:
    """A stranger's repository can hold anything under these names, such as a link to a device."""
    if not file.path.is_file() or file.path.stat().st_size > _MOST_BYTES:
        raise ValueError("It is no file, or too large")
    found = []
    size = 0
    for ruling, rule in file.reader(file.path.read_text("utf-8-sig")):
        found.append((ruling, rule))
        # A short Codex pattern can stand for any number of rules.
        if (size := size + len(rule.encode())) > _MOST_BYTES or "\0" in rule:
            raise ValueError("It has too many rules, or one that no command can match")
    return found


@lru_cache(maxsize=64)
def _read(file: _File, version: Stamp, env: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    try:
        found = _rules_in(file)
    except (
        OSError,
        ValueError,
        ValidationError,
        SyntaxError,
        TypeError,
        RecursionError,
        MemoryError,
    ):
        # The host reports the mistake. Here, such a file allows nothing and may hold any rule.
        return [("ask", "*")]
    own = file.own and not (file.local and _is_committed(file.path, dict(env)))
    # Allowing every command is how people switch a host's prompts off. It vouches for none.
    return [
        (ruling, rule) for ruling, rule in found if ruling != "allow" or (own and rule.strip("* "))
    ]


def _is_committed(path: Path, env: Mapping[str, str]) -> bool:
    return bool(Git(path.parent, env).attempt("ls-files", "--", path.name).stdout)


def host_rules(host: str, root: Path, env: Mapping[str, str], home: Path) -> HostRules:
    versions = ((file, stamp(file.path)) for file in _files(host, root, env, home))
    found = [
        it
        for file, version in versions
        if version
        for it in _read(file, version, tuple(env.items()))
    ]
    return HostRules(
        *(tuple(rule for it, rule in found if it == ruling) for ruling in ("allow", "ask", "deny"))
    )
