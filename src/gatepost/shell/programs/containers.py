"""Containers: their mounts decide how much of this machine they have."""

import os
import re

from msgspec.structs import replace

from gatepost.core.calls.effect import EffectKind, Hazard
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.disk import within
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import dispatch
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Value, Where

_STORES = Names("processes.stores")


def run(call: Call, arguments: Arguments) -> Value:
    """Follow `docker run` into its container, where only the mounts are this machine's."""
    call.network(EffectKind.LOCAL)
    mounts = dict(_mount(call, mount) for mount in arguments.values("-v", "--volume", "--mount"))
    command = [*arguments.values("--entrypoint"), *arguments.operands[1:]]
    if not command or command[0].text.startswith("-"):
        return UNKNOWN
    workdir = (arguments.value("-w", "--workdir") or NOTHING).text or "/elsewhere"
    shared = {place: path for place, path in mounts.items() if place and path}
    call.disk.links |= shared
    where = Where.CONTAINER
    if any(within(workdir, place) for place in shared):
        where = Where.HERE
    call.state = replace(call.state, cwd=workdir, where=where)

    # An image that is named after a program usually has that program as its entry point.
    image = os.path.basename(arguments.texts[0]).partition(":")[0].removesuffix("-cli")
    knowledge = call.trace.knowledge
    if knowledge.program(image) and not knowledge.program(command[0].text):
        command = [Value(image), *command]
    return dispatch.run_tool(call, command)


def _mount(call: Call, mount: Value) -> tuple[str, str]:
    """Record a mount. Return its place in the container, and its folder on this machine."""
    fields = dict(field.partition("=")[::2] for field in mount.text.split(","))
    host, place, *_ = [*mount.text.split(":"), ""]
    if "source" in fields or "src" in fields:
        host = fields.get("source") or fields.get("src", "")
        place = fields.get("target") or fields.get("dst", "")
    if "docker.sock" in host or host == "/":
        call.danger(Hazard.PRIVILEGE)
    if not (place and host.startswith(("/", ".", HOLE))):
        return "", ""
    if not re.search(r"[:,](?:ro|readonly)\b", mount.text):
        call.touch(EffectKind.RUN, Value(host))
    return place, call.touch(EffectKind.READ, Value(host), recursive=True)


def remove(call: Call, arguments: Arguments) -> None:
    """Record a danger if containers are removed by a sweep, or by a name that suggests data."""
    only_stops = any(word.text == "stop" for word in call.args)
    sweeps = any(not name.exact for name in arguments.operands)
    holds_data = any(_STORES.found_in(name) for name in arguments.texts)
    if sweeps or (holds_data and not only_stops):
        call.danger(Hazard.DESTROY)
