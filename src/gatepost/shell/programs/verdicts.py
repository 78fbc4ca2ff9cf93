"""What each key of a program's table means, as effects."""

import os
import re
from collections.abc import Iterable
from itertools import pairwise

from gatepost.core.effect import Hazard, Kind
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge import HAZARDS, REFUSED, name_words
from gatepost.shell.value import HOLE, NOTHING, Selection, Value, derived

_PLAIN = {"remote": Kind.REMOTE, "local": Kind.LOCAL, "fetches": Kind.FETCH}
_GIT = {"stages": Kind.STAGE, "refs": Kind.REF}
_ROLES = {"write": Kind.WRITE, "edit": Kind.EDIT, "delete": Kind.DELETE}
_OUTPUT = re.compile(
    r"-o|--?(?:out(?:put)?|target|dest(?:ination)?|build|log|report|junit|cover|install)"
    r"-?(?:dir(?:ectory)?|file|path|xml|profile)?|--prefix|--root|--basetemp",
    re.IGNORECASE,
)
_SOURCES = ("-i", "--index-url", "--extra-index-url", "--index", "--registry", "--git", "--source", "--find-links")
_REGISTRIES = re.compile(r"https://(?:pypi\.org|download\.pytorch\.org|registry\.npmjs\.org|rubygems\.org)(?:/|$)")
_UNREGISTERED = re.compile(r"://|^git[+@]|(?:^|@)(?:github|gitlab|bitbucket|gist):")
_CODE = re.compile(r"\.(?:jar|py|[cm]?js|ts|rb|php|exs|dll|whl|gradle|java)$")
_LIVE = re.compile(r"(?<![a-z])(?:prod|production|prd|staging|live)(?![a-z])", re.IGNORECASE)
_PRODUCTION = re.compile(r"(?:[\w-]+=|--)?prod(?:uction)?")
_DATABASE_HOST = re.compile(r"://(?:[^/@]*@)?([\w-]+(?:\.[\w-]+)+)")
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMED_HAZARDS = (Hazard.DEPLOY, Hazard.PUBLISH, Hazard.DESTROY, Hazard.DATABASE)


def apply(call: Call, arguments: Arguments) -> Value:
    """Records what the program's table says of these arguments, and gives what is known of its output."""
    program = call.program
    apply_options(call, arguments)
    verdict, used = program.verdict(arguments)
    operands = arguments.operands[used:]
    if verdict in REFUSED:
        for each in dict.fromkeys([verdict, *(it for it in HAZARDS if program.matches(it, arguments))]):
            refuse(call, each)
    elif program.has_risky_options and not (used and verdict == "looks") and any(map(_may_be_option, operands)):
        call.unknown(f"`{call.words}`, whose options are known only when it runs")
    elif verdict in _PLAIN:
        call.emit(_PLAIN[verdict])
    elif verdict == "spawns":
        call.emit(Kind.SPAWN, detail=call.name)
        call.here(Kind.RUN)
    elif verdict in _GIT:
        call.emit(_GIT[verdict], repository=call.cwd)
    elif verdict not in ("looks", "rehearses"):
        _work(call, verdict, arguments, operands)
    if verdict in ("remote", "fetches"):
        call.exposes(call.output, "sending")
    read = _apply_roles(call, program.roles, operands) if verdict != "rehearses" else []
    return _printed(call, read, quiet=verdict not in ("looks", "rehearses"))


def _may_be_option(word: Value) -> bool:
    return word.text.startswith(HOLE) and not word.among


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
        call.touch(Kind.WRITE, path)
    for command in arguments.values(*options["command"]):
        call.script(command)


def _work(call: Call, verdict: str, arguments: Arguments, operands: list[Value]) -> None:
    if verdict == "tasks":
        names = [it.text for it in operands if "=" not in it.text and it.text != "run"]
        names = names[2:] if names[:1] == ["workspace"] else names
        run_named(call, names[:1] if "one-task" in call.program.styles else names)
    elif verdict == "migrates":
        migrate(call)
    elif verdict == "changes":
        named = [it for it in operands if "/" in it.text or it.among or os.path.lexists(call.path(it))]
        for path in named:
            call.touch(Kind.EDIT if os.path.isfile(call.path(path)) else Kind.CHANGE, path)
        if not named:
            call.here(Kind.CHANGE)
    else:
        call.here(Kind.RUN)
    if verdict == "installs":
        _install(call, arguments, operands)
    _paths_among_words(call)


def _paths_among_words(call: Call) -> None:
    """What holds for any tool: it writes where its output options point, and reads the files that it is given."""
    for before, word in pairwise([NOTHING, *call.args[:200]]):
        option, equals, text = word.text.partition("=") if word.text.startswith("-") else (before.text, "", word.text)
        path = Value(text if equals or text is word.text else "")
        if _OUTPUT.fullmatch(option):
            if path.text.startswith(("/", "..", ".git/", ".claude")):
                call.touch(Kind.EDIT, path)
        elif _CODE.search(path.text) and call.disk.is_downloaded(call.path(path)):
            call.danger(Hazard.DOWNLOAD)
        elif path.text.startswith((".", "/")) and not option.startswith("-") and os.path.isfile(call.path(path)):
            call.touch(Kind.READ, path)


