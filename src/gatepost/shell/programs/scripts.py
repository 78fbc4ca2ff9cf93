"""Shells and interpreters: find the code that they are given, and look into it."""

import os
import re

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard, PathDetail
from gatepost.shell import variables
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import builtins
from gatepost.shell.programs.naming import aims_at_live_system, run_named
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Value, joined

_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-S\s+)?)?(?:\S*/)?([a-z]+)")
_LANGUAGES = {
    ".py": "python",
    ".sh": "sh",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".ts": "node",
    ".rb": "ruby",
}
_SHELLS = Names("programs.shells")
_SET_UP_TOOLS = Names("programs.set_up_tools")
_LOCATE_PACKAGES = Names("programs.locate_packages")
_SETTINGS = re.compile(r"(?:^|/)(?:\.env[\w.-]*|[\w.-]+\.env|\.envrc)$")


def look_into(
    call: Call, language: str, code: Value, arguments: list[Value], path: str = ""
) -> Value:
    code = call.load(code)
    if language in _SHELLS:
        state = call.inner_state().inherited().setting("@", *arguments)
        for name in ("0", "BASH_SOURCE") if path else ():
            state = state.setting(name, Value(path))
        return call.script(code, state)
    if not call.vouches_for(code):
        return UNKNOWN
    outer = call.state
    call.state = replace(outer, script=code.file or outer.script)
    if language == "python":
        from gatepost.shell.programs.python import follow_python

        follow_python(call, code.text, arguments)
    else:
        from gatepost.shell.programs.inline import follow_inline

        follow_inline(call, code.text)
    call.state = outer
    return (
        replace(call.output, among=variables.LIBRARIES)
        if not path and _LOCATE_PACKAGES.found_in(code.text)
        else call.output
    )


def execute(call: Call, file: Value, arguments: list[Value], language: str = "") -> Value:
    """Runs a file, by its interpreter or by itself."""
    if file.content or file.text in ("-", "/dev/stdin"):
        return _from_stdin(call, language, file.content or call.stdin, arguments)
    path = call.path(file)
    if call.disk.is_downloaded(path) or file.downloaded:
        call.danger(Hazard.DOWNLOAD)
    elif path.endswith("/gatepost/hook.py"):
        call.danger(Hazard.OPERATOR)
    elif not path:
        _execute_among(call, file)
    else:
        code = call.load(call.disk.content(path))
        if path not in call.disk.written or not code.exact:
            run_named(
                call,
                [path, *_subcommand(arguments if "test" not in os.path.basename(path) else [])],
            )
            call.emit(EffectKind.READ, path)
            call.emit(
                EffectKind.RUN, path, detail=PathDetail.SCRIPT if code.exact else PathDetail.UNREAD
            )
        shebang = _SHEBANG.match(code.text)
        language = language or (
            shebang[1] if shebang else _LANGUAGES.get(os.path.splitext(path)[1], "sh")
        )
        if code.exact or (path in call.disk.written and not code.file):
            return look_into(call, language, code, arguments, path)
    return Value(HOLE)


def _subcommand(arguments: list[Value]) -> list[str]:
    return [
        it.text
        for it in arguments[:2]
        if re.fullmatch(r"[a-z][\w:-]*", it.text) and it.text != "release"
    ]


def _execute_among(call: Call, file: Value) -> None:
    selections = call.selections(file)
    for selection in selections:
        call.emit(EffectKind.RUN, selection.folder, detail=PathDetail.UNREAD)
    if not selections or not any(it.names for it in selections):
        call.unknown(f"the program `{file.shown[:80]}`, which is known only when the command runs")


def _from_stdin(call: Call, language: str, code: Value | None, arguments: list[Value]) -> Value:
    if code is None or not code.text:
        call.unknown(f"what will be typed into `{call.name}`")
        return UNKNOWN
    call.stdin = UNKNOWN
    return look_into(call, language, code, arguments)


def shell(call: Call, arguments: Arguments) -> Value:
    words = arguments.operands
    # it switches an option off, and more options may follow
    if words and words[0].text.startswith("+"):
        rest = words[2:] if words[0].text.endswith(("o", "O")) else words[1:]
        return call.become(
            [Value("sh"), *(Value(it) for it in ("-c", "-s") if arguments.has(it)), *rest]
        )
    if arguments.has("-c") and words:
        state = (
            call.inner_state().inherited().setting("@", *words[2:]).setting("0", joined(words[1:2]))
        )
        return call.script(words[0], state)
    if not words or arguments.has("-s"):
        return _from_stdin(call, "sh", call.stdin, words)
    if _is_from_path(call, words[0]):
        call.exposes(call.run(words), "printing")
    return execute(call, words[0], words[1:], "sh")


