"""Python that is given inline or as a file: the calls that touch files, processes, the network or a database."""

import ast
import re
import sys
import warnings
from collections import ChainMap

from gatepost.core.effect import Hazard, Kind
from gatepost.shell import limits, variables
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import sql
from gatepost.shell.programs.inline import mentions
from gatepost.shell.programs.network import request
from gatepost.shell.programs.python_values import Values
from gatepost.shell.value import DOWNLOADED, UNKNOWN, Value, joined

_OPENS = Names("python.opens")
_DELETES = Names("python.deletes")
_CREATES = Names("python.creates")
_SPAWNS = Names("python.spawns")
_REQUESTS = Names("python.requests")
_HIDES = Names("python.hides")
_ONLY_NAMES = Names("python.only_names")
_EDITS_PATH = Names("python.edits_path")
_EXECUTES_SQL = Names("python.executes_sql")
_DESTROYS = Names("python.destroys")
_LOADS = Names("python.loads")
_SAVES = Names("python.saves")
_SENSITIVE = Names("python.sensitive")
_PROGRAMS = {it: Names(f"python.{it}") for it in ("mv", "cp", "ln")}
_METHODS = {"unlink": Kind.DELETE, "read_text": Kind.READ, "read_bytes": Kind.READ}
_METHODS |= dict.fromkeys(_EDITS_PATH.words, Kind.EDIT)
_F_STRING = re.compile(r"\bf['\"].*")


def follow_python(call: Call, code: str, arguments: list[Value]) -> None:
    if len(code) > limits.SCRIPT_BYTES:
        call.unknown(f"a program of more than {limits.SCRIPT_BYTES:,} bytes")
        return
    if tree := _parsed(code) or _parsed(_F_STRING.sub(_plainer, code)):
        _Reader(call, arguments).visit(tree)
    else:
        call.unknown("Python that does not parse")


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, MemoryError):
        return None


def _plainer(line: re.Match[str]) -> str:
    """Python 3.12 allows more in the fields of an f-string than ours may parse. Those that call nothing are blanked."""
    return re.sub(r"\{[^{}]*\}", lambda it: it[0] if re.search(r"[\w)\]]\(|environ", it[0]) else "{_}", line[0])