def _install(call: Call, arguments: Arguments, packages: list[Value]) -> None:
    sources = [*packages, *arguments.values(*_SOURCES, "-e", "-r", "-f")]
    if any(_UNREGISTERED.search(it.text) and not _REGISTRIES.match(it.text) for it in sources):
        call.danger(Hazard.DOWNLOAD, f"`{call.words}`, which installs from outside the registry")
    elif any(it.downloaded or call.disk.is_downloaded(call.path(it)) for it in packages):
        call.danger(Hazard.DOWNLOAD)
    elif call.program.name in ("npm", "pnpm") and any(re.match(r"\w[\w-]*/", it.text) for it in packages):
        call.unknown(f"`{call.words}`, which may name a repository and not a package")
    elif packages and not re.match("pip|python", call.name):
        call.here(Kind.CHANGE)
    call.disk.installed.update(re.split(r"[=<>\[]", it.text)[0].replace("_", "-") for it in packages)


def aims_at_live_system(call: Call) -> bool:
    assigned = (it.text for name, values in call.state.variables.items() for it in values if _is_setting(name))
    text = " ".join([*(it.text[:500] for it in call.args if not it.text.startswith("/")), *assigned])
    hosts = (it for it in _DATABASE_HOST.findall(text) if not it.startswith(("127.", "0.0.")))
    return bool(_LIVE.search(text) or any(hosts) or re.search(r"\$\{?PROD", call.described.text))


def _is_setting(name: str) -> bool:
    return re.search(r"ENV|URL|URI|HOST|STAGE|PROFILE|SETTINGS|DATABASE|DSN", name) is not None


def migrate(call: Call) -> None:
    if any(it.text == "VERSION=0" for it in call.args):
        call.danger(Hazard.DATABASE)
    if aims_at_live_system(call):
        call.danger(Hazard.DATABASE, f"`{call.words}`, which is aimed at a database that others use")
    call.here(Kind.RUN)


def run_named(call: Call, names: Iterable[str]) -> None:
    """Runs the project's own task or script. Its name is the only sign of what cannot be looked into."""
    # A task runner would take these options for itself, and run the task all the same.
    runner = "one-task" in call.program.styles or call.program.name == "make"
    rehearses = not runner and any(it.text in ("--help", "--dry-run") for it in call.args)
    names = [] if rehearses else list(names)
    harmless = rehearses
    if names[1:] and re.search("migrat", names[0]) and {"down", "undo", "force"} & set(names[1:]):
        call.danger(Hazard.DATABASE)
    for name in (it for it in names if not it.startswith("-") and " " not in os.path.basename(it)):
        words = {it.lower() for it in _NAME_WORDS.findall(os.path.basename(name)[:200])}
        harmless = harmless or bool(words & (name_words("rehearsal") | name_words("build")))
        if name.startswith(HOLE):
            call.unknown(f"`{call.words}`, whose task is known only when it runs")
        elif "deploy" in words or not words & name_words("rehearsal"):
            _judge_name(call, words - name_words("also_of_builds") if words & name_words("build") else words)
    if not harmless and any(_PRODUCTION.fullmatch(it.text) for it in call.args):
        call.danger(Hazard.DEPLOY, f"`{call.words}`, which names production", guessed=True)
    call.here(Kind.RUN)


def _judge_name(call: Call, words: set[str]) -> None:
    undoes = words & name_words("schema") and words & name_words("undoing")
    if hazard := next((it for it in _NAMED_HAZARDS if words & name_words(it)), Hazard.DATABASE if undoes else None):
        call.danger(hazard, f"`{call.words}`, to judge by its name", guessed=True)
    elif words & name_words("migration"):
        migrate(call)


def _apply_roles(call: Call, roles: list[str], operands: list[Value]) -> list[Value]:
    """Gives the content of what was read. A role with a star takes all the operands that the others leave."""
    spread = [
        each for role in roles for each in ([role[:-1]] * (len(operands) - len(roles) + 1) if "*" in role else [role])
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
            return Value(HOLE, secret=given[0].secret, downloaded=given[0].downloaded, among=given[0].among)
        case "paths" if call.cwd:
            return Value(HOLE, among=(Selection(call.disk.resolve(call.cwd)),))
        case "programs":
            return Value(HOLE, among=(Selection("/usr/bin"),))
        case "download":
            return Value(HOLE, downloaded=True)
        case "summary":
            return Value(HOLE)
    output = derived([*call.argv, *given])
    return Value(HOLE, downloaded=output.downloaded) if quiet else output
