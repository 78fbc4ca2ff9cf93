"""What a Python program's calls do to files, processes, the network or a database."""

import ast
import re

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import sql
from gatepost.shell.programs.network import request
from gatepost.shell.programs.python.values import Values
from gatepost.shell.value import DOWNLOADED, UNKNOWN, Value, joined

_OPENS = Names("python.opens")
DELETES = Names("python.deletes")
_CREATES = Names("python.creates")
SPAWNS = Names("python.spawns")
_REQUESTS = Names("python.requests")
_HIDES = Names("python.hides")
_EDITS_PATH = Names("python.edits_path")
_EXECUTES_SQL = Names("python.executes_sql")
_DESTROYS = Names("python.destroys")
_LOADS = Names("python.loads")
_SAVES = Names("python.saves")
SENSITIVE = Names("python.sensitive")
_PROGRAMS = {it: Names(f"python.{it}") for it in ("mv", "cp", "ln")}
_METHODS = {
    "unlink": EffectKind.DELETE,
    "read_text": EffectKind.READ,
    "read_bytes": EffectKind.READ,
}
_METHODS |= dict.fromkeys(_EDITS_PATH.words, EffectKind.EDIT)


class PythonCalls(Values):
    fetched = False  # something has been read from the network

    def function(self, name: str, node: ast.Call) -> bool:
        first = self.argument(node, 0)
        if name in _OPENS:
            self._open(first, self.argument(node, 1, "mode", "r"))
        elif name in DELETES or name in _CREATES or name == "os.truncate":
            for path in first:
                self.call.touch(
                    EffectKind.EDIT if name in _CREATES else EffectKind.DELETE,
                    path,
                    recursive=name == "shutil.rmtree",
                )
        elif program := next(
            (program for program, names in _PROGRAMS.items() if name in names), ""
        ):
            for source in first:
                self.call.run([Value(program), source, *self.argument(node, 1)[:1]])
        elif name == "os.chdir":
            self.call.enter(first[0] if len(first) == 1 else UNKNOWN)
        elif name in SPAWNS:
            self._spawn(node, first)
        else:
            return False
        return True

    def reaches_out(self, name: str, node: ast.Call) -> bool:
        if name in _REQUESTS:
            self._request(name.rpartition(".")[2], node)
        elif name in ("exec", "eval") and self.fetched:
            self.call.danger(Hazard.DOWNLOAD)
        elif name in _HIDES or (
            name == "getattr" and node.args and self.name(node.args[0]) in SENSITIVE
        ):
            plain = self.argument(node, 0)[0] if "import" in name else UNKNOWN
            if not (plain.exact or name.startswith("socket.get")) or plain.text in SENSITIVE:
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
        prepared = (
            node.args
            and isinstance(node.args[0], ast.Call)
            and self.name(node.args[0].func) in _REQUESTS
        )
        for url in () if prepared else self.argument(node, 0, "url"):
            request(self.call, url, "" if of_urllib else function, sends)
        for path in self.argument(node, 1) if function == "urlretrieve" else ():
            self.call.write(path, DOWNLOADED)

    def method(self, method: str, owner: ast.expr, node: ast.Call) -> None:
        if method == "open" and self.texts(owner) != [UNKNOWN]:
            self._open(self.texts(owner), self.argument(node, 0, "mode", "r"))
        elif method in ("write_text", "write_bytes"):
            self._open(
                self.texts(owner), [Value("w" if self.argument(node, 0)[0].text == "" else "a")]
            )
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
            for path in (
                it
                for it in self.argument(node, 0)
                if it.exact and re.fullmatch(r"[\w~./-]+", it.text)
            ):
                self._touch(EffectKind.READ if method in _LOADS else EffectKind.EDIT, path)

    def _destroy(self, method: str, node: ast.Call) -> None:
        # or a route
        if self.name(node.func).startswith("numpy.") or self.argument(node, 0)[0].text.startswith(
            "/"
        ):
            return
        if self.call.state.script:
            self.call.unknown(f"Python that calls {method}()")
        else:
            self.call.danger(Hazard.DATABASE, f"Python that calls {method}()")

    def _touch(self, kind: EffectKind, path: Value) -> None:
        # A program that computes what it reads is no more suspect than a test that does.
        if kind is not EffectKind.READ or path.exact or "/" in path.text or path.among:
            self.call.touch(kind, path)

    def _open(self, paths: list[Value], modes: list[Value]) -> None:
        mode = modes[0].text
        for path in paths:
            rewrites = "w" in mode and not self.call.has_read(path)
            self._touch(
                EffectKind.WRITE
                if rewrites
                else EffectKind.EDIT
                if set(mode) & set("wax+\0")
                else EffectKind.READ,
                path,
            )

    def _spawn(self, node: ast.Call, first: list[Value]) -> None:
        outer = self.call.state
        self.call.enter(self.argument(node, 99, "cwd", ".")[0])
        state = self.call.inner_state().inherited()
        self.call.state = outer
        given = node.args[0] if node.args else node
        if words := self.rows(given):
            values = [self.texts(it) for it in words]
            output = self.call.run([it[0] if len(it) == 1 else UNKNOWN for it in values], state)
        else:
            output = joined(self.call.script(command, state) for command in first)
        self.call.exposes(output, "printing")
