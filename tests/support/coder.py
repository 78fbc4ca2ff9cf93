"""An agent's session without its host: events go through the real gates, and the calls that pass are really made."""

import itertools
import json
import os
import subprocess
from dataclasses import dataclass

from gatepost.app.session import sessions
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind, Reply, Ruling
from gatepost.core.calls.origin import Origin
from gatepost.surfaces import mcp

_calls = itertools.count()


@dataclass
class Outcome:
    reply: Reply
    text: str  # what the model is told
    ok: bool

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def asked(self):
        return self.reply.ruling is Ruling.ASK

    @property
    def denied(self):
        return self.reply.ruling is Ruling.DENY


class Coder:
    """The person says yes to every dialog, unless a call is made with `agree=False`."""

    def __init__(self, repo, session="one", *, can_ask=True):
        self.repo = repo
        self.cwd = repo.path
        self.session = session
        self.can_ask = can_ask
        self.origin = Origin()
        self.restart()
        self.request()

    def restart(self):
        """As when the daemon has died, and has only the ledger to go by."""
        self.gates = sessions(dict(os.environ))

    def evaluate(self, moment, **fields):
        fields = {
            "host": "claude",
            "session": self.session,
            "cwd": str(self.cwd),
            "can_ask": self.can_ask,
        } | fields
        return self.gates.evaluate(Event(moment=moment, **fields), self.origin)

    def request(self, text="Go on."):
        return self.evaluate(EventKind.REQUEST, text=text)

    def call(self, action, run, *, post=True, agree=True, **fields):
        fields = {"call": f"call-{next(_calls)}"} | fields
        reply = self.evaluate(EventKind.BEFORE_CALL, action=action, **fields)
        if reply.ruling is Ruling.DENY or (reply.ruling is Ruling.ASK and not agree):
            return Outcome(reply, reply.reason, False)
        action = reply.rewritten or action
        text, ok = run(action)
        if post:
            text += self.evaluate(
                EventKind.AFTER_CALL, action=action, failed=not ok, **fields
            ).context
        return Outcome(reply, text, ok)

    def try_write(self, path, content, **options):
        def run(action):
            self.repo.write({self.cwd / path: action.content})
            return "", True

        action = Action(
            tool=Tool.WRITE, name="Write", cwd=str(self.cwd), paths=(str(path),), content=content
        )
        return self.call(action, run, **options)

    def try_shell(self, command, *, meanwhile=lambda: None, **options):
        def run(action):
            meanwhile()
            env = os.environ | {"CLAUDE_CODE_SESSION_ID": self.session, "GIT_EDITOR": "true"}
            done = subprocess.run(
                ["bash", "-c", command], cwd=self.cwd, env=env, capture_output=True
            )
            return (done.stdout + done.stderr).decode(errors="replace"), done.returncode == 0

        return self.call(
            Action(tool=Tool.SHELL, name="Bash", cwd=str(self.cwd), command=command), run, **options
        )

    def try_work(self, verb, *, agree=True, **arguments):
        def run(action):
            result = mcp.ToolCall(
                action.name, json.loads(action.arguments), self.cwd, dict(os.environ)
            ).run()
            return result.text, not result.is_error and "error" not in json.loads(result.text)

        call = {"name": f"work_{verb}", "server": "gatepost", "arguments": json.dumps(arguments)}
        return self.call(Action(tool=Tool.MCP, cwd=str(self.cwd), **call), run, agree=agree)

    def write(self, path, content, **options):
        return _succeeded(self.try_write(path, content, **options))

    def shell(self, command, **options):
        return _succeeded(self.try_shell(command, **options))

    def work(self, verb, **arguments):
        return _succeeded(self.try_work(verb, **arguments)).json

    def open(self, title="Fix the thing", **arguments):
        return self.work("open", title=title, **arguments)["id"]

    @property
    def status(self):
        return self.work("status")["current"]


def _succeeded(outcome):
    assert outcome.ok, outcome.text
    return outcome


def opaque(command):
    """A script that runs a command, which no reader of it can tell."""
    return f"#!/bin/sh\neval \"$(printf %s {command.encode().hex()} | perl -pe '$_ = pack q(H*), $_')\"\n"


def refused(outcome, *words):
    assert not outcome.ok, outcome.text
    assert all(word in outcome.text for word in words), outcome.text
    return outcome
