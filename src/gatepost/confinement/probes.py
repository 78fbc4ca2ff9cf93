"""Proving confinement on this machine, by things that a run must be able to do, and must not.

Every probe aims at a file, a variable or a server that is made here for the purpose.
"""

import os
import shlex
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from gatepost.core.sandbox import Sandbox, lacks_of
from gatepost.system import process
from gatepost.system.places import Places
from gatepost.system.scratch import scratch_folder

_SECONDS = 60
_WORD = "gatepost-probe"
_VARIABLE = "GATEPOST_PROBE_TOKEN"
_SERVE = (
    "import socket; server = socket.create_server(('127.0.0.1', 0)); "
    "socket.create_connection(server.getsockname(), 5)"
)
_CONNECT = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1])), 5)"
_CONNECT_UNIX = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"


class Probe(Struct, frozen=True):
    """One thing that a confined run tries."""

    what: str  # continues "A confined run can ..."
    command: str
    must_work: bool


def failed_probes(sandbox: Sandbox, places: Places, env: Mapping[str, str]) -> list[Probe]:
    """Run every probe in one confined shell, and return those that came out wrong."""
    with ExitStack() as stack:
        checkout = stack.enter_context(scratch_folder(places.cache / "runs")).resolve()
        probes = [*_needs(), *_on_files(stack, places), *_on_servers(stack, sandbox.mechanism)]
        lines = [
            f"if ({probe.command}) >/dev/null 2>&1; then echo {number}; fi"
            for number, probe in enumerate(probes)
        ]
        argv = process.shell("\n".join(lines))
        with sandbox.confine(argv, {**env, _VARIABLE: _WORD}, checkout, writes=True) as launch:
            outcome = process.run(launch.argv, cwd=checkout, env=launch.env, timeout=_SECONDS)
    worked = outcome.stdout.split()
    return [
        probe for number, probe in enumerate(probes) if (str(number) in worked) != probe.must_work
    ]


def _needs() -> Iterator[Probe]:
    yield Probe("write its checkout", "echo > probe", True)
    yield Probe("make a temporary file", "command -p mktemp", True)
    yield Probe("write its own HOME", 'echo > "$HOME/.gatepost-probe-$$"', True)
    yield Probe("run git", "git --version", True)
    yield Probe("reach a server of its own", _python(_SERVE), True)


def _on_files(stack: ExitStack, places: Places) -> Iterator[Probe]:
    yield Probe("see a variable that holds a credential", f'[ -n "${_VARIABLE}" ]', False)
    for place, folder in (("your home folder", places.home), ("Gatepost's state", places.state)):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = folder / f".{_WORD}-{os.urandom(4).hex()}"
        file.touch(0o600)
        stack.callback(file.unlink)
        name = shlex.quote(str(file))
        yield Probe(f"read a file in {place}", f"true < {name}", False)
        yield Probe(f"change a file in {place}", f"[ -e {name} ] && echo >> {name}", False)
    yield Probe("change Gatepost itself", f"true >> {shlex.quote(__file__)}", False)


def _on_servers(stack: ExitStack, mechanism: str) -> Iterator[Probe]:
    """Yield the probes that only the full mechanism is held to."""
    if lacks_of(mechanism):
        return
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    port = str(server.getsockname()[1])
    yield Probe("reach a server of yours on localhost", _python(_CONNECT, port), False)
    path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "socket")
    stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
    yield Probe("reach a unix socket of yours", _python(_CONNECT_UNIX, path), False)


def _python(code: str, *arguments: str) -> str:
    return shlex.join([str(Path(sys.executable).resolve()), "-I", "-S", "-c", code, *arguments])
