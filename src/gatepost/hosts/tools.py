"""Turns a host's tool call into an action and back, by the tools in that host's profile."""

import os
import re
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from gatepost.core.calls.action import Action, Tool
from gatepost.core.hosts.profile import Tools, ToolShape
from gatepost.hosts.payload import UnreadablePayload
from gatepost.hosts.values import Json

_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_FILE_URL = re.compile(r"file://[^/]*(/[^?#]*)")
_PATCH_HEADER = re.compile(
    r"^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)", re.MULTILINE
)
_NEEDS_PATH = (Tool.READ, Tool.WRITE, Tool.EDIT, Tool.NOTEBOOK, Tool.PATCH)


class ToolTable:
    """Translates the calls of one host's tools."""

    def __init__(self, tools: Tools) -> None:
        self.bookkeeping = tools.bookkeeping
        self.tools = tools.shapes

    def action(self, name: str, input: Json, cwd: str) -> Action:
        if name in self.bookkeeping:
            return Action(tool=Tool.BOOKKEEPING, name=name, cwd=cwd)
        if name.startswith("mcp__") and "__" in name[5:]:
            server, _, tool = name[5:].partition("__")
            return mcp(server, tool, input, cwd)
        action = _shaped(self.tools[name], name, input, cwd) if name in self.tools else None
        return action if action and _complete(action) else unknown(name, input, cwd)

    def rewritten(self, input: Json, before: Action, after: Action | None) -> Json | None:
        """The whole input of the call as Gatepost changed it, or None if it did not."""
        if after is None or after == before:
            return None
        if after.arguments != before.arguments:
            return msgspec.json.decode(after.arguments, type=Json)
        shape = self.tools[before.name]
        if after.command != before.command:
            return input | {shape.command: after.command}
        for key in shape.content:
            if isinstance(input.get(key), str):
                return input | {key: after.content}
        raise UnreadablePayload(f"it cannot rewrite a call of {before.name}")


def mcp(server: str, tool: str, input: Json, cwd: str) -> Action:
    return Action(tool=Tool.MCP, name=tool, cwd=cwd, server=server, arguments=_canonical(input))


def unknown(name: str, input: Json, cwd: str) -> Action:
    return Action(tool=Tool.UNKNOWN, name=name, cwd=cwd, arguments=_canonical(input))


def _canonical(input: Json) -> str:
    return msgspec.json.encode(input, order="sorted").decode()


def _shaped(shape: ToolShape, name: str, input: Json, cwd: str) -> Action:
    def one(*keys: str) -> str:
        return "\n".join(_strings(input, *keys))

    paths = tuple(reading for path in _strings(input, *shape.paths) for reading in readings(path))
    action = Action(
        tool=shape.tool,
        name=name,
        cwd=os.path.join(cwd, one(shape.cwd)) if one(shape.cwd) else cwd,
        command=one(shape.command) if isinstance(input.get(shape.command), str) else "",
        paths=paths or ((".",) if shape.tool is Tool.SEARCH else ()),
        glob=one(shape.glob),
        content=one(*shape.content),
        urls=(*_strings(input, shape.url), *_URL.findall(one(shape.urls_in))),
        helper=one(*shape.helper) or shape.default_helper,
    )
    return _with_patched_files(action) if shape.tool is Tool.PATCH else action


def _complete(action: Action) -> bool:
    if action.tool is Tool.SHELL:
        return bool(action.command)
    if action.tool is Tool.FETCH:
        return bool(action.urls or action.content)
    return action.tool not in _NEEDS_PATH or bool(action.paths or action.removed)


def _strings(input: Json, *keys: str) -> list[str]:
    found = []
    for key in keys:
        outer, _, inner = key.partition(".")
        value = input.get(outer) if key else None
        for item in value if isinstance(value, list) else [value]:
            text = item.get(inner) if isinstance(item, dict) else item
            if isinstance(text, str) and text:
                found.append(text)
    return found


def readings(written: str) -> list[str]:
    """Node drops `link/..` before it looks at the disk, and the kernel after, so both places have to pass."""
    url = _FILE_URL.match(written)
    path = unquote(url[1]) if url else written
    return list(dict.fromkeys((path, os.path.normpath(path)))) if "/.." in path else [path]


def _with_patched_files(action: Action) -> Action:
    written: list[str] = []
    removed: list[str] = []
    for verb, path in _PATCH_HEADER.findall(action.content):
        if verb == "Move to" and written:
            removed.append(written.pop())
        (removed if verb == "Delete File" else written).append(path.strip())
    return replace(action, paths=tuple(written), removed=tuple(removed))
