"""The shell's own commands, and the small programs whose output later words depend on."""

import os
import re
from itertools import takewhile

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell import env_files, variables
from gatepost.shell.arguments import Arguments
from gatepost.shell.assignments import DECLARING, check_subscripts, note_assignment
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.limits import Unreadable
from gatepost.shell.syntax.words import unescape
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Value, derived, joined
from gatepost.shell.variables import ENVIRONMENT, TRAPS

MOVING = frozenset({"cd", "pushd", "popd"})
STATEFUL = (
    DECLARING
    | MOVING
    | {"unset", "read", "mapfile", "readarray", "set", "shift", "source", ".", "eval"}
)
STATEFUL |= {"printf", "let", "((", "getopts", "trap", "exit", "return", "break", "continue"}

_CONVERSION = re.compile(r"(%[-+ #\d.]*[a-zA-Z%])")
_SETS_UP_TOOL = re.compile(
    rf'"?\$\((?:\S*/)?{Names("programs.print_set_up").expression}[\w -]*\)"?'
)
_PUSHED = "pushed folders"


def inspect(call: Call, _: Arguments) -> Value:
    check_subscripts(call.args)
    if call.name in ("let", "(("):
        text = " ".join(word.shown for word in call.args)
        for name in set(re.findall(r"[A-Za-z_]\w*", text)) & set(call.state.variables):
            call.state = call.state.setting(name, UNKNOWN)
    return NOTHING


def cd(call: Call, arguments: Arguments) -> Value:
    """Follow cd, pushd and popd."""
    before = Value(call.cwd or HOLE)
    pushed = call.state.variables.get(_PUSHED, ())
    target = _target_of_cd(call, arguments, pushed)
    if call.name == "popd":
        pushed = pushed[:-1]
    elif call.name == "pushd":
        pushed = (*pushed, before)
    folder = ""
    if len(target.among) == 1 and not target.exact:
        folder = target.among[0].folder
    elif call.path(target):
        # `..` undoes a symlink here, as in bash
        folder = os.path.normpath(os.path.join(call.cwd, target.text))
    call.certain = not folder or call.disk.is_folder(call.disk.resolve(folder))
    call.state = replace(call.state.setting("OLDPWD", before).setting(_PUSHED, *pushed), cwd=folder)
    return NOTHING


def _target_of_cd(call: Call, arguments: Arguments, pushed: tuple[Value, ...]) -> Value:
    if call.name == "popd":
        return pushed[-1] if pushed else UNKNOWN
    if len(arguments.operands) > 1:
        return UNKNOWN  # zsh puts the second word in place of the first in the present path
    if not arguments.operands:
        return UNKNOWN if call.name == "pushd" else call.variable("HOME")
    if call.name != "pushd" and arguments.operands[0].text == "-":
        return call.state.value("OLDPWD") or UNKNOWN
    return arguments.operands[0]


def declare(call: Call, arguments: Arguments) -> Value:
    """Follow export, declare, local and their like."""
    check_subscripts(call.args)
    if arguments.has("-n") or (call.name == "export" and arguments.has("-f")):
        call.unknown()
    if call.name == "export" or arguments.has("-x"):
        call.state = call.state.exporting(*(text.partition("=")[0] for text in arguments.texts))
    for operand in arguments.operands:
        name, equals, text = operand.text.partition("=")
        if HOLE in name and operand.secret == env_files.VALUES:
            env_files.mark_loaded(call)
        elif HOLE in name:
            call.unknown(f"the variables that `{call.words}` sets")
        elif equals:
            note_assignment(call, name, replace(operand, text=text))
        elif call.name == "export" and name in call.state.variables:
            note_assignment(call, name, joined(call.state.variables[name]))
    if arguments.has("-i", "-l", "-u"):  # these change the value that is assigned
        for name, _ in call.described.assignments:
            call.state = call.state.setting(name, UNKNOWN)
    if arguments.has("-p") and arguments.operands:
        return derived(_values_of(call, arguments.texts))
    if arguments.operands or call.described.assignments or arguments.has("-f", "-F"):
        return NOTHING
    return Value(HOLE, secret=ENVIRONMENT)


