"""JavaScript, Ruby, Perl, PHP and other languages, read by the names of their calls and the texts given to them."""

import os
import re
from collections.abc import Iterable

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell import limits, variables
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import sql
from gatepost.shell.programs.network import request
from gatepost.shell.value import HOLE, UNKNOWN, Value

_TEXT = re.compile(r"""(?<!\\)(?:'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+"|`(?:\\.|[^`\\])*+`)""")
_SUBSTITUTION = re.compile(
    r"\s*(?:s|tr|y)([/|#])(?:(?:\\.|(?!\1)[^\\])*+\1){2}[gimsxr]*\s*(?:;|$|(?=if|unless))"
)
_HIDES = Names("inline.hides")
_HIDING_MODULES = Names("inline.hiding_modules")
_CALLABLE_TEXTS = Names("inline.callable_texts")
_DESTROYS = Names("inline.destroys", re.IGNORECASE)
_WHOLE = Names("inline.whole")
_CREDENTIALS = Names("inline.credentials")
_HOME = Names("inline.home")
_RUN_BACKTICKS = Names("inline.run_backticks")
_LOAD_PROJECT = Names("inline.load_project")
_KINDS = ("run", "delete", "write", "edit", "mv", "cp", "open", "read", "fetch")
_CALLS = "|".join(f"(?P<{it}>{Names(f'inline.{it}').expression})" for it in _KINDS)
_CALL = re.compile(rf'(?<![\w$@%])(?:{_CALLS})\b!?(?=\s*[("$@<%~\[]|\s+\w)')
_VARIABLE = re.compile(
    Names("inline.environment").expression + r'\b(?:\.fetch)?(?:[.{\[(]\s*("\d+"|\w+))?'
)
_BINDING = re.compile(
    r"(?<![\w.$])(\$?\w++)\s*+([+.]?)=(?![=>~])\s*+(?=([^;,\n]{1,400}+(?![^;,\n]))?)"
)
_COMMENT = re.compile(r"/\*.{0,400}?\*/")
_JOINS = re.compile(
    r"(?:(?:require\(\"\d+\"\)|path|File)\.(?:join|resolve|expand_path))\(([^()]*)\)"
)


class _Code:
    """A program with each of its texts replaced by a number in quotes."""

    def __init__(self, call: Call, source: str) -> None:
        self.call = call
        self.texts: list[str] = []
        self.commands: list[str] = []
        # what each name is given, or nothing if that is more than one thing
        self.bound: dict[str, str] = {}
        self._known: dict[tuple[str, int], str] = {}
        code = _HOME.pattern.sub(
            lambda _: self._held(call.variable("HOME").text), _TEXT.sub(self._lift, source)
        )
        self.code = _JOINS.sub(
            lambda it: self._held("/".join(self.text(one) for one in it[1].split(","))), code
        )
        for name, appends, given in _BINDING.findall(self.code):
            self.bound[name] = "" if appends or name in self.bound else given

    def _held(self, text: str) -> str:
        self.texts.append(text)
        return f'"{len(self.texts) - 1}"'

    def _lift(self, match: re.Match[str]) -> str:
        text = match[0][1:-1]
        quote = match[0][0]
        if quote == "`" and self.call.name in _RUN_BACKTICKS:
            self.commands.append(text)
        text = re.sub(
            r"\$ENV\{HOME\}|#\{Dir\.home\}|^~(?=/)", lambda _: self.call.variable("HOME").text, text
        )
        inner = re.findall(r"[$#]\{([^{}]*)\}", text) if quote != "'" else []
        held = self._held(re.sub(r"[$#]\{[^{}]*\}|\$\w+", HOLE, text) if quote != "'" else text)
        return held + "".join(f" /* {_TEXT.sub(self._lift, it)} */" for it in inner)

    def text(self, expression: str, depth: int = 0) -> str:
        terms = re.split(r"\+| \. ", _COMMENT.sub("", expression))
        pieces = [self._term(it.strip(" []"), depth) for it in terms]
        return "".join(pieces) if sum(map(len, pieces)) <= limits.SCRIPT_BYTES else HOLE

    def _term(self, term: str, depth: int) -> str:
        if (number := re.fullmatch(r'"(\d{1,9})"', term)) and int(number[1]) < len(self.texts):
            return self.texts[int(number[1])]
        if depth > 1 or not self.bound.get(term):
            return HOLE
        if (term, depth) not in self._known:
            self._known[term, depth] = self.text(self.bound[term], depth + 1)
        return self._known[term, depth]

    def arguments(self, start: int) -> list[Value]:
        given = re.split(r"[;)\n{]", self.code[start : start + 400].lstrip().removeprefix("("))[0]
        return [
            Value(self.text(it), source="a computed value") for it in given.split(",") if it.strip()
        ] or [UNKNOWN]


