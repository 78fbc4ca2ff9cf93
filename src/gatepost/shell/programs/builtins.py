"""The shell's own commands, and the small programs whose output later words depend on."""

import os
import re
from itertools import takewhile

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell import variables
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
        text = " ".join(it.shown for it in call.args)
        for name in set(re.findall(r"[A-Za-z_]\w*", text)) & set(call.state.variables):
            call.state = call.state.setting(name, UNKNOWN)
    return NOTHING


def cd(call: Call, arguments: Arguments) -> Value:
    before = Value(call.cwd or HOLE)
    pushed = call.state.variables.get(_PUSHED, ())
    target = arguments.operands[0] if arguments.operands else call.variable("HOME")
    if call.name == "popd":
        target = pushed[-1] if pushed else UNKNOWN
        pushed = pushed[:-1]
    elif call.name == "pushd":
        target = target if arguments.operands else UNKNOWN
        pushed = (*pushed, before)
    elif target.text == "-":
        target = call.state.value("OLDPWD") or UNKNOWN
    folder = ""
    if len(target.among) == 1 and not target.exact:
        folder = target.among[0].folder
    elif call.path(target):
        # `..` undoes a symlink here, as in bash
        folder = os.path.normpath(os.path.join(call.cwd, target.text))
    call.certain = not folder or call.disk.is_folder(call.disk.resolve(folder))
    call.state = replace(call.state.setting("OLDPWD", before).setting(_PUSHED, *pushed), cwd=folder)
    return NOTHING


def declare(call: Call, arguments: Arguments) -> Value:
    check_subscripts(call.args)
    if arguments.has("-n") or (call.name == "export" and arguments.has("-f")):
        call.unknown()
    if call.name == "export" or arguments.has("-x"):
        call.state = call.state.exporting(*(it.partition("=")[0] for it in arguments.texts))
    for operand in arguments.operands:
        name, equals, text = operand.text.partition("=")
        if HOLE in name:
            call.unknown(f"the variables that `{call.words}` sets")
        elif equals or (call.name == "export" and name in call.state.variables):
            note_assignment(
                call,
                name,
                replace(operand, text=text) if equals else joined(call.state.variables[name]),
            )
    for name, _ in call.described.assignments if arguments.has("-i", "-l", "-u") else ():
        call.state = call.state.setting(name, UNKNOWN)
    if arguments.has("-p") and arguments.operands:
        return derived(it for name in arguments.texts for it in variables.look_up(name, call.state))
    bare = not (arguments.operands or call.described.assignments or arguments.has("-f", "-F"))
    return Value(HOLE, secret=ENVIRONMENT) if bare else NOTHING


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
    check_subscripts(call.args)
    given = call.stdin or UNKNOWN
    check_subscripts([given])
    line = replace(given.saying(HOLE), among=given.among)
    if given.exact and 0 < len(paths := given.text.split()) <= 64:
        line = replace(
            line,
            among=tuple(it for path in paths for it in call.selections(Value(f"{path}/{HOLE}"))),
        )
    for name in [*arguments.texts, *(it.text for it in arguments.values("-a"))] or [
        "REPLY",
        "MAPFILE",
    ]:
        call.state = call.state.setting(name, line)
    return NOTHING


def set_options(call: Call, arguments: Arguments) -> Value:
    positional = arguments.dashes is not None or any(
        it[:1] != "+" and it != "pipefail" for it in arguments.texts[:1]
    )
    if call.name == "shift" or positional:
        call.state = call.state.setting(
            "@", *(arguments.operands if call.name == "set" else [UNKNOWN])
        )
    return Value(HOLE, secret=ENVIRONMENT) if call.name == "set" and not call.args else NOTHING


def evaluate(call: Call, _: Arguments) -> Value:
    code = joined(call.args, " ")
    return (
        NOTHING
        if _SETS_UP_TOOL.fullmatch(code.source) and not code.downloaded
        else include(call, code)
    )


def include(call: Call, code: Value) -> Value:
    """Runs text in this very shell."""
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
    settings = list(
        takewhile(lambda it: re.match(r"[A-Za-z_][\w.-]*=", it.text), arguments.operands)
    )
    words = arguments.operands[len(settings) :]
    call.argv = words or call.argv
    for setting in settings:
        name, _, text = setting.text.partition("=")
        note_assignment(call, name, replace(setting, text=text))
        call.state = call.state.exporting(name)
    if any(it.text.startswith("GATEPOST_") for it in arguments.values("-u", "--unset")):
        call.danger(Hazard.SETTINGS)
    if split := arguments.value("-S", "--split-string"):
        return call.script(joined([split, *words], " "))
    return call.become(words) if words else Value(HOLE, secret=ENVIRONMENT)


def command(call: Call, arguments: Arguments) -> Value:
    if arguments.has("-v", "-V") or not arguments.operands:
        return Value(HOLE, among=variables.PROGRAMS)
    return call.become(arguments.operands)


def printenv(call: Call, arguments: Arguments) -> Value:
    if not arguments.operands or not all(it.exact for it in arguments.operands):
        return Value(HOLE, secret=ENVIRONMENT)
    return joined(
        [it for name in arguments.texts for it in variables.look_up(name, call.state)], "\n"
    )


def envsubst(call: Call, _: Arguments) -> Value:
    names = re.findall(r"\$\{?(\w+)", call.load(call.stdin or UNKNOWN).text)
    return derived(
        [call.output, *(it for name in names for it in variables.look_up(name, call.state))]
    )


def echo(call: Call, _: Arguments) -> Value:
    words = call.args
    flags = ""
    while words and re.fullmatch(r"-[neE]+", words[0].text):
        flags = flags + words[0].text
        words = words[1:]
    line = joined(words, " ")
    return replace(
        line,
        text=(unescape(line.text) if "e" in flags else line.text) + ("" if "n" in flags else "\n"),
    )


def printf(call: Call, _: Arguments) -> Value:
    words = [it for it in call.args if it.text != "--"]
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
    """pwd, dirname, basename, realpath and readlink."""
    if call.name == "pwd":
        return Value(call.cwd or HOLE)
    first = arguments.operands[0] if arguments.operands else UNKNOWN
    if not first.exact:
        return replace(call.output, among=first.among if call.name != "basename" else ())
    if call.name == "dirname":
        return first.saying(
            os.path.dirname(first.text.rstrip("/")) or ("/" if first.text.startswith("/") else ".")
        )
    if call.name == "basename" and not arguments.options:
        return first.saying(
            os.path.basename(first.text.rstrip("/")).removesuffix(arguments.operand(1).text)
        )
    return (
        first.saying(call.path(first) or HOLE)
        if arguments.flags <= {"-f", "-e", "-m"}
        else call.output
    )


def mktemp(call: Call, arguments: Arguments) -> Value:
    template = arguments.operands[0] if arguments.operands else Value("tmp.XXXXXXXXXX")
    folder = arguments.value("-p", "--tmpdir")
    if not (folder and folder.text):
        folder = (
            call.variable("TMPDIR")
            if arguments.has("-t", "--tmpdir") or not arguments.operands
            else Value(".")
        )
    name = template.text.replace("XXX", f"{call.part:03}", 1)
    path = call.touch(EffectKind.WRITE, Value(os.path.join(folder.text, name)))
    if arguments.has("-d", "--directory"):
        call.disk.folders.add(path)
    return Value(path or HOLE)
