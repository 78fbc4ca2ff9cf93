"""Changes a JSON text, comments allowed, and leaves every byte of what did not change where it was."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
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


def _blank(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda it: it[0] if it[0][0] == '"' else re.sub(r"[^\n]", " ", it[0]), text)


def loads(text: str) -> Any:
    return json.loads(_blank(text))


def changed(text: str, value: Any) -> str:
    editor = _Editor(text)
    start = editor.skip(0)
    old, end = _decode(editor.blank, start)
    return text[:start] + editor.render(start, end, old, value, "") + text[end:]


class _Editor:
    def __init__(self, text: str) -> None:
        self.text, self.blank = text, _blank(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', self.blank, re.MULTILINE)
        self.step = indented[1] if indented else "  "

    def skip(self, position: int) -> int:
        space = _SPACE.match(self.blank, position)
        assert space
        return space.end()

    def render(self, start: int, end: int, old: Any, new: Any, indent: str) -> str:
        if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._fresh(new, indent)
        items, inner = self._items(start), indent + self.step
        kept, added = _pair(items, new)
        pieces, comments = [], ""
        for index, item in enumerate(items):
            lead = comments + self.text[item.lead : item.start]
            comments = "" if index in kept else lead.rstrip()
            if index in kept:
                body = self.render(item.value_start, item.end, item.value, kept[index], inner)
                pieces.append(lead + self.text[item.start : item.value_start] + body + self.text[item.end : item.trail])
        tail = comments + self.text[items[-1].end if items else start + 1 : end - 1]
        if added:
            # A comment after the last item stays beside that item.
            comments, tail = tail.rstrip(), tail[len(tail.rstrip()) :] if items else self.newline + indent
            for key, value in added:
                name = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
                pieces.append(comments + self.newline + inner + name + self._fresh(value, inner))
                comments = ""
        return self.text[start] + ",".join(pieces) + (tail if pieces or tail.strip() else "") + self.text[end - 1]

    def _fresh(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.newline + indent)

    def _items(self, start: int) -> list[_Item]:
        items, lead = [], start + 1
        while self.blank[first := self.skip(lead)] not in "]}":
            key, at = None, first
            if self.blank[start] == "{":
                key, at = _decode(self.blank, first)
                at = self.skip(self.skip(at) + 1)
            value, end = _decode(self.blank, at)
            more = self.blank[self.skip(end)] == ","
            items.append(_Item(key, value, lead, first, at, end, self.skip(end) if more else end))
            lead = self.skip(end) + more
        return items


def _pair(items: list[_Item], new: Any) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """The new value of each item that stays, by its position, and what has to be added after them."""
    if isinstance(new, dict):
        last = {item.key: index for index, item in enumerate(items)}  # of two equal keys, the later one counts
        staying = [(index, item) for index, item in enumerate(items) if item.key in new]
        kept = {index: new[item.key] if last[item.key] == index else item.value for index, item in staying}
        return kept, [(key, value) for key, value in new.items() if key not in last]
    kept, rest = {}, list(new)
    for index, item in enumerate(items):
        if rest and (item.value == rest[0] or len(items) - index <= len(rest)):
            kept[index] = rest.pop(0)
    return kept, [(None, value) for value in rest]
