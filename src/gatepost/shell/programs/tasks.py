"""Task runners: what a package.json script or a recipe would run."""

import os
import re
import shlex

import msgspec
from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.disk import nearest_with
from gatepost.shell.knowledge import packaged
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import dispatch
from gatepost.shell.programs.naming import run_named
from gatepost.shell.programs.scripts import look_into
from gatepost.shell.value import HOLE, UNKNOWN, Value, joined

_RUNS_SCRIPT = Names("tasks.runs_script")
_NOT_PROGRAMS = Names("tasks.not_programs")
_LIFECYCLE = Names("tasks.lifecycle")
_MAKE_VARIABLE = re.compile(r"\$\$|\$[({]([^(){}]*)[)}]|\$[@<^*?]|\{\{\s*([^{}]*?)\s*\}\}")
_RECIPE_FILES = {
    "just": ("justfile", "Justfile", ".justfile"),
    "make": ("GNUmakefile", "makefile", "Makefile"),
}


class _Manifest(msgspec.Struct, frozen=True):
    scripts: dict[str, object] = {}  # some hold a list of comments


def _text(call: Call, path: str) -> Value:
    return call.load(call.disk.content(path))


def _run_from(call: Call, file: Value, folder: str, command: str) -> None:
    state = replace(call.inner_state().inherited(), cwd=folder, script=file.file)
    output = call.script(Value(command, downloaded=file.downloaded), state)
    if output.secret:
        call.unknown(f"a task that prints {output.secret}")


def _scripts(call: Call) -> tuple[Value, str, dict[str, str]]:
    here = call.disk.resolve(call.cwd) if call.cwd else ""
    folder = (
        here if f"{here}/package.json" in call.disk.written else nearest_with(here, "package.json")
    )
    file = _text(call, f"{folder}/package.json")
    if not (file.exact or file.file):
        call.unknown("the scripts of a package.json that this command rewrites")
    try:
        manifest = (
            msgspec.json.decode(file.text, type=_Manifest)
            if file.exact and file.text.strip()
            else _Manifest()
        )
    except msgspec.DecodeError as error:
        # some runners forgive what is wrong with it
        call.unknown(f"the scripts in {folder}/package.json ({error})")
        manifest = _Manifest()
    return (
        file,
        folder,
        {name: text for name, text in manifest.scripts.items() if isinstance(text, str)},
    )


def package_script(call: Call, arguments: Arguments) -> Value | None:
    words = arguments.operands
    if call.name == "bun" and (code := call.code(arguments)):
        return look_into(call, "bun", joined(code, "\n"), words)
    if words[1:] and words[0].text == "workspace":
        words = words[2:]
    explicit = bool(words) and words[0].text in _RUNS_SCRIPT
    words = words[1:] if explicit else words
    if not words:
        return None
    file, folder, scripts = _scripts(call)
    if words[0].text == "pkg" and any(it.startswith("scripts") for it in arguments.texts[2:]):
        scripts |= dict(
            it.removeprefix("scripts.").partition("=")[::2] for it in arguments.texts[2:]
        )
        call.disk.written[f"{folder}/package.json"] = Value(
            msgspec.json.encode({"scripts": scripts}).decode()
        )
    name = {"t": "test", "tst": "test"}.get(words[0].text, words[0].text)
    if not explicit and name in ("install", "i", "ci"):
        names = _LIFECYCLE.words
        extra = ""
    else:
        names = [f"pre{name}", name, f"post{name}"]
        given = call.args[call.args.index(words[0]) + 1 :]
        extra = "".join(
            " " + (shlex.quote(it.text) if it.exact else '"$1"') for it in given if it.text != "--"
        )
    for each in (it for it in names if it in scripts):
        _run_from(call, file, folder, scripts[each] + (extra if each == name else ""))
    if name in scripts or call.name == "npm":
        return UNKNOWN
    if call.name == "bun" and re.search(r"\.[cm]?[jt]sx?$", name):
        return call.run([Value("node"), *words])
    # `yarn prisma ...` runs the installed program.
    if (
        call.trace.knowledge.program(name)
        and name not in packaged("core")
        and name not in _NOT_PROGRAMS
    ):
        return dispatch.run_tool(call, call.args[call.args.index(words[0]) :])
    return None


def recipes(call: Call, arguments: Arguments) -> None:
    """make and just."""
    if not call.cwd:
        return
    given = arguments.value("-f", "--file", "--makefile", "--justfile")
    candidates = [
        call.path(Value(it)) for it in _RECIPE_FILES["just" if call.name == "just" else "make"]
    ]
    path = next((it for it in candidates if it in call.disk.written or os.path.isfile(it)), "")
    file = call.load(call.read(given)) if given else _text(call, path)
    if not file.exact and (file.downloaded or (not file.file and (given or path))):
        call.vouches_for(file)
    text = file.text.replace("\\\n", " ")
    settings = dict(re.findall(r"(?m)^(?:export )?(\w+)[ \t]*[:?]?=[ \t]*(.*)", text))
    settings |= {
        "MAKE": "make",
        "RM": "rm -f",
        "CURDIR": call.cwd,
        "HOME": call.variable("HOME").text,
    }
    settings |= dict(it.split("=", 1) for it in arguments.texts if "=" in it)
    rules = re.findall(r"(?m)^@?([\w.][^:=\n]*)::?(?!=)(.*)\n((?:[ \t]+.*\n?|#.*\n|\n)*)", text)
    first = [heads.split()[0] for heads, _, _ in rules if not heads.startswith(".")][:1]
    pending = [it for it in arguments.texts if "=" not in it] or first
    for target in pending:
        for _, needs, body in (it for it in rules if target in it[0].split()):
            pending += [it for it in needs.partition("#")[0].split() if it not in pending]
            for line in filter(None, (it.strip().lstrip("@-+") for it in body.splitlines())):
                _run_from(call, file, call.cwd, _substituted(line, settings))
    if "install" in pending and not rules:
        call.unknown(f"where `{call.words}` installs to")


def _substituted(line: str, settings: dict[str, str], depth: int = 0) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2] or ""
        if match[0] == "$$":
            return "$"
        if name in settings and depth < 3 and len(settings[name]) < 500:
            return _substituted(settings[name].strip('"'), settings, depth + 1)
        return (
            f"$({name[6:]})"
            if name.startswith("shell ")
            else f"${{{name if name.isidentifier() else 'unknown'}}}"
        )

    return _MAKE_VARIABLE.sub(value, line)


def commands(call: Call, arguments: Arguments) -> None:
    """Programs such as `concurrently`, each of whose operands is a command."""
    for operand in arguments.operands:
        call.script(Value(re.sub(r"^(npm|pnpm|yarn):", r"\1 run ", operand.text)))


def named(call: Call, arguments: Arguments) -> None:
    """`go run ./cmd/x` and the like: a compiled program of the project, judged by its name and first words."""
    if arguments.operands and re.match(r"[\w-]+\.\w+/|https?:|npm:|jsr:", arguments.texts[0]):
        call.unknown(f"the downloaded program `{arguments.operands[0].shown}`")
    run_named(
        call,
        [
            it
            for it in arguments.texts[:3] + [it.text for it in arguments.values("--bin")]
            if it[:1] != HOLE
        ],
    )
    call.here(EffectKind.RUN)
