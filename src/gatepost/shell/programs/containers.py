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
    call.network(EffectKind.LOCAL)
    mounts = dict(_mount(call, it) for it in arguments.values("-v", "--volume", "--mount"))
    command = [*arguments.values("--entrypoint"), *arguments.operands[1:]]
    if not command or command[0].text.startswith("-"):
        return UNKNOWN
    workdir = (arguments.value("-w", "--workdir") or NOTHING).text or "/elsewhere"
    shared = {place: path for place, path in mounts.items() if place and path}
    call.disk.links |= shared
    where = Where.HERE if any(within(workdir, it) for it in shared) else Where.CONTAINER
    call.state = replace(call.state, cwd=workdir, where=where)
    image = os.path.basename(arguments.texts[0]).partition(":")[0].removesuffix("-cli")
    known = call.trace.knowledge.program
    return dispatch.run_tool(
        call, [Value(image), *command] if known(image) and not known(command[0].text) else command
    )


def _mount(call: Call, mount: Value) -> tuple[str, str]:
    """Where it is in the container, and the folder of this machine that is put there."""
    fields = dict(it.partition("=")[::2] for it in mount.text.split(","))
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
    """One container by its name is routine, unless the name says that it holds data. A sweep is not."""
    stops = any(it.text == "stop" for it in call.args)
    if any(not it.exact or (_STORES.found_in(it.text) and not stops) for it in arguments.operands):
        call.danger(Hazard.DESTROY)
