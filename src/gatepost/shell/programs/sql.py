"""Statements given to a database client."""

import os
import re

from gatepost.core.calls.effect import EffectKind, Hazard, PathDetail
from gatepost.core.text import headline
from gatepost.shell import limits
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs.naming import aims_at_live_system
from gatepost.shell.programs.network import is_loopback
from gatepost.shell.value import HOLE, UNKNOWN, Value, Where

_TEXT = re.compile(r"'[^']*+'|\"[^\"]*+\"|(?:--|#(?= ))[^\n]*+|/\*(?!!)(?:[^*]|\*(?!/))*+(?:\*/)?")
_DESTRUCTIVE = re.compile(
    r"(?i)\s*(?:drop\s+\w+\s+\w|truncate\s+\w|delete\s+from\s|update\s+\S+\s+set\s|alter\s+table\s)"
)
_READS = Names("sql.reads")
_ADDS = Names("sql.adds")
_CLIENT_READS = Names("sql.client_reads")
_DESTROYS = Names("sql.destroys")
_REACHES_OUT = Names("sql.reaches_out")
_SECRETS = Names("sql.secrets")
_MONGO_WRITES = Names("sql.mongo_writes")
_MONGO_READS = Names("sql.mongo_reads")
_MONGO_HIDES = Names("sql.mongo_hides")
_REDIS_READS = Names("sql.redis_reads")
_REDIS_ADDS = Names("sql.redis_adds")


def is_destructive(text: str) -> bool:
    """Whether a text in some program starts like a statement that destroys data."""
    return _DESTRUCTIVE.match(text) is not None


def _blanked(match: re.Match[str]) -> str:
    # a quoted text is still a word, and a comment is none
    return " x " if match[0][0] in "'\"" else " "


def judge(call: Call, script: Value, shared: bool = False, disposable: bool = False) -> bool:
    """Records what is wrong with the statements, and gives whether they change anything."""
    script = call.load(script)
    if script.text.startswith(HOLE) or script.downloaded or len(script.text) > limits.SCRIPT_BYTES:
        call.unknown(f"the statements that `{call.name}` is given")
        return True
    changes = False
    for statement in re.split(r";|(?m:^[ \t]*+([\\.].*)$)", _TEXT.sub(_blanked, script.text)):
        text = " ".join((statement or "").lower().split()).lstrip("( ")
        if not text or _CLIENT_READS.starts(text):
            continue
        reads = _READS.starts(text)
        destroys = _DESTROYS.found_in(text)
        shown = f"the statement `{headline(text.replace(HOLE, '…'), 50)}`"
        if _REACHES_OUT.found_in(text) or not (reads or destroys or _ADDS.starts(text)):
            call.unknown(shown)
        elif reads and not destroys and "insert into" not in text:
            if _SECRETS.found_in(text) and text.startswith("select"):
                call.danger(Hazard.SECRET, "selecting credentials from a database")
            continue
        elif not disposable and (shared or destroys):
            call.danger(Hazard.DATABASE, shown)
        changes = True
    return changes


def _statements(call: Call, given: list[Value]) -> list[Value]:
    if not given and not call.stdin:
        call.unknown(f"what will be typed into `{call.name}`")
    return given or ([call.stdin] if call.stdin else [])


def _is_shared(call: Call, arguments: Arguments) -> bool:
    hosts = [*arguments.values("-h", "--host", "-S"), call.variable("PGHOST")]
    far = any(("." in it.text or HOLE in it.text) and not is_loopback(it.text) for it in hosts)
    named_elsewhere = any(not it.exact for it in arguments.operands)
    return far or named_elsewhere or aims_at_live_system(call) or call.state.where is Where.REMOTE


def client(call: Call, arguments: Arguments) -> Value:
    """psql, mysql and other clients of a server."""
    files = [
        call.read(it) for it in arguments.values("-f", "--file") if call.program.name == "psql"
    ]
    for script in _statements(call, [*call.code(arguments), *files]):
        call.network(
            EffectKind.LOCAL
            if judge(call, script, _is_shared(call, arguments))
            else EffectKind.FETCH
        )
    return UNKNOWN


def query(call: Call, arguments: Arguments) -> None:
    """A cloud's own client, whose last operand is the statement."""
    for script in _statements(call, arguments.operands[-1:]):
        judge(call, script, shared=True)


def embedded(call: Call, arguments: Arguments) -> Value:
    """sqlite3 and duckdb, whose database is a file."""
    file = arguments.operand(0)
    path = call.path(file)
    in_memory = file.text in ("", ":memory:")
    disposable = (
        in_memory
        or (path.startswith("/tmp/") and not os.path.exists(path))
        or path in call.disk.written
    )
    given = [*call.code(arguments), *arguments.operands[1:]]
    changes = [judge(call, it, disposable=disposable) for it in _statements(call, given)]
    if not in_memory:
        call.touch(
            EffectKind.EDIT if any(changes) else EffectKind.READ, file, detail=PathDetail.STATEMENTS
        )
    return UNKNOWN


def mongo(call: Call, arguments: Arguments) -> Value:
    files = [
        call.read(it)
        for it in [*arguments.values("-f", "--file"), *arguments.operands]
        if it.text.endswith(".js")
    ]
    for script in map(call.load, _statements(call, [*call.code(arguments), *files])):
        if _MONGO_WRITES.found_in(script.text):
            call.danger(Hazard.DATABASE)
        elif not _MONGO_READS.found_in(script.text) or _MONGO_HIDES.found_in(script.text):
            call.unknown()
    return UNKNOWN


def redis(call: Call, arguments: Arguments) -> Value:
    lines = [Value(" ".join(arguments.texts))] if arguments.operands else []
    for line in (
        line
        for it in _statements(call, lines)
        for line in it.text.lower().splitlines()
        if line.strip()
    ):
        if _REDIS_ADDS.starts(line) and not _is_shared(call, arguments):
            call.network(EffectKind.LOCAL)
        elif not _REDIS_READS.starts(line):
            call.danger(Hazard.DATABASE)
    return UNKNOWN