def _values_of(call: Call, names: list[str]) -> list[Value]:
    return [value for name in names for value in variables.look_up(name, call.state)]


def unset(call: Call, arguments: Arguments) -> Value:
    check_subscripts(call.args)
    for name in arguments.texts:
        if name in call.state.functions:
            raise Unreadable("a function that is removed again")
        if name.startswith("GATEPOST_"):
            call.danger(Hazard.SETTINGS, f"unsetting {name}")
        call.state = call.state.setting(name, NOTHING)
    return NOTHING


def read(call: Call, arguments: Arguments) -> Value:
    """Follow read and mapfile, which set variables from their input."""
    check_subscripts(call.args)
    given = call.stdin or UNKNOWN
    check_subscripts([given])
    among = given.among
    paths = given.text.split() if given.exact else []
    if 0 < len(paths) <= 64:
        among = tuple(
            selection for path in paths for selection in call.selections(Value(f"{path}/{HOLE}"))
        )
    line = replace(given.saying(HOLE), among=among)
    names = arguments.texts + [array.text for array in arguments.values("-a")]
    for name in names or ["REPLY", "MAPFILE"]:
        call.state = call.state.setting(name, line)
    return NOTHING


def set_options(call: Call, arguments: Arguments) -> Value:
    """Follow set and shift, as far as they change the script's arguments."""
    if call.name == "shift":
        call.state = call.state.setting("@", UNKNOWN)
        return NOTHING
    if not call.args:
        return Value(HOLE, secret=ENVIRONMENT)
    first = arguments.operand(0).text
    starts_with_argument = arguments.operands and first[:1] != "+" and first != "pipefail"
    if arguments.dashes is not None or starts_with_argument:
        call.state = call.state.setting("@", *arguments.operands)
    return NOTHING


def evaluate(call: Call, _: Arguments) -> Value:
    """Follow eval, unless it only sets up a known tool, as `eval "$(pyenv init -)"` does."""
    code = joined(call.args, " ")
    if _SETS_UP_TOOL.fullmatch(code.source) and not code.downloaded:
        return NOTHING
    return include(call, code)


def include(call: Call, code: Value) -> Value:
    """Follow text that runs in this very shell, and keep the state that it leaves."""
    if not call.vouches_for(code):
        return UNKNOWN
    outer = call.state
    inner = replace(call.inner_state(), script=code.file or outer.script)
    if code.file:
        inner = inner.setting("BASH_SOURCE", Value(code.file))
    output, state = call.shell.script(code.text, inner, call.stdin)
    if code.file:
        state = state.setting("BASH_SOURCE", *variables.look_up("BASH_SOURCE", outer))
    call.state = replace(state, parent=outer.parent, script=outer.script, depth=outer.depth)
    return output


def trap(call: Call, arguments: Arguments) -> Value:
    if len(arguments.operands) > 1 and arguments.texts[0] != "-":
        traps = call.state.variables.get(TRAPS, ())
        call.script(arguments.operands[0], call.inner_state().setting(TRAPS))
        call.state = call.state.setting(TRAPS, *traps, arguments.operands[0])
    return NOTHING


def env(call: Call, arguments: Arguments) -> Value:
    words = arguments.operands
    if words and words[0].text == HOLE and words[0].secret == env_files.VALUES:
        env_files.mark_loaded(call)
        words = words[1:]
    settings = list(takewhile(lambda word: re.match(r"[A-Za-z_][\w.-]*=", word.text), words))
    words = words[len(settings) :]
    call.argv = words or call.argv
    for setting in settings:
        name, _, text = setting.text.partition("=")
        note_assignment(call, name, replace(setting, text=text))
        call.state = call.state.exporting(name)
    if any(variable.text.startswith("GATEPOST_") for variable in arguments.values("-u", "--unset")):
        call.danger(Hazard.SETTINGS)
    if split := arguments.value("-S", "--split-string"):
        return call.script(joined([split, *words], " "))
    return call.become(words) if words else Value(HOLE, secret=ENVIRONMENT)


