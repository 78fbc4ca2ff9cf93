"""sed, awk and jq, whose programs can write files, run commands or print the environment."""

import re

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind
from gatepost.shell import limits, variables
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Value, derived, joined
from gatepost.shell.variables import ENVIRONMENT

_ADDRESS = (
    r"(?:[\d\0]+(?:~\d+)?|\$|[+~]\d+|/(?:\\.|\[[^\]\n]*\]|[^/\\\n])*+/[IM]*|"
    r"\\(?P<{0}>.)(?:\\.|(?!(?P={0})).)*+.)"
)
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS.format('a')}(?:\s*,\s*{_ADDRESS.format('b')})?)?[ !]*+(?:"
    r"[sy](?P<d>[^\\\n])(?:\\[\s\S]|\[\^?\]?[^\]\n]*\]|(?!(?P=d))[^\\])*+(?P=d)"
    r"(?:\\[\s\S]|(?!(?P=d))[^\\])*+(?P=d)(?P<flags>[gpiImMe\d]*)"
    r"|[{}=dDgGhHnNpPxzF]|[lqQ] ?\d*|[:btT][^;\n]*|#.*|[aic](?:\\[\s\S]|[^\\\n])*+|(?P<verb>[rRwWe]) *(?P<operand>.*)"
    r"|\Z)"
)
_SETTING = re.compile(r"\s*(?:#.*|(?:export )?\w{1,64}=.*)?")
_AWK_TEXT = re.compile(r'(?<!\\)"(?:\\.|[^"\\])*+"|(?<![\w)\]] )(?<![\w)\]\\])/(?:\\.|[^/\\\n])*+/')
_AWK_REACH = re.compile(
    r"system\s*\(\s*(?P<run>[^)]*)|(?<!\|)\|&?\s*(?P<pipe>[^|\s;}][^;}\n]*)"
    r"|\bprintf?\b(?:[^;}>(\n|]|\([^)]{0,500}\)){0,500}+>>?\s*(?P<write>[^;}\n]+)"
    r"|getline(?:(?!getline)[^<;}\n])*+<\s*(?P<read>[^;})\n]+)"
)


def _inputs(call: Call, paths: list[Value], in_place: bool) -> Value:
    read = [call.read(it) for it in paths]
    for path in paths if in_place else ():
        call.touch(EffectKind.EDIT, path)
    return derived([*read, call.output])


def _program(call: Call, arguments: Arguments, operands: list[Value]) -> tuple[Value, list[Value]]:
    """The program's text, and the operands that are left."""
    given = [
        *call.code(arguments),
        *(call.load(call.read(it)) for it in arguments.values("-f", "--file")),
    ]
    return (joined(given, "\n"), operands) if given else (joined(operands[:1]), operands[1:])


def sed(call: Call, arguments: Arguments) -> Value:
    # BSD's `-i ''`
    script, paths = _program(call, arguments, [it for it in arguments.operands if it.text])
    position = 0
    while position < len(script.text):
        command = _SED_COMMAND.match(script.text, position)
        if not command or "e" in (command["flags"] or "") or command["verb"] == "e":
            call.unknown(f"the sed script in `{call.words}`")
            break
        if command["verb"]:
            call.touch(
                EffectKind.READ if command["verb"] in "rR" else EffectKind.WRITE,
                Value(command["operand"]),
            )
        position = command.end()
    in_place = arguments.has("-i", "--in-place", "-I")
    masks = not in_place and re.fullmatch(r"s([/|#])=\.[*+]\$?\1[^&\\/|#]*\1g?", script.text)
    if in_place and (
        arguments.has("-n", "--quiet", "--silent") or re.fullmatch(r"(?:1,\$)?d", script.text)
    ):
        for path in paths:
            call.touch(EffectKind.WRITE, path)
    output = _inputs(call, [] if masks and are_settings(call, paths) else paths, in_place)
    return UNKNOWN if _names_only(output, masks) else output


def awk(call: Call, arguments: Arguments) -> Value:
    program, paths = _program(call, arguments, arguments.operands)
    texts: list[str] = []

    def hidden(match: re.Match[str]) -> str:
        texts.append(match[0][1:-1])
        return f'"{len(texts) - 1}"'

    code = _AWK_TEXT.sub(hidden, program.text[: limits.AWK_BYTES])
    if program.text.startswith(HOLE) or len(program.text) > limits.AWK_BYTES or "@load" in code:
        call.unknown(f"the awk program in `{call.words}`")
    for reach in _AWK_REACH.finditer(code):
        literal = re.fullmatch(r'"(\d+)"\s*', reach[reach.lastgroup or 0])
        value = Value(
            texts[int(literal[1])] if literal and int(literal[1]) < len(texts) else HOLE,
            source=reach[0],
        )
        if reach.lastgroup in ("run", "pipe"):
            call.script(value)
        else:
            call.touch(EffectKind.WRITE if reach.lastgroup == "write" else EffectKind.READ, value)
    files = [it for it in paths if not re.match(r"\w+=", it.text)]
    masks = arguments.value("-F") == Value("=") and re.fullmatch(r"\{ ?print \$1 ?\}", code)
    in_place = any(it.text == "inplace" for it in arguments.values("-i"))
    output = _inputs(
        call, [] if masks and not in_place and are_settings(call, files) else files, in_place
    )
    if call.stdin and not files and re.fullmatch(r"\{ ?print \$\w+ ?\}", code):
        output = replace(output, among=call.stdin.among)
    if "ENVIRON" in code and (
        any(map(variables.is_secret, texts)) or "ENVIRON[" not in code or " in ENVIRON" in code
    ):
        return replace(output, secret=ENVIRONMENT)
    return UNKNOWN if _names_only(output, masks) else output


def cut(call: Call, arguments: Arguments) -> Value:
    masks = {(flag, it.text) for flag, it in arguments.options} == {("-d", "="), ("-f", "1")}
    output = _inputs(
        call, [] if masks and are_settings(call, arguments.operands) else arguments.operands, False
    )
    if call.stdin and call.stdin.among and not arguments.operands:
        return replace(output, among=call.stdin.among)
    return UNKNOWN if _names_only(output, masks) else output


def are_settings(call: Call, paths: list[Value]) -> bool:
    """Files of NAME=VALUE lines and no other, so that nothing secret is left once the values are cut off."""
    contents = (call.load(call.disk.content(call.path(it))) for it in paths)
    return all(it.exact and all(map(_SETTING.fullmatch, it.text.splitlines())) for it in contents)


def _names_only(output: Value, cuts_values: object) -> bool:
    return bool(cuts_values) and output.secret == ENVIRONMENT


def jq(call: Call, arguments: Arguments) -> Value:
    words = [
        it
        for it in arguments.operands
        if not (call.name == "yq" and it.text in ("e", "eval", "ea", "eval-all"))
    ]
    query = joined(words[:1])
    paths = words[1:]
    if arguments.has("-f", "--from-file") or (
        call.name == "yq" and not paths and query.text.endswith((".yaml", ".yml"))
    ):
        query = NOTHING
        paths = words
    output = _inputs(
        call,
        [] if arguments.has("--args") else paths,
        arguments.has("-i", "--inplace", "--in-place"),
    )
    named = re.search(r'(?<![\w."\'-])(?:\$ENV|env)\b(?![:"])(?:[.(](\w+))?', query.text)
    return (
        replace(output, secret=ENVIRONMENT)
        if named and (not named[1] or variables.is_secret(named[1]))
        else output
    )
