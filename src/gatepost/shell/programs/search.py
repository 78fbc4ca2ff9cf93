"""Programs that find files, and those that run a command on each."""

import os
import re
from fnmatch import fnmatchcase

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, FileEffect
from gatepost.shell import variables
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.disk import read_text
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs.text import are_settings
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Selection, Value, derived, joined
from gatepost.shell.variables import ENVIRONMENT

_EXECUTES = ("-exec", "-execdir", "-ok", "-okdir")
_FOUND = "_found_file"  # stands for `{}` inside shell text
_PRINTS_TO = ("-fprint", "-fprint0", "-fprintf", "-fls")
_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_GREP_QUIET = Names("programs.grep_quiet")
_GREP_OTHER_LINES = Names("programs.grep_other_lines")
_SECRET_STEMS = Names("variables.secret_stems")


def under(call: Call, folders: list[Value], names: tuple[str, ...]) -> Value:
    among: list[Selection] = []
    for folder in folders or [Value(".")]:
        path = call.path(folder)
        if not (found := (Selection(path),) if path else call.selections(folder)):
            return UNKNOWN
        among += [Selection(it.folder, names or it.names) for it in found]
    return Value(HOLE, among=tuple(among))


def ls(call: Call, arguments: Arguments) -> Value:
    if arguments.has("-a", "-A") and not arguments.operands:
        return under(call, [], (".*", "*"))
    listed = all(it.exact and not os.path.isdir(call.path(it)) for it in arguments.operands)
    if arguments.operands and (listed or arguments.has("-d")):
        return under(call, arguments.operands, ())
    return under(call, [*arguments.operands, Value(".")], ())


def find(call: Call, _: Arguments) -> Value:
    words = [it for it in call.args if it.text not in ("-H", "-L", "-P", "-E")]
    split = next(
        (n for n, it in enumerate(words) if it.text.startswith("-") or it.text in "(!"), len(words)
    )
    folders = words[:split]
    pending = words[split:]
    tests = list[str]()
    output = []
    while pending:
        word = pending.pop(0)
        if word.text in _EXECUTES:
            end = next((n for n, it in enumerate(pending) if it.text in (";", "+")), len(pending))
            found = under(call, folders, _selected(tests))
            cwd = (
                (found.among[0].folder if len(found.among) == 1 else "")
                if word.text.endswith("dir")
                else None
            )
            output += [_run_on(call, pending[:end], "{}", found, cwd)] if end else []
            del pending[: end + 1]
        elif word.text == "-delete":
            # Only empty things go with `-empty`, so nothing is lost.
            call.touch(
                EffectKind.EDIT if "-empty" in tests else EffectKind.DELETE,
                under(call, folders, _selected(tests)),
            )
        elif word.text in _PRINTS_TO and pending:
            call.touch(EffectKind.WRITE, pending.pop(0))
        elif word.text.startswith(HOLE) and not (tests and tests[-1].startswith("-")):
            call.unknown(f"`{call.words}`, whose actions are known only when it runs")
        else:
            tests.append(word.text.replace(HOLE, "*"))
    return derived(output) if output else under(call, folders, _selected(tests))


def _selected(tests: list[str]) -> tuple[str, ...]:
    """Patterns of which every file found has one in its path, or none if there is a way round them."""
    if "-prune" in tests[:-1] and tests[tests.index("-prune") + 1] == "-o":
        tests = tests[tests.index("-prune") + 2 :]
    names: list[str] = []
    alternatives = [False]
    depth = 0
    for place, test in enumerate(tests):
        depth += (test == "(") - (test == ")")
        negated = {"!", "-not"} & set(tests[max(place - 1, 0) : place])
        if test == "(" and negated:
            return (
                tuple(names)
                if all(alternatives) and "-o" not in tests[:place] and _closes(tests[place:])
                else ()
            )
        if test in ("-o", "-or"):
            alternatives.append(False)
        elif test in _NAMES and not negated and tests[place + 1 :]:
            pieces = [it for it in tests[place + 1].split("/") if it.strip("*.")]
            names.append(
                pieces[-1].lower() if pieces and test == "-iname" else pieces[-1] if pieces else "*"
            )
            alternatives[-1] = True
    return tuple(names) if all(alternatives) else ()


def _closes(tests: list[str]) -> bool:
    return ")" in tests and "-o" not in tests[tests.index(")") :]


def _run_on(
    call: Call, words: list[Value], mark: str, found: Value, cwd: str | None = None
) -> Value:
    state = call.inner_state().setting(_FOUND, found).exporting(_FOUND)
    return call.run(_filled(words, mark, found), state if cwd is None else replace(state, cwd=cwd))


def _filled(words: list[Value], mark: str, found: Value) -> list[Value]:
    def fill(word: Value) -> Value:
        if word.text == mark:
            return found
        if mark not in word.text:
            return word
        script = word.text.replace(f"'{mark}'", f'"{mark}"')
        if words[0].text in ("sh", "bash") and not any(
            it.count("'") % 2 for it in script.split(mark)
        ):
            return word.saying(script.replace(mark, f"${{{_FOUND}}}"))
        text = word.text.replace(mark, found.text)
        among = tuple(
            Selection(it.folder, (os.path.basename(text).replace(HOLE, "*"),)) for it in found.among
        )
        return replace(
            joined([word, found]), text=text, among=among if word.text.startswith(mark) else ()
        )

    return [fill(it) for it in words]


def fd(call: Call, arguments: Arguments) -> Value:
    names = tuple(f"*.{it.text}" for it in arguments.values("-e", "--extension"))
    if (
        not names
        and arguments.operands
        and re.fullmatch(r"\^?[\w\\.*-]{2,}\$?", pattern := arguments.texts[0])
    ):
        names = ("*" + pattern.strip("^$*").replace("\\", "") + "*",)
    found = under(call, arguments.operands[1:], names)
    if not (command := arguments.rest):
        return found
    return _run_on(
        call, command if any("{}" in it.text for it in command) else [*command, found], "{}", found
    )