def mentions(call: Call, texts: Iterable[Value]) -> None:
    """A one-liner that names an existing dotfile or absolute path is taken to read it, whatever it calls."""
    for text in texts if not call.state.script else ():
        if re.fullmatch(r"(?:/\w|\.\w)[^\s\0]{0,300}", text.text) and os.path.exists(
            call.path(text)
        ):
            call.touch(EffectKind.READ, text)


def follow_inline(call: Call, source: str) -> None:
    if len(source) > limits.SCRIPT_BYTES:
        call.unknown(f"a program of more than {limits.SCRIPT_BYTES:,} bytes")
        return
    start = 0
    if call.name == "perl" and "@{" not in source:
        while substitution := _SUBSTITUTION.match(source, start):
            start = substitution.end()
    program = _Code(call, source[start:])
    for command in program.commands:
        call.script(Value(command))
    sends = re.search(r"\b(?:method|body)\b", program.code) is not None
    for found in _CALL.finditer(program.code):
        call.trace.step(call.state)
        _apply(call, found.lastgroup or "", found[0], program.arguments(found.end()), sends)
    _judge_whole(call, program)


def _judge_whole(call: Call, program: _Code) -> None:
    inline = not call.state.script
    mentions(call, (Value(it) for it in program.texts if it.startswith("/")))
    if named := next((it for it in program.texts if it in _CALLABLE_TEXTS), None):
        call.unknown(f"a program that passes `{named}` around")
    if hidden := _HIDES.found_in(program.code):
        call.unknown(f"a program that uses `{hidden}`")
    if destroys := _DESTROYS.found_in(program.code) or next(
        filter(sql.is_destructive, program.texts), ""
    ):
        detail = f"a program that uses `{destroys[:50]}`"
        if inline:
            call.danger(Hazard.DATABASE, detail)
        else:
            call.unknown(detail)
    for variable in _VARIABLE.finditer(program.code) if inline else ():
        name = program.text(variable[1]) if variable[1] and variable[1][0] == '"' else variable[1]
        if not name or variables.is_secret(name) or name in _WHOLE:
            call.danger(Hazard.SECRET, "reading secrets from the environment")
    if inline and _CREDENTIALS.found_in(program.code):
        call.danger(Hazard.SECRET, "reading the application's credentials")
    if (
        re.search(r"\b(?:require|import|use|include|load)\b", program.code)
        or call.name in _LOAD_PROJECT
    ):
        call.here(EffectKind.RUN)


def _apply(call: Call, kind: str, name: str, arguments: list[Value], sends: bool) -> None:
    first = arguments[0]
    if kind == "run":
        output = (
            call.run(arguments)
            if len(arguments) > 1 and " " not in first.text
            else call.script(first)
        )
        call.exposes(output, "printing")
    elif kind == "fetch" or (kind in ("read", "open") and "://" in first.text):
        request(call, first, sends=sends)
    elif kind == "open":
        _open(call, arguments)
    elif kind in ("mv", "cp"):
        call.run([Value(kind), *arguments[:2]])
    elif name == "require" and first.text in _HIDING_MODULES:
        call.unknown(f"a program that uses {first.text}")
    elif kind == "read":
        if first.exact or "/" in first.text:
            call.touch(EffectKind.READ, first)
    else:
        rewrites = kind == "write" and not call.has_read(first)
        call.touch(
            EffectKind.DELETE
            if kind == "delete"
            else EffectKind.WRITE
            if rewrites
            else EffectKind.EDIT,
            first,
            kind == "delete",
        )


def _open(call: Call, arguments: list[Value]) -> None:
    texts = [it.text for it in arguments if it.exact]
    writes = any(re.match(r"\+?>|[wax][b+]?$|r\+", it) for it in texts)
    paths = [path for it in texts if (path := re.sub(r"^[+<>]+(?::\S+)?\s*|^[rwax][b+]?$", "", it))]
    if any("|" in it for it in texts) or (writes and not paths):
        call.unknown("a program that opens a computed path or a pipe")
    for path in paths[:1]:
        call.touch(EffectKind.WRITE if writes else EffectKind.READ, Value(path))