def _is_from_path(call: Call, file: Value) -> bool:
    """A shell looks along PATH for a script that is not in the current folder."""
    path = call.path(file)
    absent = not (
        os.path.lexists(path) or path in call.disk.written or call.disk.is_downloaded(path)
    )
    return absent and re.fullmatch(r"\w[\w-]*", file.text) is not None


def source(call: Call, arguments: Arguments) -> Value:
    file = arguments.operand(0)
    path = call.path(file, follow=False)
    if file.content or path in call.disk.written or file.text == "/dev/stdin":
        return builtins.include(call, call.read(file))
    if call.disk.is_downloaded(path):
        call.danger(Hazard.DOWNLOAD)
    elif _SETTINGS.search(file.text):
        call.state = call.state.setting(variables.LOADED_SECRETS).exporting(
            variables.LOADED_SECRETS
        )
        if re.search("prod|live|staging", os.path.basename(file.text)):
            call.danger(Hazard.SECRET, f"loading {file.shown}")
    elif not _SET_UP_TOOLS.found_in("/" + file.text.lstrip("/")):
        code = call.load(call.read(file))
        if code.exact:
            return builtins.include(call, code)
        if _is_from_path(call, file) and not _SET_UP_TOOLS.found_in(f"/bin/{file.text}"):
            call.unknown(f"the script `{file.shown[:80]}`, which would be looked for along PATH")
        execute(call, file, [])
    return NOTHING


def python(call: Call, arguments: Arguments) -> Value:
    words = arguments.operands
    if code := arguments.value("-c"):
        return look_into(call, "python", code, words)
    if module := arguments.value("-m"):
        return _module(call, module, words)
    if not words:
        return _from_stdin(call, "python", call.stdin, [])
    if os.path.basename(words[0].text) in ("manage.py", "setup.py") and not call.disk.is_downloaded(
        call.cwd
    ):
        return call.become([Value(os.path.basename(words[0].text)), *words[1:]])
    return execute(call, words[0], words[1:], "python")


def _module(call: Call, module: Value, words: list[Value]) -> Value:
    name = module.text
    if name.startswith("gatepost."):
        call.danger(Hazard.OPERATOR)
        return UNKNOWN
    for known in (f"python-{name}", name, name.replace("_", "-")):
        if call.trace.knowledge.program(known) and known not in ("test", "install", "find", "file"):
            return call.become([Value(known), *words])
    file = Value(name.replace(".", "/") + ".py")
    if os.path.isfile(call.path(file)) or call.path(file) in call.disk.written:
        return execute(call, file, words, "python")
    run_named(call, [name, *_subcommand(words)])
    return call.output


def interpreter(call: Call, arguments: Arguments) -> Value:
    """node, ruby, perl, php and their like."""
    code = call.code(arguments)
    words = arguments.operands
    if call.program.name == "node" and not code and arguments.has("-p", "--print"):
        code = words[:1]
        words = words[1:]
    if code:
        for path in (
            words
            if call.program.name in ("perl", "ruby") and arguments.has("-n", "-p", "-i")
            else ()
        ):
            call.read(path)
            if arguments.has("-i"):
                call.touch(EffectKind.EDIT, path)
        return look_into(call, call.name, joined(code, "\n"), words)
    if arguments.has("--test") or (arguments.has("-S") and call.program.name in ("php", "lua")):
        call.here(EffectKind.RUN)
        return UNKNOWN
    return _run_file(call, [it for it in words if it.text != "watch"])


def _run_file(call: Call, words: list[Value]) -> Value:
    if not words:
        return _from_stdin(call, call.name, call.stdin, [])
    name = os.path.basename(words[0].text)
    installed = name in ("artisan", "console") or re.search(r"(?:^|/)\.?bin/", words[0].text)
    if installed and call.trace.knowledge.program(name):
        return call.become([Value(name), *words[1:]])
    return execute(call, words[0], words[1:], call.name)


def evaluates(call: Call, arguments: Arguments) -> Value:
    """A framework's console, such as `manage.py shell -c` or `rails runner`: code with the database at hand."""
    given = call.code(arguments) or arguments.operands[:1]
    language = "python" if call.program.name == "manage.py shell" else call.name
    if aims_at_live_system(call):
        call.danger(
            Hazard.DATABASE, f"`{call.words}`, which is aimed at a database that others use"
        )
    if given and re.fullmatch(r"[\w/.-]+\.(?:rb|py|exs|ts|js)", given[0].text):
        return execute(call, given[0], [], language)
    return _from_stdin(call, language, given[0] if given else call.stdin, [])
