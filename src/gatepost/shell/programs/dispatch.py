"""From a command's words to its effects: find the program, peel its wrappers, and apply what is known of it."""

import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell import limits
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.disk import nearest_with, within
from gatepost.shell.knowledge import REFUSED, UNDESCRIBED, WRAPPERS, Program, packaged
from gatepost.shell.knowledge.names import Names
from gatepost.shell.limits import Unreadable
from gatepost.shell.programs import categories, scripts
from gatepost.shell.programs.naming import run_named
from gatepost.shell.programs.own import removes_gatepost
from gatepost.shell.value import HOLE, UNKNOWN, Value, Where, joined

Model = Callable[[Call, Arguments], Value | None]

# `python3.12`, `npm.cmd`, `mkfs.ext4` and `arm-none-eabi-gcc` are the programs that their names hold.
_DECORATED = re.compile(
    rf"{Names('programs.toolchains').expression}?(?P<name>mkfs|.*?[a-z+])(?:-?[\d.]+|(?<=mkfs)\.\w+)?(?:\.exe|\.cmd)?"
)
_PACKAGE = re.compile(r"(@?[^@=]+)(?:(?:@|==)[\w.^~-]+)?")
_HELP = re.compile(r"--version|(?:[a-z][a-z-]*\n){0,2}--help")
_URLS = ("http:", "https:", "git+", "github:")
_FOLDERS = Names("programs.folders")
_SYSTEM_FOLDERS = Names("programs.system_folders")
_PROJECT_FOLDERS = Names("programs.project_folders")
_LAUNCHERS = Names("programs.launchers")


def describe(call: Call) -> None:
    stdin = call.stdin.text if call.stdin and call.stdin.exact else None
    exact = all(it.exact for it in call.argv)
    call.describe(argv=tuple(it.shown for it in call.argv), cwd=call.cwd, exact=exact, stdin=stdin)


def run(call: Call) -> Value:
    if len(call.argv) > limits.ARGUMENTS:
        raise Unreadable(f"a command with more than {limits.ARGUMENTS:,} arguments")
    describe(call)
    first = call.argv[0]
    call.name = os.path.basename(first.text)
    call.program = UNDESCRIBED
    program = _find(call, call.name) if HOLE not in call.name else None
    of_system = (
        os.path.dirname(first.text) in _SYSTEM_FOLDERS and call.path(first) not in call.disk.written
    )
    if "/" in first.text and not (of_system or (program and _is_installed(call, first))):
        call.name = first.shown
        return scripts.execute(call, first, call.args)
    if removes_gatepost(call.args):
        call.danger(Hazard.SETTINGS)
    if first.downloaded:
        call.danger(Hazard.DOWNLOAD)
    elif program:
        return follow(call, program, call.args)
    elif _in_project(call, call.name):
        run_named(call, [call.name, *(it.text for it in call.args[:3])])
    elif not (first.exact and _HELP.fullmatch("\n".join(it.text for it in call.args))):
        call.unknown(f"the program `{first.shown[:80]}`", whole_program=True)
    return call.output


def _find(call: Call, name: str) -> Program | None:
    find = call.trace.knowledge.program
    if " " in name:
        return None
    return find(name) or (
        find(plain["name"]) if (plain := _DECORATED.fullmatch(name[:80])) else None
    )


def _is_installed(call: Call, word: Value) -> bool:
    """Whether a path names the well-known program, and not some script that shares its name."""
    path = call.path(word, follow=False)
    if path in call.disk.written or call.disk.is_downloaded(path):
        return False
    if call.name in _LAUNCHERS or (not word.exact and call.name not in packaged("core")):
        return True
    folder = os.path.dirname(word.text)
    if os.path.basename(folder) not in _FOLDERS:
        return False
    return call.name not in packaged("core") or (
        folder.startswith("/") and not within(path, call.cwd)
    )


def _in_project(call: Call, name: str) -> bool:
    if name.replace("_", "-") in call.disk.installed:
        return True
    folders = ["node_modules"] if name.startswith("@") else _PROJECT_FOLDERS.words
    return bool(
        name and HOLE not in name and nearest_with(call.cwd, *(f"{it}/{name}" for it in folders))
    )


