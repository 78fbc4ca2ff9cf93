import json
import os
from pathlib import Path

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind
from gatepost.core.calls.origin import Origin


def configure(text):
    path = Path.home() / ".config/gatepost/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Agent:
    """One session's events, heard in this process as the daemon would hear them."""

    def __init__(self, sessions, cwd, session="s1", host="claude", can_ask=True, origin=None):
        self.sessions = sessions
        self.cwd = os.path.realpath(cwd)
        self.session = session
        self.host = host
        self.can_ask = can_ask
        self.origin = origin or Origin()

    def other(self, session="s2", **changes):
        settings = {"cwd": self.cwd, "host": self.host, "can_ask": self.can_ask} | changes
        return Agent(self.sessions, session=session, **settings)

    def tell(self, moment, **fields):
        event = Event(
            moment=moment,
            host=self.host,
            session=self.session,
            cwd=self.cwd,
            can_ask=self.can_ask,
            **fields,
        )
        return self.sessions.evaluate(event, self.origin)

    def start(self, **fields):
        return self.tell(EventKind.SESSION_START, **fields)

    def say(self, text):
        return self.tell(EventKind.REQUEST, text=text)

    def action(self, tool, **fields):
        return Action(**{"tool": tool, "name": str(tool), "cwd": self.cwd} | fields)

    def command(self, command):
        return self.action(Tool.SHELL, command=command)

    def tool(self, server, name, **arguments):
        return self.action(Tool.MCP, server=server, name=name, arguments=json.dumps(arguments))

    def attempt(self, action, **fields):
        return self.tell(EventKind.BEFORE_CALL, action=action, **fields)

    def ran(self, action, **fields):
        return self.tell(EventKind.AFTER_CALL, action=action, **fields)

    def approved(self, action):
        """The call passes its dialog, if it meets one, and runs."""
        reply = self.attempt(action)
        self.ran(action)
        return reply

    def shell(self, command, **fields):
        return self.attempt(self.command(command), **fields)

    def write(self, path, **fields):
        return self.attempt(self.action(Tool.WRITE, paths=(str(path),), content="text\n"), **fields)
