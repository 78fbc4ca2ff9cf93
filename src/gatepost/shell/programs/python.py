"""Python that is given inline or as a file: the calls that touch files, processes, the network or a database."""

import ast
import os
import re
import sys
import warnings

from gatepost.core.effect import Hazard, Kind
from gatepost.shell import limits, variables
from gatepost.shell.call import Call
from gatepost.shell.programs import sql
from gatepost.shell.programs.network import request
from gatepost.shell.programs.search import under
from gatepost.shell.value import HOLE, UNKNOWN, Value, joined

_SPAWNS = re.compile(
    r"subprocess\.(?:run|call|check_\w+|Popen|get\w*output)|os\.(?:system|popen)|asyncio\.create_subprocess_shell"
)
_DELETES = ("os.remove", "os.unlink", "shutil.rmtree", "os.removedirs")
_CREATES = ("os.mkdir", "os.makedirs", "os.chmod", "os.rmdir", "os.utime")
_PROGRAMS = {"shutil.move": "mv", "os.rename": "mv", "os.replace": "mv", "os.symlink": "ln", "os.link": "ln"}
_PROGRAMS |= dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"), "cp")
_METHODS = {"unlink": Kind.DELETE, "read_text": Kind.READ, "read_bytes": Kind.READ}
_METHODS |= dict.fromkeys(("mkdir", "touch", "chmod", "rmdir", "rename", "symlink_to"), Kind.EDIT)
_SAME_PATH = re.compile(
    r"(?:pathlib\.)?(?:Pure|Posix)?Path|str|sorted|list|os\.(?:fspath|path\.(?:join|abspath|realpath|normpath))"
)
_HIDES = re.compile(
    r"exec|eval|compile|__import__|(?:ctypes|pty|socket|smtplib|ftplib|paramiko|fabric|marshal|runpy|keyring|boto3"
    r"|docker"
    r"|kubernetes|google\.cloud|azure|git|github|sh|pexpect|http\.client|aiohttp|stripe|builtins)\..*"
    r"|os\.(?:exec|spawn|posix_spawn|kill|fork|chown|setuid|open$)\w*|pickle\.loads|importlib\.import_module"
)
_HTTP = re.compile(
    r"(?:requests|httpx)\.(get|head|post|put|patch|delete)|urllib\.request\.(?:urlopen|Request|urlretrieve)"
)
_DESTROYS = re.compile(
    r"delete(?:_\w+)?|drop(?:_(?:all|database|collection|table)s?)|flush(?:all|db)|terminate_\w+|destroy\w*|purge\w*"
)
_SENSITIVE = ("os", "shutil", "subprocess", "builtins", "__builtins__", "pathlib", "sys", "importlib")


def follow_python(call: Call, code: str, arguments: list[Value]) -> None:
    if len(code) > limits.SCRIPT_BYTES:
        call.unknown(f"a program of more than {limits.SCRIPT_BYTES:,} bytes")
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, MemoryError):
        call.unknown("Python that does not parse")
        return
    _Reader(call, arguments).visit(tree)


