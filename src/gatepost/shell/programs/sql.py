"""Statements given to a database client."""

import os
import re

from gatepost.core.effect import Hazard, Kind
from gatepost.core.text import headline
from gatepost.shell import limits
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.programs.network import is_loopback
from gatepost.shell.programs.verdicts import aims_at_live_system
from gatepost.shell.value import HOLE, UNKNOWN, Value, Where

_TEXT = re.compile(r"'[^']*+'|\"[^\"]*+\"|(?:--|#(?= ))[^\n]*+|/\*(?!!)(?:[^*]|\*(?!/))*+(?:\*/)?")
_READS = re.compile(
    r"(?:select|with|show|describe|desc|explain|values|table|begin|commit|rollback|use|set(?! (?:global|password))"
    r"|summarize|from|analyze|end|pragma(?! writable))\b"
)
_ADDS = re.compile(
    r"(?:insert|create(?! (?:or replace )?(?:user|role)| or replace table)|alter table [\w. ]+ add|vacuum|reindex"
    r"|comment|refresh)\b"
)
_DESTROYS = re.compile(
    r"\b(?:drop|truncate(?!\s*\()|delete\s+(?:\w+\s+)?from|(?<!for )(?<!on )(?<!do )update\s+\S+\s+(?:\w+\s+){0,2}set"
    r"|grant|revoke"
    r"|replace\s+into|merge\s+into|shutdown|pg_terminate_backend|alter\s+(?:user|role|system)|flush|reset\s+master)\b"
)
_REACHES = re.compile(
    r"\b(?:pg_read_\w*file|lo_(?:im|ex)port|load_file|outfile|dumpfile|(?:read|write)file|dblink\w*|program"
    r"|load_extension)\b"
)
_SECRETS = re.compile(r"\b(?:pg_shadow|pg_authid|mysql\.user|password(?:_hash|_digest)?|api_keys?|secrets?)\b")
_META_READS = re.compile(
    r"\\(?:d\w*|l|x|c|connect|conninfo|timing|pset|echo|set|q|s[fv]|z|t|a|G)\+?(?:\s|$)"
    r"|\.(?:tables?|schema|fullschema|indexes|indices|headers?|mode|databases|dump|width|show|dbinfo|timer|quit|exit"
    r"|print)\b"
)
_MONGO_WRITES = re.compile(
    r"\b(?:drop\w*|delete\w*|remove|update\w*|replaceOne|bulkWrite|findOneAnd\w+|shutdownServer)\s*\(|\$(?:out|merge)\b"
)
_MONGO_READS = re.compile(
    r"show \w+|\.(?:find|findOne|count\w*|aggregate|stats|distinct|get\w+|version|serverStatus|status)\(|ping"
)
_REDIS_READS = re.compile(
    r"(?:ping|info|[hm]?get|hmget|hgetall|h?keys|hvals|[hsz]?scan|type|p?ttl|h?exists|dbsize|[hlx]len|strlen"
    r"|[lxz]range\w*"
    r"|lindex|smembers|sismember|[sz]card|zscore|monitor|time|xinfo|memory|object|pubsub|subscribe|slowlog get"
    r"|config get"
    r"|client list|cluster (?:info|nodes))\b"
)
_REDIS_ADDS = re.compile(r"(?:[hm]?set|setex|incr|[lr]push|[sz]add|publish)\b")


def is_sql(text: str) -> bool:
    return (
        re.match(r"(?i)\s*(?:drop\s+\w+\s+\w|truncate\s+\w|delete\s+from\s|update\s+\S+\s+set\s|alter\s+table\s)", text)
        is not None
    )


def _blanked(match: re.Match[str]) -> str:
    return " x " if match[0][0] in "'\"" else " "  # a quoted text is still a word, and a comment is none


def judge(call: Call, script: Value, shared: bool = False, disposable: bool = False) -> bool:
    """Records what is wrong with the statements, and gives whether they change anything."""
    script = call.load(script)
    if script.text.startswith(HOLE) or script.downloaded or len(script.text) > limits.SCRIPT_BYTES:
        call.unknown(f"the statements that `{call.name}` is given")
        return True
    changes = False
    for statement in re.split(r";|(?m:^[ \t]*+([\\.].*)$)", _TEXT.sub(_blanked, script.text)):
        text = " ".join((statement or "").lower().split()).lstrip("( ")
        if not text or _META_READS.match(text):
            continue
        if _REACHES.search(text) or not (_READS.match(text) or _ADDS.match(text) or _DESTROYS.search(text)):
            call.unknown(f"the statement `{headline(text.replace(HOLE, '…'), 50)}`")
        elif _READS.match(text) and not _DESTROYS.search(text) and "insert into" not in text:
            if _SECRETS.search(text) and text.startswith("select"):
                call.danger(Hazard.SECRET, "selecting credentials from a database")
            continue
        elif not disposable and (shared or _DESTROYS.search(text)):
            call.danger(Hazard.DATABASE, f"the statement `{headline(text.replace(HOLE, '…'), 50)}`")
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
    files = [call.read(it) for it in arguments.values("-f", "--file") if call.program.name == "psql"]
    for script in _statements(call, [*call.code(arguments), *files]):
        call.emit(Kind.LOCAL if judge(call, script, _is_shared(call, arguments)) else Kind.FETCH)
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
    disposable = in_memory or (path.startswith("/tmp/") and not os.path.exists(path)) or path in call.disk.written
    given = [*call.code(arguments), *arguments.operands[1:]]
    changes = [judge(call, it, disposable=disposable) for it in _statements(call, given)]
    if not in_memory:
        call.touch(Kind.EDIT if any(changes) else Kind.READ, file, detail="statements")
    return UNKNOWN


def mongo(call: Call, arguments: Arguments) -> Value:
    files = [
        call.read(it) for it in [*arguments.values("-f", "--file"), *arguments.operands] if it.text.endswith(".js")
    ]
    for script in map(call.load, _statements(call, [*call.code(arguments), *files])):
        if _MONGO_WRITES.search(script.text):
            call.danger(Hazard.DATABASE)
        elif not _MONGO_READS.search(script.text) or re.search(r"require|eval|load\(|insert|create|\]\(", script.text):
            call.unknown()
    return UNKNOWN


def redis(call: Call, arguments: Arguments) -> Value:
    lines = [Value(" ".join(arguments.texts))] if arguments.operands else []
    for line in (line for it in _statements(call, lines) for line in it.text.lower().splitlines() if line.strip()):
        if _REDIS_ADDS.match(line) and not _is_shared(call, arguments):
            call.emit(Kind.LOCAL)
        elif not _REDIS_READS.match(line):
            call.danger(Hazard.DATABASE)
    return UNKNOWN
