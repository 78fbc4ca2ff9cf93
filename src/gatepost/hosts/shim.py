"""Pi and OpenCode load a script in their own process. It runs the hook, and does as the answer says."""

import json

from gatepost.core.calls.event import Event, Reply, Ruling
from gatepost.core.data import load_text
from gatepost.hosts.commands import HOST_TIMEOUT, PROGRAM, hook_argv
from gatepost.hosts.host import Host
from gatepost.hosts.payload import Payload
from gatepost.hosts.replies import reason
from gatepost.hosts.settings.parts import MARK
from gatepost.hosts.values import Json, filled

HEADLESS_VARIABLE = (
    "GATEPOST_HEADLESS"  # the run has its own copy of the shim, so the installed one stands aside
)


def script(setup: Json, *sources: str) -> str:
    return "\n".join((f"// {MARK}\nconst SETUP = {json.dumps(setup)};\n", *sources))


class ShimmedHost(Host):
    def shim(self, *, headless: bool) -> str:
        setup = {
            "hook": hook_argv(self.name),
            "program": PROGRAM,
            "seconds": HOST_TIMEOUT,
            "headless": headless,
        }
        client = load_text("hosts/client.js")
        return script(setup, client, self.packaged("shim.js"))

    def answer(self, payload: Payload, event: Event, reply: Reply) -> Json:
        return filled(
            deny=reply.ruling is Ruling.DENY and reason(reply),
            ask=reply.ruling is Ruling.ASK and reason(reply),
            input=self.rewritten(payload, event, reply),
            context=reply.context,
            notice=reply.notice,
            status=reply.status,
            model=reply.model,
            halt=reply.halt,
            message=reply.message,
            bell=reply.wake_file,
        )
