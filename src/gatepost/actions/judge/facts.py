"""What the judge is told of a call: all of it but its secrets and the agent's comments."""

import shlex
from collections.abc import Iterator, Sequence

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from gatepost.actions.judge.question import Facts
from gatepost.core.calls.effect import Effect
from gatepost.core.calls.flat_effect import flatten
from gatepost.core.calls.gate import UndecidedCall
from gatepost.core.text import printable
from gatepost.system.secrets import redact

# Inside these, the parser and bash can disagree about where a comment ends, or whether it is one.
_UNCERTAIN = ("substitution", "expansion", "string", "heredoc", "test_command", "subscript")


def facts_of(case: UndecidedCall, secrets: Sequence[str]) -> Facts:
    action = case.action
    analysis = case.analysis
    facts = {
        "tool": f"{action.server}/{action.name}" if action.server else action.tool.value,
        "directory": action.cwd,
        "command": without_comments(action.command),
        "before_gatepost_rewrote_it": without_comments(case.original.command)
        if case.original
        else "",
        "name": "" if action.command or action.server else action.name,
        "paths": action.paths,
        "removed": action.removed,
        "urls": action.urls,
        "arguments": action.arguments,
        "content": action.content,
        "parts": [shlex.join(part.argv) for part in analysis.parts if part.argv],
        "effects": list(dict.fromkeys(map(_effect, analysis.effects))),
        "findings": list(
            dict.fromkeys(rating.reason for rating in case.assessment.ratings if rating.reason)
        ),
    }

    def clean(text: str) -> str:
        return redact(printable(text), secrets)

    return {
        name: clean(value) if isinstance(value, str) else list(map(clean, value))
        for name, value in facts.items()
        if value
    }


def _effect(effect: Effect) -> str:
    flat = flatten(effect)
    under = "everything under" if flat.recursive else ""
    return " ".join(filter(None, (f"{flat.kind.value}:", under, flat.path, flat.detail)))


def without_comments(command: str) -> str:
    """Return a command without its comments, which is where an agent would argue for it.

    In doubt a comment stays, since hiding text that runs would be worse.
    """
    if "#" not in command:
        return command
    source = bytearray(printable(command).encode())
    root = Parser(Language(tree_sitter_bash.language())).parse(bytes(source)).root_node
    if root.has_error or any(mark in command for mark in ("((", "$$", "$[")):
        return command
    for start, end in sorted(_comments(root), reverse=True):
        before = source[max(0, start - 2) : start]
        if not before or (before[-1:] in b" \t\n" and not before.startswith(b"\\")):
            del source[start:end]
    return source.decode()


def _comments(root: Node) -> Iterator[tuple[int, int]]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "comment":
            yield node.start_byte, node.end_byte
        elif not any(word in node.type for word in _UNCERTAIN):
            pending += node.children