class _Reader(ast.NodeVisitor):
    def __init__(self, call: Call, arguments: list[Value]) -> None:
        self.call = call
        self.arguments = arguments
        self.aliases: dict[str, str] = {}
        self.values: dict[str, list[Value]] = {}
        self.lists: dict[str, list[ast.expr]] = {}
        self.fetched = False
        self.runs = False

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        module = getattr(node, "module", "")
        for alias in node.names:
            full = f"{module}.{alias.name}" if module else alias.name
            if alias.asname or module:
                self.aliases[alias.asname or alias.name] = full
            if full.partition(".")[0] == "gatepost" and not self.call.state.script:
                self.call.unknown("Python that calls into Gatepost")
            if alias.name == "*" and module in _SENSITIVE:
                self.call.unknown(f"`from {module} import *`")
            if not self.runs and full.partition(".")[0] not in sys.stdlib_module_names:
                self.runs = True
                self.call.here(Kind.RUN)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.visit_Import(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        for target in node.targets:
            self._bind(target, self._values(node.value))
            if isinstance(target, ast.Name) and isinstance(node.value, ast.List):
                self.lists[target.id] = node.value.elts
            elif isinstance(target, ast.Name) and isinstance(node.value, ast.Attribute | ast.Name):
                self.aliases[target.id] = self._name(node.value)

    def visit_AugAssign(self, node: ast.AugAssign | ast.AnnAssign | ast.NamedExpr) -> None:
        self.generic_visit(node)
        self._bind(node.target, [UNKNOWN])

    visit_AnnAssign = visit_NamedExpr = visit_AugAssign  # noqa: N815

    def visit_arg(self, node: ast.arg) -> None:
        self._bind(ast.Name(node.arg), [UNKNOWN])

    def visit_For(self, node: ast.For | ast.comprehension) -> None:
        self._bind(node.target, self._values(node.iter))
        self.generic_visit(node)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp) -> None:
        for generator in node.generators:
            self.visit_For(generator)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.comprehension):
                self.visit(child)

    visit_GeneratorExp = visit_SetComp = visit_DictComp = visit_ListComp  # noqa: N815

    def visit_With(self, node: ast.With) -> None:
        for item in node.items:
            if item.optional_vars:
                self._bind(item.optional_vars, self._values(item.context_expr))
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if self._name(node.value) != "os.environ":
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Load):
            self._read_variable(node.slice)

    def visit_Compare(self, node: ast.Compare) -> None:
        for child in (node.left, *node.comparators):
            if self._name(child) != "os.environ":
                self.visit(child)

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> None:
        name = self._name(node)
        if name == "os.environ" and not self.call.state.script:
            self.call.danger(Hazard.SECRET, "reading the whole environment")
        elif (
            name in _DELETES
            or _SPAWNS.fullmatch(name)
            or name.endswith(("__subclasses__", "__builtins__", "sys.modules"))
        ):
            self.call.unknown(f"Python that passes {name} around")
        elif not name.startswith(("os.environ.setdefault", "os.environ.update", "os.environ.pop", "os.environ.copy")):
            self.generic_visit(node)

    visit_Name = visit_Attribute  # noqa: N815

    def visit_Call(self, node: ast.Call) -> None:
        name = self._name(node.func)
        for child in (*node.args, *node.keywords):
            self.visit(child)
        if name in ("os.getenv", "os.environ.get"):
            self._read_variable(node.args[0] if node.args else node)
        elif not (self._function(name, node) or self._reaches_out(name, node)):
            self.visit(node.func)
            if isinstance(node.func, ast.Attribute):
                self._method(node.func.attr, node.func.value, node)

    def _function(self, name: str, node: ast.Call) -> bool:
        first = self._argument(node, 0)
        if name in ("open", "io.open", "codecs.open", "gzip.open"):
            self._open(first, self._argument(node, 1, "mode", "r"))
        elif name in _DELETES or name in _CREATES or name == "os.truncate":
            for path in first:
                self.call.touch(Kind.EDIT if name in _CREATES else Kind.DELETE, path, recursive=name == "shutil.rmtree")
        elif name in _PROGRAMS:
            for source in first:
                self.call.run([Value(_PROGRAMS[name]), source, *self._argument(node, 1)[:1]])
        elif name == "os.chdir":
            self.call.enter(first[0] if len(first) == 1 else UNKNOWN)
        elif _SPAWNS.fullmatch(name):
            self._spawn(node, first)
        else:
            return False
        return True

    def _reaches_out(self, name: str, node: ast.Call) -> bool:
        if http := _HTTP.fullmatch(name):
            self.fetched = True
            sends = any(it.arg in ("data", "json", "files", "method") for it in node.keywords)
            if not (node.args and isinstance(node.args[0], ast.Call) and _HTTP.match(self._name(node.args[0].func))):
                for url in self._argument(node, 0, "url"):
                    request(
                        self.call,
                        url,
                        http[1] or "",
                        sends or (name.endswith(("open", "Request")) and len(node.args) > 1),
                    )
            for path in self._argument(node, 1) if name.endswith("retrieve") else ():
                self.call.write(path, Value(HOLE, downloaded=True))
        elif name in ("exec", "eval") and self.fetched:
            self.call.danger(Hazard.DOWNLOAD)
        elif _HIDES.fullmatch(name) or (name == "getattr" and node.args and self._name(node.args[0]) in _SENSITIVE):
            plain = self._argument(node, 0)[0] if "import" in name else UNKNOWN
            if not (plain.exact or name.startswith("socket.get")) or plain.text in _SENSITIVE:
                self.call.unknown(f"Python that calls {name}")
        elif name.endswith(("dotenv_values", "netrc.netrc")):
            self.call.danger(Hazard.SECRET, f"Python that calls {name}")
        else:
            return False
        return True

    def _method(self, method: str, owner: ast.expr, node: ast.Call) -> None:
        if method == "open" and self._values(owner) != [UNKNOWN]:
            self._open(self._values(owner), self._argument(node, 0, "mode", "r"))
        elif method in ("write_text", "write_bytes"):
            self._open(self._values(owner), [Value("w" if self._argument(node, 0)[0].text == "" else "a")])
        elif method in _METHODS and not (method == "rename" and node.keywords):
            for path in self._values(owner):
                self._touch(_METHODS[method], path)
        elif method in ("execute", "executescript", "executemany", "text", "exec_driver_sql"):
            for statement in self._argument(node, 0):
                if sql.is_sql(statement.text) or ";" in statement.text:
                    sql.judge(self.call, statement)
        elif (
            _DESTROYS.fullmatch(method)
            or (method == "update" and ".objects." in ast.unparse(owner))
            or (method == "drop" and not (node.args or node.keywords))
        ):
            self._destroy(method)
        elif re.fullmatch(r"read_\w+|load\w*|to_(?:csv|json|parquet|excel)|save\w*|extractall", method) and node.args:
            for path in (it for it in self._argument(node, 0) if it.exact and re.fullmatch(r"[\w~./-]+", it.text)):
                self._touch(Kind.READ if method.startswith(("read", "load")) else Kind.EDIT, path)

    def _destroy(self, method: str) -> None:
        if self.call.state.script:
            self.call.unknown(f"Python that calls {method}()")
        else:
            self.call.danger(Hazard.DATABASE, f"Python that calls {method}()")

    def _touch(self, kind: Kind, path: Value) -> None:
        # A program that computes what it reads is no more suspect than a test that does.
        if kind is not Kind.READ or path.exact or "/" in path.text or path.among:
            self.call.touch(kind, path)

    def _open(self, paths: list[Value], modes: list[Value]) -> None:
        mode = modes[0].text
        for path in paths:
            rewrites = "w" in mode and self.call.path(path) not in self.call.disk.read
            self._touch(Kind.WRITE if rewrites else Kind.EDIT if set(mode) & set("wax+\0") else Kind.READ, path)

    def _spawn(self, node: ast.Call, first: list[Value]) -> None:
        outer = self.call.state
        self.call.enter(self._argument(node, 99, "cwd", ".")[0])
        state, self.call.state = self.call.inner_state(), outer
        given = node.args[0] if node.args else node
        words = given.elts if isinstance(given, ast.List | ast.Tuple) else self.lists.get(self._name(given))
        if words:
            values = [self._values(it) for it in words]
            output = self.call.run([it[0] if len(it) == 1 else UNKNOWN for it in values], state)
        else:
            output = joined(self.call.script(command, state) for command in first)
        if output.secret:
            self.call.danger(Hazard.SECRET, f"printing {output.secret}")

    def _read_variable(self, name: ast.expr) -> None:
        if not self.call.state.script and any(variables.is_secret(it.text) for it in self._values(name)):
            self.call.danger(Hazard.SECRET, "reading a secret from the environment")

    def _bind(self, target: ast.expr, values: list[Value]) -> None:
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and not isinstance(target, ast.Subscript | ast.Attribute):
                # Branches are not told apart, so a name may hold anything that it was ever given.
                held = [*self.values.get(node.id, ()), *(values if node is target else [UNKNOWN])]
                self.values[node.id] = list(dict.fromkeys(held)) if len(held) <= 32 else [UNKNOWN]
                self.lists.pop(node.id, None)

    def _name(self, node: ast.expr) -> str:
        if isinstance(node, ast.Name):
            return self.aliases.get(node.id, node.id)
        return f"{self._name(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else ""

    def _argument(self, node: ast.Call, place: int, keyword: str = "", default: str = HOLE) -> list[Value]:
        given = node.args[place : place + 1] or [it.value for it in node.keywords if it.arg == keyword]
        return self._values(given[0]) if given else [Value(default)]

    def _values(self, node: ast.expr) -> list[Value]:
        """The texts that an expression, or the items of one, may be."""
        match node:
            case ast.Constant(value=str() as text):
                return [Value(text)]
            case ast.Name(id="__file__"):
                return [Value(self.call.state.script or HOLE)]
            case ast.Name():
                return self.values.get(node.id, [UNKNOWN])
            case ast.List() | ast.Tuple() | ast.Set() if 0 < len(node.elts) <= 32:
                return [it for element in node.elts for it in self._values(element)]
            case ast.JoinedStr():
                return self._combined(
                    [getattr(it, "value", it) if isinstance(it, ast.FormattedValue) else it for it in node.values], ""
                )
            case ast.BinOp(op=ast.Add() | ast.Div()):
                return self._combined([node.left, node.right], "/" if isinstance(node.op, ast.Div) else "")
            case ast.Attribute(attr="parent"):
                return [Value(os.path.dirname(it.text) or ".") if it.exact else it for it in self._values(node.value)]
            case ast.Subscript(slice=ast.Constant(value=key)):
                return self._item(self._name(node.value), key)
            case ast.Call():
                return self._result(self._name(node.func), node)
        return [Value("python") if self._name(node) == "sys.executable" else UNKNOWN]

    def _item(self, name: str, key: object) -> list[Value]:
        if name == "sys.argv" and isinstance(key, int) and 0 < key <= len(self.arguments):
            return [self.arguments[key - 1]]
        return variables.look_up(str(key), self.call.state) if name == "os.environ" else [UNKNOWN]

    def _result(self, name: str, node: ast.Call) -> list[Value]:
        home = self.call.variable("HOME").text
        owner = [node.func.value] if isinstance(node.func, ast.Attribute) and not node.args else node.args[:1]
        if _SAME_PATH.fullmatch(name):
            return self._combined(node.args, "/") if node.args else [Value(".")]
        if name.endswith(("expanduser", ".resolve", ".absolute")) and owner:
            return [Value(re.sub("^~", lambda _: home, it.text)) for it in self._values(owner[0])]
        if name.endswith((".glob", ".rglob", ".iglob")) and isinstance(node.func, ast.Attribute):
            folder = Value(".") if name.startswith("glob.") else self._values(node.func.value)[0]
            start, pattern = os.path.split(self._argument(node, 0)[0].text)
            return [under(self.call, [Value(os.path.join(folder.text, start.partition("*")[0]))], (pattern,))]
        if name in ("os.getenv", "os.environ.get"):
            return self._item("os.environ", self._argument(node, 0)[0].text)
        if name.startswith("tempfile."):
            return [Value("/tmp" if name.endswith("gettempdir") else "/tmp/tmpXXXXXXXX")]
        return [
            Value(home if name.endswith("Path.home") else "." if name.endswith(("Path.cwd", "os.getcwd")) else HOLE)
        ]

    def _combined(self, nodes: list[ast.expr], separator: str) -> list[Value]:
        results = self._values(nodes[0]) if nodes else [Value("")]
        for node in nodes[1:]:
            following = self._values(node)
            pairs = [(one, next) for one in results for next in following]
            results = [
                b if separator and b.text.startswith("/") else Value(a.text + separator + b.text) for a, b in pairs
            ]
            if len(results) > 32 or len(results[0].text) > limits.SCRIPT_BYTES:
                return [UNKNOWN]
        return results