def xargs(call: Call, arguments: Arguments) -> Value:
    listing = arguments.value("-a", "--arg-file")
    given = call.read(listing) if listing else call.stdin or UNKNOWN
    command = arguments.operands or [Value("echo")]
    items = [replace(given.saying(HOLE), among=given.among, source="…")]
    if (
        given.exact
        and len(words := given.text.split()) <= 64
        and not re.search(r"['\"\\]", given.text)
    ):
        items = [given.saying(it) for it in words]
    mark = arguments.value("-I", "-J", "--replace") or (
        Value("{}") if arguments.has("-i") else None
    )
    call.stdin = NOTHING
    if not mark:
        return call.become([*command, *items])
    if given.exact:
        items = [given.saying(it.strip()) for it in given.text.splitlines() if it.strip()]
    return derived([_run_on(call, command, mark.text or "{}", it) for it in items or [UNKNOWN]])


def parallel(call: Call, arguments: Arguments) -> Value:
    texts = [*arguments.texts, ":::"]
    command = arguments.operands[: texts.index(":::")]
    items = arguments.operands[texts.index(":::") + 1 :]
    given = call.stdin or UNKNOWN
    outputs = []
    for item in items or [replace(given.saying(HOLE), among=given.among)]:
        words = (
            _filled(command, "{}", item) if any("{}" in it for it in texts) else [*command, item]
        )
        plain = len(words) > 1 and not any(re.search(r"[\s;&|<>$`{]", it.text) for it in words)
        outputs.append(call.run(words) if plain else call.script(joined(words, " ")))
    return derived(outputs)


def grep(call: Call, arguments: Arguments) -> Value:
    patterns = arguments.values("-e", "--regexp")
    paths = arguments.operands
    if not (patterns or arguments.has("-f", "--file", "--files")):
        patterns = paths[:1]
        paths = paths[1:]
    walks = call.name in ("rg", "ag", "ack") and not (call.stdin and not paths)
    recursive = walks or arguments.has("-r", "-R", "--recursive", "--dereference-recursive")
    if not paths and not recursive:
        return _filtered(call.stdin or UNKNOWN, patterns, arguments)
    names = tuple(
        it.text
        for it in arguments.values("--include", "-g", "--glob")
        if not it.text.startswith("!")
    )
    if _prints_names(patterns, arguments) and are_settings(call, paths or [Value(".")]):
        return UNKNOWN
    if arguments.has(*_GREP_QUIET.words):
        return under(call, paths, tuple(os.path.basename(it) for it in names))
    for given in paths or [Value(".")]:
        path = call.path(given)
        if not (recursive and os.path.isdir(path)):
            call.read(given)
            continue
        # Beside other kinds of file, the settings are searched as they would be with the whole tree.
        others = tuple(os.path.basename(it) for it in names if ".env" not in it)
        searched = others or tuple(map(os.path.basename, names))
        call.record(
            FileEffect(
                kind=EffectKind.READ, part=call.part, path=path, recursive=True, names=searched
            )
        )
        if 0 < len(others) < len(names):
            for settings in call.disk.glob(".env*", path):
                _read_if_matched(call, f"{path}/{settings}", patterns, arguments)
        elif not names and (not walks or arguments.has("-u", "--no-ignore")):
            _read_if_matched(call, f"{path}/.env", patterns, arguments)
    return call.output


def _prints_names(patterns: list[Value], arguments: Arguments) -> bool:
    """Whether it prints no more of a line than comes before its `=`."""
    only_matches = "-o" in arguments.flags and arguments.flags <= {"-o", "-E", "-n", "-h"}
    return only_matches and all(
        re.fullmatch(r"\^\[(?:\^#?=#?|(?:A-Z|a-z|0-9|_)+)\](?:\*|\\?\+)=?", it.text)
        for it in patterns
    )


def _alternatives(patterns: list[Value]) -> list[str]:
    return [
        re.sub(r"[()]", "", it).strip("^$\\=").lower()
        for pattern in patterns
        for it in pattern.text.split("|")
    ]


def _read_if_matched(call: Call, path: str, patterns: list[Value], arguments: Arguments) -> None:
    """A search of a whole tree reads the `.env` in it only to the extent that it prints a line of it."""
    if any(fnmatchcase(".env", it.text) for it in arguments.values("--exclude")):
        return
    text = read_text(path) or ""
    fold = str.lower if arguments.has("-i", "--ignore-case") else str
    # The plain stretches of a pattern stand in for it, since an agent's regular expression is never run.
    wanted = [
        re.split(r"\\\w|\[[^\]]*\]|[.*+?^$()\\]", it)
        for pattern in patterns
        for it in pattern.text.split("|")
    ]
    if text and any(all(fold(it) in fold(text) for it in stretches) for stretches in wanted):
        call.emit(EffectKind.READ, path)


def _filtered(given: Value, patterns: list[Value], arguments: Arguments) -> Value:
    if arguments.has("-q", "-c", "--quiet", "--count"):
        return UNKNOWN
    widens = _GREP_OTHER_LINES.among(arguments.flags)
    if given.secret == ENVIRONMENT and patterns and not widens:
        names = _alternatives(patterns)
        plain = all(re.fullmatch(r"\w{2,}", it) and not variables.is_secret(it) for it in names)
        if plain and not any(map(_SECRET_STEMS.found_in, names)):
            return UNKNOWN
    return replace(given.saying(HOLE), among=() if arguments.has("-o") else given.among)
