"""What the expressions of a Python program may come to, as far as paths and commands go."""

import ast
import os
import re
from collections.abc import MutableMapping

from gatepost.shell import limits, variables
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs.search import under
from gatepost.shell.value import HOLE, UNKNOWN, Value

_SAME_PATH = Names("python.same_path")
_TEMPORARY = Value("/tmp/tmpXXXXXXXX")


class Values:
    def __init__(self, call: Call, arguments: list[Value]) -> None:
        self.call = call
        self.arguments = arguments
        self.aliases: dict[str, str] = {}
        self.values: MutableMapping[str, list[Value]] = {}
        self.lists: dict[str, list[ast.expr]] = {}

    def bind(self, target: ast.expr, values: list[Value], surely: bool = False) -> None:
        """Unless it is surely given these, a name may still hold whatever it held before."""
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and not isinstance(target, ast.Subscript | ast.Attribute):
                given = values if node is target or all(it.among for it in values) else [UNKNOWN]
                held = [*(() if surely else self.values.get(node.id, ())), *given]
                self.values[node.id] = list(dict.fromkeys(held)) if len(held) <= 32 else [UNKNOWN]
                self.lists.pop(node.id, None)

    def name(self, node: ast.expr) -> str:
        if isinstance(node, ast.Name):
            return self.aliases.get(node.id, node.id)
        return f"{self.name(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else ""

    def argument(self, node: ast.Call, place: int, keyword: str = "", default: str = HOLE) -> list[Value]:
        given = node.args[place : place + 1] or [it.value for it in node.keywords if it.arg == keyword]
        return self.texts(given[0]) if given else [Value(default)]

    def texts(self, node: ast.expr) -> list[Value]:
        """The texts that an expression, or the items of one, may be."""
        match node:
            case ast.Constant(value=str() as text):
                return [Value(text)]
            case ast.Name(id="__file__"):
                return [Value(self.call.state.script or HOLE)]
            case ast.Name():
                return self.values.get(node.id, [UNKNOWN])
            case ast.List() | ast.Tuple() | ast.Set() if 0 < len(node.elts) <= 32:
                return [it for element in node.elts for it in self.texts(element)]
            case ast.JoinedStr():
                return self._combined(
                    [getattr(it, "value", it) if isinstance(it, ast.FormattedValue) else it for it in node.values], ""
                )
            case ast.BinOp(op=ast.Add() | ast.Div()):
                return self._combined([node.left, node.right], "/" if isinstance(node.op, ast.Div) else "")
            case ast.Attribute(attr="parent"):
                return [_parent(it) for it in self.texts(node.value)]
            case ast.Attribute(attr="name") if self.texts(node.value) == [_TEMPORARY]:
                return [_TEMPORARY]
            case ast.Subscript(slice=ast.Constant(value=key)):
                return self._item(self.name(node.value), key)
            case ast.Call():
                return self._result(self.name(node.func), node)
        return [Value("python") if self.name(node) == "sys.executable" else UNKNOWN]

    def _item(self, name: str, key: object) -> list[Value]:
        if name == "sys.argv" and isinstance(key, int) and 0 < key <= len(self.arguments):
            return [self.arguments[key - 1]]
        return variables.look_up(str(key), self.call.state) if name == "os.environ" else [UNKNOWN]

    def _result(self, name: str, node: ast.Call) -> list[Value]:
        home = self.call.variable("HOME").text
        owner = [node.func.value] if isinstance(node.func, ast.Attribute) and not node.args else node.args[:1]
        if name == "os.path.dirname" and node.args:
            return [_parent(it) for it in self.texts(node.args[0])]
        if name in _SAME_PATH:
            return self._combined(node.args, "/") if node.args else [Value(".")]
        if name.endswith(("expanduser", ".resolve", ".absolute")) and owner:
            return [Value(re.sub("^~", lambda _: home, it.text)) for it in self.texts(owner[0])]
        if name.endswith((".glob", ".rglob", ".iglob")) and isinstance(node.func, ast.Attribute):
            folder = Value(".") if name.startswith("glob.") else self.texts(node.func.value)[0]
            start, pattern = os.path.split(self.argument(node, 0)[0].text)
            return [under(self.call, [Value(os.path.join(folder.text, start.partition("*")[0]))], (pattern,))]
        if name in ("os.walk", "os.listdir", "os.scandir") or name.endswith(".iterdir"):
            return [under(self.call, self.texts(owner[0]) if node.args or "iter" in name else [], ())]
        if name in ("os.getenv", "os.environ.get"):
            return self._item("os.environ", self.argument(node, 0)[0].text)
        if name.startswith("tempfile."):
            return [Value("/tmp") if name.endswith("gettempdir") else _TEMPORARY]
        return [
            Value(home if name.endswith("Path.home") else "." if name.endswith(("Path.cwd", "os.getcwd")) else HOLE)
        ]

    def _combined(self, nodes: list[ast.expr], separator: str) -> list[Value]:
        results = self.texts(nodes[0]) if nodes else [Value("")]
        for node in nodes[1:]:
            following = self.texts(node)
            pairs = [(one, next) for one in results for next in following]
            results = [b if separator and b.text.startswith("/") else _appended(a, separator, b) for a, b in pairs]
            if len(results) > 32 or len(results[0].text) > limits.SCRIPT_BYTES:
                return [UNKNOWN]
        return results


def _appended(first: Value, separator: str, second: Value) -> Value:
    return Value(first.text + separator + second.text, among=first.among if second.among else ())


def _parent(path: Value) -> Value:
    return Value(os.path.dirname(path.text) or ".") if path.exact else path
