"""Where zsh reads the same words otherwise than bash does.

Hosts run commands in the user's shell, which on macOS is zsh, and a hook is not told which it is.
So a command that the two may read differently is followed once as each, and both readings count.
"""

import os
import re

from msgspec.structs import replace

from gatepost.shell.syntax.tree import Literal, ParameterExpansion, Piece
from gatepost.shell.value import HOLE, NOTHING, Value, derived

MODIFIERS = "modifiers"  # as the operator of an expansion

_MAY_DIFFER = re.compile(
    r"""
    \w=\( | \bset\ -A                  # an array
    | \$\w+(?::[a-zA-Z]|\[)            # a modifier or a subscript
    | \w\s?\(\) | \bfunction\s         # a function, which may end a pipeline
    | (?<!\|)\|&?\s*                   # a pipeline whose last stage may change the shell
      (?:\w+=|[{.]\s|(?:cd|pushd|popd|read|while|until|for|if|case|eval|source|set|unset|shift
                       |export|declare|typeset|local|readonly|printf|builtin|command)\b)
    """,
    re.VERBOSE,
)
_SUFFIX = re.compile(r"(?:\[(?P<index>[^\]]*)\])?(?P<modifiers>(?::(?:[htreaAPlucqQ]|g?s(?=\W)))*)")


def may_differ(command: str) -> bool:
    """Return whether a command has anything that zsh may read otherwise than bash."""
    return _MAY_DIFFER.search(command) is not None


def with_suffixes(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """Return a word's pieces, with the `[1]` of `$A[1]` and the `:h` of `$F:h` in their expansion."""
    found = list(pieces)
    for place, expansion in enumerate(pieces[:-1]):
        text = pieces[place + 1]
        if not isinstance(expansion, ParameterExpansion) or not isinstance(text, Literal):
            continue
        suffix = _SUFFIX.match(text.text)
        if expansion.braced or expansion.quoted != text.quoted or not suffix or not suffix[0]:
            continue
        found[place] = replace(
            expansion,
            index=suffix["index"] or "",
            operator=MODIFIERS,
            operand=(Literal(suffix["modifiers"], True),),
        )
        found[place + 1] = replace(text, text=text.text[suffix.end() :])
    return tuple(found)


def elements(values: list[Value], index: str) -> list[Value]:
    """Return what a subscript picks. Without one that is all, and arrays start at 1."""
    if not index:
        return values
    if len(values) < 2 or not index.isdigit():  # of a plain variable, it picks characters
        return [derived(values)]
    return values[int(index) - 1 : int(index)] or [NOTHING]


def modified(value: Value, modifiers: str, cwd: str) -> Value:
    """Return a value after modifiers such as `:h:t`."""
    for modifier in modifiers.split(":")[1:]:
        if not value.exact:
            return value.saying(HOLE)
        value = value.saying(_modified(value.text, modifier, cwd))
    return value


def _modified(text: str, modifier: str, cwd: str) -> str:
    match modifier:
        case "h":
            return os.path.dirname(text.rstrip("/") or "/") or "."
        case "t":
            return os.path.basename(text.rstrip("/"))
        case "r":
            return re.sub(r"\.[^./]*$", "", text)
        case "e":
            extension = re.search(r"\.([^./]*)$", text)
            return extension[1] if extension else ""
        case "l":
            return text.lower()
        case "u":
            return text.upper()
        case "a":
            return os.path.normpath(os.path.join(cwd or HOLE, text))
        case "A" | "P" if cwd:
            return os.path.realpath(os.path.join(cwd, text))
        case "q" | "Q":
            return text
        case _:
            return HOLE
