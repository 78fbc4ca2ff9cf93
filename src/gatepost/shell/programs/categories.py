"""What each key of a program's table means, as effects."""

import os
import re
from itertools import pairwise

from gatepost.core.calls.effect import EffectKind, GitEffect, Hazard, Spawn
from gatepost.core.hosts.profile import project_folders
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge import HAZARDS, REFUSED
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs.naming import migrate, run_named
from gatepost.shell.value import DOWNLOADED, HOLE, NOTHING, NUMBER, Selection, Value, derived
from gatepost.shell.variables import PROGRAMS

_PLAIN = {"remote": EffectKind.REMOTE, "local": EffectKind.LOCAL, "fetches": EffectKind.FETCH}
_GIT = {"stages": EffectKind.STAGE, "refs": EffectKind.REF}
_ROLES = {"write": EffectKind.WRITE, "edit": EffectKind.EDIT, "delete": EffectKind.DELETE}
_OUTPUT_OPTIONS = Names("programs.output_options", re.IGNORECASE)
_CODE_ENDINGS = Names("programs.code_endings")
_SOURCE_OPTIONS = Names("programs.source_options")
_REGISTRIES = Names("programs.registries")
_UNREGISTERED = Names("programs.unregistered")


def apply(call: Call, arguments: Arguments) -> Value:
    """Records what the program's table says of these arguments, and gives what is known of its output."""
    program = call.program
    apply_options(call, arguments)
    verdict, used = program.verdict(arguments)
    operands = arguments.operands[used:]
    if verdict in REFUSED:
        for each in dict.fromkeys(
            [verdict, *(it for it in HAZARDS if program.matches(it, arguments))]
        ):
            refuse(call, each)
    elif (
        program.has_risky_options
        and not (used and verdict == "looks")
        and _hides_option(arguments, operands)
    ):
        call.unknown(f"`{call.words}`, whose options are known only when it runs")
    elif verdict in _PLAIN:
        call.network(_PLAIN[verdict])
    elif verdict == "spawns":
        call.record(Spawn(part=call.part, helper=call.name))
        call.here(EffectKind.RUN)
    elif verdict in _GIT:
        call.record(GitEffect(kind=_GIT[verdict], part=call.part, repository=call.cwd))
    elif verdict not in ("looks", "rehearses"):
        _work(call, verdict, arguments, operands)
    if verdict in ("remote", "fetches"):
        call.exposes(call.output, "sending")
    read = _apply_roles(call, program.roles, operands) if verdict != "rehearses" else []
    return _printed(call, read, quiet=verdict not in ("looks", "rehearses"))


def _hides_option(arguments: Arguments, operands: list[Value]) -> bool:
    unknown = (it for it in operands if it.text.startswith(HOLE))
    return any(HOLE in it for it in arguments.flags) or any(
        not (it.among or it.number) for it in unknown
    )


def refuse(call: Call, verdict: str) -> None:
    if verdict == "unknown":
        call.unknown()
    else:
        call.danger(Hazard(verdict))


def apply_options(call: Call, arguments: Arguments) -> None:
    if not arguments.options:
        return
    options = call.program.options
    for folder in arguments.values(*options["folder"]):
        call.enter(folder)
    for path in arguments.values(*options["input"]):
        call.read(path)
    for path in arguments.values(*options["output"]):
        call.touch(EffectKind.WRITE, path)
    for command in arguments.values(*options["command"]):
        call.script(command)


def _work(call: Call, verdict: str, arguments: Arguments, operands: list[Value]) -> None:
    if verdict == "tasks":
        names = [
            it.text for it in operands if "=" not in it.text and it.text != "run" and not it.number
        ]
        names = names[2:] if names[:1] == ["workspace"] else names
        run_named(call, names[:1] if "one-task" in call.program.styles else names)
    elif verdict == "migrates":
        migrate(call)
    elif verdict == "changes":
        named = [
            it for it in operands if "/" in it.text or it.among or os.path.lexists(call.path(it))
        ]
        for path in named:
            call.touch(
                EffectKind.EDIT if os.path.isfile(call.path(path)) else EffectKind.CHANGE, path
            )
        if not named:
            call.here(EffectKind.CHANGE)
    else:
        call.here(EffectKind.RUN)
    if verdict == "installs":
        _install(call, arguments, operands)
    _paths_among_words(call)


def _paths_among_words(call: Call) -> None:
    """What holds for any tool: it writes where its output options point, and reads the files that it is given."""
    for before, word in pairwise([NOTHING, *call.args[:200]]):
        option, equals, text = (
            word.text.partition("=") if word.text.startswith("-") else (before.text, "", word.text)
        )
        path = Value(text if equals or text is word.text else "")
        if option == "--basetemp":  # pytest empties it first
            call.touch(EffectKind.DELETE, path, recursive=True)
        elif option in _OUTPUT_OPTIONS:
            if path.text.startswith(("/", "..", ".git/", *project_folders())):
                call.touch(EffectKind.EDIT, path)
        elif os.path.splitext(path.text)[1][1:] in _CODE_ENDINGS and call.disk.is_downloaded(
            call.path(path)
        ):
            call.danger(Hazard.DOWNLOAD)
        elif (
            path.text.startswith((".", "/"))
            and not option.startswith("-")
            and os.path.isfile(call.path(path))
        ):
            call.touch(EffectKind.READ, path)


def _install(call: Call, arguments: Arguments, packages: list[Value]) -> None:
    sources = [*packages, *arguments.values(*_SOURCE_OPTIONS.words)]
    if any(_UNREGISTERED.found_in(it.text) and not _REGISTRIES.starts(it.text) for it in sources):
        call.danger(Hazard.DOWNLOAD, f"`{call.words}`, which installs from outside the registry")
    elif any(it.downloaded or call.disk.is_downloaded(call.path(it)) for it in packages):
        call.danger(Hazard.DOWNLOAD)
    elif call.program.name in ("npm", "pnpm") and any(
        re.match(r"\w[\w-]*/", it.text) for it in packages
    ):
        call.unknown(f"`{call.words}`, which may name a repository and not a package")
    elif packages and not re.match("pip|python", call.name):
        call.here(EffectKind.CHANGE)
    call.disk.installed.update(
        re.split(r"[=<>\[]", it.text)[0].replace("_", "-") for it in packages
    )


def _apply_roles(call: Call, roles: list[str], operands: list[Value]) -> list[Value]:
    """Gives the content of what was read. A role with a star takes all the operands that the others leave."""
    spread = [
        each
        for role in roles
        for each in ([role[:-1]] * (len(operands) - len(roles) + 1) if "*" in role else [role])
    ]
    read = []
    for role, operand in zip(spread, operands, strict=False):
        if "://" in operand.text:
            continue
        if role in ("read", "tree"):
            read.append(call.read(operand, recursive=role == "tree"))
        elif role != "text":
            call.touch(_ROLES[role], operand)
    return read


def _printed(call: Call, read: list[Value], quiet: bool) -> Value:
    given = read or ([call.stdin] if call.stdin else [])
    match call.program.prints:
        case "lines" if len(given) == 1:
            return Value(
                HOLE, secret=given[0].secret, downloaded=given[0].downloaded, among=given[0].among
            )
        case "paths" if call.cwd:
            return Value(HOLE, among=(Selection(call.disk.resolve(call.cwd)),))
        case "programs":
            return Value(HOLE, among=PROGRAMS)
        case "download":
            return DOWNLOADED
        case "number":
            return NUMBER
        case "summary":
            return Value(HOLE)
    output = derived([*call.argv, *given])
    return Value(HOLE, downloaded=output.downloaded) if quiet else output
