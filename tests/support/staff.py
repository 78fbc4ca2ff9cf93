"""A coordinating agent, with helpers of its host's and of Gatepost's."""

import json
import os

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import EventKind
from gatepost.surfaces import mcp
from tests.support.agent import configure
from tests.support.coder import Coder

WORKED = '{"summary": "Made it.", "status": "done"}'
SCOUTED = '{"summary": "Found it.", "findings": ["app.py:1: here"]}'


def bind(extra="", **commands):
    """Fills roles with shell commands."""
    roles = (
        f"[roles.{role.replace('_', '-')}]\ncommand = {json.dumps(command)}\n"
        for role, command in commands.items()
    )
    configure("".join(roles) + extra)


class Lead(Coder):
    host = "claude"

    def evaluate(self, moment, **fields):
        return super().evaluate(moment, **{"host": self.host} | fields)

    def try_tool(self, name, helper="", **arguments):
        def run(action):
            result = mcp.ToolCall(
                name, json.loads(action.arguments), self.cwd, dict(os.environ)
            ).run()
            return result.text + "\n", not result.is_error

        call = {"name": name, "server": "gatepost", "arguments": json.dumps(arguments)}
        return self.call(Action(tool=Tool.MCP, cwd=str(self.cwd), **call), run, helper=helper)

    def tool(self, name, helper="", **arguments):
        outcome = self.try_tool(name, helper, **arguments)
        assert outcome.ok, outcome.text
        return json.loads(outcome.text.partition("\n")[0])

    def spawning(self, kind):
        return Action(
            tool=Tool.SPAWN, name="Agent", cwd=str(self.cwd), helper=kind, content="Help."
        )

    def try_spawn(self, kind, **fields):
        return self.call(self.spawning(kind), lambda _: ("", True), post=False, **fields)

    def spawn(self, kind, agent, **fields):
        """As Claude Code starts a helper in the background."""
        outcome = self.try_spawn(kind, call=agent, **fields)
        assert outcome.ok, outcome.text
        started = self.evaluate(EventKind.HELPER_START, helper=agent, helper_kind=kind)
        self.evaluate(EventKind.AFTER_CALL, action=self.spawning(kind), call=agent, **fields)
        return started

    def finish(self, agent, text, **fields):
        return self.evaluate(EventKind.HELPER_STOP, helper=agent, text=text, **fields)

    @property
    def news(self):
        """What it is told with its next call."""
        return self.evaluate(
            EventKind.AFTER_CALL,
            action=Action(tool=Tool.BOOKKEEPING, name="Todo", cwd=str(self.cwd)),
        ).context

    @property
    def latest(self):
        return self.tool("helper_list")["helpers"][-1]["id"]
