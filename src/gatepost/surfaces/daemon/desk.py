"""One request in, one answer out."""

import os
import threading
import time
from collections import deque
from collections.abc import Mapping

import msgspec
import psutil
from msgspec.structs import replace

from gatepost import hook
from gatepost.core.event import Event, Moment, Reply, Ruling
from gatepost.core.origin import VARIABLES, Origin
from gatepost.hosts.daemon import PROBE_VARIABLE, STATUS_LINE, Running
from gatepost.hosts.host import Host
from gatepost.hosts.payload import Unreadable, parse
from gatepost.hosts.registry import HOSTS
from gatepost.session import Sessions

PATIENCE = hook.DEADLINE - 10
# With other values of these, the hook's user would be judged by a config that is not theirs.
_SETTING = ("HOME", "XDG_CONFIG_HOME")


class _Shown(msgspec.Struct):
    session_id: str = ""


class Desk:
    def __init__(self, sessions: Sessions, env: Mapping[str, str], client: str) -> None:
        self.leaving = threading.Event()
        self._sessions = sessions
        self._env = env
        self._build = _build(client)
        self._started = time.time()
        self._probes: deque[str] = deque(maxlen=32)

    def answer(self, request: bytes, pid: int) -> bytes:
        header, _, payload = request.partition(b"\0\0")
        verb, client, *pairs = os.fsdecode(header).split("\0")
        env = dict(it.partition("=")[::2] for it in pairs)
        if (verb in HOSTS or verb == "start") and self._outdated(client, env):
            self.leaving.set()
            return b"R"
        try:
            return b"0" + self._reply(verb, payload, Origin(pid, env)) + b"\n"
        except Unreadable as error:
            return f"!{error}".encode()

    def _outdated(self, client: str, env: Mapping[str, str]) -> bool:
        if "GATEPOST_DAEMON" in env:  # a confined hook could not start a successor
            return False
        return _build(client) != self._build or any(env.get(it, "") != self._env.get(it, "") for it in _SETTING)

    def _reply(self, verb: str, payload: bytes, origin: Origin) -> bytes:
        if verb in HOSTS:
            return self._hear(HOSTS[verb], payload, origin)
        if verb == STATUS_LINE:
            return self._sessions.status(msgspec.json.decode(payload, type=_Shown).session_id).encode()
        if verb == "stop":
            self.leaving.set()
        elif verb not in ("start", "wake", "status"):
            raise Unreadable(f"it knows no host called {verb!r}")
        memory = psutil.Process().memory_info().rss
        return msgspec.json.encode(Running(os.getpid(), self._started, memory, tuple(self._probes)))

    def _hear(self, host: Host, data: bytes, origin: Origin) -> bytes:
        payload = parse(data)
        event = host.event(payload, origin)
        if event is None:
            return b"{}"
        reply = self._decide(event, origin)
        if reply.ruling is not Ruling.DENY and host.compacted(payload, event):
            start = Event(moment=Moment.SESSION_START, host=event.host, session=event.session, cwd=event.cwd)
            reply = replace(reply, context=f"{self._decide(start, origin).context}\n\n{reply.context}".strip())
        return msgspec.json.encode(host.answer(payload, event, reply))

    def _decide(self, event: Event, origin: Origin) -> Reply:
        if probe := origin.variables.get(PROBE_VARIABLE):
            self._probes.append(probe[:64])
            acts = event.moment in (Moment.REQUEST, Moment.BEFORE_CALL)
            return Reply(ruling=Ruling.DENY if acts else None, reason="`gatepost doctor` is only trying the hooks.")
        passed = {name: origin.variables[name] for name in VARIABLES if name in origin.variables}
        return self._sessions.hear(event, Origin(origin.pid, passed, PATIENCE))


def _build(path: str) -> tuple[int, int]:
    """Installing any version writes this file anew."""
    status = os.stat(path)
    return status.st_ino, status.st_ctime_ns