def follow(call: Call, program: Program, words: list[Value]) -> Value:
    if program.means:
        return follow(
            call, _known(call, program.means[0]), [*map(Value, program.means[1:]), *words]
        )
    # a toolchain
    words = (
        words[1:] if program.name == "cargo" and joined(words[:1]).text.startswith("+") else words
    )
    if _asks_for_help(program, words):
        return UNKNOWN
    call.program = program
    if program.children and "options-first" not in program.styles:
        leading = Arguments(words, program.syntax, stop=0)
        if (
            leading.rest
            and leading.rest[0].text in program.children
            and not program.is_refused_by_option(leading)
        ):
            categories.apply_options(call, leading)
            return follow(
                call, _known(call, f"{program.name} {leading.rest[0].text}"), leading.rest[1:]
            )
    for wrapper in WRAPPERS:
        for pattern in program.rules.get(wrapper, ()):
            leading = Arguments(words, program.syntax, stop=len(pattern.words))
            if leading.rest and pattern.matches(leading):
                return _peel(call, wrapper, leading)
    arguments = program.parse(words)
    output = categories.apply(call, arguments)
    if not program.model or program.matches("rehearses", arguments):
        return output
    return _model(program.model)(call, arguments) or output


def _known(call: Call, name: str) -> Program:
    if program := call.trace.knowledge.program(name):
        return program
    raise Unreadable(f"the program `{name}`")


def _asks_for_help(program: Program, words: list[Value]) -> bool:
    if not words or words[-1].text not in ("--help", "--version"):
        return False
    # Where a program takes paths or a command, a late `--help` may be only one more operand.
    has_subcommands = program.children and "options-first" not in program.styles
    takes_operands = (
        program.roles
        or (program.model and not has_subcommands)
        or any(it in program.rules for it in WRAPPERS)
    )
    subcommands = words[-1].text == "--help" and all(
        re.fullmatch(r"[a-z][\w:-]*", it.text) for it in words[:-1]
    )
    return len(words) == 1 or (subcommands and not takes_operands)


@cache
def _model(name: str) -> Model:
    module, _, function = name.partition(".")
    try:
        model: Model = getattr(import_module(f"{__package__}.{module}"), function)
    except (ImportError, AttributeError):
        raise Unreadable(
            f"a program whose table names the model `{name}`, which does not exist"
        ) from None
    return model


def _peel(call: Call, wrapper: str, leading: Arguments) -> Value:
    program = call.program
    categories.apply_options(call, leading)
    verdict, _ = program.verdict(leading)
    if verdict in REFUSED and (verdict == "privilege" or program.is_refused_by_option(leading)):
        categories.refuse(call, verdict)
    inner = leading.rest[1:] if leading.rest[0].text == "--" and leading.rest[1:] else leading.rest
    if wrapper in ("wraps_container", "wraps_remote"):
        where = Where.CONTAINER if wrapper == "wraps_container" else Where.REMOTE
        if where is Where.REMOTE and call.stdin and not call.stdin.exact:
            call.network(EffectKind.SEND, leading.operand(-1).shown)
        call.network(EffectKind.LOCAL if where is Where.CONTAINER else EffectKind.FETCH)
        call.state = replace(
            call.state,
            cwd="/elsewhere",
            where=Where.REMOTE if call.state.where is Where.REMOTE else where,
        )
    if "joins" in program.styles:
        return call.script(joined(inner, " "))
    if wrapper in ("wraps", "wraps_remote"):
        return call.become(inner)
    return run_tool(call, inner) if wrapper != "wraps_package" else _run_package(call, inner)


def _run_package(call: Call, argv: list[Value]) -> Value:
    """A package that is downloaded first, unless the project has it."""
    package = _PACKAGE.fullmatch(argv[0].text)
    name = package[1] if package else argv[0].text
    argv = [Value(name), *argv[1:]] if package else argv
    if (
        name.startswith((".", "/", *_URLS))
        or name.endswith(".py")
        or _find(call, name)
        or _in_project(call, name)
    ):
        return run_tool(call, argv)
    if "/" in name and os.path.isfile(call.path(argv[0])):
        return call.become(argv)
    call.unknown(f"the package `{argv[0].shown[:80]}`, which would be downloaded and run")
    return call.output


def run_tool(call: Call, argv: list[Value]) -> Value:
    """A command that a package manager or a container runs. One that the project's environment has is its own code."""
    name = argv[0].text
    if name.startswith(_URLS):
        call.danger(Hazard.DOWNLOAD)
    elif name.endswith(".py"):
        return call.become([Value("python"), *argv])
    elif name.startswith("@") and (program := call.trace.knowledge.program(name)):
        return follow(call, program, argv[1:])
    elif "/" in name or not argv[0].exact or _find(call, name):
        return call.become(argv)
    else:
        run_named(call, [it.text for it in argv[:4]])
        if (
            len(argv) > 1
            and (program := _find(call, argv[1].text))
            and program.name not in ("test", "help")
        ):
            # the first word may have been the value of an option that is not known
            call.run(argv[1:])
    return call.output