class _Reader(Values, ast.NodeVisitor):
    def __init__(self, call: Call, arguments: list[Value]) -> None:
        super().__init__(call, arguments)
        self.fetched = False
        self.runs = False
        self.straight: set[ast.stmt] = set()  # the statements that run whenever their module or function does
        self.functions: list[ast.FunctionDef] = []
        self.given: dict[tuple[str, int], list[Value]] = {}  # what each function was called with, by place

    def visit_Module(self, node: ast.Module) -> None:
        self.straight = set(node.body)
        self.generic_visit(node)
        # Functions come last, and the last first, so that what they are called with is mostly known by then.
        outer = self.values
        while self.functions:
            function = self.functions.pop()
            self.values, self.straight = ChainMap({}, outer), set(function.body)
            for place, parameter in enumerate(it for it in ast.walk(function.args) if isinstance(it, ast.arg)):
                self.bind(ast.Name(parameter.arg), self.given.get((function.name, place), [UNKNOWN]), surely=True)
            for child in (*function.decorator_list, *function.args.defaults, *function.body):
                self.visit(child)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.functions.append(node)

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

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        self.generic_visit(node)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.bind(target, self.texts(node.value) if node.value else [UNKNOWN], surely=node in self.straight)
            if isinstance(target, ast.Name) and isinstance(node.value, ast.List):
                self.lists[target.id] = node.value.elts
            elif isinstance(target, ast.Name) and isinstance(node.value, ast.Attribute | ast.Name):
                self.aliases[target.id] = self.name(node.value)

    def visit_AugAssign(self, node: ast.AugAssign | ast.NamedExpr) -> None:
        self.generic_visit(node)
        self.bind(node.target, [UNKNOWN])

    visit_AnnAssign = visit_Assign  # noqa: N815
    visit_NamedExpr = visit_AugAssign  # noqa: N815

    def visit_arg(self, node: ast.arg) -> None:
        self.bind(ast.Name(node.arg), [UNKNOWN])

    def visit_For(self, node: ast.For | ast.comprehension) -> None:
        self.bind(node.target, self.texts(node.iter), surely=True)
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
                self.bind(item.optional_vars, self.texts(item.context_expr))
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if self.name(node.value) != "os.environ":
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Load):
            self._read_variable(node.slice)

    def visit_Compare(self, node: ast.Compare) -> None:
        for child in (node.left, *node.comparators):
            if self.name(child) != "os.environ":
                self.visit(child)

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> None:
        name = self.name(node)
        if name == "os.environ" and not self.call.state.script:
            self.call.danger(Hazard.SECRET, "reading the whole environment")
        elif name in _DELETES or name in _SPAWNS or name.endswith(("__subclasses__", "__builtins__", "sys.modules")):
            self.call.unknown(f"Python that passes {name} around")
        elif not name.startswith(("os.environ.setdefault", "os.environ.update", "os.environ.pop")):
            self.generic_visit(node)

    visit_Name = visit_Attribute  # noqa: N815

    def visit_Call(self, node: ast.Call) -> None:
        name = self.name(node.func)
        for child in (*node.args, *node.keywords):
            self.visit(child)
        for place, argument in enumerate(node.args):
            texts = self.texts(argument)
            self.given.setdefault((name, place), []).extend(texts)
            if not _ONLY_NAMES.found_in(name):
                mentions(self.call, texts)
        if name in ("os.getenv", "os.environ.get"):
            self._read_variable(node.args[0] if node.args else node)
        elif not (self._function(name, node) or self._reaches_out(name, node)):
            self.visit(node.func)
            if isinstance(node.func, ast.Attribute):
                self._method(node.func.attr, node.func.value, node)

    def _function(self, name: str, node: ast.Call) -> bool:
        first = self.argument(node, 0)
        if name in _OPENS:
            self._open(first, self.argument(node, 1, "mode", "r"))
        elif name in _DELETES or name in _CREATES or name == "os.truncate":
            for path in first:
                self.call.touch(Kind.EDIT if name in _CREATES else Kind.DELETE, path, recursive=name == "shutil.rmtree")
        elif program := next((program for program, names in _PROGRAMS.items() if name in names), ""):
            for source in first:
                self.call.run([Value(program), source, *self.argument(node, 1)[:1]])
        elif name == "os.chdir":
            self.call.enter(first[0] if len(first) == 1 else UNKNOWN)
        elif name in _SPAWNS:
            self._spawn(node, first)
        else:
            return False
        return True

    def _reaches_out(self, name: str, node: ast.Call) -> bool:
        if name in _REQUESTS:
            self._request(name.rpartition(".")[2], node)
        elif name in ("exec", "eval") and self.fetched:
            self.call.danger(Hazard.DOWNLOAD)
        elif name in _HIDES or (name == "getattr" and node.args and self.name(node.args[0]) in _SENSITIVE):
            plain = self.argument(node, 0)[0] if "import" in name else UNKNOWN
            if not (plain.exact or name.startswith("socket.get")) or plain.text in _SENSITIVE:
                self.call.unknown(f"Python that calls {name}")
        elif name.endswith(("dotenv_values", "netrc.netrc")):
            self.call.danger(Hazard.SECRET, f"Python that calls {name}")
        else:
            return False
        return True

    def _request(self, function: str, node: ast.Call) -> None:
        self.fetched = True
        of_urllib = function in ("urlopen", "Request", "urlretrieve")
        sends = any(it.arg in ("data", "json", "files", "method") for it in node.keywords)
        sends = sends or (function in ("urlopen", "Request") and len(node.args) > 1)
        prepared = node.args and isinstance(node.args[0], ast.Call) and self.name(node.args[0].func) in _REQUESTS
        for url in () if prepared else self.argument(node, 0, "url"):
            request(self.call, url, "" if of_urllib else function, sends)
        for path in self.argument(node, 1) if function == "urlretrieve" else ():
            self.call.write(path, DOWNLOADED)

    def _method(self, method: str, owner: ast.expr, node: ast.Call) -> None:
        if method == "open" and self.texts(owner) != [UNKNOWN]:
            self._open(self.texts(owner), self.argument(node, 0, "mode", "r"))
        elif method in ("write_text", "write_bytes"):
            self._open(self.texts(owner), [Value("w" if self.argument(node, 0)[0].text == "" else "a")])
        elif method in ("rename", "replace") and len(node.args) == 1 and not node.keywords:
            for source in (it for it in self.texts(owner) if it != UNKNOWN):
                self.call.run([Value("mv"), source, self.argument(node, 0)[0]])
        elif method in _METHODS:
            for path in self.texts(owner):
                self._touch(_METHODS[method], path)
        else:
            self._library_method(method, owner, node)

    def _library_method(self, method: str, owner: ast.expr, node: ast.Call) -> None:
        if method in ("post", "put", "patch", "request") and any(
            "://" in it.text for it in self.argument(node, 0) + self.argument(node, 1)
        ):
            request(self.call, self.argument(node, int(method == "request"))[0], sends=True)
        elif method in _EXECUTES_SQL:
            for statement in self.argument(node, 0):
                if sql.is_destructive(statement.text) or ";" in statement.text:
                    sql.judge(self.call, statement)
        elif (
            method in _DESTROYS
            or (method == "update" and ".objects." in ast.unparse(owner))
            or (method == "drop" and not (node.args or node.keywords))
        ):
            self._destroy(method, node)
        elif (method in _LOADS or method in _SAVES) and node.args:
            for path in (it for it in self.argument(node, 0) if it.exact and re.fullmatch(r"[\w~./-]+", it.text)):
                self._touch(Kind.READ if method in _LOADS else Kind.EDIT, path)

    def _destroy(self, method: str, node: ast.Call) -> None:
        if self.name(node.func).startswith("numpy.") or self.argument(node, 0)[0].text.startswith("/"):  # or a route
            return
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
            rewrites = "w" in mode and not self.call.has_read(path)
            self._touch(Kind.WRITE if rewrites else Kind.EDIT if set(mode) & set("wax+\0") else Kind.READ, path)

    def _spawn(self, node: ast.Call, first: list[Value]) -> None:
        outer = self.call.state
        self.call.enter(self.argument(node, 99, "cwd", ".")[0])
        state, self.call.state = self.call.inner_state().inherited(), outer
        given = node.args[0] if node.args else node
        words = given.elts if isinstance(given, ast.List | ast.Tuple) else self.lists.get(self.name(given))
        if words:
            values = [self.texts(it) for it in words]
            output = self.call.run([it[0] if len(it) == 1 else UNKNOWN for it in values], state)
        else:
            output = joined(self.call.script(command, state) for command in first)
        self.call.exposes(output, "printing")

    def _read_variable(self, name: ast.expr) -> None:
        if not self.call.state.script and any(variables.is_secret(it.text) for it in self.texts(name)):
            self.call.danger(Hazard.SECRET, "reading a secret from the environment")
