"""Changes a JSON text, comments allowed, and leaves every byte of what did not change where it was."""

import json
import re
from collections import deque
from typing import Any, NamedTuple

# A string or a comment that does not end is matched too, or the search would start over inside it.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(_STRING + r"|(?P<comment>//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[]}])", re.DOTALL)
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: str | None
    value: Any
    lead: int  # just after the bracket or the comma before it
    start: int
    value_start: int
    end: int
    trail: int  # the comma after it, or its end if it is the last


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(
        lambda token: re.sub(r"[^\n]", " ", token[0]) if token["comment"] else token[0], text
    )


def loads(text: str, *, trailing_commas: bool = False) -> Any:
    """OpenCode takes trailing commas. The hosts whose settings are changed here do not."""
    bare = _without_comments(text)
    if trailing_commas:
        bare = _STRING_OR_LAST_COMMA.sub(lambda token: " " if token[0] == "," else token[0], bare)
    return json.loads(bare)


def changed(text: str, value: Any) -> str:
    editor = _Editor(text)
    start = editor.skip(0)
    old, end = _decode(editor.bare, start)
    return text[:start] + editor.render(start, end, old, value, "") + text[end:]


def span(text: str, keys: tuple[str, ...]) -> slice | None:
    """Where the value under these keys is written."""
    editor = _Editor(text)
    found = slice(editor.skip(0), len(editor.bare.rstrip()))
    for key in keys:
        items = editor.items(found.start) if editor.bare.startswith("{", found.start) else []
        if not (item := {item.key: item for item in items}.get(key)):
            return None
        found = slice(item.value_start, item.end)
    return found


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.bare = _without_comments(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', self.bare, re.MULTILINE)
        self.step = indented[1] if indented else "  "

    def skip(self, position: int) -> int:
        space = _SPACE.match(self.bare, position)
        assert space
        return space.end()

    def render(self, start: int, end: int, old: Any, new: Any, indent: str) -> str:
        if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._fresh(new, indent)
        items = self.items(start)
        inner = indent + self.step
        kept, added = _pair(items, new)
        pieces = []
        comments = ""
        for index, item in enumerate(items):
            lead = self._after(comments, self.text[item.lead : item.start])
            comments = "" if index in kept else lead.rstrip()
            if index in kept:
                body = self.render(item.value_start, item.end, item.value, kept[index], inner)
                pieces.append(
                    lead
                    + self.text[item.start : item.value_start]
                    + body
                    + self.text[item.end : item.trail]
                )
        tail = self._after(comments, self.text[items[-1].end if items else start + 1 : end - 1])
        if added:
            # A comment after the last item stays beside that item.
            comments = tail.rstrip()
            tail = tail[len(comments) :] if items or comments else self.newline + indent
            for key, value in added:
                name = "" if key is None else f"{self._fresh(key, inner)}: "
                pieces.append(comments + self.newline + inner + name + self._fresh(value, inner))
                comments = ""
        return (
            self.text[start]
            + ",".join(pieces)
            + (tail if pieces or tail.strip() else "")
            + self.text[end - 1]
        )

    def _after(self, comments: str, text: str) -> str:
        """The comments of an item that has gone stay, and one that runs to the line's end must not swallow `text`."""
        swallows = "//" in comments.rpartition("\n")[2] and not text.lstrip(" \t").startswith(
            ("\r\n", "\n")
        )
        return comments + (self.newline if swallows else "") + text

    def _fresh(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self.step, ensure_ascii=False).replace(
            "\n", self.newline + indent
        )
        # half a surrogate pair has to stay escaped
        return text.encode(errors="backslashreplace").decode()

    def items(self, start: int) -> list[_Item]:
        items = []
        lead = start + 1
        while self.bare[first := self.skip(lead)] not in "]}":
            key = None
            at = first
            if self.bare[start] == "{":
                key, at = _decode(self.bare, first)
                at = self.skip(self.skip(at) + 1)
            value, end = _decode(self.bare, at)
            more = self.bare[self.skip(end)] == ","
            items.append(_Item(key, value, lead, first, at, end, self.skip(end) if more else end))
            lead = self.skip(end) + more
        return items


def _pair(items: list[_Item], new: Any) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """The new value of each item that stays, by its position, and what has to be added after them."""
    if isinstance(new, dict):
        # of two equal keys, the later one counts
        last = {item.key: index for index, item in enumerate(items)}
        staying = [(index, item) for index, item in enumerate(items) if item.key in new]
        kept = {
            index: new[item.key] if last[item.key] == index else item.value
            for index, item in staying
        }
        return kept, [(key, value) for key, value in new.items() if key not in last]
    kept = {}
    rest = deque(new)
    for index, item in enumerate(items):
        if rest and (item.value == rest[0] or len(items) - index <= len(rest)):
            kept[index] = rest.popleft()
    return kept, [(None, value) for value in rest]