def command(call: Call, arguments: Arguments) -> Value:
    if arguments.has("-v", "-V") or not arguments.operands:
        return Value(HOLE, among=variables.PROGRAMS)
    return call.become(arguments.operands)


def printenv(call: Call, arguments: Arguments) -> Value:
    if not arguments.operands or not all(name.exact for name in arguments.operands):
        return Value(HOLE, secret=ENVIRONMENT)
    return joined(_values_of(call, arguments.texts), "\n")


def envsubst(call: Call, _: Arguments) -> Value:
    names = re.findall(r"\$\{?(\w+)", call.load(call.stdin or UNKNOWN).text)
    return derived([call.output, *_values_of(call, names)])


def echo(call: Call, _: Arguments) -> Value:
    words = call.args
    flags = ""
    while words and re.fullmatch(r"-[neE]+", words[0].text):
        flags += words[0].text
        words = words[1:]
    line = joined(words, " ")
    text = unescape(line.text) if "e" in flags else line.text
    if "n" not in flags:
        text += "\n"
    return replace(line, text=text)


def printf(call: Call, _: Arguments) -> Value:
    words = [word for word in call.args if word.text != "--"]
    if words and words[0].text.startswith("-v"):
        check_subscripts(words)
        name = words[0].text[2:] or (words[1].text if words[1:] else "")
        call.state = call.state.setting(name, derived(words))
        return NOTHING
    if not words or len(words) > 200:
        return call.output
    template = _CONVERSION.split(words[0].text)
    pending = words[1:]
    printed = [words[0].saying("")]
    while True:
        waiting = len(pending)
        for place, piece in enumerate(template):
            if place % 2 == 0 or piece == "%%":
                printed.append(words[0].saying("%" if piece == "%%" else unescape(piece)))
            elif pending:
                value = pending.pop(0)
                printed.append(value if piece == "%s" else value.saying(HOLE))
        if len(pending) in (0, waiting):
            return joined(printed)


def locate(call: Call, arguments: Arguments) -> Value:
    """Return what pwd, dirname, basename, realpath or readlink prints."""
    if call.name == "pwd":
        return Value(call.cwd or HOLE)
    path = arguments.operands[0] if arguments.operands else UNKNOWN
    if not path.exact:
        return replace(call.output, among=() if call.name == "basename" else path.among)
    if call.name == "dirname":
        top = "/" if path.text.startswith("/") else "."
        return path.saying(os.path.dirname(path.text.rstrip("/")) or top)
    if call.name == "basename" and not arguments.options:
        name = os.path.basename(path.text.rstrip("/"))
        return path.saying(name.removesuffix(arguments.operand(1).text))
    if arguments.flags <= {"-f", "-e", "-m"}:
        return path.saying(call.path(path) or HOLE)
    return call.output


def mktemp(call: Call, arguments: Arguments) -> Value:
    """Record a new temporary file or folder, and return a path that stands for it."""
    template = arguments.operands[0] if arguments.operands else Value("tmp.XXXXXXXXXX")
    folder = arguments.value("-p", "--tmpdir")
    if not (folder and folder.text):
        is_temporary = arguments.has("-t", "--tmpdir") or not arguments.operands
        folder = call.variable("TMPDIR") if is_temporary else Value(".")
    name = template.text.replace("XXX", f"{call.part:03}", 1)
    path = call.touch(EffectKind.WRITE, Value(os.path.join(folder.text, name)))
    if arguments.has("-d", "--directory"):
        call.disk.folders.add(path)
    return Value(path or HOLE)
